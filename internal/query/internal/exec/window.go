package exec

import (
	"context"
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/order"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/query/internal/window"
	"github.com/gamay-db/gamay/internal/vector"
)

// A windowing is one run of a Window, whose input is in buckets.
type windowing struct {
	arrangement
	calls    []window.Call
	open     opener
	releases []func()
}

func (r *Run) window(ctx context.Context, n *plan.Window, open opener) error {
	w := &windowing{calls: n.Calls, arrangement: arrangement{
		account: r.Account, purpose: window.Purpose, types: n.Input.Types(),
		partitionBy: n.PartitionBy, orderBy: sortKeys(n.OrderBy), top: n.Keep,
	}}
	defer func() {
		for _, release := range append(w.releases, w.release) {
			release()
		}
	}()
	texts := newCodebook(n, w.types, w.newCharge())
	if err := r.produce(ctx, n.Input, func() sink { return texts.encoding(w.newSink(ctx)) }); err != nil {
		return err
	}
	if err := w.finish(ctx); err != nil {
		return err
	}
	w.open = texts.decoding(open)
	all := func(are func(window.Call) bool) bool {
		return !slices.ContainsFunc(n.Calls, func(call window.Call) bool { return !are(call) })
	}
	switch {
	case len(n.OrderBy) == 0 && all(window.Call.IsTotal):
		return w.totals(ctx)
	case len(n.PartitionBy) > 0 || len(w.buckets) <= 1:
		return w.eachBucket(ctx, nil)
	case all(window.Call.OnlyCounts):
		return w.inParts(ctx)
	}
	return w.asOne(ctx)
}

func (w *windowing) newEvaluator() *window.Evaluator {
	e := window.NewEvaluator(w.calls, w.orderBy, w.account)
	w.releases = append(w.releases, e.Release)
	return e
}

// eachBucket sorts and evaluates the buckets side by side. If they are parts of one partition, place says where each lies.
func (w *windowing) eachBucket(ctx context.Context, place func(ctx context.Context, bucket int, rows *window.Rows) error) error {
	return inParallel(ctx, len(w.buckets), func() worker {
		sorter, evaluator, sorted, to := w.newBucketSorter(), w.newEvaluator(), vector.NewBatch(w.types), w.open()
		return func(ctx context.Context, i int) error {
			breaks, err := sorter.sort(ctx, w.buckets[i], sorted)
			rows := window.Rows{Batch: sorted, Breaks: breaks}
			if err == nil && place != nil {
				err = place(ctx, i, &rows)
			}
			if err != nil {
				return err
			}
			return evaluator.Run(ctx, rows, func(out *vector.Batch) error { return to(Piece{out, i}) })
		}
	})
}

// inParts ranks the one partition on all cores.
func (w *windowing) inParts(ctx context.Context) error {
	turns, groupsBefore := newTurns(len(w.buckets)), 0
	return w.eachBucket(ctx, func(ctx context.Context, i int, rows *window.Rows) error {
		groups := 0
		for _, at := range rows.Breaks {
			groups += int(min(at, order.NewPeers))
		}
		rows.Before, rows.After = w.buckets[i].Before, w.rows-w.buckets[i].Before-rows.Rows
		return turns.take(ctx, i, func() { rows.GroupsBefore, groupsBefore = groupsBefore, groupsBefore+groups })
	})
}

// asOne sorts the one partition on all cores, and evaluates it on one.
func (w *windowing) asOne(ctx context.Context) error {
	size := w.rows
	for _, bucket := range w.buckets {
		size += bucket.Size()
	}
	if err := w.newCharge().Set(size); err != nil {
		return err
	}
	whole, turns := window.Rows{Batch: vector.NewBatch(w.types), Breaks: make([]order.Break, 0, w.rows)}, newTurns(len(w.buckets))
	order.Empty(whole.Batch, w.rows)
	err := inParallel(ctx, len(w.buckets), func() worker {
		sorter, sorted := w.newBucketSorter(), vector.NewBatch(w.types)
		return func(ctx context.Context, i int) error {
			breaks, err := sorter.sort(ctx, w.buckets[i], sorted)
			if err != nil {
				return err
			}
			if i > 0 {
				breaks[0] = order.NewPeers
			}
			return turns.take(ctx, i, func() {
				whole.AppendAll(sorted)
				whole.Breaks = append(whole.Breaks, breaks...)
			})
		}
	})
	if err != nil {
		return err
	}
	return inParallel(ctx, 1, func() worker {
		evaluator, to := w.newEvaluator(), w.open()
		return func(ctx context.Context, _ int) error {
			return evaluator.Run(ctx, whole, func(out *vector.Batch) error { return to(Piece{Batch: out}) })
		}
	})
}

// totals goes through each bucket twice. A large one is loaded a run or two at a time, and never copied whole.
func (w *windowing) totals(ctx context.Context) error {
	return inParallel(ctx, len(w.buckets), func() worker {
		totals, loaded, charge, to := window.NewTotals(w.calls, w.partitionBy, w.account), vector.NewBatch(w.types), w.newCharge(), w.open()
		w.releases = append(w.releases, totals.Release)
		return func(ctx context.Context, i int) error {
			loaded.Reset()
			read := func(into sink) error {
				if loaded.Rows == w.buckets[i].Rows {
					return emit(ctx, into, Piece{loaded, i})
				}
				return w.buckets[i].Each(ctx, loaded, func() error {
					if err := charge.Set(loaded.Size()); err != nil {
						return err
					}
					return emit(ctx, into, Piece{loaded, i})
				})
			}
			if err := totals.Start(w.buckets[i].Rows); err != nil {
				return err
			}
			if err := read(func(in Piece) error { return totals.Add(in.Batch) }); err != nil {
				return err
			}
			if err := totals.Finish(ctx); err != nil {
				return err
			}
			return read(func(in Piece) error {
				totals.Extend(in.Batch)
				return to(in)
			})
		}
	})
}
