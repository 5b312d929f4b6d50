package differential

import (
	"fmt"
	"slices"
)

// A generator makes one query.
type generator struct {
	random
	tables   []*table
	named    []namedQuery // the views, and the entries of WITH that are in scope
	size     int          // about the most rows that any step of the query may have
	fuel     int          // how many more queries may be nested in it
	names    int
	features map[string]bool
}

// A namedQuery is a view or an entry of WITH.
type namedQuery struct {
	name, feature string
	query
}

// A column is a value that expressions can read.
type column struct {
	*node
	kind      kind
	selective bool // see field
	computed  bool // a GROUP BY key that is an expression, which a subquery cannot refer to
}

// A scope is what an expression can use.
type scope struct {
	columns    []column
	outer      []column // of the queries around this one
	rows       int      // for which the expression is computed, counting every run of a correlated query
	subqueries bool
	ungrouped  *scope     // what aggregates read; nil where there can be none
	windows    *windowing // nil where there can be no window function
}

// plain returns the scope without subqueries and window functions.
func (s scope) plain() scope {
	s.subqueries, s.windows = false, nil
	return s
}

// visible returns the columns that a subquery can refer to.
func (s scope) visible() []column {
	return slices.DeleteFunc(slices.Concat(s.columns, s.outer), func(c column) bool { return c.computed })
}

func ofKind(columns []column, k kind) []column {
	return slices.DeleteFunc(slices.Clone(columns), func(c column) bool { return c.kind != k })
}

func scalars(columns []column) []column {
	return slices.DeleteFunc(slices.Clone(columns), func(c column) bool { return typeNames[c.kind] == "" })
}

func nodes(columns []column) []*node {
	var list []*node
	for _, c := range columns {
		list = append(list, c.node)
	}
	return list
}

// name returns one that is new to the query, so that nothing shadows anything.
func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

// use notes that the query has a feature, and returns its name.
func (g *generator) use(feature string) string {
	g.features[feature] = true
	return feature
}

// nest reports whether, with the given chance, one more query is to be nested.
func (g *generator) nest(percent int) bool {
	if g.fuel == 0 || !g.chance(percent) {
		return false
	}
	g.fuel--
	return true
}

func (g *generator) kind() kind { return pick(g.random, scalarKinds...) }

func (g *generator) kinds(n int) []kind {
	kinds := make([]kind, n)
	for i := range kinds {
		kinds[i] = g.kind()
	}
	return kinds
}

func (g *generator) oneOf(texts ...string) string { return pick(g.random, texts...) }

func (g *generator) comparison() string { return g.oneOf("=", "<>", "<", "<=", ">", ">=") }

func (g *generator) direction() string {
	return g.oneOf("", "", " DESC", " DESC", " NULLS FIRST", " DESC NULLS LAST")
}

func (g *generator) sorted(keys []*node) []*node {
	var items []*node
	for _, key := range keys {
		items = append(items, sql("{0}"+g.direction(), key))
	}
	return items
}

func newGenerator(r random, tables []*table, views []namedQuery) *generator {
	return &generator{
		random: r, tables: tables, named: slices.Clone(views), features: map[string]bool{},
		size: pick(r, 60, 60, 200, 200, 200, 600, 600, 3000, 20_000), fuel: pick(r, 0, 1, 1, 2, 2, 3, 4, 6),
	}
}

func (g *generator) statement() query {
	return g.query(request{kinds: g.kinds(g.between(1, 4)), size: g.size, runs: 1, outermost: true})
}

func (g *generator) view() query {
	g.size, g.fuel = 200, 1
	return g.query(request{kinds: g.joinable(), size: g.size, runs: 1})
}
