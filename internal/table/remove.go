package table

import (
	"context"

	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/internal/upsert"
)

// Floor returns the position of the highest truncate that was applied, or an unknown one.
func (t *Table) Floor() upsert.Position {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.state.knownFloor()
}

func (s *state) knownFloor() upsert.Position {
	if s.floor != nil && s.floor.Known {
		return *s.floor
	}
	return upsert.Position{}
}

// RaiseFloor applies a truncate that another shard has met, and returns once that is durable and visible. A floor
// that is unknown, or no higher than the table's, changes nothing.
func (t *Table) RaiseFloor(ctx context.Context, to upsert.Position) error {
	def := t.Definition()
	if floor := t.shelf.latest().Floor; def.Upsert == nil || !to.Known || floor.Known && floor.Compare(to) >= 0 {
		return nil
	}
	ticket, err := t.Apply(ctx, &Batch{Definition: def, Truncate: &to})
	if err != nil {
		return err
	}
	return t.AwaitVisible(ctx, ticket)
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
