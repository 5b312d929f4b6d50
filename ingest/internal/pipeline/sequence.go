package pipeline

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/gamay-db/gamay/ingest/internal/debezium"
	"github.com/gamay-db/gamay/ingest/internal/decode"
	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/upsert"
)

// A sequencer turns decoded jobs, in order, into the table's batches.
//
// A cursor's State is empty, or a hash of the record key of the partition's latest delete, for as long as that
// delete's tombstone may still come.
type sequencer struct {
	*Pipeline
	partitions map[int32]*partition
	totals     Totals

	batch  table.Batch
	moved  []*partition
	kept   []uint32
	picked []*vector.Vector
}

type partition struct {
	table.Cursor
	moved bool // in the batch that is being built
}

func newSequencer(p *Pipeline, cursors []table.Cursor) *sequencer {
	s := &sequencer{Pipeline: p, partitions: map[int32]*partition{}, batch: table.Batch{Definition: p.def}}
	for _, c := range cursors {
		s.partitions[c.Partition] = &partition{Cursor: c}
	}
	return s
}

func (s *sequencer) apply(ctx context.Context, j *job) (err error) {
	defer bug.Contain(&err)
	b := &s.batch
	b.Versions, b.Rejections, b.Cursors, s.kept = b.Versions[:0], b.Rejections[:0], b.Cursors[:0], s.kept[:0]
	var p *partition // nil for a push
	for i := range j.messages {
		m, o := &j.messages[i], &j.decoder.Outcomes[i]
		if m.Partition >= 0 {
			if p == nil || p.Partition != m.Partition {
				p = s.move(m.Partition)
			}
			p.follow(m, o)
		}
		if o.Err != nil {
			s.reject(m, o.Err, p)
		} else if o.IsRow() {
			s.keep(i, m, o)
		}
	}
	for _, mark := range j.marks {
		p := s.move(mark.partition)
		p.Next = max(p.Next, mark.next)
	}
	for _, p := range s.moved {
		b.Cursors, p.moved = append(b.Cursors, p.Cursor), false
	}
	s.moved, b.Columns = s.moved[:0], s.pick(j)
	ticket, err := s.table.Apply(ctx, b)
	if err != nil {
		return err
	}
	rejected := int64(len(b.Rejections))
	s.totals = Totals{s.totals.Accepted + int64(len(j.messages)) - rejected, s.totals.Rejected + rejected, ticket}
	return nil
}

func (s *sequencer) move(id int32) *partition {
	p := s.partitions[id]
	if !p.moved {
		p.moved, s.moved = true, append(s.moved, p)
	}
	return p
}

// follow advances over a message, and settles what its outcome owes to those before it.
func (p *partition) follow(m *decode.Message, o *decode.Outcome) {
	p.Next = m.Offset + 1
	switch {
	case o.Kind == debezium.Plain:
	case !o.Position.Known:
		o.Position = p.Last
	case o.Position.Phase < p.Last.Phase:
		o.Position = p.Last // a snapshot that follows streamed rows is no older than they are
	default:
		p.Last = o.Position
	}
	switch {
	case o.Kind == debezium.Delete && o.Deletes() && o.Err == nil:
		p.State = binary.LittleEndian.AppendUint64(p.State[:0], xxh3.Hash(m.Key))
	case len(p.State) > 0 && isHashOf(p.State, m.Key):
		// The delete has done all that there was to do, or was dropped and takes its tombstone with it.
		if p.State = p.State[:0]; o.Kind == debezium.Tombstone {
			o.Err, o.Skipped = nil, true
		}
	}
}

func isHashOf(state, key []byte) bool {
	return bytes.Equal(state, binary.LittleEndian.AppendUint64(make([]byte, 0, 8), xxh3.Hash(key)))
}

func (s *sequencer) keep(row int, m *decode.Message, o *decode.Outcome) {
	s.kept = append(s.kept, uint32(row))
	if s.def.Upsert != nil {
		s.batch.Versions = append(s.batch.Versions, upsert.Version{
			Origin: uint16(m.Partition + 1), Offset: m.Offset, Position: o.Position,
			Event: o.Kind != debezium.Plain, Delete: o.Deletes(), Tombstone: o.Kind == debezium.Tombstone,
		})
	}
}

func (s *sequencer) reject(m *decode.Message, cause error, p *partition) {
	r := table.Rejection{Partition: m.Partition, Offset: m.Offset, Key: m.Key, Value: m.Value, Size: m.Size, Reason: cause.Error(), At: time.Now()}
	if p != nil {
		r.Topic = p.Topic
	}
	if fault, ok := errors.AsType[*bug.Error](cause); ok {
		s.log.Error("a message made the decoder panic", "table", s.def.Name, "partition", m.Partition, "offset", m.Offset,
			"error", fault, "stack", string(fault.Stack))
	}
	s.batch.Rejections = append(s.batch.Rejections, r)
}

// pick returns the rows that are kept.
func (s *sequencer) pick(j *job) []*vector.Vector {
	switch len(s.kept) {
	case 0:
		return nil
	case len(j.messages):
		return j.decoder.Columns
	}
	for i, column := range j.decoder.Columns {
		if i == len(s.picked) {
			s.picked = append(s.picked, &vector.Vector{})
		}
		s.picked[i].Reset(column.Type)
		s.picked[i].AppendRows(column, s.kept)
	}
	return s.picked
}
