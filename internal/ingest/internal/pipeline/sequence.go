package pipeline

import (
	"context"
	"slices"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/ingest/internal/decode"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/upsert"
)

// A sequencer turns decoded jobs, in order, into the table's batches.
type sequencer struct {
	*Pipeline
	rewinds    *rewinds
	partitions map[int32]*partition
	push       *partition // for messages that have none
	ranking
	totals Totals
	pushID uint64    // of the push from a topic that push belongs to
	guard  *keyGuard // nil unless the table's keys are spread over shards

	top        peak   // of all partitions
	resnapshot uint64 // likewise
	holding    int    // how many have a hold

	// The rest serves one round: the part of a job that makes one batch.
	batch     table.Batch
	moved     []*partition
	fallen    []uint32
	unfloored []uint32
	kept      []uint32
	text      []byte
	lastFloor upsert.Position
	floorRead bool
}

func newSequencer(p *Pipeline, cursors []table.Cursor) *sequencer {
	s := &sequencer{Pipeline: p, partitions: map[int32]*partition{}, guard: newKeyGuard(p)}
	stream := p.table.Definition().Stream
	for _, c := range cursors {
		if c.Partition >= 0 && c.Next >= 0 && (stream == nil || stream.Partitions == nil || slices.Contains(stream.Partitions, c.Partition)) {
			p := newPartition(c)
			s.partitions[c.Partition], s.resnapshot = p, max(s.resnapshot, p.resnapshot)
			s.top.raise(p.top.Position, p.top.changedAt)
		}
	}
	s.beginPush()
	return s
}

// applyWhole applies a job, and decodes and applies what was cut off it.
func (s *sequencer) applyWhole(ctx context.Context, j *job) error {
	err := s.apply(ctx, j)
	for err == nil && j.goOn() {
		if err = j.decode(ctx, s.Pipeline); err == nil {
			err = s.apply(ctx, j)
		}
	}
	return err
}

func (s *sequencer) apply(ctx context.Context, j *job) (err error) {
	defer bug.Contain(&err)
	if err := s.awaitRoom(ctx, j); err != nil {
		return err
	}
	if err := s.takeTurn(ctx, j); err != nil {
		return err
	}
	defer func() { <-s.turn }()
	for _, id := range j.resumed {
		s.partitions[id].dropping = false
	}
	if j.push.ID != 0 {
		s.joinPush(&j.push)
	}
	var needs []need
	if j.decoder.Eventful {
		needs = s.findNeeds(j)
	}
	for from, done := 0, false; !done; {
		to, count := len(j.messages), 0
		if j.decoder.Eventful {
			to, count = s.roundEnd(j, from, needs)
		}
		if err := s.round(ctx, j, from, to, needs[:count]); err != nil {
			return err
		}
		from, needs, done = to, needs[count:], to == len(j.messages)
	}
	if s.floorRead = false; s.holding > 0 {
		return s.reviewHolds()
	}
	return nil
}

// awaitRoom holds a stream up while the disk is full. A push is refused instead, as its sender can bring it again.
func (s *sequencer) awaitRoom(ctx context.Context, j *job) error {
	switch {
	case len(j.messages) == 0:
		return nil
	case len(s.partitions) == 0 && s.options.Replica == nil:
		return s.table.Full()
	case j.def.Postgres != nil: // which has waited before it began on the transaction
		return s.table.AwaitRoomToFinish(ctx)
	}
	return s.table.AwaitRoom(ctx)
}

// round applies some of a job's messages as one batch. If one of them stops the source, those before it still count.
func (s *sequencer) round(ctx context.Context, j *job, from, to int, needs []need) error {
	s.floorRead, s.fallen, s.unfloored = false, s.fallen[:0], s.unfloored[:0]
	stored, err := s.lookUp(j.def, needs)
	if err != nil {
		return err
	}
	to, stop := s.admitAll(j, from, to, needs)
	if err := s.checkFallen(j, s.fallen); err != nil {
		return err
	}
	if to == len(j.messages) && len(j.later) == 0 && stop == nil {
		s.takeMarks(j)
	}
	if err := s.commit(ctx, j, from, to, needs, stored); err != nil {
		return err
	}
	return stop
}

// admitAll returns where it stopped, and why if that was early.
func (s *sequencer) admitAll(j *job, from, to int, needs []need) (int, error) {
	p := s.push
	for i := from; i < to; i++ {
		var n *need
		if len(needs) > 0 && needs[0].message == i {
			n, needs = &needs[0], needs[1:]
		}
		if id := j.messages[i].Partition; id != p.Partition {
			p = s.move(id)
		}
		if err := s.admit(j, i, p, n); err != nil {
			return i, err
		}
	}
	return to, nil
}

// admit advances a partition over a message, and settles what its outcome owes to those before it.
func (s *sequencer) admit(j *job, i int, p *partition, n *need) error {
	m, o := &j.messages[i], &j.decoder.Outcomes[i]
	if p.dropping {
		*o = decode.Outcome{Skipped: true}
		return nil
	}
	is := s.place(p, o)
	if p != s.push {
		if s.guard != nil {
			if err := s.checkShard(j, i, p); err != nil {
				return err
			}
		}
		switch {
		case o.Undecodable && j.def.Stream != nil && j.def.Stream.StopOnDecodeError:
			return &Halt{m.Partition, m.Offset, o.Err}
		case p.isSpent(m, o), is == replayed && s.dropsReplay(p, m, o), n != nil && n.isOvertaken(m, o):
			o.Err, o.Skipped, o.Unchanged, o.Position, n = nil, true, false, p.Last, nil
		case is == fallen:
			if err := s.gapAt(m, o); err != nil {
				return err
			}
			if len(s.partitions) > 1 && o.IsRow() {
				s.fallen = append(s.fallen, uint32(i))
			}
		}
		if (n != nil || len(p.leaving) > 0) && s.waits(j, i, p, n) {
			*o = decode.Outcome{Skipped: true}
			return nil
		}
		if p.Next, p.Millis = m.Offset, m.Millis; j.endsRecord(i) {
			p.Next++
		}
		p.rememberDelete(m, o)
		if n != nil && p.isDoubted(o) && !isBelow(p.top.Position, o.Position) {
			n.doubted, p.doubted, p.top.Position = true, upsert.Position{}, o.Position // all from here on is applied again
		}
	}
	if s.pass(p, o, is); is == unfloored {
		s.unfloored = append(s.unfloored, uint32(i))
	}
	if n != nil {
		if n.admitted, n.standing = true, is; o.KeyChange {
			s.noteKeyChange(p, o, n)
		}
	}
	return nil
}

func (s *sequencer) takeMarks(j *job) {
	for _, mark := range j.marks {
		if p := s.partitions[mark.partition]; !p.dropping {
			if p.atEnd = max(p.atEnd, mark.atEnd); mark.next > p.Next {
				s.move(mark.partition).Next = mark.next
			}
		}
	}
}

// move returns a partition whose cursor the batch is to carry.
func (s *sequencer) move(id int32) *partition {
	p := s.partitions[id]
	if !p.moved {
		p.moved, s.moved = true, append(s.moved, p)
	}
	return p
}
