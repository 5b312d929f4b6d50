package exec

import (
	"context"
	"math"
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/query/internal/order"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/query/internal/scan"
	"github.com/gamay-db/gamay/internal/vector"
)

// slackRows is how many rows beyond its bound a sort takes, at least, before it cuts back.
const slackRows = 256

// manyTies is how many rows of a batch must lose a tie before the second key is ranked for all.
const manyTies = 32

// A sorter holds the rows of one goroutine that can still be among the first of a bounded sort.
// It grows with what it is given, never with the bound.
type sorter struct {
	cutoff *scan.Cutoff
	node   *plan.Sort
	order  order.Sorter
	ranker order.Ranker
	rows   *vector.Batch
	charge memory.Charge

	// full says that rows begins with Count rows in order. Only what sorts before the last of them is taken.
	full      bool
	lastRank  uint64
	selected  []uint32
	taken     vector.Picker
	tieRanker order.Ranker
}

func (r *Run) sort(ctx context.Context, n *plan.Sort) ([]Piece, error) {
	if n.Count == 0 {
		return nil, nil
	}
	if n.Count == plan.Unlimited {
		return r.sortInParallel(ctx, n, func(open opener) error { return r.produce(ctx, n.Input, open) })
	}
	var cores []*sorter
	cutoff := r.newCutoff(n)
	err := r.produce(ctx, n.Input, func() sink {
		s := &sorter{cutoff: cutoff, node: n, order: order.Sorter{Keys: sortKeys(n.Keys)}, rows: vector.NewBatch(n.Types()), charge: r.Account.Charge("sorting")}
		cores = append(cores, s)
		return func(in Piece) error { return s.add(ctx, in.Batch) }
	})
	if err != nil || len(cores) == 0 {
		return nil, err
	}
	if slices.ContainsFunc(cores, func(s *sorter) bool { return s.rows.Rows > 2*order.BucketRows }) {
		return r.sortInParallel(ctx, n, func(open opener) error { return emitHeld(ctx, cores, open) })
	}
	all := cores[0]
	for _, other := range cores[1:] {
		if err := all.charge.Add(other.rows.Size()); err != nil {
			return nil, err
		}
		all.rows.AppendAll(other.rows)
		other.charge.Release()
	}
	if err := all.cut(ctx); err != nil {
		return nil, err
	}
	return []Piece{{Batch: all.rows}}, nil
}

// sortInParallel sorts all the rows that source produces, and returns the first Count. They stay charged.
func (r *Run) sortInParallel(ctx context.Context, n *plan.Sort, source func(opener) error) ([]Piece, error) {
	a := &arrangement{account: r.Account, purpose: "sorting", types: n.Types(), orderBy: sortKeys(n.Keys)}
	defer a.release()
	if err := source(func() sink { return a.newSink(ctx) }); err != nil {
		return nil, err
	}
	if err := a.finish(ctx); err != nil {
		return nil, err
	}
	count := n.Count
	if count == plan.Unlimited {
		count = int64(a.rows)
	}
	a.buckets = slices.DeleteFunc(a.buckets, func(b order.Bucket) bool { return int64(b.Before) >= count })
	pieces := make([]Piece, len(a.buckets))
	err := inParallel(ctx, len(pieces), func() worker {
		s, results := a.newBucketSorter(), r.Account.Charge(a.purpose)
		return func(ctx context.Context, i int) error {
			if err := results.Add(a.buckets[i].Size()); err != nil {
				return err
			}
			sorted := vector.NewBatch(a.types)
			_, err := s.sort(ctx, a.buckets[i], sorted)
			pieces[i] = Piece{sorted.Slice(0, int(min(int64(sorted.Rows), count-int64(a.buckets[i].Before)))), i}
			return err
		}
	})
	if err != nil {
		return nil, err
	}
	return pieces, nil
}

// emitHeld produces what the sorters hold, and ends them.
func emitHeld(ctx context.Context, cores []*sorter, open opener) error {
	pieces := make([]Piece, len(cores))
	for i, s := range cores {
		pieces[i].Batch = s.rows
	}
	err := emitInParallel(ctx, open, pieces)
	for _, s := range cores {
		s.charge.Release()
		*s = sorter{}
	}
	return err
}

func (s *sorter) add(ctx context.Context, in *vector.Batch) error {
	if s.full {
		in = s.taken.Take(in, s.beforeLast(in))
	}
	if err := s.charge.Add(in.Size()); err != nil {
		return err
	}
	s.rows.AppendAll(in)
	if count := s.node.Count; int64(s.rows.Rows) >= count+max(count, slackRows) {
		return s.cut(ctx)
	}
	return s.charge.Set(s.rows.Size())
}

// beforeLast returns the rows that sort before the last one kept.
func (s *sorter) beforeLast(in *vector.Batch) []uint32 {
	s.selected = s.selected[:0]
	keys, ties := s.order.Keys, 0
	// Counts tie all the time. Where equal ranks mean equal values, the second key's ranks settle most ties cheaply.
	exact := len(keys) > 1 && in.Columns[keys[0].Column].Type.Class() < vector.TextClass && s.lastRank != 0 && s.lastRank != math.MaxUint64
	var seconds []uint64
	var lastSecond uint64
	for row, rank := range s.ranker.Ranks(in, keys[0]) {
		if rank > s.lastRank || rank == s.lastRank && seconds != nil && seconds[row] > lastSecond {
			continue
		}
		if rank < s.lastRank || order.Compare(keys, in, row, s.rows, int(s.node.Count-1)) < 0 {
			s.selected = append(s.selected, uint32(row))
		} else if ties++; ties == manyTies && exact {
			lastSecond = s.tieRanker.Ranks(s.rows.Slice(int(s.node.Count-1), int(s.node.Count)), keys[1])[0]
			seconds = s.tieRanker.Ranks(in, keys[1])
		}
	}
	return s.selected
}

// cut puts the rows in order and drops those past the bound.
func (s *sorter) cut(ctx context.Context) error {
	if err := s.charge.Set(2*s.rows.Size() + order.SortBytesPerRow*s.rows.Rows); err != nil {
		return err
	}
	rows, _, err := s.order.Sort(ctx, s.rows)
	if err != nil {
		return err
	}
	if s.full = int64(len(rows)) >= s.node.Count; s.full {
		rows = rows[:s.node.Count]
	}
	sorted := vector.NewBatch(s.node.Types())
	sorted.AppendRows(s.rows, rows)
	if s.rows = sorted; s.full {
		last, key := sorted.Slice(sorted.Rows-1, sorted.Rows), s.node.Keys[0]
		s.lastRank = s.ranker.Ranks(last, s.order.Keys[0])[0]
		s.cutoff.Tighten(last.Columns[key.Column].Value(0), key)
	}
	return s.charge.Set(sorted.Size())
}

// newCutoff returns the cutoff that a sort tightens, and hands it to the scan that the plan says feeds the sort.
func (r *Run) newCutoff(n *plan.Sort) *scan.Cutoff {
	cutoff := &scan.Cutoff{Rows: n.Count + max(n.Count, slackRows)}
	if n.Feeder != nil {
		if r.cutoffs == nil {
			r.cutoffs = map[*plan.Scan]*scan.Cutoff{}
		}
		r.cutoffs[n.Feeder] = cutoff
	}
	return cutoff
}
