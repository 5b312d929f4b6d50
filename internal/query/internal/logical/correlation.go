package logical

import (
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql/expr"
)

// A correlation is the ways in which one subquery reads the columns to its left. Columns from further out are
// constants to it: they are dealt with when the query around it is applied in turn.
type correlation struct {
	columns *Columns
	outer   map[int]bool
	used    []*expr.Ref // the outer columns that the subquery reads
	isUsed  map[int]bool
	defined map[int]bool // the subquery's own columns
	known   map[*Node]reach
}

// A reach says whose columns a node reads, itself or below, beside the subquery's own.
type reach struct{ outer, further bool }

func (c *Columns) correlationWith(left *Node) *correlation {
	r := &correlation{columns: c, outer: map[int]bool{}, isUsed: map[int]bool{}, defined: map[int]bool{}, known: map[*Node]reach{}}
	for _, column := range left.appendColumns(nil) {
		r.outer[column.Index] = true
	}
	return r
}

// depends reports whether a node or anything below it reads an outer column.
func (r *correlation) depends(n *Node) bool { return r.reachOf(n).outer }

func (r *correlation) reachOf(n *Node) reach {
	found, known := r.known[n]
	if known {
		return found
	}
	inputs := n.inputs
	if n.shared != nil {
		inputs = []*Node{n.shared.input}
	}
	for _, input := range inputs {
		below := r.reachOf(input)
		found = reach{found.outer || below.outer, found.further || below.further}
	}
	for _, column := range readBy(n.op) {
		if r.outer[column] && !r.isUsed[column] {
			r.isUsed[column], r.used = true, append(r.used, r.columns.all[column])
		}
		found = reach{found.outer || r.outer[column], found.further || !r.outer[column] && !r.defined[column]}
	}
	for _, column := range n.defines {
		r.defined[column.Index] = true
	}
	r.known[n] = found
	return found
}

func (r *correlation) isOuter(column int) bool { return r.outer[column] }

func (r *correlation) readsOuter(op plan.Node) bool {
	return slices.ContainsFunc(readBy(op), r.isOuter)
}
