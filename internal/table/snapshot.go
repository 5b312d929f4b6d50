package table

import (
	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Snapshot is the table after some batch. All of it is durable, and all of it is read-only.
type Snapshot struct {
	Definition *schema.Definition
	Segments   []*SegmentView  // oldest first; none is without rows
	Rows       int64           // live
	Cursors    []Cursor        // by topic and partition
	Rejected   int64           // since the table was created
	Rejections []Rejection     // the latest, oldest first
	Unresolved int64           // the sum of the batches' counts
	Floor      upsert.Position // of the highest truncate; unknown if there has been none
	Cut        Cut

	ticket Ticket
	sealed int    // how many of Segments are, and were merged away
	merges int    // before it, since the table was opened
	homes  []home // by block number
	table  *Table // set from Pin to Release

	voided      int        // columns, since the table was opened
	mergedBytes int64      // for HeldBack
	nextMerge   *mergeNote // for ChangesSince
	find        Finder     // of a derived snapshot, which has no table
}

// A SegmentView is a segment as a snapshot sees it. Snapshots share the views that did not change between them.
type SegmentView struct {
	Name   string
	Sealed bool
	Bytes  int64
	Blocks []BlockView

	sequence                     uint64
	rows, live, markers, removed int
	stale                        bool // it stores a column that was dropped
}

// A home is where a snapshot has a block. The zero value is nowhere.
type home struct{ segment, blockPlusOne int32 }

// Live returns how many of a segment's rows queries see.
func (v *SegmentView) Live() int { return v.live }

// Dead returns how many stored rows are neither live nor markers, and the number of markers.
func (v *SegmentView) Dead() (dead, markers int) { return v.rows - v.live - v.markers, v.markers }

// A BlockView is a block and which of its rows count.
type BlockView struct {
	*segment.Block
	Hidden *roaring.Bitmap // the rows that queries skip; nil for none
	Live   int

	number           uint32
	markers, removed *roaring.Bitmap
}

// Stored returns the rows to skip, or nil for none, for a query that also wants deleted keys, or the versions that
// were replaced or lost. Truncated and expired rows are always among them.
func (v *BlockView) Stored(deletes, replaced bool) *roaring.Bitmap {
	switch {
	case deletes && replaced:
		return v.removed
	case deletes:
		return difference(v.Hidden, v.markers)
	case replaced:
		return difference(v.Hidden, difference(difference(v.Hidden, v.markers), v.removed))
	}
	return v.Hidden
}

// Damage returns what is known to be wrong with the first of the snapshot's files that has something wrong.
func (s *Snapshot) Damage() error {
	for _, v := range s.Segments {
		if err := v.Blocks[0].Damage(); err != nil {
			return err
		}
	}
	return nil
}

// A Place is a row of a snapshot, as indexes into it.
type Place struct{ Segment, Block, Row int }

// Pin returns the latest published snapshot, or under a Hold the one before it, whose blocks stay readable until Release.
func (t *Table) Pin() (*Snapshot, error) {
	pinned, ok := t.shelf.pin()
	if !ok {
		return nil, ErrClosed
	}
	pinned.Definition, pinned.table = t.Definition(), t // read second, so it is never older than the rows
	return pinned, nil
}

// Release ends the use of the snapshot, and of every chunk and vector that was read from it.
func (s *Snapshot) Release() {
	t := s.table
	if s.table = nil; t == nil {
		return
	}
	if err := t.shelf.unpin(s.merges); err != nil {
		t.log.Error("unmapping segment files failed", "error", err)
	}
}

// Find looks row i of keys up in the key index. keys has a vector for each key column, of that column's type.
// If sure is false the caller scans: the index has forgotten where the key was at the snapshot, is still loading,
// or does not exist.
func (s *Snapshot) Find(keys []*vector.Vector, i int) (at Place, found, sure bool) {
	if s.find != nil {
		return s.find(keys, i)
	} else if s.table == nil || !s.table.indexed.Load() {
		return Place{}, false, false
	}
	place, found, sure := s.table.index.Find(s.Definition, keys, i, s.merges, func(place upsert.Place) *segment.Block {
		_, block := s.locate(place)
		return block
	})
	if !found {
		return Place{}, false, sure
	}
	at, _ = s.locate(place)
	if removed := s.Segments[at.Segment].Blocks[at.Block].removed; removed != nil && removed.ContainsInt(at.Row) {
		return Place{}, false, sure
	}
	return at, true, sure
}

// locate returns a nil block for a row that came after the snapshot.
func (s *Snapshot) locate(place upsert.Place) (Place, *segment.Block) {
	if int(place.Block) >= len(s.homes) || s.homes[place.Block] == (home{}) {
		return Place{}, nil
	}
	h := s.homes[place.Block]
	at := Place{Segment: int(h.segment), Block: int(h.blockPlusOne - 1), Row: int(place.Row)}
	if block := s.Segments[at.Segment].Blocks[at.Block].Block; at.Row < block.Rows() {
		return at, block
	}
	return Place{}, nil
}
