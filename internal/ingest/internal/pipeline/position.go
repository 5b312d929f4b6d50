package pipeline

import (
	"fmt"
	"time"

	"github.com/gamay-db/gamay/internal/ingest/internal/debezium"
	"github.com/gamay-db/gamay/internal/ingest/internal/decode"
	"github.com/gamay-db/gamay/internal/upsert"
)

// A standing is how an event relates to those before it.
type standing uint8

const (
	fresh     standing = iota
	replayed           // lower than an earlier one of its partition, and no newer: the connector has sent it before
	fallen             // lower than an earlier one, and yet newer: the source's positions have started again
	unfloored          // a row of a repeated snapshot whose position says nothing of its age
)

// clockSlack is by how much a change must be newer than all others before another partition's position counts
// against it. Partitions are read at their own pace, and MySQL stamps a change with the start of its statement.
const clockSlack = int64(10 * time.Minute / time.Millisecond)

// place gives an event the position that it is stored with, and changes nothing else.
func (s *sequencer) place(p *partition, o *decode.Outcome) standing {
	at, last := &o.Position, p.Last
	if !at.Known {
		if o.Kind != debezium.Plain && p.Partition >= 0 {
			*at = last
		}
		return fresh
	}
	if at.Epoch = last.Epoch; at.Phase == 0 {
		return s.placeSnapshot(p, at)
	}
	// PostgreSQL's first transaction after a start or a snapshot does not know the commit before it.
	ordered := at.High != 0 || o.Sequenced // an LSN alone is not in the order of commits
	if at.High == 0 && last.Phase == 1 && at.Low >= max(last.High, last.Low) {
		at.High = last.High
	}
	if at.High < s.resnapshot && at.Low >= s.resnapshot {
		at.High = s.resnapshot
	}
	// A truncate locks its table, so a change with a greater LSN follows it, whichever commit the connector remembers.
	if o.Sequenced && !o.Snapshot {
		if floor := s.floor(); floor.Known && floor.Epoch == at.Epoch && at.Low > floor.Low {
			at.High = max(at.High, floor.High)
		}
	}
	switch {
	case o.Snapshot && isBelow(*at, last):
		*at = last
	case o.ChangedAt == 0 || !ordered:
	case o.ChangedAt <= p.top.changedAt:
		if isBelow(*at, p.top.Position) {
			return replayed
		}
	case hasFallen(o, p.top.Position), o.ChangedAt > s.top.changedAt+clockSlack && hasFallen(o, s.top.Position):
		return fallen
	}
	return fresh
}

// hasFallen wants both numbers of a sequence lower, since the first is the connector's own and can lag after a restart.
func hasFallen(o *decode.Outcome, from upsert.Position) bool {
	return isBelow(o.Position, from) && (!o.Sequenced || o.Position.High < from.High && o.Position.Low < from.Low)
}

// placeSnapshot tells the initial snapshot, which comes before every change, from a later one, which takes its place
// among them.
func (s *sequencer) placeSnapshot(p *partition, at *upsert.Position) standing {
	if *at == p.Last {
		return fresh
	}
	lifted := *at
	if lifted.Phase = 1; at.High == 0 {
		lifted.High = at.Low // every commit that PostgreSQL's snapshot shows came before its LSN
	}
	reaches := func(q upsert.Position) bool { return !isBelow(lifted, q) && (at.High != 0 || at.Low >= q.Low) }
	if p.Last.Phase == 1 && !reaches(p.Last) {
		highest := peak{Position: p.Last}
		highest.raise(s.top.Position, 0)
		highest.raise(s.floor(), 0)
		*at = highest.Position
		return unfloored
	}
	if floor := s.floor(); p.Last.Phase == 1 || floor.Known && floor.Epoch == at.Epoch && reaches(floor) && lifted != floor {
		if at.High == 0 {
			p.resnapshot, s.resnapshot = at.Low, max(s.resnapshot, at.Low)
		}
		*at = lifted
	}
	return fresh
}

// pass records that a partition has reached an event.
func (s *sequencer) pass(p *partition, o *decode.Outcome, is standing) {
	if !o.Position.Known || o.Kind == debezium.Plain {
		return
	}
	if p.Last = o.Position; is == fresh && o.ChangedAt != 0 && o.Position.Phase == 1 {
		if p.top.raise(o.Position, o.ChangedAt); p.top.Position == o.Position {
			p.sender = o.Sender
		}
		s.top.raise(o.Position, o.ChangedAt)
	}
}

// dropsReplay reports whether to drop an event that has been applied before. Applying a replay heals itself, and
// trusts positions less, so that is the rule. But once keys change, it could hand a row the large values of a later
// row with the same key. What is dropped is lost for good, so it must be certain that this partition has had it.
func (s *sequencer) dropsReplay(p *partition, m *decode.Message, o *decode.Outcome) bool {
	switch {
	case !p.keysChange || !o.Sequenced || p.isDoubted(o):
		return false
	case o.Sender != p.sender: // another connector's progress says nothing of this one's
		return false
	case o.Truncates(): // like any record without a key, it went to any partition, and may not have arrived
		return s.floor().Known && !isBelow(s.floor(), o.Position)
	}
	// The rest of a transaction that was cut short can follow an older commit than its start did.
	continues := o.Position.Low > p.top.Low && (o.ChangedAt == p.top.changedAt || o.Position.Low >= p.top.High)
	return len(m.Key) > 0 && !continues
}

// gapAt returns the Gap if an event that has fallen would be lost to a truncate, or is one that would miss rows.
func (s *sequencer) gapAt(m *decode.Message, o *decode.Outcome) error {
	switch floor := s.floor(); {
	case o.Truncates() && o.Position != floor:
		return newGap(m, "this truncate would leave older rows in place")
	case (o.IsRow() || o.Unchanged) && isBelow(o.Position, floor):
		return newGap(m, "an earlier truncate would drop this change")
	}
	return nil
}

// checkFallen returns a Gap if one of the messages would lose to an older version from another partition.
func (s *sequencer) checkFallen(j *job, messages []uint32) error {
	if len(messages) == 0 {
		return nil
	}
	_, found, err := s.table.Lookup(j.def, takeKeys(j.def, j.decoder.Columns, messages))
	for at, f := range found {
		m, o := &j.messages[messages[at]], &j.decoder.Outcomes[messages[at]]
		if f.Exists && f.Origin != originOf(m) && isBelow(o.Position, f.Position) {
			return newGap(m, "this change would lose to an older version of its key from another partition")
		}
	}
	return err
}

func newGap(m *decode.Message, effect string) *Gap {
	return &Gap{m.Partition, m.Offset, fmt.Sprintf(
		"the database's positions have started again from lower down, as after a failover or a restore, and %s", effect)}
}

// floor returns the table's truncate floor, which nothing else can move during a round.
func (s *sequencer) floor() upsert.Position {
	if !s.floorRead {
		s.floorRead, s.lastFloor = true, s.table.Floor()
	}
	return s.lastFloor
}

func originOf(m *decode.Message) uint16 { return uint16(m.Partition + 1) }
