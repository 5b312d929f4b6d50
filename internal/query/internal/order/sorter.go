package order

import (
	"context"
	"math"
	"slices"

	"github.com/gamay-db/gamay/internal/vector"
)

// SortBytesPerRow is the memory that a Sorter takes for each row: a place, a break and two entries.
const SortBytesPerRow = 4 + 1 + 2*8

// rowsPerCheck is how many rows are handled between looks at the deadline.
const rowsPerCheck = 1 << 16

// A Break says how a sorted row differs from the one before it.
type Break uint8

// The breaks. The first row of a partition also begins a group of peers.
const (
	Peer Break = iota
	NewPeers
	NewPartition
	dropped
)

// A Sorter sorts batches of flat columns. It serves one goroutine, and keeps its buffers from one batch to the next.
type Sorter struct {
	Keys []Key
	// Partitioning is how many of the keys, from the first, tell partitions apart.
	Partitioning int
	// Top, unless 0, leaves out the rows that come after that many others of their partition, peers not counted.
	Top int64

	batch          *vector.Batch
	rows           []uint32
	breaks         []Break
	entries, spare []uint64
	counts         []uint32

	stopped   func() error
	err       error
	unchecked int
}

// Sort returns the rows of b in order, and a break for each. Both are lent until the next call.
func (s *Sorter) Sort(ctx context.Context, b *vector.Batch) ([]uint32, []Break, error) {
	if b.Rows == 0 {
		return nil, nil, nil
	}
	s.batch, s.err, s.stopped = b, nil, func() error { return context.Cause(ctx) }
	s.rows, s.breaks = vector.Resize(s.rows, b.Rows), vector.Resize(s.breaks, b.Rows)
	s.entries, s.spare = vector.Resize(s.entries, b.Rows), vector.Resize(s.spare, b.Rows)
	for row := range s.rows {
		s.rows[row] = uint32(row)
	}
	clear(s.breaks)
	s.breaks[0] = NewPartition
	if s.byKey(0, b.Rows, 0); s.Top > 0 {
		s.keepTop()
	}
	s.batch = nil
	return s.rows, s.breaks, s.err
}

// mayGoOn counts some work, and reports whether the deadline allows it.
func (s *Sorter) mayGoOn(rows int) bool {
	if s.unchecked += rows; s.unchecked >= rowsPerCheck {
		s.unchecked, s.err = 0, s.stopped()
	}
	return s.err == nil
}

// breakAt returns the break between rows that first differ in key k.
func (s *Sorter) breakAt(k int) Break {
	if k < s.Partitioning {
		return NewPartition
	}
	return NewPeers
}

// byKey sorts places lo:hi, whose rows tie in the keys before k, and sets all their breaks but the first.
func (s *Sorter) byKey(lo, hi, k int) {
	if k == len(s.Keys) {
		return
	}
	v := s.batch.Columns[s.Keys[k].Column]
	if k == s.Partitioning && s.Top > 0 {
		hi = s.dropHopeless(lo, hi, v)
	}
	if len(v.Nulls) > 0 {
		lo, hi = s.setNullsAside(lo, hi, k, v)
	}
	switch {
	case hi-lo < 2:
	case v.Type.IsList():
		s.byComparing(lo, hi, k)
	default:
		s.byRanks(lo, hi, k, 0)
	}
}

// setNullsAside moves the rows where key k is null to their end, sorts those, and returns the places of the others.
func (s *Sorter) setNullsAside(lo, hi, k int, v *vector.Vector) (int, int) {
	nullsFirst, later, middle := s.Keys[k].NullsFirst, s.spare[lo:lo], lo
	for _, row := range s.rows[lo:hi] {
		if v.Nulls[row] == nullsFirst {
			s.rows[middle] = row
			middle++
		} else {
			later = append(later, uint64(row))
		}
	}
	for i, row := range later {
		s.rows[middle+i] = uint32(row)
	}
	if lo < middle && middle < hi {
		s.breaks[middle] = s.breakAt(k)
	}
	nullsFrom, nullsTo := middle, hi
	if nullsFirst {
		nullsFrom, nullsTo, lo = lo, middle, middle
	} else {
		hi = middle
	}
	if nullsTo-nullsFrom > 1 {
		s.byKey(nullsFrom, nullsTo, k+1)
	}
	return lo, hi
}

// byRanks sorts places lo:hi, where key k is not null and, if it is text, ties in its first skip bytes.
func (s *Sorter) byRanks(lo, hi, k, skip int) {
	key, rows, entries := s.Keys[k], s.rows[lo:hi], s.entries[lo:hi]
	v := s.batch.Columns[key.Column]
	goesOn := func(row uint32) bool {
		return v.Type.Class() == vector.TextClass && len(v.Bytes(int(row))) > skip+rankedBytes
	}
	var least, most uint64
	for ; least == most; skip += rankedBytes {
		if !s.mayGoOn(len(rows)) {
			return
		}
		key.rank(entries, v, rows, skip)
		if least, most = bounds(entries); least != most {
			break
		}
		if !goesOn(rows[0]) {
			s.byKey(lo, hi, k+1)
			return
		}
	}
	sorted, exact := s.sortEntries(entries, s.spare[lo:hi], rows, least, most)
	breaks, differs := s.breaks[lo:hi], s.breakAt(k)
	for from, to := 0, 0; from < len(sorted); from = to {
		rank := sorted[from] >> 32
		for ; to < len(sorted) && sorted[to]>>32 == rank; to++ {
			rows[to] = uint32(sorted[to])
		}
		if from > 0 {
			breaks[from] = differs
		}
		switch {
		case to-from == 1:
		case !exact:
			s.byRanks(lo+from, lo+to, k, skip)
		case goesOn(rows[from]):
			s.byRanks(lo+from, lo+to, k, skip+rankedBytes)
		default:
			s.byKey(lo+from, lo+to, k+1)
		}
	}
}

func bounds(ranks []uint64) (least, most uint64) {
	least = math.MaxUint64
	for _, rank := range ranks {
		least, most = min(least, rank), max(most, rank)
	}
	return least, most
}

// byComparing sorts by a list, which has no ranks.
func (s *Sorter) byComparing(lo, hi, k int) {
	compare := func(a, b uint32) int {
		if !s.mayGoOn(1) {
			return 0 // among equals, the sort ends in linear time
		}
		return Compare(s.Keys[k:k+1], s.batch, int(a), s.batch, int(b))
	}
	slices.SortStableFunc(s.rows[lo:hi], compare)
	for from, to := lo, lo+1; from < hi; from, to = to, to+1 {
		for to < hi && compare(s.rows[from], s.rows[to]) == 0 {
			to++
		}
		if to < hi {
			s.breaks[to] = s.breakAt(k)
		}
		s.byKey(from, to, k+1)
	}
}
