package window

import (
	"math"

	"github.com/gamay-db/gamay/internal/query/internal/order"
	"github.com/gamay-db/gamay/internal/sql"
)

// A framer finds the frames of one call.
type framer struct {
	*scope
	parts [3]spans
	// groups has, for GROUPS, where each group of peers begins and the last ends.
	groups []uint32
	// reached is how far the search for each end has come: a row for RANGE, a group for GROUPS.
	reached [2]uint32
	seeker  seeker
}

func (f *framer) start() error {
	f.reached, f.groups = [2]uint32{}, f.groups[:0]
	if f.call.Frame.Unit != sql.Groups {
		return nil
	}
	if err := f.hold(forGroups, 8*f.rows.Rows); err != nil {
		return err
	}
	for row, at := range f.rows.Breaks {
		if at != order.Peer {
			f.groups = append(f.groups, uint32(row))
		}
	}
	f.groups = append(f.groups, uint32(f.rows.Rows))
	return nil
}

// next returns the parts of each row's frame in order, as spans of the counted rows. No span ends before it begins.
// Both ends of a part only move forward from row to row.
func (f *framer) next(s *step) []spans {
	whole := &f.parts[0]
	whole.resize(s.len())
	f.findEnd(whole.from, s, f.call.Frame.From, 0)
	f.findEnd(whole.to, s, f.call.Frame.To, 1)
	for i, from := range whole.from {
		whole.to[i] = max(whole.to[i], from)
	}
	parts := f.exclude(s)
	if counts := f.counted.counts; !f.counted.all {
		for _, part := range parts {
			for i, from := range part.from {
				part.from[i], part.to[i] = counts[from], counts[part.to[i]]
			}
		}
	}
	return parts
}

// findEnd writes where the frames begin, for side 0, or where they end, for side 1.
func (f *framer) findEnd(ends []uint32, s *step, bound Bound, side int) {
	shift := min(bound.Offset.Int, math.MaxUint32)
	if bound.Kind == sql.Preceding {
		shift = -shift
	}
	shift += int64(side)
	switch unit := f.call.Frame.Unit; {
	case bound.Kind == sql.UnboundedPreceding:
		copy(ends, s.partition.from)
	case bound.Kind == sql.UnboundedFollowing:
		copy(ends, s.partition.to)
	case unit == sql.Rows:
		shift += int64(s.first)
		for i := range ends {
			ends[i] = uint32(min(max(int64(i)+shift, int64(s.partition.from[i])), int64(s.partition.to[i])))
		}
	case bound.Kind == sql.CurrentRow && side == 0:
		copy(ends, s.peers().from)
	case bound.Kind == sql.CurrentRow:
		copy(ends, s.peers().to)
	case unit == sql.Groups:
		f.findGroups(ends, s, shift, &f.reached[side])
	default:
		f.findRange(ends, s, bound, side)
	}
}

func (f *framer) findGroups(ends []uint32, s *step, shift int64, group *uint32) {
	for i := range ends {
		if f.groups[*group+1] == uint32(s.first+i) {
			*group++
		}
		end := f.groups[min(max(int64(*group)+shift, 0), int64(len(f.groups)-1))]
		ends[i] = min(max(end, s.partition.from[i]), s.partition.to[i])
	}
}

// exclude cuts each frame into what comes before the excluded rows, the current row if it stays, and what follows.
func (f *framer) exclude(s *step) []spans {
	exclusion := f.call.Frame.Exclude
	if exclusion == sql.ExcludeNone {
		return f.parts[:1]
	}
	parts, peers := f.parts[:2], s.peers()
	if exclusion == sql.ExcludeTies {
		parts = f.parts[:3]
	}
	for i := 1; i < len(parts); i++ {
		parts[i].resize(s.len())
	}
	before, after := parts[0], parts[len(parts)-1]
	for i, from := range before.from {
		to, row := before.to[i], uint32(s.first+i)
		within := func(place uint32) uint32 { return min(max(place, from), to) }
		cutFrom, cutTo := peers.from[i], peers.to[i]
		switch exclusion {
		case sql.ExcludeCurrentRow:
			cutFrom, cutTo = row, row+1
		case sql.ExcludeTies:
			parts[1].from[i], parts[1].to[i] = within(row), within(row+1)
		default:
		}
		before.to[i], after.from[i], after.to[i] = within(cutFrom), within(cutTo), to
	}
	return parts
}
