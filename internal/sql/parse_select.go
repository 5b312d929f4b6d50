package sql

func (p *parser) selectBody() *Select {
	defer p.measureApart()()
	outer := p.steps
	p.steps = selectSteps{}
	from := p.token.span.From
	p.expect("SELECT")
	s := &Select{Distinct: p.accept("DISTINCT")}
	if !s.Distinct {
		p.accept("ALL")
	} else if p.token.is("ON") {
		p.failWithHint(p.token.span, "use QUALIFY row_number() OVER (PARTITION BY ...) = 1", "DISTINCT ON is not supported")
	}
	s.Items = commaList(p, p.selectItem)
	if p.accept("FROM") {
		s.From = p.sources()
	}
	s.Where = p.clause("WHERE")
	if p.accept("GROUP") {
		p.expect("BY")
		s.GroupBy, s.Sets = p.groupBy()
	}
	s.Having = p.clause("HAVING")
	s.Windows = p.namedWindows()
	s.Qualify = p.clause("QUALIFY")
	if s.Windows == nil {
		s.Windows = p.namedWindows()
	}
	s.Span = p.since(from)
	p.deepen(p.steps.count())
	p.steps = outer
	return s
}

// clause reads a keyword and its expression, if that is next.
func (p *parser) clause(keyword string) Expr {
	if !p.accept(keyword) {
		return nil
	}
	return p.expr()
}

func (p *parser) selectItem() SelectItem {
	if star := p.star(); star != nil {
		return SelectItem{Expr: star}
	}
	return SelectItem{Expr: p.expr(), Alias: p.alias()}
}

// star reads * or table.* if that is next.
func (p *parser) star() Expr {
	from, table := p.token.span.From, ""
	if dot := p.peek(); dot.is(".") && p.token.isName() && scan(p.text, dot.span.To).is("*") {
		table = p.advance().text
		p.advance()
	}
	if !p.accept("*") {
		return nil
	}
	return p.finish(&Star{Table: table}, from)
}

func (p *parser) alias() string {
	switch {
	case p.accept("AS"):
		if p.token.kind == stringToken {
			return p.advance().text
		}
		return p.name("an alias name")
	case p.token.isName() && !p.token.isAny(clauseWords):
		return p.advance().text
	}
	return ""
}
