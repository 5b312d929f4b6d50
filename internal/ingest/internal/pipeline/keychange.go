package pipeline

import (
	"maps"

	"github.com/gamay-db/gamay/internal/ingest/internal/debezium"
	"github.com/gamay-db/gamay/internal/ingest/internal/decode"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/upsert"
)

// A key change is a delete of the old key and a create of the new one, at one position and often in two partitions.
// The create's unchanged values travel in the delete's marker. So the create must wait for the marker, and whatever
// uses the old key again must wait for the create.

// maxLeaving bounds a cursor's State. A partition that is this many key changes ahead waits for the others.
const maxLeaving = 128

// waits holds the partition back if the message is early, and reports whether it did. n is nil for most.
func (s *sequencer) waits(j *job, i int, p *partition, n *need) bool {
	m, o := &j.messages[i], &j.decoder.Outcomes[i]
	forCreate := patience
	if !o.Sequenced || j.def.Filter != "" || s.guard != nil { // it may have come and left no trace, or gone to another shard
		forCreate = grace
	}
	if len(p.leaving) > 0 && (o.IsRow() || o.Unchanged) {
		old := s.keyAt(j.def, j.decoder.Columns, i).hash
		if at, leaving := p.leaving[old]; leaving && !isBelow(o.Position, at) && (o.Position != at || !o.Deletes()) {
			if s.holdBack(p, m.Offset, at, forCreate, func() (bool, error) { _, still := p.leaving[old]; return !still, nil }) {
				return true
			}
			delete(p.leaving, old)
		}
	}
	switch {
	case n == nil || n.other.columns == nil:
	case o.Deletes() && len(p.leaving) >= maxLeaving:
		hasRoom := func() (bool, error) {
			maps.DeleteFunc(p.leaving, func(_ uint64, at upsert.Position) bool { return s.othersHavePassed(p, at) })
			return len(p.leaving) < maxLeaving/2, nil
		}
		if room, _ := hasRoom(); !room {
			if s.holdBack(p, m.Offset, o.Position, forCreate, hasRoom) {
				return true
			}
			clear(p.leaving)
		}
	case o.Unchanged && !s.hasLeft(n.other.Found, o):
		def, event, keys := j.def, *o, takeKeys(j.def, n.other.columns, []uint32{uint32(n.other.row)})
		return s.holdBack(p, m.Offset, o.Position, grace, func() (bool, error) {
			_, found, err := s.table.Lookup(def, keys)
			return err == nil && s.hasLeft(found[0], &event), err
		})
	}
	return false
}

// hasLeft reports whether a create has nothing more to expect of its old key.
func (s *sequencer) hasLeft(old table.Found, create *decode.Outcome) bool {
	return isMarkerOf(old, create) || old.Exists && isBelow(create.Position, old.Position) || isBelow(create.Position, s.floor())
}

// isMarkerOf goes by the change's own LSN, since the rest of a sequence can differ on a replay. A stream that is
// not sequenced may give a delete no position of its own.
func isMarkerOf(old table.Found, o *decode.Outcome) bool {
	return old.Deleted && (!o.Sequenced || old.Position.Low == o.Position.Low)
}

// noteKeyChange keeps count of the halves that have been admitted.
func (s *sequencer) noteKeyChange(p *partition, o *decode.Outcome, n *need) {
	if p.keysChange = true; !o.Deletes() {
		for _, q := range s.partitions {
			if at, leaving := q.leaving[n.other.hash]; leaving && !isBelow(o.Position, at) {
				delete(s.move(q.Partition).leaving, n.other.hash)
			}
		}
		return
	}
	created := n.other.Exists && !isBelow(n.other.Position, o.Position) && (o.Position.Known || !n.other.Deleted)
	if o.IsRow() && len(s.partitions) > 1 && n.own.Exists && n.other.columns != nil && !n.keepsKey() && !created {
		p.leaving[n.own.hash] = o.Position
	}
}

// keepsKey reports whether a key change is none to the table, whose key is not the source's.
func (n *need) keepsKey() bool { return n.other.columns != nil && n.other.hash == n.own.hash }

// isOvertaken reports whether a delete would remove the row that its own create has written from another partition.
func (n *need) isOvertaken(m *decode.Message, o *decode.Outcome) bool {
	return o.Kind == debezium.Delete && n.keepsKey() && n.own.Exists && !n.own.Deleted &&
		n.own.Origin != originOf(m) && o.Position.Known && n.own.Position == o.Position
}

// isDoubted reports whether a replayed event is a create that may have gone without its values the first time.
func (p *partition) isDoubted(o *decode.Outcome) bool {
	return p.doubted.Known && o.KeyChange && o.Unchanged && (!isBelow(o.Position, p.doubted) || o.Position.Low == p.doubted.Low)
}

// pastOf returns the stored rows that may hold a message's unchanged values.
func pastOf(n *need, o *decode.Outcome) (rows []int) {
	own, old := n.own, n.other
	if !o.KeyChange {
		// A marker has the values of an earlier row, unless this is a replay of that row.
		if own.Exists && (!own.Deleted || !isBelow(own.Position, o.Position)) {
			rows = append(rows, own.stored)
		}
		return rows
	}
	// A live old row is as good as its marker when the delete was filtered out, or is lost.
	if isMarkerOf(old.Found, o) || old.Exists && !old.Deleted && !isBelow(o.Position, old.Position) {
		rows = append(rows, old.stored)
	}
	// On a replay the new key has the values already, while the old one may have been used again.
	if own.Exists && own.Position.Known && o.Position.Known && !isBelow(own.Position, o.Position) && (!n.doubted || rows == nil) {
		rows = append([]int{own.stored}, rows...)
	}
	return rows
}

// leavesValues reports whether a key change's delete should keep the stored row's values in its marker.
func leavesValues(n *need, o *decode.Outcome) bool {
	if n.own.Deleted {
		return isMarkerOf(n.own.Found, o)
	}
	return n.own.Exists && (n.standing != replayed || !isBelow(o.Position, n.own.Position))
}
