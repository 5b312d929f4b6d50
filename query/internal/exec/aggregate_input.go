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
			rows, args, err := inputs[i].evaluate(in.Batch, all)
			if err != nil {
				return err
			}
			if err := a.chargeArguments(keys.buffers, &a.node.Calls[i], in.Rows, args); err != nil {
				return err
			}
			if rows.Count > 0 {
				a.accumulators[i].Update(rows, args)
			}
		}
		return a.account()
	}
}

// chargeArguments pays for computing a call's arguments and, before they are made, for its copies of them.
func (a *aggregation) chargeArguments(b *buffers, call *plan.Call, rows int, args []*vector.Vector) error {
	err := b.add(1, rows, nil)
	for _, arg := range args {
		if err == nil {
			err = b.add(0, rows, arg)
		}
		if err == nil && call.Copies {
			err = a.charge.Add(arg.FlatSize())
		}
	}
	return err
}

// A callInput computes one call's arguments, for the rows that pass its filter and have those that it requires.
type callInput struct {
	args     []*expr.Evaluator
	required int
	filter   *expr.Evaluator // may be nil

	selected, groups []uint32
	values           []*vector.Vector
	taken            []vector.Vector
}

func newCallInput(call plan.Call) callInput {
	c := callInput{required: call.Required, values: make([]*vector.Vector, len(call.Args)), taken: make([]vector.Vector, len(call.Args))}
	for _, arg := range call.Args {
		c.args = append(c.args, expr.NewEvaluator(arg))
	}
	if call.Filter != nil {
		c.filter = expr.NewEvaluator(call.Filter)
	}
	return c
}

// evaluate returns what Update takes, lent until the next call. rows are those of in.
func (c *callInput) evaluate(in *vector.Batch, rows aggregate.Rows) (aggregate.Rows, []*vector.Vector, error) {
	var faults []expr.Fault
	narrowed := c.filter != nil
	if narrowed {
		if c.selected, faults = c.filter.Select(in, c.selected[:0]); len(faults) > 0 {
			return rows, nil, firstFault(faults)
		}
	}
	for i, arg := range c.args {
		c.values[i], faults = arg.Eval(in)
		for _, fault := range faults {
			if _, passed := slices.BinarySearch(c.selected, uint32(fault.Row)); passed || c.filter == nil {
				return rows, nil, fault.Err
			}
		}
	}
	for _, values := range c.values[:c.required] {
		if values.MayHaveNulls() {
			c.selectPresent(values, narrowed)
			narrowed = true
		}
	}
	if !narrowed {
		return rows, c.values, nil
	}
	if rows.Count = len(c.selected); rows.Groups != nil {
		c.groups = vector.Gather(c.groups[:0], rows.Groups, c.selected)
		rows.Groups = c.groups
	}
	for i, values := range c.values {
		c.values[i] = values.Take(c.selected, &c.taken[i])
	}
	return rows, c.values, nil
}

// selectPresent narrows the selection, which is all rows until it is narrowed, to where values is not null.
func (c *callInput) selectPresent(values *vector.Vector, narrowed bool) {
	if !narrowed {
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
