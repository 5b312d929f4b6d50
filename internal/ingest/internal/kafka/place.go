package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/upsert"
)

// survey asks Kafka for the topic's layout now. It stops the source if that is not the topic that was being read.
func (s *Source) survey(ctx context.Context) (*layout, error) {
	m, err := s.memo()
	if err != nil {
		return nil, err
	}
	cursors := s.cursors()
	l, err := s.describeFor(ctx, cursors, m.Leaders)
	if errors.Is(err, errNoTopic) {
		return nil, cmp.Or(s.noteFirstLook(ctx, 0), fmt.Errorf("waiting for the topic %q, which %w", s.stream.Topic, errNoTopic))
	} else if err != nil {
		return nil, err
	}
	for _, c := range s.cursors() {
		if l.replaces(c) {
			// This is not stored: it shows at every look, and the cure may be to correct the brokers' addresses.
			err := s.gapError(fmt.Sprintf("stopped at a gap: the topic %q has been deleted and created again (its id was %x and is %x), "+
				"so the table's offsets mean nothing in it", s.stream.Topic, c.TopicID, l.topicID))
			s.stop(err)
			return nil, err
		}
	}
	if err := l.predates(cursors, m.Leaders); err != nil {
		return nil, fmt.Errorf("the brokers describe the topic %q as it was before: %w. If they have been restored from a backup, "+
			"run `gamay rebuild %s`, or go on with POST /tables/%[3]s/resumeConsumption?consumeFrom=smallest", s.stream.Topic, err, s.name)
	}
	if err := s.checkForReplica(ctx, l); err != nil {
		return nil, err
	}
	if err := s.noteFirstLook(ctx, l.size); err != nil {
		return nil, err
	}
	for _, partition := range s.stream.Partitions {
		if s.reads(partition) && !l.has(partition) {
			return nil, fmt.Errorf("waiting for partition %d of the topic %q, which has %d", partition, s.stream.Topic, l.size)
		}
	}
	return l, nil
}

func (s *Source) noteFirstLook(ctx context.Context, partitions int32) error {
	if s.hasLooked.Load() {
		return nil
	}
	if len(s.cursors()) > 0 {
		partitions = 0 // an earlier look went unrecorded
	}
	agreed, err := s.agree(ctx, map[int32]int64{firstLook: int64(partitions)})
	if err != nil {
		return err
	}
	err = s.write(ctx, func(m *memo) { m.Initial = cmp.Or(m.Initial, new(int32(agreed[firstLook]))) })
	s.hasLooked.CompareAndSwap(false, err == nil)
	return err
}

// place makes partitions, none of which is being read, ready for it. One without a cursor gets its first, durably, so
// that "latest" is resolved only once. One with a new leader is checked for lost records. It returns those that are
// ready, and beside them what keeps the others.
func (s *Source) place(ctx context.Context, l *layout) (ready *layout, err error) {
	none := l.where(func(int32) bool { return false })
	m, err := s.memo()
	if err != nil {
		return none, err
	}
	cursors := byPartition(s.cursors())
	isNew := func(partition int32) bool { _, placed := cursors[partition]; return !placed }
	intact, forks, checkErr := s.intactUpTo(ctx, l, cursors, m)
	for partition, offset := range intact {
		if next := cursors[partition].Next; offset < next && s.isAtLimit(partition) {
			delete(intact, partition) // for the source that is to read on
		} else if offset < next {
			return none, s.stopAtGap(ctx, partition, false, fmt.Sprintf(
				"its new leader lacks offsets %d to %d, which the table has read, so Kafka has lost records (an unclean leader election)", offset, next-1))
		}
	}
	isInitial := func(partition int32) bool { return m.Initial != nil && partition < *m.Initial }
	starts, startErr := s.startOffsets(ctx, l.where(func(p int32) bool { return isNew(p) && isInitial(p) }), s.stream.Start)
	if starts, err = s.agree(ctx, starts); err != nil {
		starts, startErr = map[int32]int64{}, err
	}
	later, laterErr := s.beginnings(ctx, l.where(func(p int32) bool { return isNew(p) && !isInitial(p) }), len(cursors) > 0)
	maps.Copy(starts, later)

	var fresh []table.Cursor
	last := upsert.Position{Epoch: s.epoch()}
	for partition, offset := range starts {
		fresh = append(fresh, table.Cursor{Topic: s.stream.Topic, TopicID: l.topicID, Partition: partition, Next: offset, Last: last})
		s.log.Info("starting to read a partition", "partition", partition, "offset", offset)
		intact[partition] = offset
	}
	for partition := range intact {
		// It was begun before the brokers were new enough to have ids.
		if c, placed := cursors[partition]; placed && c.TopicID == [16]byte{} && l.topicID != c.TopicID {
			c.TopicID = l.topicID
			fresh = append(fresh, c)
		}
	}
	ready = l.where(func(partition int32) bool { _, ok := intact[partition]; return ok })
	leaders := maps.Clone(m.Leaders)
	maps.DeleteFunc(forks, func(partition int32, _ fork) bool { return !ready.has(partition) })
	for partition, at := range ready.leaders {
		if before, known := leaders[partition]; !known || at.epoch > before {
			leaders[partition] = at.epoch
		}
	}
	if len(fresh) > 0 || !maps.Equal(leaders, m.Leaders) {
		if err := s.write(ctx, func(m *memo) { m.Leaders = leaders; maps.Copy(m.Forks, forks) }, fresh...); err != nil {
			return none, err
		}
	}
	return ready, cmp.Or(checkErr, startErr, laterErr)
}

// beginnings returns the starts of partitions that are younger than the table. One that was added to a topic that is
// being read starts at 0, so that records which have expired since are a gap. So do all of a replica's, since another
// may have found the oldest record elsewhere.
func (s *Source) beginnings(ctx context.Context, l *layout, added bool) (map[int32]int64, error) {
	if !added && s.replica.Shards == 0 {
		return s.listOffsets(ctx, l, earliest)
	}
	starts := map[int32]int64{}
	for partition := range l.leaders {
		starts[partition] = 0
	}
	return starts, nil
}

// startOffsets resolves a start for as many partitions as it can.
func (c *cluster) startOffsets(ctx context.Context, l *layout, start schema.Start) (map[int32]int64, error) {
	if start.Ago > 0 {
		start.At = time.Now().Add(-start.Ago)
	}
	if !start.AtEnd && start.At.UnixMilli() <= 0 {
		return c.listOffsets(ctx, l, earliest)
	}
	// The ends come first, so that a record which arrives between the two questions is not passed over.
	ends, endErr := c.listOffsets(ctx, l, latest)
	if start.AtEnd {
		return ends, endErr
	}
	offsets, err := c.listOffsets(ctx, l.where(func(partition int32) bool { _, ok := ends[partition]; return ok }), start.At.UnixMilli())
	for partition, offset := range offsets {
		if offset < 0 {
			offsets[partition] = ends[partition]
		}
	}
	return offsets, cmp.Or(endErr, err)
}
