package exec

import (
	"context"
	"errors"

	"github.com/gamay-db/gamay/internal/query/internal/join"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/vector"
)

// join builds a table of one input, probes it within the other's goroutines, and then gives the build rows that are due.
func (r *Run) join(ctx context.Context, n *plan.Join, open opener) error {
	j := join.New(n, r.Account)
	var builders []*join.Builder
	err := r.produce(ctx, j.BuildInput, func() sink {
		builder := j.NewBuilder()
		builders = append(builders, builder)
		return func(in Piece) error { return builder.Add(in.Batch, in.Order) }
	})
	if err != nil {
		return err
	}
	table, err := j.Build(ctx, builders, eachInParallel)
	if err != nil {
		return err
	}
	if !j.Finishes() {
		return r.probe(ctx, table, open)
	}
	phases := stages{open: open}
	if err := r.probe(ctx, table, phases.next()); err != nil {
		return err
	}
	if open = phases.next(); open == nil {
		return nil
	}
	return inParallel(ctx, table.Stretches(), func() worker {
		prober, order := newProber(table, open())
		return func(ctx context.Context, stretch int) error {
			*order = stretch
			return prober.Finish(ctx, stretch)
		}
	})
}

func (r *Run) probe(ctx context.Context, table *join.Table, open opener) error {
	if table.NeedsMatch() && !table.CanMatch() {
		return nil
	}
	if err := r.filterScans(ctx, table); err != nil {
		return err
	}
	// One batch can have billions of pairs, so a core must hear of another's failure in the middle of one.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	return r.produce(ctx, table.ProbeInput, func() sink {
		prober, order := newProber(table, open())
		return func(in Piece) error {
			*order = in.Order
			err := prober.Probe(ctx, in.Batch)
			if err != nil && !errors.Is(err, errEnough) {
				cancel(err)
			}
			return err
		}
	})
}

// newProber also returns where to put the order of the pieces that it makes.
func newProber(table *join.Table, to sink) (*join.Prober, *int) {
	order := new(int)
	return table.NewProber(func(out *vector.Batch) error { return to(Piece{out, *order}) }), order
}
