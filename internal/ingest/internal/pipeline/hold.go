package pipeline

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/gamay-db/gamay/internal/upsert"
)

// How long the other half of a key change is awaited when no partition has anything left to read. The connector sends
// both together, unless it dies between them and sends them again when it is back.
const (
	grace    = 2 * time.Second // for a delete, since its replay mends the row
	patience = 5 * time.Minute // for a create, since its values are gone once the old key is used again
)

// A hold keeps a partition at one offset until another has caught up with a key change.
type hold struct {
	position upsert.Position // of that change
	deadline time.Time
	isOver   func() (bool, error)
}

// rewinds is how the applier tells a run's writers what to read again.
type rewinds struct {
	mu       sync.Mutex
	honoured bool // the source asks, and so can read a record twice
	held     map[int32]rewind
	lastHeld time.Time
}

type rewind struct {
	offset   int64
	released bool
	since    time.Time
}

// Resume returns where to read a partition from: next, or the offset at which it was held back. ok is false while
// it still is. A source that can read again calls it for every partition between one Flush and the next read.
func (w *Writer) Resume(partition int32, next int64) (from int64, ok bool) {
	r := &w.run.rewinds
	r.mu.Lock()
	defer r.mu.Unlock()
	r.honoured = true
	at, held := r.held[partition]
	switch {
	case !held:
		return next, true
	case !at.released:
		w.open().marks = append(w.open().marks, mark{partition: partition}) // a job makes the applier look at the time
		return next, false
	}
	delete(r.held, partition)
	w.open().resumed = append(w.open().resumed, partition)
	return at.offset, true
}

// IsHolding reports whether a partition is held back, or was a moment ago. The source should then read little at a
// time, wait for nothing, and call Reached.
func (w *Writer) IsHolding() bool {
	r := &w.run.rewinds
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.held) > 0 || time.Since(r.lastHeld) < time.Second
}

// Reached says that a partition has nothing after what has been written.
func (w *Writer) Reached(partition int32) {
	j := w.open()
	j.marks = append(j.marks, mark{partition: partition, atEnd: time.Now().UnixNano()})
}

// Exhausted says that this run will read no more of a partition than has been written, so none need wait for it.
func (w *Writer) Exhausted(partition int32) {
	j := w.open()
	j.marks = append(j.marks, mark{partition: partition, atEnd: math.MaxInt64})
}

// Held describes a partition of the stream that has been held back for at least a given time, or returns nil.
func (p *Pipeline) Held(atLeast time.Duration) error {
	r := p.streaming.Load()
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, partition := range slices.Sorted(maps.Keys(r.held)) {
		if at := r.held[partition]; !at.released && time.Since(at.since) >= atLeast {
			return fmt.Errorf("partition %d has waited at offset %d for %v, for the other half of a key change from another partition; "+
				"check that the connector is running. The wait ends at most %v after it began, once the other partitions have been read",
				partition, at.offset, time.Since(at.since).Round(time.Second), patience)
		}
	}
	return nil
}

// holdBack stops a partition before a message, unless waiting is of no use, and reports whether it did.
func (s *sequencer) holdBack(p *partition, offset int64, position upsert.Position, wait time.Duration, isOver func() (bool, error)) bool {
	r := s.rewinds
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.honoured || p.excused == offset || s.othersHavePassed(p, position) {
		return false
	}
	p.Next, p.atEnd, p.dropping, p.hold = offset, 0, true, &hold{position, time.Now().Add(wait), isOver}
	r.held[p.Partition] = rewind{offset: offset, since: time.Now()}
	s.holding++
	return true
}

// othersHavePassed reports whether all that the other partitions have up to a position has been applied.
func (s *sequencer) othersHavePassed(p *partition, position upsert.Position) bool {
	for _, q := range s.partitions {
		if q != p && !q.hasPassed(position) {
			return false
		}
	}
	return true
}

func (p *partition) hasPassed(position upsert.Position) bool {
	return position.High != 0 && isBelow(position, p.Last)
}

// reviewHolds releases the partitions that have what they waited for, or never will.
func (s *sequencer) reviewHolds() error {
	for _, p := range s.partitions {
		if p.hold == nil {
			continue
		}
		over, err := p.hold.isOver()
		switch {
		case err != nil:
			return err
		case over:
		case s.isHopeless(p):
			p.excused = p.Next
		default:
			continue
		}
		p.hold, s.holding = nil, s.holding-1
		s.rewinds.mu.Lock()
		s.rewinds.held[p.Partition], s.rewinds.lastHeld = rewind{offset: p.Next, released: true}, time.Now()
		s.rewinds.mu.Unlock()
	}
	return nil
}

// isHopeless reports whether no other partition can still bring what p waits for. Of several that wait for each
// other, the one at the earliest change gives up.
func (s *sequencer) isHopeless(p *partition) bool {
	h := p.hold
	for _, q := range s.partitions {
		switch {
		case q == p || q.hasPassed(h.position):
		case q.hold != nil:
			if time.Now().Before(h.deadline) || isBelow(q.hold.position, h.position) {
				return false
			}
		case q.atEnd < h.deadline.UnixNano():
			return false
		}
	}
	return true
}
