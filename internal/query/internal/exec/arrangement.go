package exec

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/query/internal/order"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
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

	writers []*runWriter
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

// newSink returns a sink for one goroutine's rows. It reads the types only when the first rows come.
func (a *arrangement) newSink(ctx context.Context) sink {
	w := a.newRunWriter()
	a.writers = append(a.writers, w)
	return func(in Piece) error {
		if w.staged == nil {
			w.staged, w.weeded = vector.NewBatch(a.types), vector.NewBatch(a.types)
		}
		return w.add(ctx, in)
	}
}

// finish makes the buckets, once all rows have come.
func (a *arrangement) finish(ctx context.Context) (err error) {
	var runs []*order.Run
	for _, w := range a.writers {
		if err := w.flush(ctx); err != nil {
			return err
		}
		runs, a.rows = append(runs, w.runs...), a.rows+w.rows
		w.working.Release()
	}
	if a.writers = nil; a.rows > math.MaxInt32 {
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
