package kafka

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/upsert"
)

// ErrOutdated is the error of making a move that no longer suits its table. One that is planned anew may.
var ErrOutdated = errors.New("the table has changed while Kafka was asked where it is to go on")

// A Move takes a table over any gap. Planning it waits for Kafka and changes nothing, so the source can run meanwhile.
// Making it asks Kafka nothing.
type Move struct {
	// The table as it stood when Kafka was asked.
	stream  *schema.Stream
	memo    memo
	epoch   uint32
	cursors map[int32]table.Cursor

	layout *layout
	valid  map[int32]table.Cursor // the cursors that still mean something in the topic
	next   map[int32]int64        // for each partition of the layout
	forks  map[int32]fork
}

// PlanMove finds the topic's end, or the oldest records that the table has not read.
func PlanMove(ctx context.Context, t *table.Table, stream *schema.Stream, o Options, toEnd bool) (*Move, error) {
	g := &ledger{table: t, topic: stream.Topic}
	m, err := g.memo()
	if err != nil {
		return nil, err
	}
	old := g.cursors()
	move := &Move{stream: stream, memo: m, epoch: g.epoch(), cursors: byPartition(old), next: map[int32]int64{}}

	c, err := connect(stream, o, "gamay-"+t.Definition().Name)
	if err != nil {
		return nil, err
	}
	defer c.client.Close()
	l, err := c.describeFor(ctx, old, m.Leaders)
	if err != nil {
		return nil, err
	}
	e, err := c.extent(ctx, l)
	if err != nil {
		return nil, err
	}
	move.layout, move.valid = l, byPartition(slices.DeleteFunc(old, func(c table.Cursor) bool {
		return l.replaces(c) || c.Partition >= l.size || slices.Contains(m.Cut, c.Partition)
	}))
	intact, forks, err := c.intactUpTo(ctx, l, move.valid, m)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(forks, func(partition int32, f fork) bool {
		_, kept := move.valid[partition]
		return !kept || f.Epoch >= l.leaders[partition].epoch
	})
	move.forks = forks
	for partition := range l.leaders {
		next := max(e.First[partition], intact[partition])
		if next > e.Watermarks[partition] {
			next = e.First[partition] // the log has shrunk, and nothing tells how much of it is old
		}
		if toEnd {
			next = max(next, e.End[partition])
		}
		move.next[partition] = next
	}
	return move, nil
}

// Make moves the cursors of a table, whose source must not be running. It starts a new epoch, and forgets the gap.
func (m *Move) Make(ctx context.Context, t *table.Table) error {
	g := &ledger{table: t, topic: m.stream.Topic}
	stored, err := g.memo()
	if err != nil {
		return err
	}
	now := byPartition(g.cursors())
	if !reflect.DeepEqual(t.Definition().Stream, m.stream) || !reflect.DeepEqual(stored, m.memo) || g.epoch() != m.epoch ||
		!maps.EqualFunc(m.cursors, now, m.canFollow) {
		return ErrOutdated
	}
	var cursors []table.Cursor
	last, leaders := upsert.Position{Epoch: m.epoch + 1}, map[int32]int32{}
	for partition, at := range m.layout.leaders {
		c := table.Cursor{Topic: g.topic, TopicID: m.layout.topicID, Partition: partition, Next: m.next[partition], Last: last}
		if before, kept := m.valid[partition]; kept {
			if c.Millis = now[partition].Millis; now[partition].Next > before.Next {
				c.Next = max(c.Next, now[partition].Next)
			}
		}
		cursors, leaders[partition] = append(cursors, c), at.epoch
	}
	for partition, c := range now {
		if !m.layout.has(partition) {
			if _, kept := m.valid[partition]; !kept {
				c.Next = retired
			}
			c.Last, c.State = last, nil
			cursors = append(cursors, c)
		}
	}
	return g.write(ctx, func(stored *memo) { *stored = memo{Initial: new(int32), Leaders: leaders, Forks: m.forks} }, cursors...)
}

// canFollow reports whether the move still suits a cursor. One that has gone on must have done so in the very log
// that Kafka has described, under the same leader.
func (m *Move) canFollow(before, now table.Cursor) bool {
	if now.TopicID != before.TopicID || now.Next <= before.Next {
		return now.TopicID == before.TopicID && now.Next == before.Next
	}
	partition := now.Partition
	_, valid := m.valid[partition]
	return valid && m.next[partition] >= before.Next && m.layout.leaders[partition].epoch <= m.memo.Leaders[partition]
}

// RepositionTo is a replica's move, to offsets that all are given. It stores more cursors in the same piece.
func RepositionTo(ctx context.Context, t *table.Table, r Replica, to table.Offsets, epoch uint32, more ...table.Cursor) error {
	stream := t.Definition().Stream
	g, last := &ledger{table: t, topic: stream.Topic}, upsert.Position{Epoch: epoch}
	moved := map[int32]bool{}
	for partition, next := range to.Stream {
		if r.Reads(stream, partition) {
			more, moved[partition] = append(more, table.Cursor{Topic: g.topic, TopicID: to.TopicID, Partition: partition, Next: next, Last: last}), true
		}
	}
	for _, c := range g.cursors() {
		if !moved[c.Partition] {
			if c.Last, c.State = last, nil; areOtherTopics(to.TopicID, c.TopicID) {
				c.Next = retired
			}
			more = append(more, c)
		}
	}
	return g.write(ctx, func(m *memo) { *m = memo{Initial: new(int32)} }, more...)
}
