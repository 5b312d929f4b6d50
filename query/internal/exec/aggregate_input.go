package exec

import (
	"slices"

	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/query/internal/aggregate"
	"github.com/gamay-db/gamay/query/internal/plan"
)

// update returns the sink that adds rows to an aggregation.
func (r *Run) update(a *aggregation) sink {
	keys, inputs := r.newProjection(a.node.Keys), make([]callInput, len(a.node.Calls))
	for i, call := range a.node.Calls {
		inputs[i] = newCallInput(call)
	}
	return func(in Piece) error {
		keyed, err := keys.apply(in.Batch)
		if err != nil {
			return err
		}
		all := a.assign(in.Rows, keyed.Columns)
		for i := range inputs {
			rows, values, err := inputs[i].evaluate(in.Batch, all)
			if err != nil {
				return err
			}
			if err := keys.buffers.add(1, in.Rows, values); err != nil {
				return err
			}
			if rows.Count > 0 {
				a.accumulators[i].Update(rows, values)
			}
		}
		return a.account()
	}
}

// A callInput computes one call's argument, for the rows that pass its filter and where it is not null.
type callInput struct {
	arg, filter *expr.Evaluator // either may be nil

	selected, groups []uint32
	values           vector.Vector
}

func newCallInput(call plan.Call) callInput {
	var c callInput
	if len(call.Args) > 0 {
		c.arg = expr.NewEvaluator(call.Args[0])
	}
	if call.Filter != nil {
		c.filter = expr.NewEvaluator(call.Filter)
	}
	return c
}

func (c *callInput) evaluate(in *vector.Batch, rows aggregate.Rows) (aggregate.Rows, *vector.Vector, error) {
	var values *vector.Vector
	var faults []expr.Fault
	if c.filter != nil {
		if c.selected, faults = c.filter.Select(in, c.selected[:0]); len(faults) > 0 {
			return rows, nil, firstFault(faults)
		}
	}
	if c.arg != nil {
		values, faults = c.arg.Eval(in)
	}
	for _, fault := range faults {
		if _, passed := slices.BinarySearch(c.selected, uint32(fault.Row)); passed || c.filter == nil {
			return rows, nil, fault.Err
		}
	}
	if values != nil && values.MayHaveNulls() {
		c.selectPresent(values)
	} else if c.filter == nil {
		return rows, values, nil
	}
	if rows.Count = len(c.selected); rows.Groups != nil {
		c.groups = vector.Gather(c.groups[:0], rows.Groups, c.selected)
		rows.Groups = c.groups
	}
	if values != nil {
		values = values.Take(c.selected, &c.values)
	}
	return rows, values, nil
}

// selectPresent narrows the selection, which is all rows unless there is a filter, to where values is not null.
func (c *callInput) selectPresent(values *vector.Vector) {
	if c.filter == nil {
		c.selected = vector.Resize(c.selected, values.Len())
		for row := range c.selected {
			c.selected[row] = uint32(row)
		}
	}
	if values.Dict != nil {
		c.selected = slices.DeleteFunc(c.selected, func(row uint32) bool { return values.IsNull(int(row)) })
		return
	}
	// Adding instead of branching: where nulls are scattered, the branch took a quarter of a query's time.
	selected, nulls, kept := c.selected, values.Nulls, 0
	for _, row := range selected {
		selected[kept] = row
		kept += int(function.Bit(!nulls[row]))
	}
	c.selected = selected[:kept]
}
