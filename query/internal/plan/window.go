package plan

import (
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Window produces its input's columns, then one for each call. It reads only columns: what it partitions by,
// orders by or passes to a function is computed below it.
type Window struct {
	Input       Node
	PartitionBy []int
	OrderBy     []SortKey
	Calls       []WindowCall
}

// A WindowCall is one function over a window.
type WindowCall struct {
	Name   string
	Args   []int
	Result vector.Type
	Span   sql.Span
}

// RowNumber returns a call of row_number().
func RowNumber() WindowCall { return WindowCall{Name: "row_number", Result: vector.Long} }

// Places returns every place in the input that the node reads, for a rewrite to read or change.
func (n *Window) Places() []*int {
	var places []*int
	for i := range n.PartitionBy {
		places = append(places, &n.PartitionBy[i])
	}
	for i := range n.OrderBy {
		places = append(places, &n.OrderBy[i].Column)
	}
	for _, call := range n.Calls {
		for i := range call.Args {
			places = append(places, &call.Args[i])
		}
	}
	return places
}

// Types implements Node.
func (n *Window) Types() []vector.Type {
	types := n.Input.Types()
	for _, call := range n.Calls {
		types = append(types, call.Result)
	}
	return types
}

// Inputs implements Node.
func (n *Window) Inputs() []*Node { return []*Node{&n.Input} }
