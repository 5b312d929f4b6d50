package table

import (
	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/upsert"
)

// Floor returns the position of the highest truncate that was applied, or an unknown one.
func (t *Table) Floor() upsert.Position {
	t.mu.Lock()
	defer t.mu.Unlock()
	if floor := t.state.floor; floor != nil && floor.Known {
		return *floor
	}
	return upsert.Position{}
}

// truncate raises the floor, and removes the rows below it. Its work is a look at each block's statistics, and at
// the rows of the few blocks that hold positions on both sides.
func (t *Table) truncate(at upsert.Position) error {
	s := t.state
	floored := s.floor != nil && s.floor.Known
	if t.Definition().Upsert == nil || floored && at.Known && at.Compare(*s.floor) <= 0 {
		return nil
	}
	if at.Known || !floored {
		s.floor = &at
		t.pending.setFloor(at)
	}
	for _, b := range s.allBlocks() {
		if count(b.removed.freeze()) == b.data.Rows() {
			continue
		}
		rows, err := upsert.Below(b.data, at)
		if err != nil {
			return err
		}
		t.remove(b, rows)
	}
	return nil
}

// remove takes some rows of a block, or nil for none, out of the table. It keeps the bitmap.
func (t *Table) remove(b *block, rows *roaring.Bitmap) {
	if rows = difference(rows, b.removed.freeze()); count(rows) > 0 {
		rows.RunOptimize()
		t.state.remove(b.number, rows)
		t.pending.remove(b.number, rows)
	}
}
