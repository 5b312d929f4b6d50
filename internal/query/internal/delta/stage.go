package delta

import (
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// A stage is an operator that keeps nothing. It gives at most one row for each, and none for one that has a fault.
// Unless it gives them all, kept lists those that it does. All results are lent until the next call.
type stage func(in *vector.Batch) (out *vector.Batch, kept []uint32, faults []expr.Fault)

// stageOf returns nil for an operator that is no stage.
func stageOf(n plan.Node) stage {
	switch n := n.(type) {
	case *plan.Filter:
		return newFilter(n.Condition, nil)
	case *plan.Project:
		return newProjection(n.Exprs)
	case *plan.Reread:
		return func(in *vector.Batch) (*vector.Batch, []uint32, []expr.Fault) { return in, nil, nil }
	}
	return nil
}

// newFilter leaves out the columns that unread marks, if it is not nil.
func newFilter(condition expr.Expr, unread []bool) stage {
	if and, ok := condition.(*expr.And); ok && len(and.Args) == 1 {
		condition = and.Args[0]
	}
	evaluator := newEvaluator(condition)
	var passed vector.Picker
	var kept []uint32
	var wanted vector.Batch
	return func(in *vector.Batch) (_ *vector.Batch, _ []uint32, faults []expr.Fault) {
		kept, faults = evaluator.Select(in, kept[:0])
		wanted.Rows, wanted.Columns = in.Rows, append(wanted.Columns[:0], in.Columns...)
		for i, drop := range unread {
			if drop {
				wanted.Columns[i] = nil
			}
		}
		return passed.Keep(&wanted, kept), kept, faults
	}
}

func newProjection(exprs []expr.Expr) stage {
	values := newValues(exprs)
	var sound vector.Picker
	var kept []uint32
	return func(in *vector.Batch) (*vector.Batch, []uint32, []expr.Fault) {
		out, faults := values.compute(in)
		if len(faults) == 0 {
			return out, nil, nil
		}
		kept = withoutFaults(kept[:0], in.Rows, faults)
		return sound.Keep(out, kept), kept, faults
	}
}

// values computes several expressions.
type values struct {
	evaluators []*expr.Evaluator
	out        vector.Batch
	flat       []vector.Vector
	faults     []expr.Fault
}

func newValues(exprs []expr.Expr) *values {
	v := &values{out: vector.Batch{Columns: make([]*vector.Vector, len(exprs))}, flat: make([]vector.Vector, len(exprs))}
	for _, e := range exprs {
		v.evaluators = append(v.evaluators, newEvaluator(e))
	}
	return v
}

// compute returns a flat column for each expression, and the first fault of each row, in the order of the rows.
func (v *values) compute(in *vector.Batch) (*vector.Batch, []expr.Fault) {
	v.out.Rows, v.faults = in.Rows, v.faults[:0]
	for i, evaluator := range v.evaluators {
		column, faults := evaluator.Eval(in)
		v.out.Columns[i], v.faults = column.Flat(&v.flat[i]), append(v.faults, faults...)
	}
	slices.SortStableFunc(v.faults, func(a, b expr.Fault) int { return a.Row - b.Row })
	return &v.out, slices.CompactFunc(v.faults, func(a, b expr.Fault) bool { return a.Row == b.Row })
}

// withoutFaults appends the rows that have none of some faults, which are in order and one to a row.
func withoutFaults(dst []uint32, rows int, faults []expr.Fault) []uint32 {
	for row := range rows {
		if len(faults) > 0 && faults[0].Row == row {
			faults = faults[1:]
		} else {
			dst = append(dst, uint32(row))
		}
	}
	return dst
}
