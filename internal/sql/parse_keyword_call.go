package sql

import (
	"strings"

	"github.com/gamay-db/gamay/internal/vector"
)

// keywordArguments reads the arguments of the functions that the standard writes with keywords, as a plain list.
// It reports false, having read nothing, for any other call.
func (p *parser) keywordArguments(call *Call) bool {
	switch CanonicalName(call.Name) {
	case "extract":
		if p.peek().is("FROM") {
			field := p.wordAsText()
			p.advance()
			call.Args = []Expr{field, p.expr()}
		}
	case "timestampadd", "timestampdiff", "dateadd", "datediff":
		if p.token.isAny(timeUnitWords) && p.peek().is(",") {
			unit := p.wordAsText()
			p.advance()
			call.Args = append([]Expr{unit}, p.exprs()...)
		}
	case "trim":
		call.Args = p.trimArguments()
	case "substring":
		call.Args = p.argumentsAround(p.expr(), "FROM", "FOR")
	case "position":
		call.Args = p.argumentsAround(p.exprAbove(precPredicate), "IN", "FROM")
	case "floor", "ceil", "ceiling":
		call.Args = p.exprs()
		if from := p.token.span.From; len(call.Args) == 1 && p.accept("TO") {
			call.Args = append(call.Args, p.stringLiteral(from, strings.ToUpper(p.timeUnit())))
		}
	case "overlay":
		call.Args = p.argumentsAround(p.expr(), "PLACING", "FROM", "FOR")
	case "jsonobject", "jsonobjectagg":
		for more := true; more; more = p.accept(",") {
			call.Args = append(call.Args, p.jsonMember()...)
		}
		call.OrderBy = p.orderBy()
		p.jsonNulls(call)
	case "jsonarray", "jsonarrayagg":
		call.Distinct = p.accept("DISTINCT")
		call.Args, call.OrderBy = commaList(p, p.jsonValue), p.orderBy()
		p.jsonNulls(call)
	}
	return call.Args != nil
}

// argumentsAround reads the arguments after the first, each introduced by its keyword, or all by commas.
func (p *parser) argumentsAround(first Expr, keywords ...string) []Expr {
	args := []Expr{first}
	if p.accept(",") {
		return append(args, p.exprs()...)
	}
	for _, keyword := range keywords {
		if !p.accept(keyword) {
			break
		}
		args = append(args, p.expr())
	}
	return args
}

// trimArguments turns [side] [characters] FROM text into Pinot's trim(side, characters, text).
func (p *parser) trimArguments() []Expr {
	from := p.token.span.From
	side, characters := p.stringLiteral(from, "BOTH"), p.stringLiteral(from, " ")
	next := p.peek()
	hasSide := p.token.isAny([]string{"BOTH", "LEADING", "TRAILING"}) && (next.kind != symbolToken || next.is("("))
	if hasSide {
		side = p.wordAsText()
	}
	if p.accept("FROM") {
		return []Expr{side, characters, p.expr()}
	}
	first := p.expr()
	switch {
	case p.accept("FROM"):
		return []Expr{side, first, p.expr()}
	case hasSide:
		return []Expr{side, characters, first}
	}
	return p.argumentsAround(first)
}

func (p *parser) wordAsText() Expr {
	word := p.advance()
	return p.stringLiteral(word.span.From, strings.ToUpper(word.text))
}

// jsonMember reads [KEY] k VALUE v or k: v, or else one plain argument.
func (p *parser) jsonMember() []Expr {
	if next := p.peek(); p.token.is("KEY") && (next.kind == stringToken || next.isName() && !next.is("VALUE")) {
		p.advance()
	}
	key := p.jsonValue()
	if p.accept("VALUE") || p.accept(":") {
		return []Expr{key, p.jsonValue()}
	}
	return []Expr{key}
}

func (p *parser) jsonValue() Expr {
	from := p.token.span.From
	value := p.expr()
	if p.acceptAll("FORMAT", "JSON") {
		return p.finish(&Cast{Arg: value, Type: vector.JSON}, from)
	}
	return value
}

// jsonNulls reads what is to become of nulls. Where that is not the function's default, it is another function.
func (p *parser) jsonNulls(call *Call) {
	isArrayAgg := CanonicalName(call.Name) == "jsonarrayagg"
	switch {
	case p.acceptAll("NULL", "ON", "NULL") && isArrayAgg:
		call.Name = "jsonAgg"
	case p.acceptAll("ABSENT", "ON", "NULL") && !isArrayAgg:
		call.Name += "AbsentOnNull"
	}
}
