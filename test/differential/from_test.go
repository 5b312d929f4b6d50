package differential

import (
	"slices"
	"strings"
)

// A relation is what FROM reads.
type relation struct {
	*node
	columns  []column
	rows     int     // about the most
	tiebreak []*node // see windowing
	unique   bool
	tests    []*node // the conditions of comma joins, which belong in WHERE
	isTable  bool
}

func selective(columns []column, k kind) []column {
	return slices.DeleteFunc(ofKind(columns, k), func(c column) bool { return !c.selective })
}

// source returns a table or something that stands for one.
func (g *generator) source(r request) relation {
	fitting := slices.DeleteFunc(slices.Clone(g.named), func(n namedQuery) bool { return n.rows > 2*r.size })
	switch {
	case len(fitting) > 0 && fitting[len(fitting)-1].feature == "WITH" && g.chance(65):
		return g.read(fitting[len(fitting)-1-g.skewed(min(2, len(fitting)))])
	case len(fitting) > 0 && g.chance(5):
		return g.read(pick(g.random, fitting...))
	case g.nest(25):
		g.use("derived table")
		return g.derived("", g.query(request{kinds: g.joinable(), size: r.size, outer: r.outer, runs: r.runs}))
	case g.chance(4):
		return g.values()
	}
	return g.table(r.size)
}

// table prefers the largest that fits.
func (g *generator) table(size int) relation {
	fits := 3
	for fits < len(g.tables) && len(g.tables[fits].rows) <= size {
		fits++
	}
	t, alias := g.tables[max(2, fits-1-g.skewed(4))], g.name("a")
	if g.chance(4) {
		t = g.tables[g.IntN(2)]
	}
	if len(t.rows) > 4000 {
		g.use("large table")
	}
	rel := relation{node: sql(t.name + " " + alias), rows: len(t.rows), unique: true, isTable: true}
	for _, f := range fields {
		rel.columns = append(rel.columns, column{node: sql(alias + "." + f.name), kind: f.kind, selective: f.selective})
	}
	rel.tiebreak = []*node{rel.columns[0].node}
	return rel
}

func aliased(source *node, alias string, names []string, kinds []kind, rows int) relation {
	rel := relation{node: source, rows: rows}
	for i, name := range names {
		rel.columns = append(rel.columns, column{node: sql(alias + "." + name), kind: kinds[i]})
	}
	rel.tiebreak = nodes(rel.columns)
	return rel
}

func (g *generator) read(n namedQuery) relation {
	if g.features["read "+n.name] && n.feature == "WITH" {
		g.use("WITH, read twice")
	}
	g.use("read " + n.name)
	g.use(n.feature)
	alias := g.name("a")
	source := sql(n.name + " " + alias)
	if n.feature == "WITH" { // DuckDB can misread one that lies two subqueries deep
		source.templates[inlinedSQL], source.kids = "({0}) "+alias, []*node{n.node}
	}
	return aliased(source, alias, n.names, n.kinds, n.rows)
}

// derived puts a query in FROM. If first is given, it renames the first column.
func (g *generator) derived(first string, q query) relation {
	alias, names, list := g.name("a"), slices.Clone(q.names), ""
	if first != "" {
		names[0], list = first, "("+first+")"
	}
	return aliased(sql("({0}) "+alias+list, q.node), alias, names, q.kinds, q.rows)
}

func (g *generator) values() relation {
	kinds, alias := g.joinable(), g.name("a")
	var names []string
	for range kinds {
		names = append(names, g.name("c"))
	}
	rows := make([]*node, g.between(1, 5))
	for i := range rows {
		var cells []*node
		for _, k := range kinds {
			cells = append(cells, g.constant(k))
		}
		rows[i] = sql("({0})", commas(cells...))
	}
	source := sql("("+g.use("VALUES")+" {0}) "+alias+"("+strings.Join(names, ", ")+")", droppable(", ", rows...))
	return aliased(source, alias, names, kinds, len(rows))
}

// comparable picks a column from each side, of one kind.
func (g *generator) comparable(left, right []column) (a, b *node, ok bool) {
	for range 8 {
		k := g.kind()
		if as, bs := ofKind(left, k), ofKind(right, k); len(as) > 0 && len(bs) > 0 {
			i := g.IntN(len(as))
			if len(as) == len(bs) && g.chance(50) { // the same field of two tables, whose values are sure to meet
				return as[i].node, bs[i].node, true
			}
			return as[i].node, pick(g.random, bs...).node, true
		}
	}
	return nil, nil, false
}
