package exec

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/query/internal/memory"
	"github.com/gamay-db/gamay/query/internal/order"
	"github.com/gamay-db/gamay/query/internal/plan"
)

// An arrangement keeps all of a node's rows in buckets, for a sort or a window to take one at a time.
// With partitions, each is within one bucket. Without, the buckets are in the order of the keys.
type arrangement struct {
	account     *memory.Account
	purpose     string
	types       []vector.Type
	partitionBy []int
	orderBy     []order.Key
	top         int64 // as in order.Sorter

	rows    int
	buckets []order.Bucket
	charges []*memory.Charge
}

func sortKeys(keys []plan.SortKey) []order.Key {
	converted := make([]order.Key, len(keys))
	for i, key := range keys {
		converted[i] = order.Key(key)
	}
	return converted
}

// newCharge returns a charge that release gives back.
func (a *arrangement) newCharge() *memory.Charge {
	charge := a.account.Charge(a.purpose)
	a.charges = append(a.charges, &charge)
	return &charge
}

func (a *arrangement) release() {
	for _, charge := range a.charges {
		charge.Release()
	}
}

func (a *arrangement) newSorter() *order.Sorter {
	s := &order.Sorter{Partitioning: len(a.partitionBy), Top: a.top}
	for _, column := range a.partitionBy {
		s.Keys = append(s.Keys, order.Key{Column: column})
	}
	s.Keys = append(s.Keys, a.orderBy...)
	return s
}

// arrange runs the input into the buckets.
func (r *Run) arrange(ctx context.Context, input plan.Node, a *arrangement) error {
	var cores []*runWriter
	err := r.produce(ctx, input, func() sink {
		w := a.newRunWriter()
		cores = append(cores, w)
		return func(in Piece) error { return w.add(ctx, in) }
	})
	if err != nil {
		return err
	}
	var runs []*order.Run
	for _, w := range cores {
		if err := w.flush(ctx); err != nil {
			return err
		}
		runs, a.rows = append(runs, w.runs...), a.rows+w.rows
		w.working.Release()
	}
	if a.rows > math.MaxInt32 {
		return sql.Errorf(sql.ResourceLimit, sql.Span{}, "more than %d rows while %s", math.MaxInt32, a.purpose)
	}
	slices.SortStableFunc(runs, func(x, y *order.Run) int { return cmp.Compare(x.Order, y.Order) })
	if len(a.partitionBy) == 0 && len(a.orderBy) > 0 && a.rows > 2*order.BucketRows {
		err = a.routeByRanges(ctx, runs)
	}
	a.buckets = order.Buckets(runs)
	return err
}

func (a *arrangement) routeByRanges(ctx context.Context, runs []*order.Run) error {
	ranges := order.SampleRanges(runs, a.orderBy[0])
	return inParallel(ctx, len(runs), func() worker {
		router, scratch, charge := ranges.Router(), vector.NewBatch(a.types), a.newCharge()
		return func(_ context.Context, run int) error {
			if err := charge.Set(2 * runs[run].Size()); err != nil {
				return err
			}
			runs[run].Reroute(router, scratch)
			return nil
		}
	})
}

// A runWriter turns the rows of one goroutine into runs. None spans two orders, so that the order of the input can be
// restored.
type runWriter struct {
	router *order.Router // nil without partitions
	// weeder, if set, drops the rows that are past the top even among those of their own run.
	weeder *order.Sorter

	staged, weeded *vector.Batch
	order, bytes   int
	runs           []*order.Run
	rows           int
	working, kept  *memory.Charge
}

func (a *arrangement) newRunWriter() *runWriter {
	w := &runWriter{staged: vector.NewBatch(a.types), working: a.newCharge(), kept: a.newCharge()}
	if len(a.partitionBy) > 0 {
		w.router = order.ByHash(a.partitionBy)
	}
	if a.top > 0 {
		w.weeder, w.weeded = a.newSorter(), vector.NewBatch(a.types)
	}
	return w
}

func (w *runWriter) add(ctx context.Context, in Piece) error {
	if in.Order != w.order || w.staged.Rows >= order.RunRows || w.bytes >= order.RunBytes {
		if err := w.flush(ctx); err != nil {
			return err
		}
	}
	w.order, w.bytes = in.Order, w.bytes+in.Size()
	// The rows, their copy in the run, and what it takes to arrange them.
	if err := w.working.Set(2*w.bytes + order.SortBytesPerRow*(w.staged.Rows+in.Rows)); err != nil {
		return err
	}
	w.staged.AppendAll(in.Batch)
	return nil
}

func (w *runWriter) flush(ctx context.Context) error {
	rows := w.staged
	if rows.Rows == 0 {
		return nil
	}
	if w.weeder != nil {
		kept, _, err := w.weeder.Sort(ctx, rows)
		if err != nil {
			return err
		}
		if len(kept) <= rows.Rows/2 {
			order.Empty(w.weeded, len(kept))
			w.weeded.AppendRows(rows, kept)
			rows = w.weeded
		} else if rows.Rows >= order.BucketRows {
			w.weeder = nil // the partitions are too many for it to pay
		}
	}
	run := &order.Run{Order: w.order}
	run.Fill(rows, w.router)
	w.runs, w.rows, w.bytes = append(w.runs, run), w.rows+rows.Rows, 0
	order.Empty(w.staged, 0)
	return w.kept.Add(run.Size())
}

// A bucketSorter sorts one bucket after another, for one goroutine.
type bucketSorter struct {
	sorter *order.Sorter
	loaded *vector.Batch
	charge *memory.Charge
	most   int
}

func (a *arrangement) newBucketSorter() *bucketSorter {
	return &bucketSorter{sorter: a.newSorter(), loaded: vector.NewBatch(a.types), charge: a.newCharge()}
}

// sort replaces the rows of a batch with a bucket's, in order. The breaks are lent until the next call.
func (s *bucketSorter) sort(ctx context.Context, bucket order.Bucket, into *vector.Batch) ([]order.Break, error) {
	s.most = max(s.most, 2*bucket.Size()+order.SortBytesPerRow*bucket.Rows)
	if err := s.charge.Set(s.most); err != nil {
		return nil, err
	}
	if err := bucket.Load(ctx, s.loaded); err != nil {
		return nil, err
	}
	rows, breaks, err := s.sorter.Sort(ctx, s.loaded)
	order.Empty(into, len(rows))
	for some := range slices.Chunk(rows, order.RunRows) {
		if err = context.Cause(ctx); err != nil {
			break
		}
		into.AppendRows(s.loaded, some)
	}
	return breaks, err
}

// sortAll is a sort without a bound. Its result stays charged.
func (r *Run) sortAll(ctx context.Context, n *plan.Sort) ([]Piece, error) {
	a := &arrangement{account: r.Account, purpose: "sorting", types: n.Types(), orderBy: sortKeys(n.Keys)}
	defer a.release()
	if err := r.arrange(ctx, n.Input, a); err != nil {
		return nil, err
	}
	pieces := make([]Piece, len(a.buckets))
	err := inParallel(ctx, len(pieces), func() worker {
		s, results := a.newBucketSorter(), r.Account.Charge(a.purpose)
		return func(ctx context.Context, i int) error {
			if err := results.Add(a.buckets[i].Size()); err != nil {
				return err
			}
			pieces[i] = Piece{vector.NewBatch(a.types), i}
			_, err := s.sort(ctx, a.buckets[i], pieces[i].Batch)
			return err
		}
	})
	if err != nil {
		return nil, err
	}
	return pieces, nil
}
