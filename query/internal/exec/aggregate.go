package exec

import (
	"cmp"
	"context"
	"slices"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/query/internal/aggregate"
	"github.com/gamay-db/gamay/query/internal/group"
	"github.com/gamay-db/gamay/query/internal/memory"
	"github.com/gamay-db/gamay/query/internal/plan"
)

// An aggregation is the groups of one goroutine, and each call's state for them.
type aggregation struct {
	node         *plan.Aggregate
	groups       *group.Table // nil without keys
	accumulators []aggregate.Accumulator
	charge       memory.Charge
}

func (r *Run) newAggregation(n *plan.Aggregate) *aggregation {
	a := &aggregation{node: n, charge: r.Account.Charge("grouping")}
	if len(n.Keys) > 0 {
		a.groups = group.NewTable(n.KeyTypes())
	}
	for _, call := range n.Calls {
		accumulator := call.New()
		accumulator.Grow(a.len())
		a.accumulators = append(a.accumulators, accumulator)
	}
	return a
}

func (a *aggregation) len() int {
	if a.groups == nil {
		return 1
	}
	return a.groups.Len()
}

// assign finds or makes the group of each row.
func (a *aggregation) assign(rows int, keys []*vector.Vector) aggregate.Rows {
	if a.groups == nil {
		return aggregate.Rows{Count: rows}
	}
	ids := a.groups.Number(keys)
	for _, accumulator := range a.accumulators {
		accumulator.Grow(a.groups.Len())
	}
	return aggregate.Rows{Count: rows, Groups: ids}
}

func (a *aggregation) account() error {
	size := 0
	if a.groups != nil {
		size = a.groups.Size()
	}
	for _, accumulator := range a.accumulators {
		size += accumulator.Size()
	}
	return a.charge.Set(size)
}

// export returns a row for each group: its keys, then what columns gives for each accumulator.
func (a *aggregation) export(columns func(aggregate.Accumulator) ([]*vector.Vector, error)) (*vector.Batch, error) {
	out := &vector.Batch{Rows: a.len()}
	if a.groups != nil {
		out.Columns = a.groups.Keys()
	}
	for i, accumulator := range a.accumulators {
		more, err := columns(accumulator)
		if err != nil {
			return nil, sql.Errorf(sql.Runtime, a.node.Calls[i].Span, "%v", err)
		}
		out.Columns = append(out.Columns, more...)
	}
	return out, nil
}

// partialAggregate aggregates on each core apart, and returns every core's states cut into partitions.
func (r *Run) partialAggregate(ctx context.Context, n *plan.Aggregate) ([]Piece, error) {
	var cores []*aggregation
	err := r.produce(ctx, n.Input, func() sink {
		cores = append(cores, r.newAggregation(finest(n)))
		return r.update(cores[len(cores)-1])
	})
	if err != nil {
		return nil, err
	}
	if len(cores) == 0 && n.Sets != nil {
		cores = append(cores, r.newAggregation(finest(n)))
	}
	exported := make([][]Piece, len(cores))
	err = inParallel(ctx, len(cores), func() worker {
		return func(ctx context.Context, core int) (err error) {
			if n.Sets != nil {
				if cores[core], err = r.rollUp(ctx, cores[core], n); err != nil {
					return err
				}
			}
			exported[core], err = cores[core].partitionedStates()
			return err
		}
	})
	return slices.Concat(exported...), err
}

// partitionedStates ends the aggregation. Its charge then stands for the pieces.
func (a *aggregation) partitionedStates() ([]Piece, error) {
	states, err := a.export(aggregate.Accumulator.State)
	if err != nil || a.groups == nil {
		return []Piece{{Batch: states}}, err
	}
	if err := a.charge.Add(states.Size()); err != nil { // a value that many groups share is about to be copied for each
		return nil, err
	}
	var pieces []Piece
	size, types := 0, a.node.Types()
	for partition, rows := range group.Partition(states.Columns[:len(a.node.Keys)]) {
		if len(rows) > 0 {
			piece := Piece{vector.NewBatch(types), partition}
			piece.AppendRows(states, rows)
			pieces, size = append(pieces, piece), size+piece.Size()
		}
	}
	a.groups, a.accumulators = nil, nil
	return pieces, a.charge.Set(size)
}

// finalAggregate merges the states of each partition, side by side, and produces the results.
func (r *Run) finalAggregate(ctx context.Context, n *plan.Aggregate, open opener) error {
	source := n.Input
	if n.Stage == plan.Whole {
		partial := *n
		partial.Stage, source = plan.Partial, &partial
	}
	pieces, err := r.collect(ctx, source, plan.Unlimited)
	if err != nil {
		return err
	}
	var partitions [][]Piece
	for i, piece := range pieces {
		if i == 0 || piece.Order != pieces[i-1].Order {
			partitions = append(partitions, nil)
		}
		partitions[len(partitions)-1] = append(partitions[len(partitions)-1], piece)
	}
	if len(n.Keys) == 0 {
		partitions = [][]Piece{pieces} // one row comes out even if none went in
	}
	return inParallel(ctx, len(partitions), func() worker {
		to := open()
		return func(ctx context.Context, partition int) error {
			a := r.newAggregation(n)
			defer a.charge.Release()
			if err := emit(ctx, a.merge, partitions[partition]...); err != nil {
				return err
			}
			results, err := a.export(func(accumulator aggregate.Accumulator) ([]*vector.Vector, error) {
				result, err := accumulator.Finish(ctx)
				return []*vector.Vector{result}, err
			})
			if err != nil {
				return cmp.Or(context.Cause(ctx), err) // a deadline is not the call's fault
			}
			if err := a.charge.Add(results.Size()); err != nil {
				return err
			}
			return emit(ctx, to, Piece{results, partition})
		}
	})
}

// merge is the sink for rows of keys and states.
func (a *aggregation) merge(in Piece) error {
	keys := len(a.node.Keys)
	rows, states := a.assign(in.Rows, in.Columns[:keys]), in.Columns[keys:]
	for i, call := range a.node.Calls {
		a.accumulators[i].Merge(rows, states[:len(call.StateTypes)])
		states = states[len(call.StateTypes):]
	}
	return a.account()
}
