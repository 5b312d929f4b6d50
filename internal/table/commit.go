package table

import (
	"errors"
	"fmt"
	"time"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/turn"
	"github.com/gamay-db/gamay/internal/vfs"
)

const (
	// syncPace is the least time between syncs that nobody waits for, and so what a row may wait to become visible.
	// A sync and a publish cost about the same for one batch as for twenty: at this pace they took 4% of a catching-up
	// server's processor time, whose rows are late anyway.
	syncPace        = 10 * time.Millisecond
	backlogSyncPace = 100 * time.Millisecond
	// longBacklog tells catching up from a hiccup, whose rows the slower pace would only make later still.
	longBacklog = time.Second

	// quietAfter is how long a table goes without a commit before it gives its buffers back.
	quietAfter = time.Minute

	// logToConsuming keeps checkpoints that seal nothing cheap: each copies the consuming segment, so it waits until
	// the log is this many times as large.
	logToConsuming = 4
)

// A committer is the goroutine that makes applied batches durable and then visible. Only it writes the log,
// publishes snapshots and starts checkpoints.
type committer struct {
	*Table
	writer *logWriter
	viewer viewer
	spare  []byte // the memory of the frame before the pending one

	sweep      sweep
	lastCommit time.Time
	unfinished *outgoing             // nil unless one waits for room
	checkpoint chan checkpointResult // nil unless one is under way
	asked      int64                 // checkpointsAsked, when the latest began
	gaveUp     bool                  // on one, at Close; its manifest may be in place, so no other may write its files again
}

// An outgoing is a cut on its way to the disk and to readers.
type outgoing struct {
	frame    frame
	snapshot *Snapshot // nil once it is published
	manifest *manifest // nil unless a checkpoint follows
	retry    retry
}

func (c *committer) run() {
	alarm := time.NewTimer(quietAfter)
	defer alarm.Stop()
	for {
		select {
		case <-c.wake:
			c.pace()
		case <-alarm.C:
		case result := <-c.checkpoint:
			c.adopt(result)
		case <-c.stop:
			c.helpers.Wait()
			c.closeErr = c.finish()
			close(c.done)
			return
		}
		alarm.Reset(c.commit(false))
	}
}

// pace lets more batches join the next commit, unless the last one is long ago or someone waits.
func (c *committer) pace() {
	pace := syncPace
	if c.backlogAge() >= longBacklog {
		pace = backlogSyncPace
	}
	if wait := pace - time.Since(c.lastCommit); wait > 0 {
		select {
		case <-time.After(wait):
		case <-c.hurry:
		case <-c.stop:
		}
	}
}

// commit cuts, syncs and publishes, and starts a checkpoint if one is due. If the disk has no room for that, later
// calls go on with the same cut. It returns when to call it again at the latest.
func (c *committer) commit(final bool) time.Duration {
	next, again := c.unfinished, time.Duration(0) // more may have been applied while it waited
	if next == nil {
		next, again = c.cut(final)
	}
	if c.unfinished = nil; c.Err() != nil {
		return quietAfter
	}
	if began := time.Now(); !began.Before(next.retry.at) || c.life.Err() != nil {
		err := bug.Guard(func() error { return c.store(next) })
		if !vfs.IsFull(err) {
			if err != nil {
				_ = c.fail(err)
			}
			c.noteRefusal(theLog, nil)
			return again
		}
		c.noteRefusal(theLog, err)
		next.retry.failed(began)
	}
	c.unfinished = next
	return time.Until(next.retry.at)
}

// cut takes the pending frame and the state after it, unless writes have stopped, and returns when to look again.
func (c *committer) cut(final bool) (next *outgoing, again time.Duration) {
	next = &outgoing{}
	var state *cut
	_ = c.underLock(func() {
		if c.Err() != nil { // under the lock, since the state may hold half a batch
			c.leaveHeap()
			return
		}
		c.state.adoptEncodings()
		again = min(c.closeIfDue(), c.sweepSlice(), c.passMilestoneIfDue())
		if c.yieldToHeap(); time.Since(c.lastCommit) >= quietAfter {
			c.spare, c.hidden, c.state.model = nil, nil, nil
		}
		due := c.checkpointDue(len(c.pending.data)-frameHeaderSize, final)
		for due && c.state.encodingClosed() {
			c.state.awaitOldestEncoding()
		}
		next.frame, state = c.pending, c.state.cut()
		c.pending, c.spare, state.snapshot.ticket = newFrame(c.spare), nil, c.applied
		c.tellHeap()
		if c.countUnwritten(); due {
			next.manifest = c.takeManifest()
		}
	})
	if c.Err() == nil {
		c.progress.raise() // there is room in the pending frame
		_ = c.contain(func() { next.snapshot = c.viewer.snapshot(c.Definition().Name, state) })
	}
	return next, again
}

func (c *committer) takeManifest() *manifest {
	m := c.state.manifest(keyOf(c.Definition()))
	m.obsolete, c.state.obsolete, c.asked = c.state.obsolete, nil, c.checkpointsAsked.Load()
	if !c.catchingUp.Load() { // else a merge adds them, once ingest can spare the processor
		m.indexes = c.Definition().Indexes
	}
	return m
}

// store does what is left of a commit.
func (c *committer) store(next *outgoing) error {
	if next.snapshot != nil {
		if err := c.writer.mend(); err != nil {
			return err
		}
		if !next.frame.empty() {
			c.lastCommit = time.Now()
			if err := c.writer.write(&next.frame); err != nil {
				return err
			}
		}
		if time.Since(c.lastCommit) < quietAfter && c.limits.heap.keepsBuffers(cap(next.frame.data)) {
			c.spare = next.frame.data
		}
		c.noteRefusal(theLog, nil) // first, so that whoever waited for this frame finds the table ready for the next
		c.shelf.publish(next.snapshot)
		next.snapshot = nil
		c.logBytes.Store(int64(c.writer.sinceCheckpoint))
		c.progress.raise()
		turn.Nudge(c.changed)
	}
	if next.manifest == nil {
		return nil
	}
	return c.startCheckpoint(next.manifest)
}

// closeIfDue closes the consuming segment if it is past a threshold, and returns when to look again.
func (c *committer) closeIfDue() time.Duration {
	c.closeIfFull()
	p, age := c.state.consuming(), c.Definition().Flush.Age
	if p == nil || age <= 0 {
		return quietAfter
	}
	if left := age - time.Since(p.begun); left > 0 {
		return min(left, quietAfter)
	}
	c.endSegmentEarly()
	return quietAfter
}

func (c *committer) checkpointDue(pendingBytes int, final bool) bool {
	_, consuming := c.state.consumed()
	logLimit, obsoleteLimit := max(c.limits.logBytes, logToConsuming*consuming.bytes), int64(consuming.bytes)
	if final {
		logLimit, obsoleteLimit = c.limits.logBytesAtExit, 0
	}
	// Waiting here for a segment's last block would hold up ingest. Its encoder wakes the committer.
	sealable := c.state.closed > c.state.sealed && (final || !c.state.encodingClosed())
	return c.checkpoint == nil && !c.gaveUp && (sealable || c.writer.sinceCheckpoint+pendingBytes > logLimit ||
		c.state.obsoleteBytes() > obsoleteLimit || c.checkpointsAsked.Load() > c.asked)
}

// startCheckpoint writes, in the background, a manifest of the state after the frame that was just synced.
func (c *committer) startCheckpoint(m *manifest) error {
	if err := c.writer.rotate(); err != nil {
		return err
	}
	c.logBytes.Store(0)
	m.salt, m.firstFrame = c.writer.salt, c.writer.next
	result := make(chan checkpointResult, 1)
	c.checkpoint = result
	go func() { result <- c.writeCheckpoint(m) }()
	return nil
}

// adopt swaps the heap blocks of the segments that a checkpoint sealed for their files'.
func (c *committer) adopt(result checkpointResult) {
	c.checkpoint = nil
	for _, file := range result.files {
		c.shelf.keep(file)
	}
	switch {
	case vfs.IsFull(result.err):
		c.gaveUp = true // and the logs still have all that it would have held
	case result.err != nil:
		_ = c.fail(result.err)
	default:
		_ = c.underLock(func() {
			for _, file := range result.files {
				c.state.seal(file)
			}
			c.checkpointsDone.Store(c.asked)
		})
	}
}

// finish commits what is left, and returns the faults that this met.
func (c *committer) finish() error {
	known := c.Err()
	_ = c.underLock(c.state.awaitEncodings)
	if c.unfinished != nil {
		c.commit(true)
	}
	for _, final := range []bool{true, false} { // the second round publishes what the first one sealed
		if c.checkpoint != nil {
			c.adopt(<-c.checkpoint)
		}
		c.commit(final)
	}
	if c.checkpoint != nil {
		c.adopt(<-c.checkpoint)
	}
	if u := c.unfinished; !c.pending.empty() || u != nil && u.snapshot != nil && !u.frame.empty() {
		_ = c.fail(fmt.Errorf("%w, so its last changes are dropped; none was visible or acknowledged", vfs.ErrFull)) // unless it has failed before
	} else if c.unfinished == nil && c.Err() == nil && c.writer.size > 0 {
		// With a frame after it, damage to the last real one cannot be mistaken for a torn write.
		last := newFrame(nil)
		if err := bug.Guard(func() error { return c.writer.write(&last) }); err != nil && !vfs.IsFull(err) {
			_ = c.fail(err)
		}
	}
	_ = c.underLock(c.leaveHeap)
	err := errors.Join(c.writer.close(), c.shelf.close())
	if known == nil {
		err = errors.Join(c.Err(), err)
	}
	return err
}
