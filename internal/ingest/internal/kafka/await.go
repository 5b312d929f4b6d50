package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gamay-db/gamay/internal/table"
)

// statusTimeout is how long Status waits for Kafka before it makes do with what it last knew.
const statusTimeout = time.Second

// longHold is how long a partition may wait for the other half of a key change before that counts as a problem.
const longHold = 5 * time.Second

// Await returns once the table shows all that the topic holds now.
func (s *Source) Await(ctx context.Context) error {
	if s.paused {
		return cmp.Or(context.Cause(s.life), ErrPaused)
	}
	waiting, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	err := s.catchUp(waiting)
	switch {
	case s.life.Err() != nil:
		return context.Cause(s.life)
	case err == nil || ctx.Err() == nil:
		return err
	case errors.Is(err, ctx.Err()):
		err = cmp.Or(s.health.problem(), s.pipeline.Held(0))
	}
	return s.explainWait(ctx, err)
}

// explainWait returns the error of a wait whose context has ended, given what was holding it up.
func (c *cluster) explainWait(ctx context.Context, fault error) error {
	if fault == nil {
		fault = fmt.Errorf("the table has not caught up with the topic %q", c.stream.Topic)
	}
	return fmt.Errorf("%w%.0w", fault, ctx.Err()) // whose words, such as "context canceled" at a deadline, would mislead
}

// catchUp returns the last fault that it met if its context ends while it is retrying.
func (s *Source) catchUp(ctx context.Context) error {
	var fault error
	for retry := (backoff{}); ctx.Err() == nil; retry.wait(ctx) {
		if err := s.table.Err(); err != nil { // the reader may be idle, and never hear of it
			return err
		}
		read := s.cursors()
		l, ends, err := s.inquire(ctx, false)
		switch {
		case errors.Is(err, errNoTopic) && len(s.cursors()) == 0:
			return nil // nothing has been written yet
		case err != nil && ctx.Err() != nil:
			return cmp.Or(fault, s.health.problem(), fmt.Errorf("there is no answer yet from Kafka on where the topic %q ends", s.stream.Topic))
		case err != nil:
			fault = err
			continue
		}
		// Until the reader has placed every partition, a table that starts at the end could miss what its user writes
		// next, and cursors may stand past the end of a log that has lost records.
		if fault = nil; l.equal(s.reading.Load()) && !s.hasShrunk(l, read, ends) {
			return s.table.AwaitCursors(ctx, ends)
		}
	}
	return cmp.Or(fault, ctx.Err())
}

// hasShrunk reports whether a log ends before what had been read of it, which its fetcher is about to find out. An end
// that a transaction holds back does not count, since the table may have read uncommitted records under another config.
func (s *Source) hasShrunk(l *layout, read []table.Cursor, ends map[int32]int64) bool {
	return slices.ContainsFunc(read, func(c table.Cursor) bool {
		return l.has(c.Partition) && ends[c.Partition] < c.Next && !s.health.isHeld(c.Partition, ends[c.Partition])
	})
}

// A Progress is how far queries see into one partition, and where it begins and ends.
type Progress struct {
	Partition        int32
	First, Next, End int64
	LastRecord       time.Time
}

// Status returns each partition's progress, in order, and the source's problem if it has one.
func (s *Source) Status(ctx context.Context) ([]Progress, error) {
	asking, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	asked := time.Now()
	_, _, fault := s.inquire(asking, true)
	if fault == nil {
		s.health.heardAll()
	} else if asking.Err() != nil && s.health.forgivesLateness(asked) {
		fault = nil
	}
	s.health.checkStall(ctx, s.cursors())
	known := cmp.Or(s.health.problem(), s.pipeline.Held(longHold))
	if asking.Err() != nil && fault != nil {
		fault = cmp.Or(known, fault) // the reader has waited longer, and may have learnt more
	}
	problem := cmp.Or(s.table.Err(), context.Cause(s.life), fault, known)
	snapshot, err := s.table.Pin()
	if err != nil {
		return nil, err
	}
	defer snapshot.Release()
	firsts, ends := s.health.lastBounds()
	progress := map[int32]Progress{}
	for partition, end := range ends {
		progress[partition] = Progress{Partition: partition, First: firsts[partition], Next: min(firsts[partition], end), End: end}
	}
	for _, c := range s.own(snapshot.Cursors) {
		if s.reads(c.Partition) {
			p := Progress{Partition: c.Partition, First: firsts[c.Partition], Next: c.Next, End: max(c.Next, ends[c.Partition])}
			if c.Millis > 0 {
				p.LastRecord = time.UnixMilli(c.Millis).UTC()
			}
			progress[c.Partition] = p
		}
	}
	return slices.SortedFunc(maps.Values(progress), func(a, b Progress) int { return cmp.Compare(a.Partition, b.Partition) }), problem
}
