package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// statusTimeout is how long Status waits for Kafka before it makes do with what it last knew.
const statusTimeout = time.Second

// Await returns once the table shows all that the topic holds now.
func (s *Source) Await(ctx context.Context) error {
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
		err = s.health.problem()
	}
	if err == nil {
		return fmt.Errorf("the table has not caught up with the topic %q: %w", s.stream.Topic, ctx.Err())
	}
	return fmt.Errorf("%w (%w)", err, ctx.Err())
}

// catchUp returns the last fault that it met if its context ends while it is retrying.
func (s *Source) catchUp(ctx context.Context) error {
	var fault error
	for retry := (backoff{}); ctx.Err() == nil; retry.wait(ctx) {
		ends, err := s.ends(ctx)
		if errors.Is(err, errNoTopic) && len(s.cursors()) == 0 {
			return nil // nothing has been written yet
		} else if err != nil {
			if ctx.Err() == nil {
				fault = err
			}
			continue
		}
		select {
		case <-s.placed: // or a table that starts at the end could miss what its user writes next
		case <-ctx.Done():
			return ctx.Err()
		}
		return s.table.AwaitCursors(ctx, ends)
	}
	return cmp.Or(fault, ctx.Err())
}

// ends asks where each partition ends now, and tells the reader if it has yet to hear of them.
func (s *Source) ends(ctx context.Context) (map[int32]int64, error) {
	l, err := s.survey(ctx)
	if err != nil {
		return nil, err
	}
	if !l.equal(s.reading.Load()) || s.health.problem() != nil {
		s.askForSurvey()
	}
	ends, err := s.listOffsets(ctx, l, latest)
	for partition, end := range ends {
		s.health.sawEnd(partition, end)
	}
	return ends, err
}

// A Progress is how far queries see into one partition, and where it ends.
type Progress struct {
	Partition int32
	Next, End int64
}

// Status returns each partition's progress, in order, and the source's problem if it has one.
func (s *Source) Status(ctx context.Context) ([]Progress, error) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	_, fault := s.ends(ctx)
	problem := cmp.Or(context.Cause(s.life), fault, s.health.problem())
	snapshot, err := s.table.Pin()
	if err != nil {
		return nil, err
	}
	defer snapshot.Release()
	progress := map[int32]Progress{}
	for partition, end := range s.health.lastEnds() {
		progress[partition] = Progress{Partition: partition, End: end}
	}
	for _, c := range snapshot.Cursors {
		if c.Topic == s.stream.Topic && (s.stream.Partitions == nil || slices.Contains(s.stream.Partitions, c.Partition)) {
			progress[c.Partition] = Progress{c.Partition, c.Next, max(c.Next, progress[c.Partition].End)}
		}
	}
	return slices.SortedFunc(maps.Values(progress), func(a, b Progress) int { return cmp.Compare(a.Partition, b.Partition) }), problem
}
