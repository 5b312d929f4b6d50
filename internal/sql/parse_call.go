package sql

import "strings"

// function reads a call, from the parenthesis after its name.
func (p *parser) function(name token) Expr {
	from := name.span.From
	p.refuseSubquery()
	p.advance()
	if name.is("CAST") {
		arg := p.expr()
		if !p.accept(",") {
			p.expect("AS")
		}
		cast := p.castTo(from, arg)
		p.expect(")")
		return p.finish(cast, from)
	}
	call := &Call{Name: name.text}
	p.arguments(call)
	p.expect(")")
	if p.token.is("FILTER") && p.peek().is("(") {
		p.advance()
		p.advance()
		p.expect("WHERE")
		call.Filter = p.expr()
		p.expect(")")
	}
	if p.token.is("OVER") || (p.token.is("IGNORE") || p.token.is("RESPECT")) && p.peek().is("NULLS") {
		p.unsupported("a window function (OVER)")
	}
	return p.finish(call, from)
}

// arguments reads a call's arguments. The standard's forms with keywords become plain lists.
func (p *parser) arguments(call *Call) {
	if p.token.is(")") {
		return
	}
	switch CanonicalName(call.Name) {
	case "extract":
		if p.peek().is("FROM") {
			field := p.wordAsText()
			p.advance()
			call.Args = []Expr{field, p.expr()}
			return
		}
	case "timestampadd", "timestampdiff", "dateadd", "datediff":
		if p.token.isAny(timeUnitWords) && p.peek().is(",") {
			unit := p.wordAsText()
			p.advance()
			call.Args = append([]Expr{unit}, p.exprs()...)
			return
		}
	case "trim":
		call.Args = p.trimArguments()
		return
	case "substring":
		call.Args = p.argumentsAround(p.expr(), "FROM", "FOR")
		return
	case "position":
		call.Args = p.argumentsAround(p.exprAbove(precPredicate), "IN", "FROM")
		return
	}
	if star := p.star(); star != nil {
		call.Args = []Expr{star}
		return
	}
	if call.Distinct = p.accept("DISTINCT"); !call.Distinct && p.token.is("ALL") && p.peek().isName() {
		p.advance()
	}
	call.Args = p.exprs()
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
