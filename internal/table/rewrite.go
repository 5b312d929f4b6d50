package table

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vfs"
)

// A rewrite is one call of Rewrite.
type rewrite struct {
	*Table
	def    *schema.Definition
	change func(*vector.Batch) (*vector.Batch, error)
	reader column.Reader

	rewritten int64
}

// Rewrite hands the rows that are live when it begins to change, a slice at a time and with all of def's columns.
// change returns as many rows, and leaves its argument as it is. Those to which it gives other values are stored
// again as the same versions, unless they were replaced meanwhile. Ingest goes on, and Rewrite returns once queries
// see none of the old values. After an error or a crash the earlier slices stand.
//
// On a full disk it lets go of the table, so that merges can make room, and then begins again. So change must leave
// alone the rows that it has made.
func (t *Table) Rewrite(ctx context.Context, def *schema.Definition, change func(rows *vector.Batch) (*vector.Batch, error)) (rewritten int64, err error) {
	w := &rewrite{Table: t, def: def, change: change}
	for err = w.pass(ctx); vfs.IsFull(err); err = w.pass(ctx) {
		if err := t.AwaitRoom(ctx); err != nil {
			return w.rewritten, err
		}
	}
	if err != nil {
		return w.rewritten, err
	}
	// Not only its own rows: one that it passed over as replaced shows, unchanged, until its successor does.
	t.mu.Lock()
	applied := t.applied
	t.mu.Unlock()
	return w.rewritten, t.AwaitVisible(ctx, applied)
}

// pass goes through the rows that are live now.
func (w *rewrite) pass(ctx context.Context) error {
	if err := w.beginMoving(ctx); err != nil {
		return err
	}
	defer w.endMoving()
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // an unreadable page of a file fails this call, not the process
	pinned, err := w.Pin()                                   // keeps files mapped while they are read without the lock
	if err != nil {
		return err
	}
	defer pinned.Release()
	if err := w.lockWritable(ctx); err != nil {
		return err
	}
	blocks, lastRows := w.state.allBlocks(), 0
	if len(blocks) > 0 {
		lastRows = blocks[len(blocks)-1].data.Rows()
	}
	w.mu.Unlock()
	for i, b := range blocks {
		end := column.MaxRows
		if i == len(blocks)-1 {
			end = lastRows
		}
		if err := w.block(ctx, b, end); err != nil {
			return err
		}
	}
	return nil
}

// beginMoving waits until no rewrite or merge runs, since each would move rows out of another's reach.
func (t *Table) beginMoving(ctx context.Context) error {
	t.urgent.Add(1)
	defer t.urgent.Add(-1)
	select {
	case t.moving <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *Table) endMoving() { <-t.moving }

// block rewrites the rows of a block that are before end.
func (w *rewrite) block(ctx context.Context, b *block, end int) error {
	var data *segment.Block
	var hidden *roaring.Bitmap
	if err := w.whileWritable(ctx, func() error { data, hidden = b.data, b.hidden.freeze(); return nil }); err != nil {
		return err
	}
	var live []uint32
	for row := range uint32(min(end, data.Rows())) {
		if hidden == nil || !hidden.Contains(row) {
			live = append(live, row)
		}
	}
	for rows := range slices.Chunk(live, vector.BatchRows) {
		if err := w.slice(ctx, b, data, rows); err != nil {
			return err
		}
	}
	return nil
}

func (w *rewrite) slice(ctx context.Context, b *block, data *segment.Block, rows []uint32) error {
	before := &vector.Batch{Rows: len(rows)}
	for i := range w.def.Columns {
		before.Columns = append(before.Columns, vector.New(w.def.Columns[i].Type))
		if err := appendStored(before.Columns[i], &w.reader, data, &w.def.Columns[i], column.Pick(rows)); err != nil {
			return err
		}
	}
	after, err := w.change(before)
	if err != nil {
		return err
	}
	differing, err := w.differing(before, after)
	if err != nil || len(differing) == 0 {
		return err
	}
	if err := w.Full(); err != nil {
		return err
	}
	overdraft, err := w.lockWhenCaughtUp(ctx, after.Size())
	if err != nil {
		return err
	}
	defer w.unlockAfterAdding(overdraft)
	if hidden := b.hidden.freeze(); hidden != nil {
		differing = slices.DeleteFunc(differing, func(i uint32) bool { return hidden.Contains(rows[i]) })
	}
	if len(differing) == 0 {
		return nil
	}
	rows = vector.Gather(nil, rows, differing)
	copies, err := w.copies(b.data, rows, after, differing)
	if err != nil {
		return err
	}
	if _, err = w.atomically(func() error { return w.move(b.number, rows, copies) }); err == nil {
		w.rewritten += int64(len(rows))
	}
	return err
}

// differing returns the rows in which two batches differ.
func (w *rewrite) differing(before, after *vector.Batch) (rows []uint32, err error) {
	alike := func(a, b *vector.Vector) bool { return a.Type == b.Type && a.Len() == b.Len() }
	if !slices.EqualFunc(before.Columns, after.Columns, alike) {
		return nil, errors.New("the rewritten rows do not match the table's columns")
	}
	for i := range before.Rows {
		differs := false
		for place, a := range before.Columns {
			b := after.Columns[place]
			if a == b || a.IsNull(i) == b.IsNull(i) && (a.IsNull(i) || vector.Compare(a, i, b, i) == 0) {
				continue
			}
			if differs = true; w.index != nil && slices.Contains(w.def.Key, place) {
				return nil, fmt.Errorf("key column %q would change from %s to %s, which takes a rebuild", w.def.Columns[place].Name, a.Value(i), b.Value(i))
			}
		}
		if differs {
			rows = append(rows, uint32(i))
		}
	}
	return rows, nil
}

// copies returns some rows of a block in the table's layout, with the picked values of after. What after lacks comes
// from the block: the version, and columns that were added meanwhile.
func (w *rewrite) copies(data *segment.Block, rows []uint32, after *vector.Batch, picks []uint32) (*vector.Batch, error) {
	copies, columns := &vector.Batch{Rows: len(rows)}, w.Definition().Columns
	for place, f := range w.layout.Fields() {
		values, c := vector.New(f.Type), &schema.Column{Name: f.Name, Type: f.Type}
		if place < len(columns) {
			c = &columns[place]
		}
		if i := slices.IndexFunc(w.def.Columns, func(c schema.Column) bool { return c.Name == f.Name && c.Type == f.Type }); i >= 0 {
			values.AppendRows(after.Columns[i], picks)
		} else if err := appendStored(values, &w.reader, data, c, column.Pick(rows)); err != nil {
			return nil, err
		}
		copies.Columns = append(copies.Columns, values)
	}
	return copies, nil
}

// move stores copies in place of some live rows of a block.
func (t *Table) move(number uint32, rows []uint32, copies *vector.Batch) error {
	return t.addRuns(copies, func(run *vector.Batch, from int) (int, error) {
		changes := make([]upsert.Change, run.Rows)
		for i := range changes {
			changes[i] = upsert.Change{Place: upsert.Place{Block: number, Row: uint16(rows[from+i])}, Kind: upsert.Remove}
		}
		if t.index != nil {
			t.index.Move(t.Definition(), run, number, rows[from:], t.state.nextPlace())
		}
		return run.Rows, t.store(run, changes)
	})
}
