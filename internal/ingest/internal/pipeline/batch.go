package pipeline

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/ingest/internal/debezium"
	"github.com/gamay-db/gamay/internal/ingest/internal/decode"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
)

var errBackfillTruncate = errors.New("a backfill cannot truncate the table")

// commit makes a batch of the messages that a round has admitted, and applies it.
func (s *sequencer) commit(ctx context.Context, j *job, from, to int, needs []need, stored *vector.Batch) error {
	b := &s.batch
	*b = table.Batch{Definition: j.def, Versions: b.Versions[:0], Rejections: b.Rejections[:0], Cursors: b.Cursors[:0]}
	b.Replicated = s.options.Replica != nil
	s.restore(j, needs, stored)
	s.kept = s.kept[:0]
	records, rejected := 0, (*decode.Message)(nil)
	for i := from; i < to; i++ {
		o := &j.decoder.Outcomes[i]
		if o.Truncates() && s.backfill {
			o.Err = errBackfillTruncate
		}
		switch {
		case o.IsRow():
			s.keep(j, i)
		case o.Truncates():
			b.Truncate = &o.Position
		case o.Err != nil && j.record(i) != rejected:
			rejected = j.record(i)
			s.reject(rejected, o.Err)
		}
		if j.endsRecord(i) {
			records++
		}
	}
	for _, p := range s.moved {
		b.Cursors, p.moved = append(b.Cursors, p.cursor()), false
	}
	if s.moved = s.moved[:0]; from == to && len(b.Cursors) == 0 {
		return nil
	}
	if j.push.ID != 0 {
		s.markPush(j, to)
	}
	b.Columns = s.pick(j, needs, stored)
	ticket, err := s.table.Apply(ctx, b)
	refused := int64(len(b.Rejections) + b.Refused)
	clear(b.Rejections) // a quiet table must not keep its last job's memory
	if b.Columns = nil; err != nil {
		return err
	}
	s.totals = Totals{s.totals.Accepted + int64(records) - refused, s.totals.Rejected + refused, ticket}
	if records > 0 && j.record(from).Partition < 0 {
		s.pushed.Add(int64(records))
	} else {
		s.streamed.Add(int64(records))
	}
	return nil
}

// restore decodes the messages with placeholders again, and gives them their final outcomes.
func (s *sequencer) restore(j *job, needs []need, stored *vector.Batch) {
	var messages []decode.Message
	var pasts []decode.Past
	for i := range needs {
		n := &needs[i]
		if m, o := &j.messages[n.message], &j.decoder.Outcomes[n.message]; n.admitted && o.Unchanged {
			n.decodedAt, messages = len(messages), append(messages, *m)
			pasts = append(pasts, decode.Past{Stored: stored, Rows: pastOf(n, o), Moved: o.KeyChange})
		}
	}
	if messages == nil {
		return
	}
	helper := j.secondDecoder(s.options.Limits)
	unresolved := helper.Restore(messages, pasts)
	for _, n := range needs {
		if n.decodedAt < 0 {
			continue
		}
		o, again := &j.decoder.Outcomes[n.message], &helper.Outcomes[n.decodedAt]
		o.Err, o.Dropped = again.Err, again.Dropped
		// What a later change has already replaced or removed is no loss.
		if !o.IsRow() || n.standing == replayed || isBelow(o.Position, n.own.Position) || isBelow(o.Position, s.floor()) {
			continue
		}
		s.batch.Unresolved += int64(unresolved[n.decodedAt])
		p := s.partitions[j.messages[n.message].Partition]
		if o.KeyChange && !p.doubted.Known && (unresolved[n.decodedAt] > 0 || !s.hasLeft(n.other.Found, o)) {
			p.doubted = o.Position
		}
	}
}

func (s *sequencer) keep(j *job, i int) {
	s.kept = append(s.kept, uint32(i))
	if j.def.Upsert == nil && (!j.def.Dedup || !s.batch.Replicated) {
		return
	}
	m, o := &j.messages[i], &j.decoder.Outcomes[i]
	_, unfloored := slices.BinarySearch(s.unfloored, uint32(i))
	s.batch.Versions = append(s.batch.Versions, upsert.Version{
		Origin: originOf(m), Offset: m.Offset, Position: o.Position, Backfill: s.backfill, Recent: s.recent, Unfloored: unfloored,
		Event: o.Kind != debezium.Plain, Delete: o.Deletes(), Tombstone: o.Kind == debezium.Tombstone,
	})
}

func (s *sequencer) reject(m *decode.Message, cause error) {
	r := table.Rejection{Partition: m.Partition, Offset: m.Offset, Key: m.Key, Value: m.Value, Size: m.Size, Reason: cause.Error(), At: time.Now()}
	if p := s.partitions[m.Partition]; p != nil {
		r.Topic = p.Topic
	}
	if fault, ok := errors.AsType[*bug.Error](cause); ok {
		s.log.Error("a message made the decoder panic", "table", s.batch.Definition.Name, "partition", m.Partition, "offset", m.Offset,
			"error", fault, "stack", string(fault.Stack))
	}
	s.batch.Rejections = append(s.batch.Rejections, r)
}

// pick returns the rows that are kept.
func (s *sequencer) pick(j *job, needs []need, stored *vector.Batch) []*vector.Vector {
	switch {
	case len(s.kept) == 0:
		return nil
	case len(s.kept) == len(j.messages) && len(needs) == 0:
		return j.decoder.Columns
	}
	for len(j.picked) < len(j.decoder.Columns) {
		j.picked = append(j.picked, &vector.Vector{})
	}
	picked := j.picked[:len(j.decoder.Columns)]
	for column, decoded := range j.decoder.Columns {
		v, rest := picked[column], s.kept
		v.Reset(decoded.Type)
		for i := range needs {
			n, o := &needs[i], &j.decoder.Outcomes[needs[i].message]
			at, kept := slices.BinarySearch(rest, uint32(n.message))
			if !kept {
				continue
			}
			v.AppendRows(decoded, rest[:at])
			switch rest = rest[at+1:]; {
			case n.decodedAt >= 0:
				v.AppendRow(j.helper.Columns[column], n.decodedAt)
			case o.Deletes() && leavesValues(n, o):
				v.AppendRow(stored.Columns[column], n.own.stored)
			default:
				v.AppendRow(decoded, n.message)
			}
		}
		v.AppendRows(decoded, rest)
	}
	return picked
}
