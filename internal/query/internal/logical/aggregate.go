package logical

import (
	"context"
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// isTotal reports whether an aggregate has exactly one row, even over no rows.
func isTotal(op *plan.Aggregate) bool { return len(op.Keys) == 0 }

// overNoRows returns the rows that an aggregate gives for an empty input.
func overNoRows(op *plan.Aggregate) *vector.Batch {
	rows := vector.NewBatch(op.Types())
	for number, set := range op.Sets {
		if len(set) > 0 {
			continue
		}
		rows.Rows++
		for _, key := range rows.Columns[:len(op.Keys)-1] {
			key.AppendNull()
		}
		rows.Columns[len(op.Keys)-1].AppendInt(int64(number))
		for i, call := range op.Calls {
			rows.Columns[len(op.Keys)+i].AppendValue(emptyResult(call))
		}
	}
	return rows
}

func emptyResult(call plan.Call) vector.Value {
	accumulator := call.New()
	accumulator.Grow(1)
	if empty, err := accumulator.Finish(context.Background()); err == nil {
		return empty.Value(0)
	}
	return vector.NullValue(call.Result)
}

// groupedAlsoBy returns an aggregate over another input, with more keys, and the columns of those.
func (c *Columns) groupedAlsoBy(n *Node, op *plan.Aggregate, input *Node, keys []expr.Expr) (*Node, []*expr.Ref) {
	grouped, columns := *op, Like(c, keys)
	grouped.Keys, grouped.Sets = slices.Concat(keys, op.Keys), nil
	for _, set := range op.Sets {
		wider := make([]int, len(keys), len(keys)+len(set))
		for i := range wider {
			wider[i] = i
		}
		for _, key := range set {
			wider = append(wider, len(keys)+key)
		}
		grouped.Sets = append(grouped.Sets, wider)
	}
	return Aggregate(input, &grouped, slices.Concat(columns, n.defines)), columns
}

// emptyAsNull prepares a total for an outer join, which gives nulls where the total would have been over no rows.
// It returns the total under other names, and the function that gives the join the true columns: a count of 0.
func (c *Columns) emptyAsNull(n *Node) (*Node, func(joined *Node) *Node) {
	op := n.op.(*plan.Aggregate)
	renamed := Aggregate(n.inputs[0], op, slices.Clone(n.defines))
	var exprs []expr.Expr
	var columns []*expr.Ref
	for i, call := range op.Calls {
		if empty := emptyResult(call); !empty.Null {
			column := n.defines[i]
			renamed.defines[i] = c.New(column.Name, column.Typ)
			exprs, columns = append(exprs, OrElse(renamed.defines[i], &expr.Const{Value: empty})), append(columns, column)
		}
	}
	return renamed, func(joined *Node) *Node { return Extend(joined, exprs, columns) }
}
