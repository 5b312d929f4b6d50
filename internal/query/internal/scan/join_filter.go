package scan

import (
	"context"
	"slices"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/vector"
)

// A filter that keeps more than usefulShare of a block's rows costs more than it saves, and rests for restBlocks.
const (
	usefulShare = 0.7
	restBlocks  = 15
)

// A Sieve describes the values of a column that can match in a join, such as those that a key has on its build side.
// Null is never among them. The join still tests every row that it gets, so a scan may use as little as it likes.
type Sieve struct {
	Join *plan.Join
	// Values, if set, is the key for each build row. Those of one join's sieves line up.
	Values *vector.Vector
	// Range, if set, encloses the values. If it is Exact, they leave no gap in it, and nothing below is set.
	Range *plan.Range
	// Bits, if set, has a bit for each integer from Range.Least on, and then a word of zeros.
	Bits []uint64
	// Select, if set, returns in dst's memory the rows of v that may have one of the values. Any goroutine may call it.
	Select func(v *vector.Vector, dst []uint32) []uint32
}

// A JoinFilter applies a sieve to one of a scan's columns.
type JoinFilter struct {
	*Sieve
	Column int
}

// excludes reports whether no value within a block's bounds can pass.
func (s *Sieve) excludes(stats column.Stats) bool {
	if s.Range == nil || !stats.Bounded {
		return false
	}
	if disjoint(stats, s.Range) || s.Bits == nil {
		return disjoint(stats, s.Range)
	}
	least, most := s.Range.Least.Int, s.Range.Most.Int
	from, to := (max(stats.Min.Int, least)-least)/64, (min(stats.Max.Int, most)-least)/64
	return !slices.ContainsFunc(s.Bits[from:to+1], func(word uint64) bool { return word != 0 })
}

// accepts reports whether a row of a flat vector may pass a sieve that has no Select.
func (s *Sieve) accepts(v *vector.Vector, row int) bool {
	x := v.Value(row)
	if x.Null || disjoint(column.Stats{Min: x, Max: x, Bounded: true}, s.Range) {
		return false
	}
	at := x.Int - s.Range.Least.Int
	return s.Bits == nil || s.Bits[at/64]&(1<<(at%64)) != 0
}

// joinFilter is a JoinFilter and how it has fared in one goroutine.
type joinFilter struct {
	JoinFilter
	resting int // blocks
}

// applyJoinFilters narrows the mask to rows that may have a match in the joins above.
func (s *Scanner) applyJoinFilters(ctx context.Context) error {
	for i := range s.joinFilters {
		f, before := &s.joinFilters[i], s.mask.Count()
		if f.resting > 0 {
			f.resting--
			continue
		}
		if before == 0 || f.Range != nil && f.Range.Exact && covers(f.Range, s.block.stats(s.plan, f.Column)) {
			continue
		}
		if err := s.applySieve(ctx, f.JoinFilter, before); err != nil {
			return err
		}
		s.ValuesInFilter += int64(before)
		if before >= vector.BatchRows && float64(s.mask.Count()) > usefulShare*float64(before) {
			f.resting = restBlocks
		}
	}
	return nil
}

func (s *Scanner) applySieve(ctx context.Context, f JoinFilter, rows int) error {
	chunk, err := s.chunk(f.Column)
	if err != nil {
		return err
	}
	switch dict := chunk.Dictionary(); {
	case dict != nil && (f.Select == nil || dict.Len() <= rows):
		s.accepted = vector.Resize(s.accepted, dict.Len())
		for entry := range s.accepted {
			s.accepted[entry] = f.Select == nil && f.accepts(dict, entry)
		}
		if f.Select != nil {
			s.selected = f.Select(dict, s.selected)
			for _, entry := range s.selected {
				s.accepted[entry] = true
			}
		}
		chunk.KeepEntries(s.mask, s.accepted)
	case f.Bits != nil:
		chunk.KeepMembers(s.mask, f.Range.Least.Int, f.Bits)
	case f.Select == nil:
		return s.keepRange(chunk, s.mask, f.Range)
	default:
		return s.keepSelected(ctx, []int{f.Column}, func(column.Rows) {
			s.selected = f.Select(s.batch.Columns[f.Column], s.selected)
		})
	}
	return nil
}
