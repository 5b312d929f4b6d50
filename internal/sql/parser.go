package sql

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/gamay-db/gamay/internal/suggest"
	"github.com/gamay-db/gamay/internal/vector"
)

// Limits bound what a statement may cost to read. A zero field takes its default.
type Limits struct {
	Text    int // bytes; 4 MiB
	Nesting int // levels of parentheses, calls, operators, joins and subqueries; 512
}

const (
	defaultText    = 4 << 20
	defaultNesting = 512

	// greatestNesting keeps any setting of the limit well inside Go's largest stack.
	greatestNesting = 50_000
)

// Parse reads one command, with SET statements around it and OPTION(...) after it. Its errors are located.
func Parse(text string, limits Limits) (*Statement, error) {
	p := newParser(text, limits)
	statement := p.statement()
	p.refuseLoneIntervals()
	if p.err != nil {
		return nil, Locate(p.err, text)
	}
	return statement, nil
}

// ParseExpr reads one expression, such as an ingestion transform, under the default limits. Its errors are located.
func ParseExpr(text string) (Expr, error) {
	p := newParser(text, Limits{})
	e := p.expr()
	if p.token.kind != endToken {
		p.expected("an operator or the end of the expression")
	}
	p.refuseLoneIntervals()
	if p.err != nil {
		return nil, Locate(p.err, text)
	}
	return e, nil
}

// A parser keeps its first error and from then on sees only the end of the text,
// so its methods need no error results: every loop ends, and the tree that comes back is thrown away.
type parser struct {
	text            string
	previous, token token
	depth, maxDepth int
	tallest         int                    // the greatest height in what is being measured
	steps           selectSteps            // of the innermost SELECT
	entries         map[string][]withEntry // by name in lower case, innermost last
	intervals       map[Expr]interval      // those that nothing has used yet
	err             *Error
}

func newParser(text string, limits Limits) *parser {
	p := &parser{text: text, maxDepth: min(cmp.Or(limits.Nesting, defaultNesting), greatestNesting)}
	if most := cmp.Or(limits.Text, defaultText); len(text) > most {
		p.fail(Span{}, "the SQL text has %d bytes, past the limit of %d; shorten it, or raise --max-sql-size", len(text), most)
	}
	p.advance()
	return p
}

// advance returns the current token and moves to the next.
func (p *parser) advance() token {
	p.previous, p.token = p.token, p.peek()
	if p.token.kind == invalidToken {
		p.fail(p.token.span, "%s", p.token.text)
	}
	return p.previous
}

// peek returns the token after the current one.
func (p *parser) peek() token {
	if p.err != nil {
		return token{}
	}
	return scan(p.text, p.token.span.To)
}

// accept passes over the given keyword or symbol if it is next.
func (p *parser) accept(text string) bool {
	if !p.token.is(text) {
		return false
	}
	p.advance()
	return true
}

// acceptAll passes over a run of keywords or symbols if all of it is next.
func (p *parser) acceptAll(texts ...string) bool {
	for t, i := p.token, 0; i < len(texts); t, i = scan(p.text, t.span.To), i+1 {
		if !t.is(texts[i]) {
			return false
		}
	}
	for range texts {
		p.advance()
	}
	return true
}

// commaList reads one item or more.
func commaList[T any](p *parser, item func() T) []T {
	list := append(make([]T, 0, 4), item())
	for p.accept(",") {
		list = append(list, item())
	}
	return list
}

func (p *parser) expect(text string) {
	switch {
	case p.accept(text):
	case isWordRune(rune(text[0])):
		p.expected(text)
	default:
		p.expected(`"` + text + `"`)
	}
}

// since returns the span from an offset to the end of the last token read.
func (p *parser) since(from int) Span { return Span{from, p.previous.span.To} }

func (p *parser) fail(span Span, format string, args ...any) {
	p.failWithHint(span, "", format, args...)
}

func (p *parser) failWithHint(span Span, hint, format string, args ...any) {
	if p.err == nil {
		p.err = Errorf(Syntax, span, format, args...)
		p.err.Hint = hint
	}
	p.token = token{}
}

func (p *parser) unsupported(feature string) {
	p.fail(p.token.span, "%s is not supported", feature)
}

// expected fails at the current token.
func (p *parser) expected(what string) {
	if p.err != nil {
		return
	}
	found := "the end of the text"
	if p.token.kind != endToken {
		found = vector.Excerpt(p.text[p.token.span.From:p.token.span.To])
	}
	p.failWithHint(p.token.span, p.hint(what), "expected %s, found %s", what, found)
}

func (p *parser) hint(expected string) string {
	if p.token.isAny(reserved) && (strings.HasSuffix(expected, "name") || expected == anExpression) {
		return fmt.Sprintf("if %s is a name, put it in double quotes", p.token.text)
	}
	if keyword := nearKeyword(p.token); keyword != "" {
		return fmt.Sprintf("did you mean %s?", keyword)
	}
	// A misspelt keyword often passes for an alias, and the token after it takes the blame.
	if keyword := nearKeyword(p.previous); keyword != "" && p.token.kind != endToken {
		return fmt.Sprintf("did you mean %s instead of %q?", keyword, p.previous.text)
	}
	return ""
}

func nearKeyword(t token) string {
	if t.kind != wordToken || len(t.text) < 3 || t.isAny(reserved) || t.isAny(suggestedWords) {
		return ""
	}
	return suggest.Nearest(t.text, suggestedWords)
}

func (p *parser) call(from int, name string, args ...Expr) Expr {
	return p.finish(&Call{Name: name, Args: args}, from)
}
