package plan

import (
	"maps"
	"slices"

	"github.com/gamay-db/gamay/internal/sql/expr"
)

// orderJoins rearranges each group of adjacent inner joins. It joins, again and again, the two parts that give the
// fewest rows, among those that a condition connects; so there is a cross product only where the query has one.
// That takes time for the number of tables times the number of conditions.
func (o *optimizer) orderJoins(n Node) Node {
	root, ok := n.(*Join)
	if !ok || !isFreeJoin(root) {
		for _, input := range n.Inputs() {
			*input = o.orderJoins(*input)
		}
		return n
	}
	g := joinGraph{optimizer: o, root: root}
	g.gather(root)
	if len(g.parts) == 2 {
		root.Left, root.Right = g.parts[0].node, g.parts[1].node
		return root
	}
	g.connect()
	for left := len(g.parts); left > 1; left-- {
		if o.stopped() {
			return root
		}
		g.join(g.cheapest(), left == 2)
	}
	return g.parts[0].node
}

func isFreeJoin(n *Join) bool { return n.Kind == Inner && n.Nearest == nil && !hasVolatile(n) }

type joinGraph struct {
	*optimizer
	root  *Join
	parts []part
	edges []edge
}

// A part is some of the inputs, joined. Its node is nil once it has gone into another.
type part struct {
	node Node
	rows float64
}

// An edge is a conjunct that is yet to be placed.
type edge struct {
	conjunct
	parts  []int   // those that it reads, ascending
	domain float64 // if it is an equality that can be hashed; else 0
}

// A step is a join that could be made next.
type step struct {
	a, b int
	rank int // see cheapest
	rows float64
}

func (g *joinGraph) gather(n Node) {
	if join, ok := n.(*Join); ok && isFreeJoin(join) {
		g.gather(join.Left)
		g.gather(join.Right)
		for _, c := range conjunctsOf(join.Condition) {
			g.edges = append(g.edges, edge{conjunct: c})
		}
		return
	}
	g.parts = append(g.parts, part{node: g.orderJoins(n)})
}

// connect finds the parts that each edge reads.
func (g *joinGraph) connect() {
	owners := map[int]int{}
	for i := range g.parts {
		p := &g.parts[i]
		p.rows = g.rows(p.node)
		for _, id := range g.outputs(p.node).ToArray() {
			owners[int(id)] = i
		}
	}
	for i := range g.edges {
		e, fewestRows := &g.edges[i], float64(mostEstimated)
		for _, id := range e.columns {
			e.parts, fewestRows = append(e.parts, owners[id]), min(fewestRows, g.parts[owners[id]].rows)
		}
		e.parts = slices.Compact(slices.Sorted(slices.Values(e.parts)))
		if q, ok := expr.AsEquality(e.Expr); ok {
			e.domain = g.domain(JoinKey(q), fewestRows)
		}
	}
}

// The ranks of steps, from the best. An equality that can fail waits until the others have dropped their rows.
const (
	byKey = iota
	byKeyThatCanFail
	byCondition
	byNothing
)

// cheapest returns the step of the best rank that gives the fewest rows. Among equals, it keeps to the query's order.
func (g *joinGraph) cheapest() step {
	between := map[[2]int][]*edge{}
	for i := range g.edges {
		if e := &g.edges[i]; len(e.parts) == 2 && (!e.fails || e.domain > 0) {
			between[[2]int(e.parts)] = append(between[[2]int(e.parts)], e)
		}
	}
	if len(between) == 0 {
		return g.crossProduct()
	}
	best := step{rank: byNothing}
	for _, pair := range slices.SortedFunc(maps.Keys(between), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) }) {
		s, share := step{a: pair[0], b: pair[1], rank: byCondition}, 1.0
		var domains []float64
		for _, e := range between[pair] {
			switch {
			case e.domain == 0:
				share = guessedShare
			case e.fails:
				s.rank, domains = min(s.rank, byKeyThatCanFail), append(domains, e.domain)
			default:
				s.rank, domains = byKey, append(domains, e.domain)
			}
		}
		s.rows = share * pairs(g.parts[s.a].rows, g.parts[s.b].rows, domains)
		if s.rank < best.rank || s.rank == best.rank && s.rows < best.rows {
			best = s
		}
	}
	return best
}

// crossProduct returns the step that joins the two smallest parts.
func (g *joinGraph) crossProduct() step {
	first, second := -1, -1
	for i, p := range g.parts {
		switch {
		case p.node == nil:
		case first < 0 || p.rows < g.parts[first].rows:
			first, second = i, first
		case second < 0 || p.rows < g.parts[second].rows:
			second = i
		}
	}
	return step{a: min(first, second), b: max(first, second), rank: byNothing, rows: g.parts[first].rows * g.parts[second].rows}
}

// join takes a step. Whatever else can fail is left for the last join, where all the other conjuncts guard it.
func (g *joinGraph) join(s step, last bool) {
	var conditions []conjunct
	waiting := g.edges[:0]
	for _, e := range g.edges {
		connects := slices.Equal(e.parts, []int{s.a, s.b})
		if last || connects && (!e.fails || e.domain > 0 && s.rank == byKeyThatCanFail) {
			conditions = append(conditions, e.conjunct)
			continue
		}
		if at := slices.Index(e.parts, s.b); at >= 0 {
			e.parts[at] = s.a
			slices.Sort(e.parts)
			e.parts = slices.Compact(e.parts)
		}
		waiting = append(waiting, e)
	}
	join := &Join{Left: g.parts[s.a].node, Right: g.parts[s.b].node, Condition: allOf(merged(partition(conditions, conjunct.isSafe))), Span: g.root.Span}
	g.edges, g.parts[s.a], g.parts[s.b] = waiting, part{join, min(max(s.rows, 1), mostEstimated)}, part{}
}
