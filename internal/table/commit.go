package table

import (
	"errors"
	"time"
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
	checkpoint chan checkpointResult // nil unless one is under way
	asked      int64                 // checkpointsAsked, when the latest began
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

// commit cuts, syncs and publishes, and starts a checkpoint if one is due. It returns when to call it again at
// the latest.
func (c *committer) commit(final bool) time.Duration {
	c.mu.Lock()
	if c.Err() != nil { // under the lock, since the state may hold half a batch
		c.mu.Unlock()
		return quietAfter
	}
	c.state.adoptEncodings()
	again := min(c.closeIfDue(), c.sweepSlice(), c.passMilestoneIfDue())
	if time.Since(c.lastCommit) >= quietAfter {
		c.spare, c.hidden, c.state.model = nil, nil, nil
	}
	due := c.checkpointDue(len(c.pending.data)-frameHeaderSize, final)
	for due && c.state.encodingClosed() {
		c.state.awaitOldestEncoding()
	}
	frame, cut := c.pending, c.state.cut()
	c.pending, cut.snapshot.ticket = newFrame(c.spare), c.applied
	var m *manifest
	if due {
		m, c.asked = c.state.manifest(keyOf(c.Definition())), c.checkpointsAsked.Load()
		m.obsolete, c.state.obsolete = c.state.obsolete, nil
		if !c.catchingUp.Load() { // else a merge adds them, once ingest can spare the processor
			m.indexes = c.Definition().Indexes
		}
	}
	c.mu.Unlock()
	c.progress.raise() // there is room in the pending frame
	snapshot := c.viewer.snapshot(c.Definition().Name, cut)

	c.spare = nil
	if !frame.empty() {
		c.lastCommit = time.Now()
		if err := c.writer.write(&frame); err != nil {
			_ = c.fail(err)
			return again
		}
	}
	if time.Since(c.lastCommit) < quietAfter {
		c.spare = frame.data
	}
	c.shelf.publish(snapshot)
	c.logBytes.Store(int64(c.writer.sinceCheckpoint))
	c.progress.raise()
	nudge(c.changed)
	if m != nil {
		c.startCheckpoint(m)
	}
	return again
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
	return c.checkpoint == nil && (sealable || c.writer.sinceCheckpoint+pendingBytes > logLimit ||
		c.state.obsoleteBytes() > obsoleteLimit || c.checkpointsAsked.Load() > c.asked)
}

// startCheckpoint writes, in the background, a manifest of the state after the frame that was just synced.
func (c *committer) startCheckpoint(m *manifest) {
	if err := c.writer.rotate(); err != nil {
		_ = c.fail(err)
		return
	}
	c.logBytes.Store(0)
	m.salt, m.firstFrame = c.writer.salt, c.writer.next
	result := make(chan checkpointResult, 1)
	c.checkpoint = result
	go func() { result <- c.dir.checkpoint(m) }()
}

// adopt swaps the heap blocks of the segments that a checkpoint sealed for their files'.
func (c *committer) adopt(result checkpointResult) {
	c.checkpoint = nil
	for _, file := range result.files {
		c.shelf.keep(file)
	}
	if result.err != nil {
		_ = c.fail(result.err)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, file := range result.files {
		c.state.seal(file)
	}
	c.checkpointsDone.Store(c.asked)
}

// finish commits what is left, and returns the faults that this met.
func (c *committer) finish() error {
	known := c.Err()
	c.mu.Lock()
	c.state.awaitEncodings()
	c.mu.Unlock()
	for _, final := range []bool{true, false} { // the second round publishes what the first one sealed
		if c.checkpoint != nil {
			c.adopt(<-c.checkpoint)
		}
		c.commit(final)
	}
	if c.checkpoint != nil {
		c.adopt(<-c.checkpoint)
	}
	if c.Err() == nil && c.writer.size > 0 {
		// With a frame after it, damage to the last real one cannot be mistaken for a torn write.
		last := newFrame(nil)
		if err := c.writer.write(&last); err != nil {
			_ = c.fail(err)
		}
	}
	err := errors.Join(c.writer.file.Close(), c.shelf.close())
	if known == nil {
		err = errors.Join(c.Err(), err)
	}
	return err
}
