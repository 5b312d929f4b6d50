package sql

import "strings"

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
	precConcat    // and the operators on bits
	precSum
	precProduct
	precSign
	precZone
	precPostfix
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
	"LIKE": {"", precPredicate}, "ILIKE": {"", precPredicate}, "SIMILAR": {"", precPredicate}, "RLIKE": {"", precPredicate},
	"REGEXP": {"", precPredicate}, "~": {"regexpLike", precConcat},
	"||": {OpConcat, precConcat}, "&": {"bitAnd", precConcat}, "|": {"bitOr", precConcat}, "^": {"bitXor", precConcat},
	"<<": {"bitShiftLeft", precConcat}, ">>": {"bitShiftRight", precConcat},
	"+": {OpPlus, precSum}, "-": {OpMinus, precSum},
	"*": {OpTimes, precProduct}, "/": {OpDivide, precProduct}, "%": {OpMod, precProduct},
	"AT": {"", precZone}, "::": {"", precPostfix}, "[": {"", precPostfix},
}

func (p *parser) expr() Expr { return p.exprAbove(precNone) }

func (p *parser) exprs() []Expr { return commaList(p, p.expr) }

// exprAbove reads an expression whose operators all bind more tightly than floor.
func (p *parser) exprAbove(floor precedence) Expr {
	p.descend()
	from := p.token.span.From
	left := p.prefixed()
	for p.token.kind == wordToken || p.token.kind == symbolToken && p.token.text != "," {
		op := infixes[strings.ToUpper(p.token.text)]
		if op.precedence <= floor || p.atOperatorLookalike() {
			break
		}
		left = p.infix(from, left, op)
	}
	p.depth--
	return left
}

// atOperatorLookalike reports whether a word that may start an operator is an alias here.
func (p *parser) atOperatorLookalike() bool {
	return p.token.is("AT") && !p.peek().is("TIME") || p.token.is("SIMILAR") && !p.peek().is("TO")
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
		return p.negate(from, p.exprAbove(precSign))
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
	switch word := p.advance(); {
	case word.is("IS"):
		return p.test(from, left)
	case word.is("::"):
		return p.castTo(from, left, false)
	case word.is("["):
		index := p.expr()
		p.expect("]")
		return p.call(from, OpItem, left, index)
	case word.is("AT"):
		p.expect("TIME")
		p.expect("ZONE")
		return p.call(from, OpAtTimeZone, left, p.exprAbove(precZone))
	case op.precedence == precCompare && p.atQuantifier():
		return p.quantified(from, left, op.name)
	}
	return p.arithmetic(from, op.name, left, p.exprAbove(op.precedence))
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
		return p.in(from, left)
	case p.accept("BETWEEN"):
		low := p.exprAbove(precPredicate)
		p.expect("AND")
		return p.call(from, OpBetween, left, low, p.exprAbove(precPredicate))
	case p.accept("LIKE"):
		return p.pattern(from, OpLike, left)
	case p.accept("ILIKE"):
		return p.pattern(from, OpILike, left)
	case p.acceptAll("SIMILAR", "TO"):
		return p.pattern(from, OpSimilarTo, left)
	case p.accept("RLIKE") || p.accept("REGEXP"):
		return p.call(from, "regexpLike", left, p.exprAbove(precPredicate))
	}
	p.expected("IN, BETWEEN, LIKE or ILIKE")
	return nil
}

func (p *parser) pattern(from int, name string, left Expr) Expr {
	args := []Expr{left, p.exprAbove(precPredicate)}
	if p.accept("ESCAPE") {
		args = append(args, p.exprAbove(precPredicate))
	}
	return p.call(from, name, args...)
}

// test reads what follows IS.
func (p *parser) test(from int, left Expr) Expr {
	if p.acceptAll("NOT", "NULL") {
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
