package logical

import (
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql/expr"
)

// renumbered returns a copy of an operator that reads each column under the number that to gives for it.
func renumbered(op plan.Node, to func(int) int) plan.Node {
	op = plan.Clone(op)
	plan.MoveReads(op, to)
	return op
}

// readBy returns the columns that an operator reads, in the order of use and with repeats.
func readBy(op plan.Node) (columns []int) {
	plan.EachRead(op, func(column int) { columns = append(columns, column) })
	return columns
}

func identities(refs []*expr.Ref) []int {
	columns := make([]int, len(refs))
	for i, ref := range refs {
		columns[i] = ref.Index
	}
	return columns
}

// Exprs returns references as expressions.
func Exprs(refs []*expr.Ref) []expr.Expr {
	exprs := make([]expr.Expr, len(refs))
	for i, ref := range refs {
		exprs[i] = ref
	}
	return exprs
}
