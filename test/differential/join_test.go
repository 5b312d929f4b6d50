package differential

import "slices"

func (g *generator) joins(r request) relation {
	var left relation
	if g.fuel >= 2 && g.chance(6) {
		g.fuel -= 2
		left = g.joinByName(r)
	} else {
		left = g.source(r)
	}
	count := pick(g.random, 0, 0, 0, 0, 1, 1, 1, 1, 2, 3)
	if !r.outermost {
		count = pick(g.random, 0, 0, 0, 0, 0, 1, 1, 2)
	}
	for i := range count {
		if i == 1 {
			g.use("three-way join")
		}
		switch n := g.IntN(100); {
		case n < 8 && len(ofKind(left.columns, integers)) > 0:
			left = g.unnest(left)
		case n < 15:
			left = g.asOf(left, r)
		case n < 20 && left.isTable:
			left = g.joinUsing(left, r)
		case n < 32 && g.nest(100):
			left = g.lateral(left, r)
		default:
			left = g.joinOn(left, r, i == count-1)
		}
	}
	return left
}

// joined returns the relation with the columns of both sides. Either may take its place if nothing reads the other.
func joined(n *node, left, right relation, rows int) relation {
	return relation{
		node: n.or(left.node, right.node), rows: rows, columns: slices.Concat(left.columns, right.columns),
		tiebreak: slices.Concat(left.tiebreak, right.tiebreak), unique: left.unique && right.unique,
	}
}

func (g *generator) outerKind() string {
	return g.use(g.oneOf("JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"))
}

func (g *generator) joinOn(left relation, r request, last bool) relation {
	right, on, rows := g.partner(left, r)
	both := scope{columns: slices.Concat(left.columns, right.columns), rows: rows * r.runs}
	words := g.outerKind()
	if g.chance(14) {
		words = g.use(g.oneOf("SEMI JOIN", "ANTI JOIN"))
	}
	if words == "JOIN" { // DuckDB has subqueries and outer columns only in the condition of an inner join
		both.outer, both.subqueries = r.outer, true
	}
	if g.chance(30) {
		on = sql("{0}{1}", on, optional(" AND {0}", g.expression(both, boolean, g.IntN(2))))
	}
	switch {
	case words == "SEMI JOIN" || words == "ANTI JOIN":
		left.node = translated("{0} "+g.oneOf("", "LEFT ")+words+" {1} ON {2}", "{0} "+words+" {1} ON {2}", left.node, right.node, on).or(left.node)
		left.isTable = false
		return left
	case words == "JOIN" && last && g.chance(25):
		g.use("comma join")
		rel := joined(sql("{0}"+g.oneOf(",", " CROSS JOIN")+" {1}", left.node, right.node), left, right, rows)
		rel.tests = []*node{on}
		return rel
	}
	return joined(sql("{0} "+words+" {1} ON {2}", left.node, right.node, on), left, right, max(rows, left.rows, right.rows))
}

// partner returns a right side, a condition, and how many pairs may pass it.
func (g *generator) partner(left relation, r request) (right relation, on *node, rows int) {
	room := r.size / max(left.rows, 1)
	if room < 3 || g.chance(35) {
		return g.keyedPartner(left, r)
	}
	small := r
	small.size = room
	if right = g.source(small); g.chance(10) {
		g.use("parenthesised join")
		small.outer = nil
		right = g.joinOn(right, small, false)
		right.node = sql("({0})", right.node)
	}
	var tests []*node
	for range 1 + g.skewed(2) {
		a, b, ok := g.comparable(left.columns, right.columns)
		if !ok {
			a, b = sql("1"), sql("1")
		}
		operator := g.oneOf("=", "=", "=", "IS NOT DISTINCT FROM", g.comparison())
		if operator[0] == '<' || operator[0] == '>' {
			g.use("non-equi join")
		}
		tests = append(tests, sql("({0} "+operator+" {1})", a, b))
	}
	return right, sql("({0})", droppable(g.oneOf(" AND ", " AND ", " OR "), tests...)), left.rows * right.rows
}

// keyedPartner returns a right side of any size, of which few rows match each row on the left.
func (g *generator) keyedPartner(left relation, r request) (right relation, on *node, rows int) {
	if g.nest(25) {
		right = g.derived("", g.query(request{kinds: g.joinable(), size: r.size, runs: 1, keyed: true}))
		right.columns[0].selective = true
	} else {
		right = g.table(r.size)
	}
	equal := func(k kind) *node {
		own, keys := ofKind(left.columns, k), selective(right.columns, k)
		if len(own) == 0 || len(keys) == 0 {
			own, keys = ofKind(left.columns, integer), selective(right.columns, integer)
		}
		key := keys[g.skewed(len(keys))] // the first is what primary keys are made of
		return sql("{0} = {1}", own[g.skewed(len(own))].node, key.node)
	}
	g.use("join on a key")
	on = equal(pick(g.random, integer, integer, integer, text))
	if right.isTable && left.isTable && g.chance(15) {
		i := 3 * g.IntN(2) // id and code, or k and link
		on = sql("{0} = {1} AND {2} = {3}", left.columns[i].node, right.columns[0].node, left.columns[1+i/3*4].node, right.columns[1].node)
	}
	return right, on, left.rows + left.rows/2
}

func (g *generator) joinUsing(left relation, r request) relation {
	right := g.table(r.size)
	template := "{0} " + g.outerKind() + " {1} " + g.use("USING") + " (" + g.oneOf("id", "k", "w", "link", "code, id", "k, b") + ")"
	return joined(sql(template, left.node, right.node), left, right, left.rows+right.rows)
}

// joinByName joins two queries on a column that they share, and that can then be named without a table.
func (g *generator) joinByName(r request) relation {
	name := g.name("n")
	side := func() relation {
		return g.derived(name, g.query(request{kinds: g.joinable(), size: r.size, runs: 1, keyed: true}))
	}
	left, right := side(), side()
	template := "{0} " + g.outerKind() + " {1} USING (" + name + ")"
	if g.chance(50) {
		template = "{0} " + g.use("NATURAL") + " " + g.outerKind() + " {1}"
	}
	rel := joined(sql(template, left.node, right.node), left, right, left.rows+right.rows)
	rel.columns = append([]column{{node: sql(name), kind: integer, computed: true}}, rel.columns...)
	return rel
}

// asOf matches on a unique column of the right side, so that one row is the nearest.
func (g *generator) asOf(left relation, r request) relation {
	right, k := g.table(r.size), integer
	if len(ofKind(left.columns, timestamp)) > 0 && g.chance(50) {
		k = timestamp
	}
	match := sql("{0} "+g.oneOf(">=", ">", "<=", "<")+" {1}", pick(g.random, ofKind(left.columns, k)...).node, ofKind(right.columns, k)[0].node)
	a, b, ok := g.comparable(left.columns, right.columns)
	if !ok {
		a, b = ofKind(left.columns, integer)[0].node, right.columns[3].node
	}
	outer := g.oneOf("", "LEFT ")
	duck := "{0} ASOF " + outer + "JOIN {1} ON {3} = {4} AND {2}"
	gamay := g.oneOf(duck, "{0} "+outer+"ASOF JOIN {1} MATCH_CONDITION({2}) ON {3} = {4}")
	g.use(outer + "ASOF JOIN")
	return joined(translated(gamay, duck, left.node, right.node, match, a, b), left, right, left.rows)
}

func (g *generator) lateral(left relation, r request) relation {
	inner := g.inner(scope{columns: left.columns, outer: r.outer, rows: left.rows * r.runs}, g.joinable()...)
	inner.size = min(inner.size, r.size/max(left.rows, 1))
	if inner.size < 3 && inner.lookup == nil {
		inner.oneRow = true
	}
	right := g.derived("", g.query(inner))
	template := g.oneOf("{0} CROSS JOIN LATERAL {1}", "{0} JOIN LATERAL {1} ON TRUE", "{0} LEFT JOIN LATERAL {1} ON TRUE")
	g.use("LATERAL")
	return joined(sql(template, left.node, right.node), left, right, left.rows*max(right.rows, 1))
}

func (g *generator) unnest(left relation) relation {
	k, alias := pick(g.random, integers, texts), g.name("a")
	names, list := []string{g.name("c")}, pick(g.random, ofKind(left.columns, k)...).node
	template := g.use("UNNEST") + "({0}) AS " + alias + "(" + names[0] + ")"
	if g.chance(50) {
		names = append(names, g.name("c"))
		template = "UNNEST({0}) " + g.use("WITH ORDINALITY") + " AS " + alias + "(" + names[0] + ", " + names[1] + ")"
	}
	right := aliased(sql(template, list), alias, names, []kind{elementKinds[k], integer}, 2)
	return joined(sql(g.oneOf("{0} CROSS JOIN {1}", "{0} CROSS JOIN {1}", "{0} LEFT JOIN {1} ON TRUE"), left.node, right.node), left, right, 2*left.rows)
}
