package table

import (
	"context"
	"encoding/binary"
	"slices"
	"time"
)

// What a replica in a cluster keeps beside its rows is in cursors without a topic, under these numbers in place of a
// partition. So it is committed with the rows, and is in every snapshot and image.
const (
	stepCursor    = -2 // Next is the last step done; Last has the epoch of the last reposition
	PushCursor    = -3 // Next is the offset in the push topic, and TopicID that topic's
	tallyCursor   = -4 // State has the latest pushes with rejections; Next is past the records of those it has dropped
	crossedCursor = -5 // Next is CrossedOf
)

// Reserved returns one of a replica's own cursors, which is at 0 until it has been stored.
func Reserved(cursors []Cursor, number int32) Cursor {
	for _, c := range cursors {
		if c.Topic == "" && c.Partition == number {
			return c
		}
	}
	return Cursor{Partition: number}
}

// Offsets are where a replica reads next.
type Offsets struct {
	TopicID [16]byte        // of the stream; zero if it is not known
	Stream  map[int32]int64 // by partition
	Pushes  int64
}

// OffsetsOf returns where a table with these cursors stands.
func OffsetsOf(cursors []Cursor) Offsets {
	o := Offsets{Stream: map[int32]int64{}, Pushes: Reserved(cursors, PushCursor).Next}
	for _, c := range cursors {
		if c.Partition >= 0 && c.Next >= 0 {
			o.TopicID, o.Stream[c.Partition] = c.TopicID, c.Next
		}
	}
	return o
}

// StepOf returns the number of the last step that a table with these cursors has done, or 0.
func StepOf(cursors []Cursor) uint64 { return uint64(Reserved(cursors, stepCursor).Next) }

// CrossedOf returns how many rows of Replicated batches met their key from another partition, or from a push beside
// the stream, where the order of arrival decides the result.
func CrossedOf(cursors []Cursor) int64 { return Reserved(cursors, crossedCursor).Next }

// EpochStep returns the cursor that records a step which starts an epoch, for the batch that does the step. The
// epoch is the step's number, so every replica of every shard has the same.
func EpochStep(step uint64) Cursor {
	c := Cursor{Partition: stepCursor, Next: int64(step)}
	c.Last.Epoch = uint32(step)
	return c
}

// FinishStep records that a step is done, unless a later one is. It returns once that, and all that was applied
// before it, is durable and visible.
func (t *Table) FinishStep(ctx context.Context, step uint64) error {
	if err := t.lockWritable(ctx); err != nil {
		return err
	}
	ticket, err := t.atomically(func() error {
		if c := Reserved(t.state.cursors, stepCursor); uint64(c.Next) < step {
			c.Next = int64(step)
			t.advance(c)
		}
		return nil
	})
	t.mu.Unlock()
	if err != nil {
		return err
	}
	return t.AwaitVisible(ctx, ticket)
}

// A Push is what a table must know of a push that reaches all its replicas through a topic.
type Push struct {
	ID uint64
	At time.Time // when it was taken
	// Age is how old the table was by then. Each replica forgets deletes at a time of its own, so all must act as if
	// they had from the age at which one may.
	Age time.Duration
}

func (p *Push) mayMeetForgotten() bool { return p != nil && p.Age >= markerLife }

// A tally is three numbers of 8 bytes: a push's id, its rejections, and the offset after the latest of them.
const (
	tallyBytes  = 24
	keptTallies = 256
)

// tallyPush counts a batch's rejections for its push, and dates those that the table has made.
func (t *Table) tallyPush(b *Batch, refused []Rejection) {
	for i := range refused {
		refused[i].At = b.Push.At
	}
	rejected := uint64(len(b.Rejections) + len(refused))
	if rejected == 0 {
		return
	}
	c, order := Reserved(t.state.cursors, tallyCursor), binary.LittleEndian
	var kept []byte
	for tally := range slices.Chunk(c.State, tallyBytes) {
		if order.Uint64(tally) == b.Push.ID {
			rejected += order.Uint64(tally[8:])
		} else {
			kept = append(kept, tally...)
		}
	}
	if len(kept) == keptTallies*tallyBytes {
		c.Next, kept = int64(order.Uint64(kept[16:])), kept[tallyBytes:]
	}
	c.State = order.AppendUint64(order.AppendUint64(order.AppendUint64(kept, b.Push.ID), rejected), uint64(Reserved(b.Cursors, PushCursor).Next))
	t.advance(c)
}

// RejectedOf returns how many messages a table with these cursors has rejected of the push that began at an offset.
// known is false if so many later pushes have had rejections that it may have dropped the count.
func RejectedOf(cursors []Cursor, push uint64, first int64) (rejected int64, known bool) {
	c := Reserved(cursors, tallyCursor)
	for tally := range slices.Chunk(c.State, tallyBytes) {
		if binary.LittleEndian.Uint64(tally) == push {
			rejected = int64(binary.LittleEndian.Uint64(tally[8:]))
		}
	}
	return rejected, c.Next <= first
}

// ForgetPushes returns the cursors with which a table goes on at an offset of another push topic.
func ForgetPushes(next int64) []Cursor {
	return []Cursor{{Partition: PushCursor, Next: next}, {Partition: tallyCursor}}
}
