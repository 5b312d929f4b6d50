package table

import (
	"slices"
	"time"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/upsert"
)

// markerLife is the least time for which a delete is remembered: as long as Kafka keeps a message by default.
const markerLife = 7 * 24 * time.Hour

// A milestone is how far the table had read its topic at some time. It dates rows, which store no time of arrival.
type milestone struct {
	at      time.Time
	cursors []Cursor
}

// milestones are the latest two, which are at least markerLife apart. So all that is before the older is that old.
type milestones struct{ older, newer milestone }

func (m *milestones) pass(next milestone) { m.older, m.newer = m.newer, next }

// passMilestoneIfDue notes a milestone, under the lock, and returns when to look again.
func (c *committer) passMilestoneIfDue() time.Duration {
	s := c.state
	if c.Definition().Upsert != nil && slices.ContainsFunc(s.cursors, isPartition) &&
		(len(s.milestones.newer.cursors) == 0 || time.Since(s.milestones.newer.at) >= markerLife) {
		next := milestone{at: time.Now(), cursors: slices.DeleteFunc(slices.Clone(s.cursors), func(c Cursor) bool { return !isPartition(c) })}
		for i := range next.cursors {
			next.cursors[i].State = nil
		}
		s.milestones.pass(next)
		c.pending.passMilestone(next)
	}
	return quietAfter
}

func isPartition(c Cursor) bool { return c.Partition >= 0 && c.Topic != "" && c.Next > 0 }

// markerHorizon returns which markers a merge may drop. A partition that has had no message since the older
// milestone counts as idle, not as behind. If none has had one the table may be cut off, and nothing is dropped.
func (s *state) markerHorizon() upsert.MarkerHorizon {
	h, moving := upsert.MarkerHorizon{Offsets: map[uint16]int64{}}, false
	then, matched := s.milestones.older.cursors, 0
	for _, c := range s.cursors {
		if !isPartition(c) {
			continue
		}
		var before int64
		if i := slices.IndexFunc(then, func(old Cursor) bool { return old.Topic == c.Topic && old.Partition == c.Partition }); i >= 0 {
			if then[i].TopicID != c.TopicID || then[i].Next > c.Next { // offsets have begun anew, and date nothing
				return upsert.MarkerHorizon{}
			}
			before, matched = then[i].Next, matched+1
		}
		origin := uint16(c.Partition + 1)
		if other, twice := h.Offsets[origin]; !twice || before < other { // a row does not say which topic it is from
			h.Offsets[origin] = before
		}
		if c.Next == before {
			continue
		}
		if moving = true; c.Last.Known && (!h.Passed.Known || c.Last.Compare(h.Passed) < 0) {
			h.Passed = c.Last
		}
	}
	if !moving || matched == 0 {
		return upsert.MarkerHorizon{}
	}
	return h
}

func (m *milestone) append(dst []byte) []byte {
	return appendCursors(codec.AppendInt(dst, m.at.UnixMicro()), m.cursors)
}

func readMilestone(r *codec.Reader) milestone {
	m := milestone{at: time.UnixMicro(r.Int()), cursors: readCursors(r)}
	for i := range m.cursors {
		m.cursors[i].State = nil // which is the file's memory
	}
	return m
}

func (m *milestones) append(dst []byte) []byte { return m.newer.append(m.older.append(dst)) }

func readMilestones(r *codec.Reader) milestones {
	return milestones{older: readMilestone(r), newer: readMilestone(r)}
}
