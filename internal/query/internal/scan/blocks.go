package scan

import (
	"slices"

	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/table"
)

// A Block is one piece of work.
type Block struct {
	view    *table.BlockView
	segment *table.SegmentView
	hidden  *roaring.Bitmap // the rows to skip; nil for none
	// Segment is the block's segment, as a place in the snapshot.
	Segment int
	// only, if set, lists the sole rows that can pass. The key index gave them, so they are live.
	only []int
}

// Rows returns how many of the block's rows a scanner starts from.
func (b Block) Rows() int {
	switch {
	case b.only != nil:
		return len(b.only)
	case b.hidden != nil:
		return b.view.Rows() - int(b.hidden.GetCardinality())
	}
	return b.view.Rows()
}

// Blocks returns the blocks that may hold rows for a scan: the most promising first if it has a Top,
// else in the order of the table.
func Blocks(s *plan.Scan, snapshot *table.Snapshot, filters ...JoinFilter) []Block {
	keys := s.Keys
	if keys == nil {
		keys = joinedKeys(s, filters, snapshot.Rows)
	}
	if blocks, ok := lookUp(keys, snapshot); ok {
		return blocks
	}
	var blocks []Block
	for at, segment := range snapshot.Segments {
		for i := range segment.Blocks {
			b := Block{view: &segment.Blocks[i], segment: segment, Segment: at}
			if b.hidden = b.view.Stored(s.Deletes, s.Replaced); b.Rows() > 0 && !b.isRuledOut(s, filters) {
				blocks = append(blocks, b)
			}
		}
	}
	if s.Top != nil {
		slices.SortStableFunc(blocks, func(a, b Block) int { return comparePromise(a.stats(s, s.Top.Column), b.stats(s, s.Top.Column), s.Top) })
	}
	return blocks
}

func (b Block) stats(s *plan.Scan, at int) column.Stats {
	if s.Columns[at] == plan.SegmentName {
		return column.Stats{}
	}
	if s.Extracted[s.Columns[at]] != nil {
		return column.Stats{Nulls: column.MaxRows + 1} // neither none nor all
	}
	return b.view.Stats(s.Columns[at])
}

func (b Block) isRuledOut(s *plan.Scan, filters []JoinFilter) bool {
	return slices.ContainsFunc(s.Predicates, func(p plan.Predicate) bool { return p.Range != nil && disjoint(b.stats(s, p.Inputs[0]), p.Range) }) ||
		slices.ContainsFunc(filters, func(f JoinFilter) bool { return f.excludes(b.stats(s, f.Column)) })
}

func disjoint(stats column.Stats, r *plan.Range) bool {
	return stats.Bounded && (!r.Least.Null && stats.Max.Compare(r.Least) < 0 || !r.Most.Null && stats.Min.Compare(r.Most) > 0)
}

func covers(r *plan.Range, stats column.Stats) bool {
	return stats.Bounded && stats.Nulls == 0 &&
		(r.Least.Null || stats.Min.Compare(r.Least) >= 0) && (r.Most.Null || stats.Max.Compare(r.Most) <= 0)
}

// comparePromise puts first the block whose best value sorts first. One without bounds may hold anything.
func comparePromise(a, b column.Stats, key *plan.SortKey) int {
	switch {
	case a.Bounded && !b.Bounded:
		return 1
	case !a.Bounded && b.Bounded:
		return -1
	case !a.Bounded:
		return 0
	case key.Desc:
		return b.Max.Compare(a.Max)
	}
	return a.Min.Compare(b.Min)
}
