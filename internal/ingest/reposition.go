package ingest

import (
	"context"

	"github.com/gamay-db/gamay/internal/ingest/internal/kafka"
	"github.com/gamay-db/gamay/internal/table"
)

// From says where a repositioned stream goes on.
type From uint8

const (
	// Smallest is the oldest record that Kafka has and the table has not read.
	Smallest From = iota
	// Largest is the end of the topic.
	Largest
)

// A Move accepts a gap: its Make moves the table's cursors, and starts an epoch whose events win over all earlier ones.
// No feed may be running then. If that fails, nothing has changed.
type Move = kafka.Move

// ErrOutdated is the error of making a move that must be planned again.
var ErrOutdated = kafka.ErrOutdated

// PlanMove asks Kafka where a table would go on. Its feed may be running.
func PlanMove(ctx context.Context, t *table.Table, o Options, from From) (*Move, error) {
	stream := t.Definition().Stream
	if stream == nil {
		return nil, errNoStream
	}
	return kafka.PlanMove(ctx, t, stream, o.kafka(), from == Largest)
}

// Resume returns where replicas that stand at some offsets go on, if they accept any gap.
func (e Extent) Resume(from From, at table.Offsets) table.Offsets {
	to := table.Offsets{TopicID: e.TopicID, Stream: map[int32]int64{}, Pushes: at.Pushes}
	replaced := at.TopicID != e.TopicID && at.TopicID != [16]byte{} && e.TopicID != [16]byte{}
	for partition, next := range e.First {
		// Of a log that has shrunk, nothing tells how much is old.
		if read := at.Stream[partition]; !replaced && read <= max(e.End[partition], e.watermarks[partition]) {
			next = max(next, read)
		}
		if from == Largest {
			next = max(next, e.End[partition])
		}
		to.Stream[partition] = next
	}
	return to
}

// RepositionTo is a move as a step of a replica, which it records in the same piece; once the step is done it does
// nothing. The stream goes on at to, in the epoch that has the step's number. The pushes go on where they are, or at
// the oldest that their topic has if it has a gap. No feed may be running, and o.Replica must be set.
func RepositionTo(ctx context.Context, t *table.Table, o Options, step uint64, to table.Offsets) error {
	cursors, r := t.Cursors(), o.Replica
	if table.StepOf(cursors) >= step {
		return t.FinishStep(ctx, step)
	}
	done := table.EpochStep(step)
	moved := []table.Cursor{done}
	if r.Pushes != nil && r.Shard == 0 {
		past, err := r.Pushes.client.PastGap(ctx, r.Generation, table.Reserved(cursors, table.PushCursor))
		if err != nil {
			return err
		}
		moved = append(moved, past...)
	}
	if t.Definition().Stream != nil {
		return kafka.RepositionTo(ctx, t, r.kafka(), to, done.Last.Epoch, moved...)
	}
	ticket, err := t.Apply(ctx, &table.Batch{Definition: t.Definition(), Cursors: moved})
	if err != nil {
		return err
	}
	return t.AwaitVisible(ctx, ticket)
}
