package sql

// function reads a call, from the parenthesis after its name.
func (p *parser) function(name token) Expr {
	from := name.span.From
	if name.is("EXISTS") {
		return p.exists(from)
	}
	if name.is("ARRAY") && p.peek().is("SELECT") {
		p.failWithHint(name.span, "use (SELECT array_agg(...) ...)", "ARRAY(query) is not supported")
	}
	p.advance()
	if try := name.is("TRY_CAST"); try || name.is("CAST") {
		return p.cast(from, try)
	}
	call := &Call{Name: name.text}
	if name.is("ROW") {
		call.Name, call.Args = OpRow, p.exprs()
	} else if !p.token.is(")") && !p.keywordArguments(call) {
		p.arguments(call)
	}
	p.expect(")")
	p.callSuffixes(call)
	return p.finish(call, from)
}

func (p *parser) arguments(call *Call) {
	if star := p.star(); star != nil {
		if star.(*Star).Table != "" { // read as count(*), it would count the rows that an outer join adds
			p.failWithHint(star.Span(), "write * for all rows, or a column that is never NULL for one table's", "table.* cannot be an argument")
		}
		call.Args = []Expr{star}
		return
	}
	if call.Distinct = p.accept("DISTINCT"); !call.Distinct && p.token.is("ALL") && p.peek().isName() {
		p.advance()
	}
	call.Args = p.exprs()
	p.nullTreatment(call)
	call.OrderBy = p.orderBy()
	p.nullTreatment(call)
}

// callSuffixes reads what may follow the arguments of an aggregate or a window function.
func (p *parser) callSuffixes(call *Call) {
	if p.acceptAll("WITHIN", "GROUP") {
		if call.OrderBy != nil {
			p.fail(p.previous.span, "a call can have ORDER BY or WITHIN GROUP, but not both")
		}
		p.expect("(")
		if call.OrderBy = p.orderBy(); call.OrderBy == nil {
			p.expected("ORDER BY")
		}
		p.expect(")")
	}
	if p.acceptAll("FILTER", "(") {
		p.expect("WHERE")
		call.Filter = p.expr()
		p.expect(")")
	}
	p.nullTreatment(call)
	if p.accept("OVER") {
		call.Over = p.window()
	} else if call.IgnoreNulls {
		p.expected("OVER after IGNORE NULLS")
	}
}

func (p *parser) nullTreatment(call *Call) {
	if p.acceptAll("IGNORE", "NULLS") {
		call.IgnoreNulls = true
	} else {
		p.acceptAll("RESPECT", "NULLS")
	}
}
