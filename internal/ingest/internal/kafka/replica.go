package kafka

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
)

// firstLook stands among agreed starts for the memo's Initial.
const firstLook = -1

// A Replica is what a cluster says to one of a table's readers. In one process it is the zero value.
type Replica struct {
	Shard, Shards int
	Until         *table.Offsets
	Agree         func(context.Context, map[int32]int64) (map[int32]int64, error)
	Stopped       func(error)
}

// Reads reports whether a partition of a stream is the replica's.
func (r *Replica) Reads(stream *schema.Stream, partition int32) bool {
	return partition >= 0 && int(partition)%max(r.Shards, 1) == r.Shard && (stream.Partitions == nil || slices.Contains(stream.Partitions, partition))
}

// hasRead reports whether cursors are at or past some offsets in all of the replica's partitions.
func (r *Replica) hasRead(stream *schema.Stream, cursors []table.Cursor, offsets map[int32]int64) bool {
	for partition, offset := range offsets {
		covers := func(c table.Cursor) bool { return c.Partition == partition && c.Next >= offset }
		if offset > 0 && r.Reads(stream, partition) && !slices.ContainsFunc(cursors, covers) {
			return false
		}
	}
	return true
}

// limitOf returns the first offset of a partition that must not be read.
func (r *Replica) limitOf(partition int32) int64 {
	if r.Until == nil {
		return math.MaxInt64
	}
	return r.Until.Stream[partition]
}

func (s *Source) isAtLimit(partition int32) bool {
	return byPartition(s.cursors())[partition].Next >= s.replica.limitOf(partition)
}

// isHeld reports whether all that the source may read has been applied.
func (s *Source) isHeld() bool {
	return s.replica.Until != nil && s.replica.hasRead(s.stream, s.cursors(), s.replica.Until.Stream)
}

// agree returns, for the same keys, the first proposal that any replica has made.
func (s *Source) agree(ctx context.Context, proposed map[int32]int64) (map[int32]int64, error) {
	if s.replica.Agree == nil || len(proposed) == 0 {
		return proposed, nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	stored, err := s.replica.Agree(ctx, proposed)
	if err != nil {
		return nil, fmt.Errorf("cannot agree with the other replicas on where the topic %q starts: %w", s.stream.Topic, err)
	}
	agreed := map[int32]int64{}
	for key := range proposed {
		value, found := stored[key]
		if !found {
			return nil, fmt.Errorf("the agreed starts of the topic %q leave partition %d out", s.stream.Topic, key)
		}
		agreed[key] = value
	}
	return agreed, nil
}

// checkForReplica stops the source if its limit is meant for another topic, or keys cannot keep to one shard.
//
// A producer takes a key's hash modulo the partitions, and a shard is a partition modulo the shards. So under every
// count that is a multiple of the shards, a key has the same shard. Under any other a limit is still reached, since
// other replicas have read that far and a step must not wait for ever.
func (s *Source) checkForReplica(ctx context.Context, l *layout) (err error) {
	switch r := s.replica; {
	case r.Until != nil && areOtherTopics(l.topicID, r.Until.TopicID) && !s.isHeld():
		err = s.gapError(fmt.Sprintf("stopped at a gap: the topic %q has been deleted and created again since other replicas read it", s.stream.Topic))
	case r.Until == nil && r.Shards > 1 && int(l.size)%r.Shards != 0 && s.table.Definition().Key != nil:
		if err := s.write(ctx, func(m *memo) { m.Uneven = l.size }); err != nil {
			return err
		}
		err = s.unevenError(l.size)
	default:
		return nil
	}
	s.stop(err)
	return err
}

func (s *Source) unevenError(partitions int32) error {
	return fmt.Errorf("stopped because the topic %q has had %d partitions, which is no multiple of the table's %d shards and so could put a key "+
		"into two of them. Set segmentsConfig.shards to a number that divides every partition count that the topic has had, and run `gamay rebuild %s`",
		s.stream.Topic, partitions, s.replica.Shards, s.name)
}

// AwaitOffsets returns once the table shows the replica's partitions up to some offsets, or the source has stopped
// short of them. It outlasts Close, since the next source goes on.
func (s *Source) AwaitOffsets(ctx context.Context, offsets map[int32]int64) error {
	waiting, cancel := context.WithCancel(ctx)
	defer cancel()
	reached := func(cursors []table.Cursor) bool { return s.replica.hasRead(s.stream, cursors, offsets) }
	defer context.AfterFunc(s.life, func() {
		if s.HasStopped() && !reached(s.cursors()) {
			cancel()
		}
	})()
	switch err := s.table.AwaitCursorsThat(waiting, reached); {
	case err == nil || waiting.Err() == nil:
		return err
	case ctx.Err() == nil:
		return s.Err()
	}
	return s.explainWait(ctx, cmp.Or(s.health.problem(), s.pipeline.Held(0)))
}
