package scan

import (
	"context"
	"math"
	"slices"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/vector"
)

// applyCutoff drops the rows that can no longer be among the first of the sort above.
func (s *Scanner) applyCutoff() error {
	top := s.plan.Top
	if top == nil || s.cutoff == nil {
		return nil
	}
	wanted := s.cutoff.wanted(top)
	if wanted == nil {
		return nil
	}
	stats := s.block.stats(s.plan, top.Column)
	if (wanted == onlyNulls || disjoint(stats, wanted)) && (stats.Nulls == 0 || !top.NullsFirst) {
		clear(s.mask)
		return nil
	}
	return s.keepTop(wanted)
}

// keepTop keeps the rows whose Top column is in a range that is open towards the first, or sorts before it as null.
func (s *Scanner) keepTop(wanted *plan.Range) error {
	top := s.plan.Top
	chunk, err := s.chunk(top.Column)
	if err != nil {
		return err
	}
	if dict := chunk.Dictionary(); dict != nil {
		s.accepted = vector.Resize(s.accepted, dict.Len())
		last, sign := wanted.Most, 1
		if top.Desc {
			last, sign = wanted.Least, -1
		}
		bound := vector.Of(dict.Type, last)
		for entry := range s.accepted {
			if dict.IsNull(entry) {
				s.accepted[entry] = top.NullsFirst
			} else {
				s.accepted[entry] = wanted != onlyNulls && sign*vector.Compare(dict, entry, bound, 0) <= 0
			}
		}
		chunk.KeepEntries(s.mask, s.accepted)
		return nil
	}
	if wanted == onlyNulls {
		chunk.KeepNulls(s.mask, true)
		return nil
	}
	s.spare = append(s.spare[:0], s.mask...)
	err = s.keepRange(chunk, s.mask, wanted)
	if top.NullsFirst {
		chunk.KeepNulls(s.spare, true)
		s.mask.Include(s.spare)
	}
	return err
}

// fetchBestFirst hands over the block's best rows ahead of the others. The sort then tightens the cutoff, so few of the
// others are fetched at all. Rows with equal keys stay in order.
func (s *Scanner) fetchBestFirst(ctx context.Context, emit func(*vector.Batch) error) error {
	best, err := s.guessBest()
	if err != nil {
		return err
	}
	if best != nil {
		s.later = append(s.later[:0], s.mask...)
		if err := s.keepTop(best); err != nil {
			return err
		}
		s.later.Remove(s.mask)
		if err := s.fetch(ctx, emit); err != nil {
			return err
		}
		copy(s.mask, s.later)
		clear(s.chunks) // an extracted one was made for the other rows
		if err := s.applyCutoff(); err != nil {
			return err
		}
	}
	return s.fetch(ctx, emit)
}

// guessBest returns, from a sample, a range that holds somewhat more rows than the sort needs for a cutoff.
// It returns nil if that would spare little.
func (s *Scanner) guessBest() (*plan.Range, error) {
	const samples = 512
	top, rows := s.plan.Top, s.mask.Count()
	if s.cutoff.Rows == 0 || int64(rows)/4 < max(samples/2, s.cutoff.Rows) {
		return nil, nil
	}
	s.picks = s.mask.Picks(s.picks, 0)
	for i := range samples {
		s.picks[i] = s.picks[i*rows/samples]
	}
	if err := s.read([]int{top.Column}, column.Pick(s.picks[:samples])); err != nil {
		return nil, err
	}
	sample, order := s.batch.Columns[top.Column], s.selected[:0]
	for i := range samples {
		if !sample.IsNull(i) {
			order = append(order, uint32(i))
		}
	}
	slices.SortFunc(order, func(a, b uint32) int { return vector.Compare(sample, int(a), sample, int(b)) })
	if s.selected = order; top.Desc {
		slices.Reverse(order)
	}
	expected := float64(s.cutoff.Rows) * samples / float64(rows)
	rank := int(expected+3*math.Sqrt(expected)) + 1
	if rank >= len(order) {
		return nil, nil
	}
	var guess Cutoff
	guess.Tighten(sample.Value(int(order[rank])), *top)
	return guess.wanted(top), nil
}
