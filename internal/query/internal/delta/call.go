package delta

import (
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/aggregate"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// A call is one aggregate function, and what chooses its rows.
type call struct {
	aggregate.Retractor
	required int
	args     *values
	filter   *expr.Evaluator // nil for none

	passed, present vector.Picker
	rows            []uint32
	groups          []uint32
	weights         []int64
}

// newRetractor returns nil for a call that a view cannot keep.
func newRetractor(circuit *Circuit, c aggregate.Call) aggregate.Retractor {
	f := aggregate.Lookup(c.Spec.Name)
	distinct := c.Spec.Distinct || f != nil && f.Distinct
	switch {
	case f == nil || c.Spec.Of != nil:
		return nil
	case f.Family == aggregate.Collections:
		circuit.amplifies = true
		return &collection{circuit: circuit, call: c}
	case len(c.ArgTypes) > 0 && c.ArgTypes[0].IsList() && (f != aggregate.Count || distinct):
		return nil
	case isExtreme(plan.Call{Call: c}):
		return &extreme{greatest: f.Name == "max", onlyAdds: circuit.onlyAdds}
	}
	totals := aggregate.NewRetractor(c)
	if totals != nil && distinct {
		return &firstCopies{Retractor: totals}
	}
	return totals
}

func isExtreme(c plan.Call) bool { return c.Spec.Name == "min" || c.Spec.Name == "max" }

// change passes on the rows that pass the filter and have the required arguments.
func (c *call) change(groups []uint32, in changes, failed *faults) {
	narrow := func(p *vector.Picker, batch *vector.Batch) *vector.Batch {
		if len(c.rows) < batch.Rows { // the rows rise, so the lists can be narrowed in place
			c.groups, c.weights = vector.Gather(c.groups[:0], groups, c.rows), vector.Gather(c.weights[:0], in.weights, c.rows)
			groups, in.weights = c.groups, c.weights
		}
		return p.Keep(batch, c.rows)
	}
	var faults []expr.Fault
	if c.filter != nil {
		c.rows, faults = c.filter.Select(in.Batch, c.rows[:0])
		failed.count(faults, in.weights)
		if in.Batch = narrow(&c.passed, in.Batch); in.Rows == 0 {
			return
		}
	}
	args, faults := c.args.compute(in.Batch)
	if required := args.Columns[:c.required]; len(faults) > 0 || slices.ContainsFunc(required, (*vector.Vector).MayHaveNulls) {
		failed.count(faults, in.weights)
		c.rows = slices.DeleteFunc(withoutFaults(c.rows[:0], in.Rows, faults), func(row uint32) bool {
			return slices.ContainsFunc(required, func(v *vector.Vector) bool { return v.IsNull(int(row)) })
		})
		args = narrow(&c.present, args)
	}
	c.Change(groups, in.weights, args.Columns)
}
