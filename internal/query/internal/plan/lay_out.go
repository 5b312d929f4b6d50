package plan

import (
	"slices"

	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// A layout turns a pruned tree's column numbers back into places, from the leaves up. It takes each node's reads off
// the counts, so a column whose count is zero is dead: nothing above needs it, and no row that is copied carries it.
type layout struct {
	*optimizer
	places []int // of each column, in the row that is being read
}

// layOut returns a tree that can run, and produces the wanted columns in their order.
func (o *optimizer) layOut(root Node, wanted []int) Node {
	l := layout{optimizer: o, places: make([]int, len(o.columns))}
	for _, shared := range o.shared {
		shared.Input = l.exactly(shared.Input, o.results[shared])
		shared.Settle()
	}
	return l.exactly(root, wanted)
}

// exactly lays out a tree to produce the given columns.
func (l *layout) exactly(n Node, wanted []int) Node {
	switch n.(type) {
	case *Limit, *Sort:
		// Arranging the columns below these spares a step above them.
		if keys := bareColumns(n); len(keys) == 0 || allAmong(keys, setOf(wanted)) {
			input := n.Inputs()[0]
			l.consume(n)
			*input = l.exactly(*input, wanted)
			l.enter(wanted)
			MoveReads(n, l.place)
			return n
		}
	}
	n, ids := l.node(n)
	return l.arrange(n, ids, wanted)
}

func allAmong(ids []*int, set columnSet) bool {
	return !slices.ContainsFunc(ids, func(id *int) bool { return !set(*id) })
}

// live lays out a tree to produce no dead column.
func (l *layout) live(n Node) (Node, []int) {
	n, ids := l.node(n)
	wanted := keep(ids, l.alive(ids))
	return l.arrange(n, ids, wanted), wanted
}

// node lays out a tree, and returns the columns that it produces. Dead ones may be among them, and may be nil.
func (l *layout) node(n Node) (Node, []int) {
	defined := l.defines[n]
	switch n := n.(type) {
	case *Scan:
		return l.scan(n, nil)
	case *Values:
		alive := l.alive(defined)
		return &Values{Rows: &vector.Batch{Rows: n.Rows.Rows, Columns: keep(n.Rows.Columns, alive)}}, keep(defined, alive)
	case *Reread:
		return n, defined
	case *Union:
		for i, operand := range n.Operands {
			n.Operands[i] = l.exactly(operand, l.united[n][i])
		}
		if len(n.Operands) == 1 {
			return n.Operands[0], defined
		}
		return n, defined
	case *Join:
		return l.join(n)
	case *Project:
		return l.project(n)
	case *Aggregate:
		l.readInput(n, l.node)
		return n, defined
	case *Filter:
		// A scan may test a predicate once for many rows.
		if scan, ok := n.Input.(*Scan); ok && !expr.IsVolatile(n.Condition) {
			return l.scan(scan, n)
		}
	}
	return n, slices.Concat(l.readInput(n, l.live), defined)
}

// readInput lays out a node's one input, and makes the node read from it. It returns the input's columns.
func (l *layout) readInput(n Node, lay func(Node) (Node, []int)) (ids []int) {
	input := n.Inputs()[0]
	*input, ids = lay(*input)
	l.consume(n)
	l.enter(ids)
	MoveReads(n, l.place)
	return ids
}

func (l *layout) scan(n *Scan, filter *Filter) (Node, []int) {
	alive := l.alive(l.defines[n])
	ids := keep(l.defines[n], alive)
	n.Columns = keep(n.Columns, alive)
	if l.enter(ids); n.Top != nil {
		n.Top.Column = l.place(n.Top.Column)
	}
	if filter != nil {
		l.consume(filter)
		n.require(expr.MoveRefs(filter.Condition, l.place))
		n.extractLast()
		n.lookUpKeys()
		for _, id := range ids {
			n.Unread = append(n.Unread, l.reads[id] == 0)
		}
	}
	return n, ids
}

func (l *layout) project(n *Project) (Node, []int) {
	ids := l.readInput(n, l.node)
	passed := keep(ids, l.alive(ids))
	n.Exprs = append(l.refs(passed), n.Exprs...)
	return n, append(passed, l.defines[n]...)
}

func (l *layout) join(n *Join) (Node, []int) {
	var left, right []int
	n.Left, left = l.live(n.Left)
	n.Right, right = l.live(n.Right)
	l.consume(n)
	overLeft, overRight := n.sideExpressions()
	l.enter(right)
	move(overRight, l.place)
	row := slices.Concat(left, right)
	l.enter(row)
	move(append(overLeft, n.pairExpressions()...), l.place)
	if !n.Kind.ShowsRight() {
		row = slices.Concat(left, l.defines[n])
	}
	wanted := keep(row, l.alive(row))
	return l.arrange(n, row, wanted), wanted
}

// arrange returns a node that produces the wanted ones of a laid-out node's columns. It adds a Project only if n
// cannot do that itself.
func (l *layout) arrange(n Node, ids, wanted []int) Node {
	if slices.Equal(ids, wanted) {
		return n
	}
	l.enter(ids)
	places := pick(l.places, wanted)
	if len(slices.Compact(slices.Sorted(slices.Values(places)))) == len(places) {
		switch n := n.(type) {
		case *Project:
			n.Exprs = pick(n.Exprs, places)
			return n
		case *Join:
			if n.Output != nil {
				places = pick(n.Output, places)
			}
			n.Output = places
			return n
		}
	}
	return &Project{Input: n, Exprs: l.refs(wanted)}
}

func (l *layout) consume(n Node) { EachRead(n, func(id int) { l.reads[id]-- }) }

func (l *layout) alive(ids []int) []bool {
	marks := make([]bool, len(ids))
	for i, id := range ids {
		marks[i] = l.reads[id] > 0
	}
	return marks
}

// enter makes place answer for a row of the given columns.
func (l *layout) enter(ids []int) {
	for at, id := range ids {
		l.places[id] = at
	}
}

func (l *layout) place(id int) int { return l.places[id] }

func (l *layout) refs(ids []int) []expr.Expr {
	refs := make([]expr.Expr, len(ids))
	for i, id := range ids {
		refs[i] = &expr.Ref{Index: l.place(id), Typ: l.columns[id].typ}
	}
	return refs
}
