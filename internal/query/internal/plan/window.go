package plan

import (
	"github.com/gamay-db/gamay/internal/query/internal/window"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Window produces its input's columns, then one for each call. It reads only columns: what it partitions by,
// orders by or passes to a function is computed below it.
type Window struct {
	Input       Node
	PartitionBy []int
	OrderBy     []SortKey
	Calls       []WindowCall
	// Keep, unless 0, lets the node leave out rows whose rank is greater, and give any greater number to those that
	// it does not leave out. Every call is then row_number or rank, and a filter above does the rest.
	Keep int64
}

// A WindowCall is one function over a window.
type WindowCall = window.Call

// RowNumber returns a call of row_number().
func RowNumber() WindowCall {
	return WindowCall{Name: window.RowNumber.Name, Result: window.RowNumber.Result}
}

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
