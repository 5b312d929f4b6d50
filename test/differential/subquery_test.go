package differential

import (
	"cmp"
	"strings"
)

// mostPairs bounds the rows of a correlated query, summed over all its runs.
const mostPairs = 30_000

// inner returns the request for a query inside an expression or a lateral join.
func (g *generator) inner(s scope, kinds ...kind) request {
	outer := s.visible()
	if len(scalars(outer)) == 0 || g.chance(25) {
		return request{kinds: kinds, size: g.size, runs: 1}
	}
	if len(s.outer) > 0 {
		g.use("correlated twice")
	}
	r := request{kinds: kinds, outer: outer, runs: max(s.rows, 1)}
	r.size = min(g.size, mostPairs/r.runs)
	if keys := ofKind(outer, integer); len(keys) > 0 && (r.size < 10 || g.chance(25)) {
		r.lookup = pick(g.random, keys...).node
	}
	return r
}

func (g *generator) scalarSubquery(s scope, k kind) *node {
	r := g.inner(s, k)
	r.oneRow = true
	g.use("scalar subquery")
	return sql("({0})", g.query(r).node)
}

func (g *generator) subqueryTest(s scope) *node {
	k, not := g.kind(), g.oneOf("", "NOT ")
	left := func(k kind) *node { return g.expression(s.plain(), k, g.IntN(2)) }
	switch g.IntN(10) {
	case 0, 1, 2:
		return sql("("+g.use(not+"EXISTS")+" ({0}))", g.query(g.inner(s, k)).node)
	case 3, 4, 5:
		return quantified(left(k), g.use(not+"IN"), g.query(g.inner(s, k)))
	case 6, 7:
		return quantified(left(k), g.comparison()+" "+g.use(g.oneOf("ANY", "ALL")), g.query(g.inner(s, k)))
	case 8:
		return g.rowIn(s, not)
	}
	return sql("({0} "+g.comparison()+" {1})", left(k), g.scalarSubquery(s, k))
}

// quantified returns a test such as left < ALL (q). DuckDB at times takes the nulls of all runs of a correlated q
// for those of one, so there is also a form that compares left with each element of a list.
func quantified(left *node, operator string, q query) *node {
	n := sql("({0} "+operator+" ({1}))", left, q.node)
	comparison, quantifier, _ := strings.Cut(cmp.Or(map[string]string{"IN": "= ANY", "NOT IN": "<> ALL"}[operator], operator), " ")
	decisive, otherwise := "TRUE", "FALSE"
	if quantifier == "ALL" {
		decisive, otherwise = otherwise, decisive
	}
	weights := "list_transform((SELECT list(v) FROM ({1}) listed(v)), lambda v: CASE ({0} " + comparison + " v) WHEN " +
		decisive + " THEN 2 WHEN " + otherwise + " THEN 0 ELSE 1 END)"
	n.templates[speltOutSQL] = "CASE list_max(" + weights + ") WHEN 2 THEN " + decisive + " WHEN 1 THEN NULL ELSE " + otherwise + " END"
	return n
}

// rowIn is spelt out for DuckDB, which compares rows as structs, where the standard has a NULL field make them unknown.
func (g *generator) rowIn(s scope, not string) *node {
	own := scalars(scope{columns: s.columns}.visible())
	if len(own) == 0 || s.rows > 300 {
		return g.test(s.plain(), 1)
	}
	g.use("row IN")
	a, b, r := pick(g.random, own...), pick(g.random, own...), g.inner(s)
	r.kinds, r.size = []kind{a.kind, b.kind}, min(r.size, 100)
	alias := g.name("r")
	matches := "EXISTS (SELECT 1 FROM ({2}) " + alias + "(p, q) WHERE ({0} = " + alias + ".p AND {1} = " + alias + ".q)"
	return translated("(({0}, {1}) "+not+"IN ({2}))",
		"("+not+"CASE WHEN "+matches+") THEN TRUE WHEN "+matches+" IS NULL) THEN NULL ELSE FALSE END)", a.node, b.node, g.query(r).node)
}
