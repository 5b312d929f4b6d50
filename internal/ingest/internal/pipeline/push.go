package pipeline

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/upsert"
)

// A Push describes messages of one push that lie side by side in a push topic.
type Push struct {
	ID               uint64 // never 0
	Millis           int64
	Backfill, Recent bool

	TopicID [16]byte
	Base    int64 // what to add to a message's place in its body to get its offset in the topic
}

// RunPushes is Run for the records of a push topic. It goes on from the table's push cursor, which also holds what
// the rest of a push owes to its first part, so where a replica stops and starts changes nothing.
func (p *Pipeline) RunPushes(ctx context.Context, produce func(context.Context, *Run) error) (Totals, error) {
	s := newSequencer(p, nil)
	c := table.Reserved(p.table.Cursors(), table.PushCursor)
	if id, size := binary.Uvarint(c.State); size > 0 {
		s.pushID, s.push = id, newPartition(table.Cursor{Partition: -1, Last: c.Last, State: c.State[size:]})
		s.top, s.resnapshot = s.push.top, s.push.resnapshot
	}
	return p.run(ctx, s, produce)
}

// SetPush says what the messages from here on belong to.
func (w *Writer) SetPush(push Push) error {
	if push == w.push {
		return nil
	}
	err := w.Flush()
	w.push = push
	w.open().push = push
	return err
}

// beginPush starts the sequence of one push, which is of the stream's epoch and follows the truncates before it.
func (s *sequencer) beginPush() {
	s.push = newPartition(table.Cursor{Partition: -1, Last: s.table.Floor()})
	for _, c := range s.table.Cursors() {
		if c.Last.Epoch > s.push.Last.Epoch {
			s.push.Last = upsert.Position{Epoch: c.Last.Epoch}
		}
	}
}

// joinPush treats a push that another has cut into as two.
func (s *sequencer) joinPush(push *Push) {
	if push.ID != s.pushID {
		s.pushID, s.top, s.resnapshot = push.ID, peak{}, 0
		s.beginPush()
	}
	s.ranking = ranking{push.Backfill, push.Recent}
}

// markPush makes the batch, which ends before a message, carry its push and the cursor.
func (s *sequencer) markPush(j *job, to int) {
	b, at := &s.batch, time.UnixMilli(j.push.Millis)
	b.Push = &table.Push{ID: j.push.ID, At: at}
	if created := s.options.Replica.Created; !created.IsZero() {
		b.Push.Age = at.Sub(created)
	}
	for i := range b.Rejections {
		b.Rejections[i].At = at
	}
	c := s.push.cursor()
	c.Partition, c.TopicID, c.Millis = table.PushCursor, j.push.TopicID, j.push.Millis
	c.State = append(binary.AppendUvarint(nil, j.push.ID), c.State...)
	if c.Next = j.push.Base + j.messages[to-1].Offset; j.endsRecord(to - 1) {
		c.Next++
	}
	b.Cursors = append(b.Cursors, c)
}
