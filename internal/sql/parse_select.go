package sql

import (
	"strconv"
	"strings"
)

func (p *parser) statement() *Statement {
	settings := p.settings()
	switch {
	case p.token.is("EXPLAIN"):
		p.unsupported("EXPLAIN")
	case p.token.is("WITH"):
		p.unsupported("WITH (a common table expression)")
	case p.token.is("("):
		p.refuseSubquery()
	}
	statement := &Statement{Command: p.query()}
	for p.accept("OPTION") {
		p.expect("(")
		for more := true; more; more = p.accept(",") {
			statement.Options = append(statement.Options, p.option())
		}
		p.expect(")")
	}
	if p.token.is(";") {
		settings = append(settings, p.settings()...)
		if p.token.is("SELECT") {
			p.fail(p.token.span, "a request can hold only one query")
		}
	}
	if p.token.kind != endToken {
		p.expected("the end of the query")
	}
	statement.Options = append(statement.Options, settings...)
	return statement
}

// settings reads any number of SET statements and semicolons.
func (p *parser) settings() []Option {
	var options []Option
	for {
		switch {
		case p.accept(";"):
		case p.accept("SET"):
			options = append(options, p.option())
			if p.token.kind != endToken {
				p.expect(";")
			}
		default:
			return options
		}
	}
}

func (p *parser) option() Option {
	var option Option
	if p.token.kind == stringToken {
		option.Key = p.advance().text
	} else {
		option.Key = p.dottedName("an option's name")
	}
	p.expect("=")
	if p.accept("-") {
		option.Value = "-"
	}
	if p.token.kind == endToken || p.token.kind == symbolToken {
		p.expected("an option's value")
	}
	option.Value += p.advance().text
	return option
}

func (p *parser) query() *Query {
	p.expect("SELECT")
	s := &Select{Distinct: p.accept("DISTINCT")}
	q := &Query{Body: s, Limit: -1}
	if !s.Distinct {
		p.accept("ALL")
	}
	for more := true; more; more = p.accept(",") {
		s.Items = append(s.Items, p.selectItem())
	}
	if p.accept("FROM") {
		s.From = p.table()
	}
	if p.accept("WHERE") {
		s.Where = p.expr()
	}
	if p.accept("GROUP") {
		p.expect("BY")
		if p.token.is("GROUPING") && p.peek().is("SETS") || (p.token.is("ROLLUP") || p.token.is("CUBE")) && p.peek().is("(") {
			p.unsupported("grouping by GROUPING SETS, ROLLUP or CUBE")
		}
		s.GroupBy = p.exprs()
	}
	if p.accept("HAVING") {
		s.Having = p.expr()
	}
	if p.token.is("WINDOW") {
		p.unsupported("WINDOW")
	}
	if p.accept("ORDER") {
		p.expect("BY")
		for more := true; more; more = p.accept(",") {
			q.OrderBy = append(q.OrderBy, p.orderItem())
		}
	}
	p.paging(q)
	if p.token.isAny([]string{"UNION", "INTERSECT", "EXCEPT", "MINUS"}) {
		p.unsupported("the set operation " + strings.ToUpper(p.token.text))
	}
	return q
}

func (p *parser) selectItem() SelectItem {
	if star := p.star(); star != nil {
		return SelectItem{Expr: star}
	}
	return SelectItem{Expr: p.expr(), Alias: p.alias()}
}

// star reads * or table.* if that is next.
func (p *parser) star() Expr {
	from, star := p.token.span.From, &Star{}
	if dot := p.peek(); dot.is(".") && p.token.isName() && scan(p.text, dot.span.To).is("*") {
		star.Table = p.advance().text
		p.advance()
	}
	if !p.accept("*") {
		return nil
	}
	return p.finish(star, from)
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

func (p *parser) table() *TableRef {
	if p.token.is("(") {
		p.unsupported("a subquery in FROM")
	}
	from := p.token.span.From
	table := &TableRef{Name: p.dottedName("a table name")}
	table.Span = p.since(from)
	if p.token.is("(") {
		p.fail(table.Span, "the table function %s is not supported", table.Name)
	}
	table.Alias.Name.Text = p.alias()
	if p.token.is(",") || p.token.isAny(joinWords) {
		p.unsupported("JOIN")
	}
	return table
}

func (p *parser) dottedName(what string) string {
	parts := []string{p.name(what)}
	for p.accept(".") {
		parts = append(parts, p.nameAfterDot())
	}
	return strings.Join(parts, ".")
}

// nameAfterDot takes reserved words too, since nothing else can stand there.
func (p *parser) nameAfterDot() string {
	if p.token.kind == wordToken {
		return p.advance().text
	}
	return p.name("a name")
}

func (p *parser) orderItem() OrderItem {
	item := OrderItem{Expr: p.expr(), Desc: p.accept("DESC")}
	if !item.Desc {
		p.accept("ASC")
	}
	item.NullsFirst = item.Desc
	if p.accept("NULLS") {
		if item.NullsFirst = p.accept("FIRST"); !item.NullsFirst && !p.accept("LAST") {
			p.expected("FIRST or LAST")
		}
	}
	return item
}

// paging reads a limit and an offset, in either order and any of their spellings.
func (p *parser) paging(s *Query) {
	for limited, skipped := false, false; ; {
		switch {
		case !limited && p.accept("LIMIT"):
			limited = true
			if p.accept("ALL") {
				continue
			}
			if s.Limit = p.count(); !skipped && p.accept(",") {
				s.Offset, s.Limit, skipped = s.Limit, p.count(), true
			}
		case !skipped && p.accept("OFFSET"):
			s.Offset, skipped = p.count(), true
			p.acceptRows()
		case !limited && p.accept("FETCH"):
			if !p.accept("NEXT") {
				p.expect("FIRST")
			}
			if s.Limit, limited = 1, true; p.token.kind == numberToken {
				s.Limit = p.count()
			}
			p.acceptRows()
			p.expect("ONLY")
		default:
			return
		}
	}
}

func (p *parser) acceptRows() {
	if !p.accept("ROWS") {
		p.accept("ROW")
	}
}

func (p *parser) count() int64 {
	n, err := strconv.ParseInt(p.token.text, 10, 64)
	if err != nil || p.token.kind != numberToken {
		p.expected("a whole number from 0 to 9223372036854775807")
	}
	p.advance()
	return n
}

// refuseSubquery fails if the current token, an opening parenthesis, starts a query.
func (p *parser) refuseSubquery() {
	if next := p.peek(); next.is("SELECT") || next.is("WITH") {
		p.unsupported("a subquery")
	}
}
