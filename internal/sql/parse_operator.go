package sql

import (
	"strings"

	"github.com/gamay-db/gamay/internal/vector"
)

// A precedence says how tightly an operator binds. The order is PostgreSQL's.
type precedence uint8

const (
	precNone precedence = iota
	precOr
	precAnd
	precNot
	precIs
	precCompare
	precPredicate // IN, BETWEEN, LIKE
	precConcat
	precSum
	precProduct
	precSign
	precCast
)

type infix struct {
	name       string
	precedence precedence
}

var infixes = map[string]infix{
	"OR": {OpOr, precOr}, "AND": {OpAnd, precAnd}, "IS": {"", precIs},
	"=": {OpEq, precCompare}, "==": {OpEq, precCompare}, "<>": {OpNe, precCompare}, "!=": {OpNe, precCompare},
	"<": {OpLt, precCompare}, "<=": {OpLe, precCompare}, ">": {OpGt, precCompare}, ">=": {OpGe, precCompare},
	"NOT": {"", precPredicate}, "IN": {"", precPredicate}, "BETWEEN": {"", precPredicate},
	"LIKE": {"", precPredicate}, "ILIKE": {"", precPredicate},
	"||": {OpConcat, precConcat},
	"+":  {OpPlus, precSum}, "-": {OpMinus, precSum},
	"*": {OpTimes, precProduct}, "/": {OpDivide, precProduct}, "%": {OpMod, precProduct},
	"::": {"", precCast},
}

func (p *parser) expr() Expr { return p.exprAbove(precNone) }

func (p *parser) exprs() []Expr {
	list := []Expr{p.expr()}
	for p.accept(",") {
		list = append(list, p.expr())
	}
	return list
}

// exprAbove reads an expression whose operators all bind more tightly than floor.
// All of the parser's recursion passes through here.
func (p *parser) exprAbove(floor precedence) Expr {
	if p.depth > p.maxDepth {
		p.tooDeep(p.token.span)
		return nil
	}
	p.depth++
	from := p.token.span.From
	left := p.prefixed()
	for p.token.kind == wordToken || p.token.kind == symbolToken {
		op := infixes[strings.ToUpper(p.token.text)]
		if op.precedence <= floor {
			break
		}
		left = p.infix(from, left, op)
	}
	p.depth--
	return left
}

func (p *parser) prefixed() Expr {
	from := p.token.span.From
	switch {
	case p.accept("NOT"):
		return p.call(from, OpNot, p.exprAbove(precNot))
	case p.accept("+"):
		return p.exprAbove(precSign)
	case p.accept("-"):
		if p.token.kind == numberToken {
			return p.number(from, "-")
		}
		return p.call(from, OpNegate, p.exprAbove(precSign))
	}
	return p.operand()
}

// infix reads the operator that is next, and what it takes on its right.
func (p *parser) infix(from int, left Expr, op infix) Expr {
	switch op.precedence {
	case precOr, precAnd:
		operands := []Expr{left}
		for word := p.token.text; p.accept(word); {
			operands = append(operands, p.exprAbove(op.precedence))
		}
		return p.call(from, op.name, operands...)
	case precPredicate:
		return p.negatable(from, left, p.predicate)
	}
	p.advance()
	switch {
	case op.precedence == precIs:
		return p.test(from, left)
	case op.precedence == precCast:
		return p.castTo(from, left)
	case op.precedence == precSum && p.atInterval():
		return p.shiftByInterval(from, left, op.name == OpMinus)
	}
	return p.call(from, op.name, left, p.exprAbove(op.precedence))
}

// negatable reads an optional NOT and then the rest of a predicate.
func (p *parser) negatable(from int, left Expr, rest func(int, Expr) Expr) Expr {
	if p.accept("NOT") {
		return p.call(from, OpNot, rest(from, left))
	}
	return rest(from, left)
}

func (p *parser) predicate(from int, left Expr) Expr {
	switch {
	case p.accept("IN"):
		p.refuseSubquery()
		p.expect("(")
		list := p.exprs()
		p.expect(")")
		return p.call(from, OpIn, append([]Expr{left}, list...)...)
	case p.accept("BETWEEN"):
		low := p.exprAbove(precPredicate)
		p.expect("AND")
		return p.call(from, OpBetween, left, low, p.exprAbove(precPredicate))
	case p.token.is("LIKE") || p.token.is("ILIKE"):
		name := OpLike
		if p.advance().is("ILIKE") {
			name = OpILike
		}
		args := []Expr{left, p.exprAbove(precPredicate)}
		if p.accept("ESCAPE") {
			args = append(args, p.exprAbove(precPredicate))
		}
		return p.call(from, name, args...)
	}
	p.expected("IN, BETWEEN, LIKE or ILIKE")
	return nil
}

// test reads what follows IS.
func (p *parser) test(from int, left Expr) Expr {
	if p.token.is("NOT") && p.peek().is("NULL") {
		p.advance()
		p.advance()
		return p.call(from, OpIsNotNull, left)
	}
	return p.negatable(from, left, func(from int, left Expr) Expr {
		switch {
		case p.accept("NULL") || p.accept("UNKNOWN"):
			return p.call(from, OpIsNull, left)
		case p.accept("TRUE"):
			return p.call(from, OpIsTrue, left)
		case p.accept("FALSE"):
			return p.call(from, OpIsFalse, left)
		case p.accept("DISTINCT"):
			p.expect("FROM")
			return p.call(from, OpIsDistinctFrom, left, p.exprAbove(precIs))
		}
		p.expected("NULL, TRUE, FALSE or DISTINCT FROM")
		return nil
	})
}

func (p *parser) atInterval() bool {
	return p.token.is("INTERVAL") && (p.peek().kind == stringToken || p.peek().kind == numberToken)
}

// shiftByInterval reads INTERVAL '3' DAY or INTERVAL '3 days' after + or -. There is no interval type:
// the sum becomes a call of timestampAdd.
func (p *parser) shiftByInterval(from int, left Expr, back bool) Expr {
	start := p.advance().span.From
	amount, unit, hasUnit := strings.Cut(strings.TrimSpace(p.advance().text), " ")
	if !hasUnit {
		unit = p.name("a unit of time")
	}
	count := p.typedLiteral(start, vector.Long, amount)
	if back {
		count = p.call(start, OpNegate, count)
	}
	return p.call(from, "timestampAdd", p.stringLiteral(start, strings.TrimSpace(unit)), count, left)
}
