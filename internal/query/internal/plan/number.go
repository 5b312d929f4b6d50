package plan

import (
	"slices"

	"github.com/gamay-db/gamay/internal/sql/expr"
)

// The rewrites work on a numbered copy of the tree, in which a reference is not a place in the node's input but a
// number that one column keeps throughout the plan. An expression can then move, and a join's inputs change sides,
// without anything else being touched. layOut turns the numbers back into places. In a numbered tree:
//
//   - Types means nothing. optimizer.defines has the columns that each node brings in.
//   - A Project adds its columns to its input's. One that only picks columns is gone.
//   - A group key that is a column keeps that column's number.
//   - A Join has no Output, is never Right, and until findJoinKeys has its keys in its Condition.

// mostRescanned bounds the nodes and terms of a shared scan that is repeated for each reader instead.
const mostRescanned = 200

type numbering struct {
	*optimizer
	readers map[*Shared]int
	copies  map[*Shared]*Shared
}

// number returns a numbered copy of a tree, and the numbers of the columns that it produces.
func (o *optimizer) number(root Node) (Node, []int) {
	b := numbering{optimizer: o, readers: map[*Shared]int{}, copies: map[*Shared]*Shared{}}
	Walk(root, func(n Node) {
		if reread, ok := n.(*Reread); ok {
			b.readers[reread.Of]++
		}
	})
	return b.node(root)
}

func (b *numbering) node(n Node) (Node, []int) {
	switch n := n.(type) {
	case *Scan:
		return b.scan(n)
	case *Values:
		return b.source(&Values{Rows: n.Rows}, b.newColumns(n.Types()))
	case *Reread:
		return b.reread(n.Of)
	case *Union:
		return b.union(n)
	case *Join:
		return b.join(n)
	}
	n = Clone(n)
	input := n.Inputs()[0]
	var ids []int
	*input, ids = b.node(*input)
	MoveReads(n, func(place int) int { return ids[place] })
	switch n := n.(type) {
	case *Project:
		return b.project(n)
	case *Aggregate:
		return b.aggregate(n)
	case *Window:
		for _, call := range n.Calls {
			b.defines[n] = append(b.defines[n], b.newColumn(call.Result))
		}
	case *Unnest:
		added := *n
		added.Input = OneRow()
		b.defines[n] = b.newColumns(added.Types())
	}
	return n, append(ids, b.defines[n]...)
}

func (b *numbering) source(n Node, ids []int) (Node, []int) {
	b.defines[n] = ids
	return n, slices.Clone(ids)
}

func (b *numbering) scan(n *Scan) (Node, []int) {
	scan := *n
	ids := b.newColumns(n.Types())
	for i, id := range ids {
		b.columns[id] = column{typ: n.Columns[i].Type, scan: &scan, stored: n.Columns[i], like: id}
	}
	return b.source(&scan, ids)
}

func (b *numbering) reread(shared *Shared) (Node, []int) {
	if b.readers[shared] == 1 || isCheapScan(shared.Input) {
		return b.node(shared.Input)
	}
	numbered := b.copies[shared]
	if numbered == nil {
		input, ids := b.node(shared.Input)
		numbered = &Shared{Name: shared.Name, Input: input}
		if b.results == nil {
			b.results = map[*Shared][]int{}
		}
		b.copies[shared], b.results[numbered], b.shared = numbered, ids, append(b.shared, numbered)
	}
	return b.source(&Reread{Of: numbered}, b.copiesOf(b.results[numbered]))
}

// isCheapScan reports whether scanning again, with each reader's own filters and columns, beats keeping n's rows.
func isCheapScan(n Node) bool {
	for terms := 0; terms < mostRescanned; terms++ {
		switch n.(type) {
		case *Scan:
			return true
		case *Filter, *Project:
		default:
			return false
		}
		for _, e := range expressions(n) {
			if terms += expr.Size(*e) - 1; expr.IsVolatile(*e) {
				return false
			}
		}
		n = *n.Inputs()[0]
	}
	return false
}

func (b *numbering) union(n *Union) (Node, []int) {
	union, columns := &Union{Operands: make([]Node, len(n.Operands))}, make([][]int, len(n.Operands))
	for i, operand := range n.Operands {
		union.Operands[i], columns[i] = b.node(operand)
	}
	if b.united == nil {
		b.united = map[*Union][][]int{}
	}
	b.united[union] = columns
	return b.source(union, b.copiesOf(columns[0]))
}

func (b *numbering) project(n *Project) (Node, []int) {
	var computed []int
	var exprs []expr.Expr
	ids := make([]int, len(n.Exprs))
	for i, e := range n.Exprs {
		if ids[i] = columnOf(e); ids[i] < 0 || b.columns[ids[i]].typ != e.Type() {
			ids[i] = b.newColumn(e.Type())
			computed, exprs = append(computed, ids[i]), append(exprs, e)
		}
	}
	return b.compute(n.Input, computed, exprs), ids
}

func (b *numbering) aggregate(n *Aggregate) (Node, []int) {
	ids := make([]int, len(n.Keys))
	for i, key := range n.Keys {
		if ids[i] = columnOf(key); ids[i] < 0 || n.Sets != nil {
			ids[i] = b.newColumn(key.Type())
		}
	}
	for _, call := range n.Calls {
		ids = append(ids, b.newColumn(call.Result))
	}
	return b.source(n, ids)
}

func (b *numbering) join(plain *Join) (Node, []int) {
	n := Clone(plain).(*Join)
	var left, right []int
	n.Left, left = b.node(n.Left)
	n.Right, right = b.node(n.Right)
	row := append(left, right...) //nolint:gocritic // left stays as the start of the row
	overLeft, overRight := n.sideExpressions()
	move(append(overLeft, n.pairExpressions()...), func(place int) int { return row[place] })
	move(overRight, func(place int) int { return right[place] })
	conditions := conjunctsOf(n.Condition)
	for _, key := range n.Keys {
		conditions = append(conditions, newConjunct(expr.Equality(key).Condition()))
	}
	n.Condition, n.Keys, n.BuildLeft, n.Output, b.hasJoin = allOf(conditions), nil, false, nil, true
	switch n.Kind {
	case Right:
		n.Kind, n.Left, n.Right = Left, n.Right, n.Left
	case Semi, Anti, Mark:
		if row = left; n.Kind == Mark {
			b.defines[n] = []int{b.newColumn(boolean(true).Type())}
			row = append(row, b.defines[n]...)
		}
	default:
	}
	if plain.Output != nil {
		row = pick(row, plain.Output)
	}
	return n, row
}

// pick returns the items at the given places.
func pick[T any](items []T, places []int) []T {
	picked := make([]T, len(places))
	for i, place := range places {
		picked[i] = items[place]
	}
	return picked
}
