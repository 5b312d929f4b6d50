package sql

import (
	"strings"

	"github.com/gamay-db/gamay/internal/vector"
)

const anExpression = "an expression"

func (p *parser) operand() Expr {
	from := p.token.span.From
	switch {
	case p.token.kind == numberToken:
		return p.number(from, "")
	case p.token.kind == stringToken:
		return p.stringLiteral(from, p.advance().text)
	case p.token.kind == hexToken:
		return p.typedLiteral(from, vector.Bytes, p.advance().text)
	case p.token.is("("):
		return p.parenthesised(from)
	case p.accept("NULL"):
		return p.literal(from, vector.NullValue(vector.Null))
	case p.token.is("TRUE") || p.token.is("FALSE"):
		return p.literal(from, vector.BoolValue(p.advance().is("TRUE")))
	case p.accept("CASE"):
		return p.caseExpr(from)
	case p.token.isName():
		return p.named(from)
	}
	if p.token.is("SELECT") && p.previous.is("(") {
		p.fail(p.token.span, "a query as an argument needs parentheses of its own")
	}
	p.expected(anExpression)
	return nil
}

// named reads what starts with a word that is not reserved. The token after the word says what it is.
func (p *parser) named(from int) Expr {
	if p.atInterval() {
		return p.intervalLiteral()
	}
	word := p.advance()
	switch {
	case p.token.is("("):
		return p.function(word)
	case p.token.kind == stringToken && (word.is("TIMESTAMP") || word.is("DATE")):
		return p.typedLiteral(from, vector.Timestamp, p.advance().text)
	case word.is("ARRAY") && p.accept("["):
		var elems []Expr
		if !p.token.is("]") {
			elems = p.exprs()
		}
		p.expect("]")
		return p.call(from, OpArray, elems...)
	case word.is("CURRENT_TIMESTAMP") || word.is("LOCALTIMESTAMP"):
		return p.timestampOf(from, p.call(from, "now"))
	case word.is("CURRENT_DATE"):
		return p.call(from, "currentDate")
	}
	parts := []string{word.text}
	for p.accept(".") {
		parts = append(parts, p.nameAfterDot())
	}
	last := len(parts) - 1
	return p.finish(&Column{Table: strings.Join(parts[:last], "."), Name: parts[last]}, from)
}

func (p *parser) caseExpr(from int) Expr {
	e := &Case{}
	if !p.token.is("WHEN") {
		e.Operand = p.expr()
	}
	p.expect("WHEN")
	for more := true; more; more = p.accept("WHEN") {
		when := When{If: p.expr()}
		p.expect("THEN")
		when.Then = p.expr()
		e.Whens = append(e.Whens, when)
	}
	if p.accept("ELSE") {
		e.Else = p.expr()
	}
	p.expect("END")
	return p.finish(e, from)
}
