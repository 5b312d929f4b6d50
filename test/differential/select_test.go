package differential

import "slices"

func (g *generator) selection(r request) query {
	from, where := g.fromAndWhere(r)
	s := scope{columns: from.columns, outer: r.outer, rows: from.rows * r.runs, subqueries: true}
	q := query{rows: from.rows}
	w := &windowing{tiebreak: from.tiebreak, unique: from.unique}
	var key *column
	var first *node // of the select list, if it is not free
	if r.keyed {
		key = new(pick(g.random, selective(from.columns, integer)...))
		first = key.node
	}

	group, having := nothing(), nothing()
	total := !r.keyed && g.chance(pick(g.random, 8, 12)) || r.oneRow && g.chance(60)
	if r.operand && r.outer != nil {
		total = false // there DuckDB loses the row that an aggregate gives for no input
	}
	if total || g.chance(27) {
		// An aggregate of outer columns alone would belong to the outer query.
		s.ungrouped, s.columns = &scope{columns: from.columns, rows: s.rows, subqueries: true}, nil
		if total {
			q.rows, first = 1, g.total(s, r.kinds[0])
		} else {
			s.columns, group, w.unique = g.groupBy(*s.ungrouped, key, r.outer != nil)
			w.tiebreak = nodes(s.columns)
		}
		if g.chance(15) {
			having = optional(" "+g.use("HAVING")+" {0}", g.expression(s, boolean, 1))
		}
		if r.outer != nil {
			g.use("correlated aggregate")
		}
	}

	qualify := nothing()
	if !total && g.chance(22) {
		s.windows = w
		if g.chance(25) {
			qualify = optional(" "+g.use("QUALIFY")+" {0} "+g.oneOf("=", "<=", "<=", "<", ">")+g.oneOf(" 1", " 2", " 3"), g.windowCall(s, integer))
		}
	}
	distinct, sorted := nothing(), r.oneRow && !total || !total && g.chance(pick(g.random, 10, 35))
	isDistinct := g.chance(10) && (!total || r.outer == nil) // DuckDB 2.0.0 loses that row under DISTINCT too
	if isDistinct {
		distinct = optional(g.use("DISTINCT") + " ")
	}
	q.kinds = r.kinds
	if r.outermost && !sorted && !isDistinct && (s.windows != nil || g.chance(35)) {
		q.kinds = append(slices.Clone(q.kinds), final)
	}
	items := g.items(&q, s, first)
	var firstKeys []*node
	if sorted && !isDistinct && g.chance(40) {
		firstKeys = append(firstKeys, g.key(s).node)
	}

	definitions := nothing()
	if w.definitions != nil {
		definitions = optional(" WINDOW {0}", droppable(", ", w.definitions...))
	}
	q.node = sql("SELECT {0}{1} FROM {2}{3}{4}{5}{6}{7}", distinct, items, from.node, where, group, having, definitions, qualify)
	if sorted {
		g.orderAndLimit(&q, r, firstKeys)
	}
	return q
}

func (g *generator) items(q *query, s scope, first *node) *node {
	var items []*node
	for i, k := range q.kinds {
		e := first
		if i > 0 || e == nil {
			e = g.expression(s, k, pick(g.random, 0, 0, 0, 1, 1, 2, 3))
		}
		q.names = append(q.names, g.name("c"))
		items = append(items, sql("{0} AS "+q.names[i], e))
	}
	return droppable(", ", items...)
}

// total returns an expression that is sure to hold an aggregate, which makes its query one of a single row.
func (g *generator) total(s scope, k kind) *node {
	e := g.aggregate(s, k)
	if g.chance(20) {
		return sql("coalesce({0}, {1})", e, g.expression(s, k, 1)).or(e)
	}
	return e
}

func (g *generator) fromAndWhere(r request) (from relation, where *node) {
	var tests []*node
	switch {
	case r.lookup != nil:
		from = g.table(g.size)
		from.rows = min(from.rows, 2)
		g.use("correlated")
		// The shrinker must leave this test: without it the query would run for very long.
		where = sql(" WHERE {0} = {1}", pick(g.random, selective(from.columns, integer)...).node, r.lookup)
	case r.keyed:
		from = g.table(r.size)
	default:
		from = g.joins(r)
		if own, outer, ok := g.comparable(from.columns, r.outer); ok && g.chance(75) {
			g.use("correlated")
			tests = append(tests, sql("{0} "+g.oneOf("=", "=", g.comparison())+" {1}", own, outer))
		}
	}
	s := scope{columns: from.columns, outer: r.outer, rows: from.rows * r.runs, subqueries: true}
	for range pick(g.random, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2) {
		tests = append(tests, g.expression(s, boolean, g.IntN(3)))
	}
	if g.nest(20) {
		tests = append(tests, g.subqueryTest(s))
	}
	tests = append(tests, from.tests...)
	switch {
	case where != nil && tests != nil:
		return from, sql("{0}{1}", where, optional(" AND {0}", droppable(" AND ", tests...)))
	case where != nil:
		return from, where
	case tests != nil:
		return from, optional(" WHERE {0}", droppable(" AND ", tests...))
	}
	return from, nothing()
}

// groupBy returns the keys, the clause, and whether the keys tell all groups apart.
func (g *generator) groupBy(rows scope, only *column, correlated bool) (keys []column, clause *node, unique bool) {
	g.use("GROUP BY")
	if only != nil {
		return []column{*only}, sql(" GROUP BY {0}", only.node), true
	}
	for range 1 + g.skewed(3) {
		key := g.key(rows)
		if !slices.ContainsFunc(keys, func(c column) bool { return c.text(gamaySQL) == key.text(gamaySQL) }) {
			keys = append(keys, key)
		}
	}
	list := nodes(keys)
	plain := sql(" GROUP BY {0}", commas(list...))
	// The empty set gives a row even when there is no input, but DuckDB forgets that in a correlated query.
	// So there the first key is in every set, and the scripts of the broker's tests cover the rest.
	common, rest := nothing(), list
	if correlated || g.chance(20) {
		common, rest = sql("{0}, ", list[0]), list[1:]
	}
	if len(rest) == 0 || g.chance(70) {
		return keys, plain, true
	}
	word, inside := g.use(g.oneOf("ROLLUP", "CUBE", "GROUPING SETS")), commas(rest...)
	if word == "GROUPING SETS" {
		inside = droppable(", ", sql("({0})", inside))
		for range g.between(1, 3) {
			some := slices.DeleteFunc(slices.Clone(rest), func(*node) bool { return g.chance(50) })
			inside.kids = append(inside.kids, sql("({0})", commas(some...)))
		}
	}
	clause = sql(" GROUP BY {0}"+word+" ({1})", common, inside)
	// It names every key, so that it tells apart any two groups that differ.
	grouping := column{node: sql("GROUPING({0})", commas(list...)), kind: integer, computed: true}
	return append(keys, grouping), clause.or(plain), false
}
