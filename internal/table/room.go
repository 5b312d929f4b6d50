package table

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	sizes "github.com/docker/go-units"

	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/vfs"
)

// Ingest leaves a part of the disk alone, so that the batches under way still land, and so that merges, which give
// space back, have some to work in.
const (
	mostReserve  = 256 << 20 // what the largest merge writes
	reserveShare = 16        // on a small disk, the reserve is one part in so many

	firstRoomWait, longestRoomWait = 5 * time.Millisecond, time.Second
)

func reserveOf(disk vfs.Space) int64 { return min(mostReserve, disk.Size/reserveShare) }

// A waiter is one of the two writers that wait for room, instead of failing, when the disk refuses them.
type waiter int

const (
	theLog waiter = iota
	theCheckpoint
)

// A shortage is what a table knows of a lack of room on its disk.
type shortage struct {
	unwritten atomic.Int64 // the bytes of the pending frame and of the segments that have no file yet

	mu      sync.Mutex
	refused [2]error // by waiter, what keeps it waiting
	full    bool     // as last logged
}

// Full returns why the table should be given no rows now, or nil. The error passes vfs.IsFull. Apply does not ask: a
// source does, before it begins on a batch, and waits with AwaitRoom if it can.
func (t *Table) Full() error {
	s := &t.shortage
	s.mu.Lock()
	defer s.mu.Unlock()
	cause := cmp.Or(s.refused[:]...)
	if cause == nil {
		cause = t.checkReserve(s.full)
	}
	switch was := s.full; {
	case cause != nil && !was:
		t.log.Error("the disk is full: ingest is paused, queries go on", "cause", cause)
	case cause == nil && was:
		t.log.Info("the disk has room again: ingest resumes")
	}
	s.full = cause != nil
	return t.explainFull(cause)
}

// checkReserve asks for a little more to end a pause than to begin one, or each batch would do both.
func (t *Table) checkReserve(paused bool) error {
	disk := t.dir.fs.Space(t.dir.path)
	needed := reserveOf(disk) + t.shortage.unwritten.Load()
	if paused {
		needed += reserveOf(disk) / 4
	}
	if disk.Size == 0 || disk.Free >= needed {
		return nil
	}
	return tooLittle{disk.Free, needed}
}

// tooLittle is a lack of room that was foreseen, and not met.
type tooLittle struct{ free, needed int64 }

func (e tooLittle) Error() string {
	return fmt.Sprintf("%s free, %s needed", sizes.BytesSize(float64(e.free)), sizes.BytesSize(float64(e.needed)))
}

func (tooLittle) Unwrap() error { return vfs.ErrFull }

func (t *Table) explainFull(cause error) error {
	if cause == nil {
		return nil
	}
	return refusal.New(refusal.ErrUnavailable, "the disk is full (%w), so table %s takes no rows; it resumes by itself once there is room", cause, t.Definition().Name)
}

// stuck returns an error while a writer waits for room. Short of that, seals and merges go on in the reserve.
func (t *Table) stuck() error {
	t.shortage.mu.Lock()
	defer t.shortage.mu.Unlock()
	return t.explainFull(cmp.Or(t.shortage.refused[:]...))
}

// noteRefusal records what keeps a writer waiting, or with nil that nothing does.
func (t *Table) noteRefusal(w waiter, cause error) {
	s := &t.shortage
	s.mu.Lock()
	changed := (s.refused[w] == nil) != (cause == nil)
	s.refused[w] = cause
	s.mu.Unlock()
	if changed {
		_ = t.Full() // for the log
		t.progress.raise()
	}
}

// countUnwritten is called under the lock, after the state has changed.
func (t *Table) countUnwritten() {
	bytes := len(t.pending.data)
	for _, p := range t.state.parts[t.state.sealed:] {
		bytes += p.bytes
	}
	t.shortage.unwritten.Store(int64(bytes))
}

// sealingFreesRoom reports whether the rows that have no file fit on the disk, and are enough to matter. Sealing them ends
// their claim on it, and drops their log.
func (t *Table) sealingFreesRoom() bool {
	disk, unwritten := t.dir.fs.Space(t.dir.path), t.shortage.unwritten.Load()
	return unwritten > reserveOf(disk)/4 && unwritten < disk.Free
}

// AwaitRoom returns once the table is not Full, or can no longer be written.
func (t *Table) AwaitRoom(ctx context.Context) error {
	return t.pollUntil(ctx, func() bool { return t.Full() == nil })
}

// AwaitRoomToFinish is AwaitRoom for a source that has begun on something which is no use in part, such as a transaction.
// That may take half of the reserve.
func (t *Table) AwaitRoomToFinish(ctx context.Context) error {
	return t.pollUntil(ctx, func() bool {
		disk := t.dir.fs.Space(t.dir.path)
		return t.stuck() == nil && disk.Free >= reserveOf(disk)/2
	})
}

func (t *Table) pollUntil(ctx context.Context, hasRoom func() bool) error {
	for wait := firstRoomWait; t.Err() == nil && !hasRoom(); wait = min(2*wait, longestRoomWait) {
		if err := t.sleep(ctx, wait); err != nil {
			return err
		}
	}
	return t.Err()
}

func (t *Table) sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-t.stop:
		return ErrClosed
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// awaitUnlessStuck is await for a caller who is better served by an error than by a wait for room.
func (t *Table) awaitUnlessStuck(ctx context.Context, ready func() bool) error {
	var stuck error
	err := t.await(ctx, func() bool {
		if stuck = nil; ready() {
			return true
		}
		stuck = t.stuck()
		return stuck != nil
	})
	return cmp.Or(err, stuck)
}

// A retry paces the attempts at a write that the disk has refused. Each may fill the disk to the brim, which hurts
// other writers, so they take a tenth of the time at most.
type retry struct {
	wait time.Duration
	at   time.Time
}

// failed sets the time of the attempt after one that began then.
func (r *retry) failed(began time.Time) {
	r.wait = min(max(2*r.wait, firstRoomWait), longestRoomWait)
	r.at = time.Now().Add(max(r.wait, 9*time.Since(began)))
}
