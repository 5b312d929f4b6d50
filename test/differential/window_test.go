package differential

import (
	"fmt"
	"slices"
	"strings"
)

// windowing is what the window functions of one SELECT share.
type windowing struct {
	tiebreak []*node // rows that agree in these agree in everything
	unique   bool    // no two rows do
	// Equal rows can swap what one function gives them and leave the answer as it is. With two functions they cannot.
	numbered    bool
	definitions []*node // for the WINDOW clause
	last        *node   // the partition and order of the latest call, for the next to share
}

func (g *generator) windowCall(s scope, k kind) *node {
	w, rows := s.windows, s.plain()
	if (w.unique || !w.numbered) && k != final && g.chance(55) {
		w.numbered = true
		return g.positionalCall(s, k)
	}
	switch {
	case k == integer && g.chance(35):
		return sql(g.use(g.oneOf("rank", "dense_rank"))+"(){0}", g.over(s, g.peers(s), nothing()))
	case k == final && g.chance(50):
		return sql(g.use(g.oneOf("percent_rank", "cume_dist"))+"(){0}", g.over(s, g.peers(s), nothing()))
	}
	var over *node
	switch g.IntN(5) {
	case 0:
		over = g.over(s, g.partition(rows), nothing())
	case 1:
		over = g.over(s, g.peers(s), nothing())
	case 2:
		over = g.over(s, g.peers(s), g.frame("GROUPS", g.count))
	default:
		over = g.rangeWindow(s)
	}
	return g.windowAggregate(rows, k, over)
}

func (g *generator) windowAggregate(rows scope, k kind, over *node) *node {
	g.use("window aggregate")
	distinct := nothing()
	if rows.rows < 500 {
		distinct = g.distinct()
	}
	filter := g.filter(scope{columns: rows.columns})
	return g.fromForms(aggregateForms, rows, k, 1, map[string]*node{"distinct": distinct, "over": sql("{0}{1}", filter, over)})
}

// positionalCall returns a call whose result depends on the order of peers, and so leaves it no peers.
func (g *generator) positionalCall(s scope, k kind) *node {
	rows := s.plain()
	order := slices.Concat([]*node{g.key(rows).node}[:g.IntN(2)], s.windows.tiebreak)
	spec := sql("{0} ORDER BY {1}", g.partition(rows), commas(g.sorted(order)...))
	value, nulls := g.expression(rows, k, g.IntN(2)), ""
	if g.chance(30) {
		nulls = " IGNORE NULLS"
	}
	call := func(name, arguments string, frame *node, more ...*node) *node {
		kids := append([]*node{g.over(s, spec, frame), value}, more...)
		if nulls != "" {
			g.use("IGNORE NULLS")
		}
		return translated(g.use(name)+"({1}"+arguments+")"+nulls+"{0}", name+"({1}"+arguments+nulls+"){0}", kids...)
	}
	switch n := g.IntN(10); {
	case k == integer && n < 3:
		return sql(g.use("row_number")+"(){0}", g.over(s, spec, nothing()))
	case k == integer && n == 3:
		return sql(g.use("ntile")+"("+g.oneOf("1", "3", "50")+"){0}", g.over(s, spec, nothing()))
	case n < 5:
		return call(g.oneOf("lag", "lead"), g.oneOf("", ", 2", ", 1, {2}"), nothing(), g.constant(k))
	case n < 7:
		return call(g.oneOf("first_value", "last_value"), "", g.frame("ROWS", g.count))
	case n == 7:
		return call("nth_value", g.oneOf(", 1", ", 2", ", 4"), g.frame("ROWS", g.count))
	}
	return g.windowAggregate(rows, k, g.over(s, spec, g.frame("ROWS", g.count)))
}

func (g *generator) partition(rows scope) *node {
	if g.chance(30) {
		return nothing()
	}
	return optional("PARTITION BY {0}", g.keys(rows))
}

func (g *generator) keys(rows scope) *node {
	return droppable(", ", []*node{g.key(rows).node, g.key(rows).node}[:1+g.skewed(2)]...)
}

// peers returns a partition and an order that may leave ties.
func (g *generator) peers(s scope) *node {
	if s.windows.last == nil || g.chance(60) {
		s.windows.last = sql("{0} ORDER BY {1}", g.partition(s), droppable(", ", g.sorted(g.keys(s).kids)...))
	}
	return s.windows.last
}

func (g *generator) rangeWindow(s scope) *node {
	key := g.key(s)
	var offset func() string
	switch key.kind {
	case integer: // DuckDB adds the offset in the key's own type, which may overflow
		key.node, offset = translated("{0}", "CAST({0} AS BIGINT)", key.node), g.count
	case floating, decimal:
		offset = func() string { return g.oneOf("0", "0.25", "1", "2.5") }
	case timestamp:
		offset = func() string { return g.oneOf("INTERVAL '1' DAY", "INTERVAL '7' HOUR", "INTERVAL '40' DAY") }
	}
	return g.over(s, sql("{0} ORDER BY {1}"+g.direction(), g.partition(s), key.node), g.frame("RANGE", offset))
}

func (g *generator) count() string { return g.oneOf("0", "1", "1", "2", "3", "10", "3000") }

// frame returns one in a unit. Without a way to make offsets, it has none.
func (g *generator) frame(unit string, offset func() string) *node {
	bounds := []string{"UNBOUNDED PRECEDING", "CURRENT ROW", "UNBOUNDED FOLLOWING"}
	if offset != nil {
		bounds = []string{bounds[0], "%s PRECEDING", bounds[1], "%s FOLLOWING", bounds[2]}
	}
	from := g.IntN(len(bounds) - 1)
	bound := func(i int) string {
		if bounds[i][0] == '%' {
			return fmt.Sprintf(bounds[i], offset())
		}
		return bounds[i]
	}
	exclusion := nothing()
	if g.chance(20) {
		exclusion = optional(" " + g.use("EXCLUDE") + g.oneOf(" CURRENT ROW", " GROUP", " TIES"))
	}
	n := optional(" "+g.use(unit)+" BETWEEN "+bound(from)+" AND "+bound(g.between(max(from, 1), len(bounds)-1))+"{0}", exclusion)
	n.templates[speltOutSQL] = strings.ReplaceAll(n.templates[speltOutSQL], " AND 0 PRECEDING", " AND CURRENT ROW") // DuckDB can miss its peers
	return n
}

func (g *generator) over(s scope, spec, frame *node) *node {
	inline := sql(" OVER ({0}{1})", spec, frame)
	if g.chance(85) {
		return inline
	}
	g.use("WINDOW")
	name := g.name("w")
	s.windows.definitions = append(s.windows.definitions, sql(name+" AS ({0})", spec))
	if frame.templates[gamaySQL] == "" {
		return sql(" OVER " + name).or(inline)
	}
	return sql(" OVER ("+name+"{0})", frame).or(inline)
}
