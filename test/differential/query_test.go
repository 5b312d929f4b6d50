package differential

import (
	"fmt"
	"slices"
)

// A request says what a query must give, and what it may cost.
type request struct {
	kinds []kind
	size  int      // about the most rows that any step may have
	outer []column // what it may refer to
	runs  int      // how many rows those columns have

	outermost bool
	operand   bool  // of a set operation
	oneRow    bool  // at most
	keyed     bool  // the first column is a selective integer
	lookup    *node // if set, the query reads the few rows of one table that match this, so the table may be large
}

// A query is SQL with what is known of its answer.
type query struct {
	*node
	names []string
	kinds []kind
	rows  int   // about the most
	order *node // its ORDER BY, which leaves only equal rows tied; nil or empty if it has none
}

func (q query) ordered() bool { return q.order != nil && q.order.text(gamaySQL) != "" }

func (g *generator) query(r request) query {
	with := nothing()
	if g.nest(12) {
		defer func(named []namedQuery) { g.named = named }(g.named)
		with = g.with()
	}
	var q query
	if !r.keyed && g.nest(13) {
		q = g.setOperation(r)
	} else {
		q = g.selection(r)
	}
	q.node = sql("{0}{1}", with, q.node)
	q.isQuery = true
	return q
}

// joinable returns the kinds of a query that is read as a table.
func (g *generator) joinable() []kind { return append([]kind{integer}, g.kinds(g.between(1, 3))...) }

func (g *generator) with() *node {
	var entries []*node
	for more := true; more; more = g.nest(30) {
		name, q := g.name("q"), g.query(request{kinds: g.joinable(), size: g.size / pick(g.random, 1, 4), runs: 1})
		entries = append(entries, sql(name+" AS ({0})", q.node))
		g.named = append(slices.Clip(g.named), namedQuery{name, "WITH", q})
	}
	with := optional("WITH {0} ", droppable(", ", entries...))
	with.templates[inlinedSQL] = "" // see read
	return with
}

func (g *generator) setOperation(r request) query {
	part := r
	part.outermost, part.oneRow, part.operand = false, false, true
	q := g.query(part)
	q.node = sql("({0})", q.node)
	for more := true; more; more = g.nest(30) {
		operator := g.use(g.oneOf("UNION", "UNION", "INTERSECT", "EXCEPT") + g.oneOf("", " ALL"))
		right := g.query(part)
		q.node = sql("{0} "+operator+" ({1})", q.node, right.node).or(q.node, sql("({0})", right.node))
		q.rows += right.rows
	}
	q.order = nil
	if r.oneRow || g.chance(25) {
		if q.node = sql("{0}", q.node); g.chance(50) {
			q.node = sql("({0})", q.node)
		}
		g.orderAndLimit(&q, r, nil)
	}
	return q
}

// orderAndLimit sorts by the given keys and then by every column.
func (g *generator) orderAndLimit(q *query, r request, keys []*node) {
	for _, i := range g.Perm(len(q.names)) {
		keys = append(keys, sql(g.oneOf(q.names[i], fmt.Sprint(i+1))))
	}
	limit := nothing()
	if r.oneRow || !r.outermost || g.chance(65) {
		count := pick(g.random, 1, 2, 3, 5, 10, 10, 100, 2500)
		if r.oneRow {
			count = 1
		}
		limit = sql(fmt.Sprint(" ", g.use("LIMIT"), " ", count, g.oneOf("", "", "", " OFFSET 1", " OFFSET 3")))
		q.rows = min(q.rows, count)
		if r.outer != nil {
			g.use("correlated LIMIT")
		}
	}
	q.order = sql(" "+g.use("ORDER BY")+" {0}{1}", commas(g.sorted(keys)...), limit)
	if !r.oneRow {
		q.order.or(nothing())
	}
	q.node = sql("{0}{1}", q.node, q.order)
}
