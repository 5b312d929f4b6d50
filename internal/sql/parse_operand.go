package sql

import (
	"maps"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/suggest"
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
		p.refuseSubquery()
		p.advance()
		e := p.expr()
		p.expect(")")
		return e
	case p.accept("NULL"):
		return p.literal(from, vector.NullValue(vector.Null))
	case p.token.is("TRUE") || p.token.is("FALSE"):
		return p.literal(from, vector.BoolValue(p.advance().is("TRUE")))
	case p.accept("CASE"):
		return p.caseExpr(from)
	case p.token.isName():
		return p.named(from)
	}
	p.expected(anExpression)
	return nil
}

// named reads what starts with a word that is not reserved. The token after the word says what it is.
func (p *parser) named(from int) Expr {
	if p.atInterval() {
		p.unsupported("an INTERVAL that does not follow + or -")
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
	case word.is("CURRENT_TIMESTAMP"):
		return p.finish(&Cast{Arg: p.call(from, "now"), Type: vector.Timestamp}, from)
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

// castTo reads a type and applies it to arg. There is no DATE type: a date is the TIMESTAMP of its midnight.
func (p *parser) castTo(from int, arg Expr) Expr {
	if p.accept("DATE") {
		moment := p.finish(&Cast{Arg: arg, Type: vector.Timestamp}, from)
		return p.call(from, "dateTrunc", p.stringLiteral(from, "DAY"), moment)
	}
	t, known := TypeNamed(p.token.text)
	switch {
	case p.token.kind != wordToken && p.token.kind != stringToken:
		p.expected("a type")
	case !known:
		hint := suggest.Hint(p.token.text, slices.Sorted(maps.Keys(typeWords)))
		p.failWithHint(p.token.span, hint, "there is no type %s", vector.Excerpt(p.token.text))
	}
	if p.advance().is("DOUBLE") {
		p.accept("PRECISION")
	}
	cast := &Cast{Arg: arg, Type: t}
	if p.token.is("(") {
		p.typeSize(cast)
	}
	if p.token.is("ARRAY") && cast.Precision > 0 {
		p.unsupported("an ARRAY of DECIMAL(p, s)")
	}
	if p.accept("ARRAY") {
		cast.Type = vector.ListOf(t)
	}
	return p.finish(cast, from)
}

// typeSize reads (p) or (p, s). Only a decimal heeds it: as in Pinot, VARCHAR(10) cuts nothing.
func (p *parser) typeSize(cast *Cast) {
	const mostDigits = 131072
	from := p.advance().span.From
	precision, scale := p.count(), int64(0)
	if p.accept(",") {
		scale = p.count()
	}
	p.expect(")")
	if cast.Type != vector.Decimal {
		return
	}
	if precision < 1 || precision > mostDigits || scale > precision {
		p.fail(p.since(from), "DECIMAL(p, s) needs p from 1 to %d, and s no greater than p", mostDigits)
	}
	cast.Precision, cast.Scale = int(precision), int(scale)
}
