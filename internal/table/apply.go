package table

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/machine"
	"github.com/gamay-db/gamay/internal/turn"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
)

var errTooManyBlocks = fmt.Errorf("it has reached the limit of %d blocks", upsert.MaxBlocks)

// Apply adds a batch to the table. It blocks while the disk is behind, but does not wait for the batch's own sync:
// AwaitVisible does. A batch that is refused leaves no trace.
func (t *Table) Apply(ctx context.Context, b *Batch) (Ticket, error) {
	overdraft, err := t.lockWhenCaughtUp(ctx, (&vector.Batch{Columns: b.Columns}).Size())
	if err != nil {
		return 0, err
	}
	defer t.unlockAfterAdding(overdraft)
	rows, err := t.conform(b)
	if err != nil {
		return 0, fmt.Errorf("table %s cannot take the batch: %w", t.Definition().Name, err)
	}
	return t.atomically(func() error {
		refused, crossed, err := t.addNewRows(rows, b)
		if err == nil && b.Truncate != nil {
			err = t.truncate(*b.Truncate)
		}
		if err != nil {
			return err
		}
		b.Refused = len(refused)
		if b.Push != nil {
			t.tallyPush(b, refused)
		}
		if crossed > 0 {
			t.advance(Cursor{Partition: crossedCursor, Next: CrossedOf(t.state.cursors) + crossed})
		}
		t.reject(b.Rejections)
		t.reject(refused)
		if b.Unresolved > 0 {
			t.state.unresolved += b.Unresolved
			t.pending.countUnresolved(b.Unresolved)
		}
		if len(b.Cursors) > 0 {
			t.advance(b.Cursors...)
		}
		return nil
	})
}

// atomically does work, under the lock that the caller holds, for the committer to take whole. If the work fails
// or panics, writes stop: half of it must never be committed.
func (t *Table) atomically(work func() error) (Ticket, error) {
	if err := bug.Guard(work); err != nil {
		return 0, t.fail(err)
	}
	t.applied++
	t.countUnwritten()
	turn.Nudge(t.wake)
	t.progress.raise()
	return t.applied, nil
}

// lockWhenCaughtUp takes the lock for adding rows of so many bytes, once the committer and the checkpoints are not too
// far behind. The caller hands the overdraft, which is nil unless the heap is full, to unlockAfterAdding.
func (t *Table) lockWhenCaughtUp(ctx context.Context, bytes int) (overdraft *machine.Lease, err error) {
	for hasTurn := false; ; {
		progress := t.progress.next()
		if err := t.lockWritable(ctx); err != nil {
			overdraft.End()
			return nil, err
		}
		count, unsealed := t.state.backlog()
		caughtUp := len(t.pending.data) <= t.limits.pendingBytes &&
			count <= t.limits.unsealedCount && unsealed <= t.limits.unsealedBytes && (hasTurn || t.hasHeapRoom())
		if caughtUp && (hasTurn || !t.limits.heap.isFull()) {
			return overdraft, nil
		}
		t.mu.Unlock()
		overdraft.End()
		if overdraft, hasTurn = nil, caughtUp; caughtUp {
			overdraft = t.awaitOverdraft(ctx, bytes)
			continue
		}
		turn.Nudge(t.hurry)
		select {
		case <-progress:
		case <-t.stop:
		case <-ctx.Done():
		}
	}
}

// lockWritable takes the lock once the key index is loaded, unless it returns why nothing may be written.
func (t *Table) lockWritable(ctx context.Context) error {
	select {
	case <-t.loaded:
	case <-ctx.Done():
	}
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

// whileWritable does work under lockWritable. A panic in it stops writes, and an error does not.
func (t *Table) whileWritable(ctx context.Context, work func() error) (err error) {
	if err := t.lockWritable(ctx); err != nil {
		return err
	}
	defer t.mu.Unlock()
	panicked := t.contain(func() { err = work() })
	return cmp.Or(panicked, err)
}

// addNewRows stores what the table's rules keep of a batch's rows, and returns those that they refuse and the sum
// of the outcomes' Crossed.
func (t *Table) addNewRows(rows *vector.Batch, b *Batch) (refused []Rejection, crossed int64, err error) {
	def, versions := t.Definition(), b.Versions
	horizon := upsert.Horizon{Floor: t.state.floor, Forgot: t.state.forgot || def.Stream != nil && b.Push.mayMeetForgotten(), CountCrossed: b.Replicated}
	if e, ok := expiryOf(def, time.Now()); ok {
		horizon.Expired = func(rows *vector.Batch, i int) bool { return e.covers(rows.Columns[def.TimeColumn], i) }
	}
	if t.index == nil {
		rows = unexpired(rows, horizon.Expired)
		return nil, 0, t.addRuns(rows, func(run *vector.Batch, _ int) (int, error) { return run.Rows, t.store(run, nil) })
	}
	err = t.addRuns(rows, func(run *vector.Batch, from int) (int, error) {
		versions := versions[min(from, len(versions)):] // a dedup table needs none
		outcome, err := t.index.Resolve(def, run, versions, t.state.nextPlace(), horizon)
		if err != nil {
			return 0, err
		}
		crossed += int64(outcome.Crossed)
		for _, i := range slices.Sorted(maps.Keys(outcome.Refused)) {
			refused = append(refused, rejectionOf(def, run, i, &versions[i], outcome.Refused[i]))
		}
		if outcome.Merged != nil {
			return outcome.Taken, t.store(outcome.Merged, outcome.Changes)
		}
		return outcome.Taken, t.store(pick(run, outcome.Keep), outcome.Changes)
	})
	return refused, crossed, err
}

// addRuns hands rows to add in runs, each of which ends where a block or a segment has to. add stores at most as many
// rows as it is given, and returns how many of them it has dealt with.
func (t *Table) addRuns(rows *vector.Batch, add func(run *vector.Batch, from int) (int, error)) error {
	for from := 0; from < rows.Rows; {
		if builder := t.state.builder; builder != nil && !builder.Layout().Equal(t.layout) {
			t.endBlock()
		}
		t.closeIfFull()
		taken, err := add(rows.Slice(from, t.runEnd(rows, from)), from)
		if err != nil {
			return err
		}
		from += taken
	}
	t.closeIfFull()
	return nil
}

// room returns the rows and bytes that the open block and the consuming segment can still take.
func (t *Table) room() (inBlock, inSegment extent) {
	flush := t.Definition().Flush
	inBlock = extent{rows: t.limits.blockRows, bytes: t.limits.blockBytesFor(t.layout)}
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
		number := s.nextNumber()
		if number >= upsert.MaxBlocks {
			return errTooManyBlocks
		}
		s.beginBlock(number, t.layout)
		t.pending.beginBlock(number, t.layout)
	}
	t.stored.Add(int64(rows.Rows))
	s.appendRows(rows)
	t.pending.appendRows(rows)
	s.change(changes)
	t.pending.change(changes)
	return nil
}

// closeIfFull ends the consuming segment or its open block, if that has no room left.
func (t *Table) closeIfFull() {
	if _, inSegment := t.room(); inSegment.bytes <= 0 && inSegment.rows > 0 {
		t.state.awaitEncodings() // which may make room
	}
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
