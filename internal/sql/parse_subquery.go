package sql

var oppositeComparison = map[string]string{OpEq: OpNe, OpNe: OpEq, OpLt: OpGe, OpGe: OpLt, OpGt: OpLe, OpLe: OpGt}

// queryOrList reads parentheses that hold either a query or a list of expressions.
// A list of one scalar subquery is that query.
func (p *parser) queryOrList() (*Subquery, []Expr) {
	defer p.measureApart()()
	from := p.token.span.From
	p.expect("(")
	if p.atQuery() {
		return p.subquery(from, p.nestedQuery()), nil
	}
	start := p.token.span.From
	list := p.exprs()
	sub, ok := list[0].(*Subquery)
	if !ok || sub.Kind != Scalar || len(list) > 1 {
		p.expect(")")
		return nil, list
	}
	if p.atQueryTail() {
		sub.Query = p.queryAfter(start, nil, sub.Query)
		p.deepen(1)
	}
	p.expect(")")
	sub.At, sub.height = p.since(from), p.tallest
	return sub, nil
}

// subquery makes an expression of the query that has just been measured.
func (p *parser) subquery(from int, q *Query) *Subquery {
	p.steps.subqueries++
	return &Subquery{Node: Node{At: p.since(from), height: p.tallest}, Query: q}
}

// parenthesised reads a scalar subquery, a row, or just an expression.
func (p *parser) parenthesised(from int) Expr {
	sub, list := p.queryOrList()
	switch {
	case sub != nil:
		return sub
	case len(list) > 1:
		return p.call(from, OpRow, list...)
	}
	return list[0]
}

func (p *parser) exists(from int) Expr {
	sub, _ := p.queryOrList()
	if sub == nil {
		p.fail(p.since(from), "EXISTS needs a query")
		return nil
	}
	sub.Kind = Exists
	return p.finish(sub, from)
}

// in reads what follows IN.
func (p *parser) in(from int, left Expr) Expr {
	sub, list := p.queryOrList()
	if sub == nil {
		return p.call(from, OpIn, append([]Expr{left}, list...)...)
	}
	sub.Kind, sub.Left, sub.Op = Any, left, OpEq
	return p.finish(sub, from)
}

func (p *parser) atQuantifier() bool { return p.token.isAny(quantifierWords) && p.peek().is("(") }

// quantified reads ANY, SOME or ALL after a comparison.
func (p *parser) quantified(from int, left Expr, op string) Expr {
	if p.advance().is("ALL") {
		return p.call(from, OpNot, p.any(from, left, oppositeComparison[op]))
	}
	return p.any(from, left, op)
}

// any reads a query, or an array or a list, whose elements stand for its rows.
func (p *parser) any(from int, left Expr, op string) Expr {
	defer p.measureApart()()
	start := p.token.span.From
	sub, list := p.queryOrList()
	if sub == nil {
		array := list[0]
		if len(list) > 1 {
			array = p.call(start, OpArray, list...)
		}
		if written, ok := array.(*Call); ok && written.Name == OpArray && len(written.Args) > 0 && op == OpEq {
			return p.call(from, OpIn, append([]Expr{left}, written.Args...)...)
		}
		span := p.since(start)
		p.deepen(1)
		sub = p.subquery(start, selectAll(&Unnest{Lists: []Expr{array}, Span: span}, span))
	}
	sub.Kind, sub.Left, sub.Op = Any, left, op
	return p.finish(sub, from)
}
