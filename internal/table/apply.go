package table

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/upsert"
)

var errInterrupted = errors.New("a batch was interrupted halfway")

// Apply adds a batch to the table. It blocks while the disk is behind, but does not wait for the batch's own sync:
// AwaitVisible does. A batch that is refused leaves no trace.
func (t *Table) Apply(ctx context.Context, b *Batch) (Ticket, error) {
	if err := t.lockWithRoom(ctx); err != nil {
		return 0, err
	}
	defer t.mu.Unlock()
	rows, err := t.conform(b)
	if err != nil {
		return 0, fmt.Errorf("table %s cannot take the batch: %w", t.Definition().Name, err)
	}
	// Half a batch must never be committed, even if a caller recovers from a panic in here.
	unfinished := errInterrupted
	defer func() {
		if unfinished != nil {
			_ = t.fail(unfinished)
		}
	}()
	if err := t.addRows(rows, b.Versions); err != nil {
		return 0, t.fail(err)
	}
	if len(b.Rejections) > 0 {
		latest := clipRejections(b.Rejections)
		t.state.reject(int64(len(b.Rejections)), latest)
		t.pending.reject(int64(len(b.Rejections)), latest)
	}
	if len(b.Cursors) > 0 {
		t.state.advance(b.Cursors)
		t.pending.advance(b.Cursors)
	}
	unfinished = nil
	t.applied++
	nudge(t.wake)
	t.progress.raise()
	return t.applied, nil
}

// lockWithRoom takes the lock once the committer and the checkpoints are not too far behind.
func (t *Table) lockWithRoom(ctx context.Context) error {
	for {
		progress := t.progress.next()
		if err := t.lockWritable(ctx); err != nil {
			return err
		}
		if count, bytes := t.state.backlog(); len(t.pending.data) <= t.limits.pendingBytes &&
			count <= t.limits.unsealedCount && bytes <= t.limits.unsealedBytes {
			return nil
		}
		t.mu.Unlock()
		nudge(t.hurry)
		select {
		case <-progress:
		case <-t.stop:
		case <-ctx.Done():
		}
	}
}

// lockWritable takes the lock, unless it returns why nothing may be written.
func (t *Table) lockWritable(ctx context.Context) error {
	t.mu.Lock()
	err := t.Err()
	if t.closing {
		err = ErrClosed
	} else if err == nil {
		err = ctx.Err()
	}
	if err != nil {
		t.mu.Unlock()
	}
	return err
}

// addRows stores rows in runs, each of which ends where a block or a segment has to.
func (t *Table) addRows(rows *vector.Batch, versions []upsert.Version) error {
	for from := 0; from < rows.Rows; {
		if builder := t.state.builder; builder != nil && !builder.Layout().Equal(t.layout) {
			t.endBlock()
		}
		t.closeIfFull()
		to := t.runEnd(rows, from)
		run, changes := rows.Slice(from, to), []upsert.Change(nil)
		if t.index != nil {
			outcome, err := t.index.Resolve(t.Definition(), run, versions[from:to], t.state.nextPlace())
			if err != nil {
				return err
			}
			run, changes = pick(run, outcome.Keep), outcome.Changes
		}
		if err := t.store(run, changes); err != nil {
			return err
		}
		from = to
	}
	t.closeIfFull()
	return nil
}

// room returns the rows and bytes that the open block and the consuming segment can still take.
func (t *Table) room() (inBlock, inSegment extent) {
	flush := t.Definition().Flush
	inBlock = extent{rows: t.limits.blockRows, bytes: t.limits.blockBytes}
	inSegment = extent{rows: math.MaxInt, bytes: math.MaxInt}
	if flush.Rows > 0 {
		inSegment.rows = flush.Rows
	}
	if flush.Bytes > 0 {
		inSegment.bytes = int(flush.Bytes)
	}
	block, segment := t.state.consumed()
	return inBlock.minus(block), inSegment.minus(segment)
}

// runEnd returns the end of the rows from the given one on that fit, the last of which may cross a limit on bytes.
func (t *Table) runEnd(rows *vector.Batch, from int) int {
	inBlock, inSegment := t.room()
	most, bytes := min(rows.Rows-from, inBlock.rows, inSegment.rows), min(inBlock.bytes, inSegment.bytes)
	fills := func(n int) bool { return rows.Slice(from, from+n).Size() >= bytes }
	if !fills(most) {
		return from + most
	}
	return from + 1 + sort.Search(most-1, func(i int) bool { return fills(i + 1) })
}

// store appends rows to the open block, beginning one if need be, and then makes the changes.
func (t *Table) store(rows *vector.Batch, changes []upsert.Change) error {
	if rows.Rows == 0 {
		return nil
	}
	s := t.state
	if s.consuming() == nil {
		sequence, now := s.nextSequence, time.Now()
		s.beginSegment(sequence, now)
		t.pending.beginSegment(sequence, now)
	}
	if s.builder == nil {
		if len(s.blocks) == upsert.MaxBlocks {
			return fmt.Errorf("it has reached the limit of %d blocks", upsert.MaxBlocks)
		}
		s.beginBlock(t.layout)
		t.pending.beginBlock(t.layout)
	}
	s.appendRows(rows)
	t.pending.appendRows(rows)
	s.change(changes)
	t.pending.change(changes)
	return nil
}

// closeIfFull ends the consuming segment or its open block, if that has no room left.
func (t *Table) closeIfFull() {
	if inBlock, inSegment := t.room(); inSegment.exhausted() {
		t.endSegment()
	} else if inBlock.exhausted() {
		t.endBlock()
	}
}

func (t *Table) endBlock() {
	t.state.endBlock()
	t.pending.record(endBlockRecord)
}

// endSegment closes the consuming segment. There is none until a row needs one, so none is ever empty.
func (t *Table) endSegment() {
	if t.state.consuming() != nil {
		t.state.endSegment()
		t.pending.record(endSegmentRecord)
	}
}

// pick returns the listed rows.
func pick(rows *vector.Batch, list []uint32) *vector.Batch {
	if len(list) == rows.Rows {
		return rows
	}
	picked := &vector.Batch{Columns: slices.Clone(rows.Columns)}
	for i, v := range rows.Columns {
		picked.Columns[i] = vector.New(v.Type)
	}
	picked.AppendRows(rows, list)
	return picked
}
