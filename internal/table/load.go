package table

import (
	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/upsert"
)

// startHelpers starts the merger, after loading the key index if recovery has left that to do. Queries need no index,
// so they are answered meanwhile.
func (t *Table) startHelpers() {
	select {
	case <-t.loaded:
		t.helpers.Go(newMerger(t).run)
		return
	default:
	}
	load := t.indexLoader()
	t.helpers.Go(func() {
		if err := bug.Guard(load); err != nil && t.life.Err() == nil {
			_ = t.fail(err)
		}
		close(t.loaded)
		newMerger(t).run()
	})
}

// indexLoader returns what fills the key index from the rows that are stored now. Until that has returned, rows may
// expire and be sealed, but none may be added or moved.
func (t *Table) indexLoader() func() error {
	if t.index == nil {
		return func() error { return nil }
	}
	blocks := make([]upsert.Stored, len(t.state.blocks))
	for _, b := range t.state.allBlocks() {
		blocks[b.number] = upsert.Stored{Block: b.data, Hidden: b.hidden.freeze(), Markers: b.markers.freeze()}
	}
	return func() error {
		if err := t.index.Load(t.life, t.Definition(), blocks); err != nil {
			return err
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		for _, b := range t.state.allBlocks() {
			t.index.Attach(b.number, b.data)
			if removed := b.removed.freeze(); removed != nil {
				t.index.Forget(b.number, removed)
			}
		}
		t.state.index = t.index
		t.indexed.Store(true)
		return nil
	}
}

// rows counts hidden ones too.
func (s *state) rows() (rows int) {
	for _, p := range s.parts {
		rows += p.rows
	}
	return rows
}
