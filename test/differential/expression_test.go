package differential

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// expression returns one of a kind, with up to depth levels of operators.
func (g *generator) expression(s scope, k kind, depth int) *node {
	switch {
	case s.windows != nil && (k == final || g.chance(45)):
		return g.simplifiable(k, g.windowCall(s, k))
	case s.ungrouped != nil && g.chance(50):
		return g.simplifiable(k, g.aggregate(s, k))
	case k == final:
		return g.fromForms(scalarForms, s, k, depth, nil)
	case s.subqueries && k == boolean && g.nest(30):
		return g.simplifiable(k, g.subqueryTest(s))
	case s.subqueries && g.nest(7):
		return g.simplifiable(k, g.scalarSubquery(s, k))
	case k == boolean && g.chance(pick(g.random, 35, 85)):
		return g.simplifiable(k, g.test(s, depth))
	case depth > 0 && g.chance(55):
		return g.simplifiable(k, g.fromForms(scalarForms, s, k, depth, nil))
	}
	return g.leaf(s, k)
}

func (g *generator) simplifiable(k kind, e *node) *node {
	switch k {
	case final:
		return e
	case boolean:
		return sql("{0}", e).or(sql("TRUE"), sql("FALSE"))
	}
	return sql("{0}", e).or(literal(k, g.value(k)))
}

func (g *generator) leaf(s scope, k kind) *node {
	if outer := ofKind(s.outer, k); len(outer) > 0 && g.chance(15) {
		g.use("correlated")
		return g.simplifiable(k, pick(g.random, outer...).node)
	}
	if own := ofKind(s.columns, k); len(own) > 0 && g.chance(85) {
		return g.simplifiable(k, pick(g.random, own...).node)
	}
	return g.constant(k)
}

func (g *generator) constant(k kind) *node {
	if g.chance(8) {
		return null(k)
	}
	return literal(k, g.value(k))
}

// test compares a column with something, which is what scans, joins and the planner have special paths for.
func (g *generator) test(s scope, depth int) *node {
	own := scalars(s.columns)
	if len(own) == 0 || g.chance(20) {
		k := g.kind()
		return sql("({0} "+g.comparison()+" {1})", g.expression(s, k, depth-1), g.expression(s, k, depth-1))
	}
	c := pick(g.random, own...)
	switch g.IntN(7) {
	case 0:
		return sql("({0} "+g.oneOf("IN", "NOT IN")+" ({1}))", c.node, droppable(", ", g.constant(c.kind), g.constant(c.kind), g.constant(c.kind)))
	case 1:
		return sql("({0} IS "+g.oneOf("", "NOT ", "NOT ")+"NULL)", c.node)
	case 2, 3:
		return sql("({0} "+g.comparison()+" {1})", c.node, g.expression(s, c.kind, depth-1))
	}
	return sql("({0} "+g.oneOf("<>", ">=", g.comparison(), g.comparison())+" {1})", c.node, literal(c.kind, g.value(c.kind)))
}

// key returns something to group or sort by. It is never a constant, which could be read as a position.
func (g *generator) key(s scope) column {
	c := pick(g.random, scalars(s.columns)...)
	if g.chance(75) {
		return c
	}
	inner := scope{columns: s.columns}
	e := sql(g.oneOf("coalesce({0}, {1})", "nullif({0}, {1})"), c.node, g.expression(inner, c.kind, 1))
	if c.kind == integer && g.chance(60) {
		e = sql("({0} % "+g.oneOf("2", "3", "10", "1000")+")", c.node)
	}
	return column{node: e.or(c.node), kind: c.kind, computed: true}
}

var hole = regexp.MustCompile(`\{[a-z]+\}`)

// fromForms fills in one of the forms that give a kind. The caller fills the holes that are in given.
func (g *generator) fromForms(forms []form, s scope, k kind, depth int, given map[string]*node) *node {
	var fitting []form
	for _, f := range forms {
		if (f.result == k || f.result == "" && k != final) && f.canRead(s) {
			fitting = append(fitting, f)
		}
	}
	f, anyKind := pick(g.random, fitting...), g.kind()
	var kids, simpler []*node
	template := hole.ReplaceAllStringFunc(g.use(f.gamay), func(name string) string {
		name = name[1 : len(name)-1]
		wanted := kind(name)
		switch name {
		case "same":
			wanted = k
		case "any":
			wanted = anyKind
		}
		switch {
		case given[name] != nil:
			kids = append(kids, given[name])
		case constants[name] != nil:
			kids = append(kids, sql(g.oneOf(constants[name]...)))
		case typeNames[wanted] == "":
			kids = append(kids, pick(g.random, ofKind(s.columns, wanted)...).node)
		default:
			kids = append(kids, g.expression(s, wanted, depth-1))
			if wanted == k && given == nil {
				simpler = append(simpler, kids[len(kids)-1])
			}
		}
		return fmt.Sprintf("{%d}", len(kids)-1)
	})
	return translated(template, f.duck, kids...).or(simpler...)
}

// canRead reports whether the scope has the lists and documents that the form needs.
func (f form) canRead(s scope) bool {
	for _, k := range []kind{integers, texts, document} {
		if strings.Contains(f.gamay, "{"+string(k)+"}") && !slices.ContainsFunc(s.columns, func(c column) bool { return c.kind == k }) {
			return false
		}
	}
	return true
}

var allAggregateForms = slices.Concat(aggregateForms, aggregateForms, groupForms)

func (g *generator) aggregate(s scope, k kind) *node {
	rows := *s.ungrouped
	if k == text && rows.rows < 500 && g.chance(40) {
		g.use("aggregate ORDER BY")
		value := pick(g.random, scalars(rows.columns)...)
		if value.kind != text {
			value.node = sql("CASE WHEN {0} IS NULL THEN 'none' ELSE {1} END", value.node, g.leaf(rows, text))
		}
		order := commas(g.sorted([]*node{g.key(rows).node, value.node})...)
		return translated(g.oneOf("string_agg({0}, '|' ORDER BY {1}){2}", "listagg({0}, '|') WITHIN GROUP (ORDER BY {1}){2}"),
			"string_agg({0}, '|' ORDER BY {1}){2}", value.node, order, g.filter(rows))
	}
	return g.fromForms(allAggregateForms, rows, k, g.between(1, 2), map[string]*node{"distinct": g.distinct(), "over": g.filter(rows)})
}

func (g *generator) distinct() *node {
	if g.chance(25) {
		return optional("DISTINCT ")
	}
	return nothing()
}

func (g *generator) filter(rows scope) *node {
	if !g.chance(20) {
		return nothing()
	}
	return optional(" "+g.use("FILTER")+" (WHERE {0})", g.expression(rows, boolean, 1))
}
