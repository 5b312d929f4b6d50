package exec

import (
	"cmp"
	"context"
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
)

// partialAggregate aggregates on each core apart, and returns the states cut into partitions. Groups that are too many
// for that go to the run's Handover instead, if the final aggregate awaits them there.
func (r *Run) partialAggregate(ctx context.Context, n *plan.Aggregate) ([]Piece, error) {
	var cores []*intake
	many := r.newSpread(finest(n))
	err := r.produce(ctx, n.Input, func() sink {
		core := many.newIntake(n.Sets == nil && len(n.Keys) > 0)
		cores = append(cores, core)
		return func(in Piece) error { return core.add(ctx, in.Batch) }
	})
	if err != nil {
		return nil, err
	}
	if many.splitter != nil {
		if err := many.close(ctx, cores); err != nil {
			return nil, err
		} else if r.Handover != nil && r.Handover.leave(n, many) {
			return nil, nil
		}
		return many.states(ctx)
	}
	if len(cores) == 0 && n.Sets != nil {
		cores = append(cores, many.newIntake(false))
	}
	exported := make([][]Piece, len(cores))
	err = eachInParallel(ctx, len(cores), func(ctx context.Context, core int) (err error) {
		a := cores[core].own
		if n.Sets != nil {
			if a, err = r.rollUp(ctx, a, n); err != nil {
				return err
			}
		}
		exported[core], err = a.partitionedStates()
		return err
	})
	return slices.Concat(exported...), err
}

// finalAggregate merges the states of each partition, side by side, and produces the results.
func (r *Run) finalAggregate(ctx context.Context, n *plan.Aggregate, open opener) error {
	source, partial := n.Input, n.Input
	if gather, ok := source.(*plan.Gather); n.Stage == plan.Whole {
		first := *n
		first.Stage, source, partial = plan.Partial, &first, &first
	} else if ok {
		partial = gather.Input
	}
	r.Handover = cmp.Or(r.Handover, &Handover{}) // r is this operator's own copy
	var pieces []Piece
	var err error
	left := r.Handover.await(partial, func() { pieces, err = r.collectStates(ctx, source) })
	if err != nil {
		return err
	}
	if len(left) == 1 && len(pieces) == 0 {
		rows, err := left[0].finish(ctx, open)
		if r.Profile != nil && source != partial {
			r.Profile.add(source, rows, 0)
			r.Profile.add(partial, rows, 0)
		}
		return err
	}
	for _, many := range left {
		more, err := many.states(ctx)
		if err != nil {
			return err
		}
		pieces = append(pieces, more...)
	}
	return r.mergeStates(ctx, n, pieces, open)
}

// collectStates is collect for a partial aggregate's rows. They may come by several branches of a union, and keep
// their partitions, which a union that ran would number anew.
func (r *Run) collectStates(ctx context.Context, n plan.Node) ([]Piece, error) {
	union, ok := n.(*plan.Union)
	if !ok {
		return r.collect(ctx, n, plan.Unlimited)
	}
	return r.Profile.collected(n, func() (all []Piece, err error) {
		for _, operand := range union.Operands {
			pieces, err := r.collectStates(ctx, operand)
			if err != nil {
				return nil, err
			}
			all = append(all, pieces...)
		}
		return all, nil
	})
}

func (r *Run) mergeStates(ctx context.Context, n *plan.Aggregate, pieces []Piece, open opener) error {
	slices.SortStableFunc(pieces, func(a, b Piece) int { return cmp.Compare(a.Order, b.Order) })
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
			if err := emit(ctx, a.merger(ctx), partitions[partition]...); err != nil {
				return err
			}
			return a.finish(ctx, to, partition)
		}
	})
}
