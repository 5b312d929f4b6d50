package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/gamay-db/gamay/internal/table"
)

// ErrGap is what an error is if records that the table has yet to read are out of its reach.
var ErrGap = errors.New("the source has a gap")

type gapError string

func (e gapError) Error() string        { return string(e) }
func (e gapError) Is(target error) bool { return target == ErrGap }

// gapError adds what the operator can do.
func (s *Source) gapError(gap string) error {
	return gapError(fmt.Sprintf("%s. Refill the table with `gamay rebuild %s`, or accept the gap with "+
		"POST /tables/%[2]s/resumeConsumption?consumeFrom=smallest", gap, s.name))
}

// stopAtGap stops this source and every later one, until the table is repositioned.
func (s *Source) stopAtGap(ctx context.Context, partition int32, cut bool, what string) error {
	gap := fmt.Sprintf("stopped at a gap in partition %d of the topic %q: %s", partition, s.stream.Topic, what)
	err := s.write(ctx, func(m *memo) {
		if m.Gap, m.GapIn = gap, partition; cut {
			m.Cut = append(m.Cut, partition)
		}
	})
	if err == nil {
		err = s.gapError(gap)
		s.stop(err)
	}
	return err
}

// outOfRange finds out why a partition does not have an offset, and stops the source with that as its cause.
func (s *Source) outOfRange(ctx context.Context, l *layout, partition int32, next int64) error {
	l = l.where(func(p int32) bool { return p == partition })
	firsts, err := s.listOffsets(ctx, l, earliest)
	switch first := firsts[partition]; {
	case err != nil:
		return err
	case first > next:
		return s.stopAtGap(ctx, partition, false, fmt.Sprintf("offsets %d to %d expired before they were read", next, first-1))
	}
	return s.stopAtGap(ctx, partition, true, fmt.Sprintf("the table has read up to offset %d, but the log now ends before that, so Kafka has lost records", next))
}

// intactUpTo returns, for the partitions with a cursor, the offset up to which the log is still the one that was read.
// That is the cursor's, unless a new leader's log leaves the epoch of the last leader sooner. Beside an error, the
// partitions that could not be checked are left out. It also returns the memo's forks, as they are under the new leaders.
func (c *cluster) intactUpTo(ctx context.Context, l *layout, cursors map[int32]table.Cursor, m memo) (map[int32]int64, map[int32]fork, error) {
	readFrom, forks := m.Leaders, maps.Clone(m.Forks)
	moved := l.where(func(partition int32) bool {
		_, placed := cursors[partition]
		before, known := readFrom[partition]
		return placed && known && before >= 0 && l.leaders[partition].epoch > before
	})
	intact, err := c.poll(ctx, moved, func(partitions []int32) kmsg.Request {
		topic := kmsg.OffsetForLeaderEpochRequestTopic{Topic: c.stream.Topic}
		for _, partition := range partitions {
			p := kmsg.NewOffsetForLeaderEpochRequestTopicPartition()
			p.Partition, p.CurrentLeaderEpoch, p.LeaderEpoch = partition, l.leaders[partition].epoch, readFrom[partition]
			topic.Partitions = append(topic.Partitions, p)
		}
		request := kmsg.NewPtrOffsetForLeaderEpochRequest()
		request.ReplicaID, request.Topics = -1, []kmsg.OffsetForLeaderEpochRequestTopic{topic}
		return request
	}, func(response kmsg.Response) (answers []answer) {
		for _, topic := range response.(*kmsg.OffsetForLeaderEpochResponse).Topics {
			for _, p := range topic.Partitions {
				a := answer{p.Partition, cursors[p.Partition].Next, kerr.ErrorForCode(p.ErrorCode)}
				if errors.Is(a.err, kerr.ClusterAuthorizationFailed) {
					a.err = nil // before Kafka 2.2, only brokers may ask
				} else if a.err == nil && p.EndOffset >= 0 && p.LeaderEpoch <= readFrom[p.Partition] {
					a.offset = min(a.offset, p.EndOffset)
					// A leader from before the last one may be back, with a longer log that lacks what that one wrote.
					if before, known := m.Forks[p.Partition]; known && p.LeaderEpoch >= 0 && p.LeaderEpoch <= before.Epoch {
						a.offset = min(a.offset, before.Offset)
					}
					forks[p.Partition] = fork{readFrom[p.Partition], p.EndOffset}
				}
				answers = append(answers, a)
			}
		}
		return answers
	})
	for partition, cursor := range cursors {
		if l.has(partition) && !moved.has(partition) {
			intact[partition] = cursor.Next
		}
	}
	return intact, forks, err
}
