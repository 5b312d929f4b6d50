package sql

import "strconv"

// atQuery reports whether a query without parentheses starts here. VALUES is not reserved, so it may be a column.
func (p *parser) atQuery() bool {
	if p.token.is("VALUES") {
		next := p.peek()
		return next.is("(") || next.is("ROW") || next.kind == numberToken || next.kind == stringToken
	}
	return p.token.is("SELECT") || p.token.is("WITH")
}

// atQueryTail reports whether what is next can only continue a query.
//
// An opening parenthesis may start a query, an expression or a join, and any number may follow it. To stay linear,
// the parser never goes back: it takes ((SELECT ...) for the start of an expression or a join, and
// changes its mind if one of these words comes next.
func (p *parser) atQueryTail() bool { return p.token.isAny(queryTailWords) }

func (p *parser) query() *Query {
	defer p.measureApart()()
	from := p.token.span.From
	with := p.with()
	q := p.queryAfter(from, with, p.primaryBody())
	p.forget(with)
	return q
}

// nestedQuery reads a query up to its closing parenthesis, after the opening one.
func (p *parser) nestedQuery() *Query {
	defer p.measureApart()()
	p.descend()
	q := p.query()
	p.depth--
	p.expect(")")
	p.deepen(1)
	return q
}

// queryAfter reads the rest of a query whose first operand has been read.
func (p *parser) queryAfter(from int, with []CTE, first Body) *Query {
	q := &Query{With: with, Body: p.unions(first), OrderBy: p.orderBy(), Limit: -1}
	p.paging(q)
	if p.token.isAny(setWords) {
		p.failWithHint(p.token.span, "put the query before it in parentheses", "ORDER BY and LIMIT cannot stand before %s", p.token.text)
	}
	if inner, ok := q.Body.(*Query); ok && with == nil && q.OrderBy == nil && q.Limit < 0 && q.Offset == 0 {
		return inner
	}
	q.Span = p.since(from)
	return q
}

func (p *parser) unions(first Body) Body {
	left := p.intersections(first)
	for p.token.is("UNION") || p.token.is("EXCEPT") || p.token.is("MINUS") {
		kind := Except
		if p.token.is("UNION") {
			kind = Union
		}
		left = p.setOperation(kind, left, func() Body {
			defer p.measureApart()()
			return p.intersections(p.primaryBody())
		})
	}
	return left
}

func (p *parser) intersections(left Body) Body {
	for p.token.is("INTERSECT") {
		left = p.setOperation(Intersect, left, p.primaryBody)
	}
	return left
}

// setOperation reads one operator and its right operand, which joins the chain on the left if that is of its kind.
func (p *parser) setOperation(kind SetKind, left Body, right func() Body) Body {
	from := p.advance().span.From
	all := p.accept("ALL")
	if !all {
		p.accept("DISTINCT")
	}
	op, chained := left.(*SetOp)
	if chained = chained && op.Kind == kind && op.All == all; !chained {
		op = &SetOp{Kind: kind, All: all, Operands: []Body{left}, Span: p.since(from)}
	}
	op.Operands = append(op.Operands, right())
	if !chained || kind != Union { // only a union runs as one step however long it is
		p.deepen(1)
	}
	return op
}

func (p *parser) primaryBody() Body {
	from := p.token.span.From
	switch {
	case p.accept("("):
		return p.nestedQuery()
	case p.accept("VALUES"):
		rows := commaList(p, func() []Expr { return RowFields(p.expr()) })
		return &Values{Rows: rows, Span: p.since(from)}
	}
	return p.selectBody()
}

// orderBy reads ORDER BY if that is next.
func (p *parser) orderBy() []OrderItem {
	if !p.accept("ORDER") {
		return nil
	}
	p.expect("BY")
	return commaList(p, p.orderItem)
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
			if p.accept("ALL") || p.token.is("-") && p.peek().text == "1" { // SQLAlchemy writes -1 for no limit
				if p.accept("-") {
					p.advance()
				}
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
