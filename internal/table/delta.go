package table

import (
	"context"
	"errors"

	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/internal/segment"
)

// Rows are some rows of one block, which is readable for as long as the snapshots that they came from are pinned.
type Rows struct {
	Block *segment.Block
	Set   *roaring.Bitmap // never empty; read-only
}

// A Delta turns the live rows of one snapshot into those of a later one. An update is its new row in Added and its
// stored old one in Removed. A row that came and went between the two is in neither, unless a merge moved it: then it
// is in both. So whoever takes Added first never removes a row that they lack.
type Delta struct{ Added, Removed []Rows }

// Len returns the number of rows added and removed.
func (d *Delta) Len() (rows int64) {
	for _, side := range [][]Rows{d.Added, d.Removed} {
		for _, some := range side {
			rows += int64(count(some.Set))
		}
	}
	return rows
}

// AllRows returns the delta from no rows to those of the snapshot.
func (s *Snapshot) AllRows() *Delta {
	d := &Delta{}
	for _, segment := range s.Segments {
		for i := range segment.Blocks {
			d.compare(blockState{}, stateOf(&segment.Blocks[i]))
		}
	}
	return d
}

// ChangesSince returns the delta from an earlier snapshot. Both must be pinned, and stay so while it is read. It costs
// ingest nothing and reads no column: it compares the blocks' lengths and bitmaps. A seal changes neither, and a merge
// is stepped over by its note.
//
// It reports false if no delta leads from one to the other: they are of different tables, or a column was dropped.
func (s *Snapshot) ChangesSince(old *Snapshot) (*Delta, bool) {
	if s.table == nil || s.table != old.table || s.voided != old.voided || s.merges < old.merges {
		return nil, false
	}
	d := &Delta{}
	// The old pin keeps merged files mapped and their numbers out of use, so a number means one block throughout.
	merged := map[uint32]blockState{}
	before := func(number uint32) blockState {
		if state, found := merged[number]; found {
			return state
		} else if int(number) < len(old.homes) && old.homes[number] != (home{}) {
			h := old.homes[number]
			return stateOf(&old.Segments[h.segment].Blocks[h.blockPlusOne-1])
		}
		return blockState{}
	}
	note := old.nextMerge
	for range s.merges - old.merges {
		for _, b := range note.from {
			d.compare(before(b.number), blockState{b.data, b.hidden.rows()})
		}
		for _, b := range note.to {
			merged[b.number] = blockState{b.data, b.hidden.rows()}
		}
		note = note.next
	}
	for i, segment := range s.Segments {
		if i < len(old.Segments) && segment == old.Segments[i] {
			continue
		}
		for j := range segment.Blocks {
			d.compare(before(segment.Blocks[j].number), stateOf(&segment.Blocks[j]))
		}
	}
	return d, true
}

// A blockState is a block at one moment. The zero value is one that has not begun.
type blockState struct {
	data   *segment.Block
	hidden *roaring.Bitmap
}

func stateOf(v *BlockView) blockState { return blockState{v.Block, v.Hidden} }

// compare adds what happened to one block, which only ever gains rows and hides them.
func (d *Delta) compare(before, after blockState) {
	had, has := uint64(0), uint64(after.data.Rows())
	if before.data != nil {
		had = uint64(before.data.Rows())
	}
	if had < has {
		added := roaring.New()
		added.AddRange(had, has)
		if added = difference(added, after.hidden); added != nil {
			d.Added = append(d.Added, Rows{after.data, added})
		}
	}
	if had > 0 && after.hidden != nil && after.hidden != before.hidden {
		if removed := difference(roaring.And(firstRows(int(had)), after.hidden), before.hidden); count(removed) > 0 {
			d.Removed = append(d.Removed, Rows{after.data, removed})
		}
	}
}

// A mergeNote is the blocks that a merge replaced and those that it made, as they were at the swap, when both had the
// same live rows. A snapshot points to the note of the next merge, which is blank until then, so a note lives only
// as long as a snapshot from before it.
type mergeNote struct {
	from, to []cutBlock
	next     *mergeNote
}

// comingMerge returns the blank note.
func (s *state) comingMerge() *mergeNote {
	if s.nextMerge == nil {
		s.nextMerge = &mergeNote{}
	}
	return s.nextMerge
}

func (s *state) noteMerge(from, to []*part) {
	blocksOf := func(parts []*part) (blocks []cutBlock) {
		for _, p := range parts {
			blocks = append(blocks, p.cut().blocks...)
		}
		return blocks
	}
	note := s.comingMerge()
	*note = mergeNote{from: blocksOf(from), to: blocksOf(to), next: &mergeNote{}}
	s.nextMerge = note.next
	for _, p := range from {
		s.mergedBytes += p.fileSize
	}
}

// HeldBack returns the bytes of the files that merges have replaced since a snapshot, which cannot be freed while it is
// pinned, and those of its own segments.
func (s *Snapshot) HeldBack() (replaced, own int64) {
	for _, segment := range s.Segments {
		own += segment.Bytes
	}
	return s.table.shelf.latest().mergedBytes - s.mergedBytes, own
}

// AwaitChange returns true once Pin would give other rows, files, columns or another cut than the snapshot has, or the table is
// closed, and false if ctx ends first. The snapshot must stay pinned until then.
func (s *Snapshot) AwaitChange(ctx context.Context) bool {
	t := s.table
	err := t.Await(ctx, func(latest *Snapshot) bool {
		// Snapshots between which no segment changed share their list.
		return t.Definition() != s.Definition || latest.Cut != s.Cut || latest.merges != s.merges || len(latest.Segments) != len(s.Segments) ||
			len(s.Segments) > 0 && &latest.Segments[0] != &s.Segments[0]
	})
	if err == nil || errors.Is(err, ErrClosed) {
		return true
	}
	select { // the table has stopped writing, or ctx has ended
	case <-t.done:
		return true
	case <-ctx.Done():
		return false
	}
}
