package table

import (
	"errors"
	"runtime"
	"time"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/upsert"
)

// recountAfter is how often an idle merger looks for markers that have passed the horizon.
const recountAfter = time.Hour

// mergeSlots bounds the merges that all tables of the process run unasked, and so their memory.
var mergeSlots = make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/4))

// Activity is what a table has merged since it was opened.
type Activity struct {
	Merging      bool
	Merges, Rows int64  // finished, and written by those
	Problem      string // why the latest merge failed; it will be tried again
}

// Activity returns how merging stands.
func (t *Table) Activity() Activity { return *t.activity.Load() }

// A merger is the goroutine that chooses and runs a table's merges. Only it unmaps files while the table is open.
type merger struct {
	*Table
	pace    pacer
	retired []retirement // oldest first

	shunned   map[uint64]time.Time // by sequence, until when
	cramped   []uint64             // those of them whose merge found no room
	outlived  map[uint64]int       // by sequence, the markers behind the horizon
	recounted time.Time
}

// A retirement is what a merge replaced, which readers that have seen fewer merges may still use.
type retirement struct {
	merges    int
	sequences []uint64
	numbers   []uint32
}

func newMerger(t *Table) *merger {
	now := time.Now()
	return &merger{Table: t, pace: pacer{table: t, looked: now, lastRow: now}, shunned: map[uint64]time.Time{}}
}

func (m *merger) run() {
	tick := m.limits.merge.tick
	for wait := tick; ; {
		var changed <-chan struct{}
		var alarm <-chan time.Time
		if tick > 0 {
			alarm = time.After(wait)
		}
		if wait > tick {
			changed = m.changed
		}
		select {
		case <-m.stop:
			return
		case e := <-m.errands:
			m.runErrand(e)
			wait = tick
		case <-changed:
			wait = tick
		case <-alarm:
			wait = recountAfter
			_ = m.contain(func() { wait = m.step() })
		}
	}
}

// step does the next thing that is due, and returns when to look again.
func (m *merger) step() time.Duration {
	m.reclaim()
	if m.Err() != nil {
		return recountAfter
	}
	limits, now, all := &m.limits.merge, m.pace.load(), m.candidates()
	r, full := limits.choose(all, now), m.Full() != nil
	if full {
		r = limits.chooseCheapest(all, now)
	}
	switch {
	case m.stuck() != nil:
		return limits.tick
	case full && r.to == r.from && m.sealingFreesRoom():
		_ = m.Seal(m.life) // if it has to wait, Full says so
		return limits.tick
	case r.to > r.from:
		before := m.Activity().Merges
		if !m.tryMerge(r.sequences(all)) {
			return limits.tick
		} else if full && m.Activity().Merges > before {
			// The next merge needs the room of what this one replaced, even if a checkpoint is already removing that.
			_ = m.checkpointNow(m.life) // if it has to wait, Full says so
		}
		return 0
	}
	m.clearProblem()
	if m.tidy(now) {
		return 0
	}
	if now == settled && !full && len(m.retired)+len(m.shunned) == 0 {
		return recountAfter
	}
	return limits.tick
}

// tryMerge waits for the table's turn, and reports false if something else came in between.
func (m *merger) tryMerge(sequences []uint64) bool {
	select { // which serves tables in the order in which they came
	case mergeSlots <- struct{}{}:
		defer func() { <-mergeSlots }()
	case e := <-m.errands:
		m.runErrand(e)
		return false
	case <-m.stop:
		return false
	}
	select {
	case m.moving <- struct{}{}:
		defer m.endMoving()
	default:
		return false
	}
	if err := m.merge(m.life, sequences, nil); err != nil && m.life.Err() == nil && !errors.Is(err, errOvertaken) && !errors.Is(err, ErrClosed) {
		m.noteFailure(err, sequences)
	}
	return true
}

// tidy seals a consuming segment with many dead rows, for a merge to follow, or else uses a pause in ingest to
// get rid of a long log and of replaced files. It reports whether it did either.
func (m *merger) tidy(now load) bool {
	snapshot, limits := m.shelf.latest(), &m.limits.merge
	var consuming candidate
	if n := len(snapshot.Segments); n > 0 && !snapshot.Segments[n-1].Sealed {
		consuming = candidateOf(snapshot.Segments[n-1])
	}
	many := 4 * limits.fewRows
	if now == flowing {
		many = max(16*many, int(snapshot.Rows/4))
	}
	if now < catchingUp && consuming.dead >= many && limits.wasteful(&consuming, now) {
		return m.Seal(m.life) == nil
	}
	if now > still {
		return false
	}
	longLog := m.logBytes.Load() > int64(max(m.limits.logBytesAtExit, consuming.bytes/logToConsuming))
	return (m.hasObsolete() || longLog) && m.checkpointNow(m.life) == nil
}

// hasObsolete reports whether replaced files wait for a checkpoint to begin.
func (m *merger) hasObsolete() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.state.obsolete) > 0
}

// candidates describes the sealed segments.
func (m *merger) candidates() (all []candidate) {
	for sequence, until := range m.shunned {
		if time.Now().After(until) {
			delete(m.shunned, sequence)
		}
	}
	segments := m.shelf.latest().Segments
	if time.Since(m.recounted) >= recountAfter {
		m.countOutlived(segments)
	}
	for _, v := range segments {
		if v.Sealed {
			c := candidateOf(v)
			c.dead += min(m.outlived[c.sequence], v.markers)
			c.unindexed = v.unindexed(m.Definition())
			_, c.shunned = m.shunned[c.sequence]
			all = append(all, c)
		}
	}
	return all
}

func (m *merger) countOutlived(segments []*SegmentView) {
	var horizon upsert.MarkerHorizon
	_ = m.underLock(func() { horizon = m.state.markerHorizon() })
	m.outlived, m.recounted = map[uint64]int{}, time.Now()
	for _, v := range segments {
		for _, b := range v.Blocks {
			_ = bug.Guard(func() error { // a merge would report the damage
				rows, err := horizon.Outlived(b.Block, b.markers)
				m.outlived[v.sequence] += count(rows)
				return err
			})
		}
	}
}

// reclaim unmaps the files, and frees the block numbers, that no reader can see any more.
func (m *merger) reclaim() {
	for len(m.retired) > 0 && m.retired[0].merges <= m.shelf.mergesSeen() {
		old := m.retired[0]
		m.retired = m.retired[1:]
		if err := m.shelf.drop(old.sequences); err != nil {
			m.log.Error("unmapping segment files failed", "error", err)
		}
		m.mu.Lock()
		m.state.free = append(m.state.free, old.numbers...)
		m.mu.Unlock()
		for _, sequence := range m.cramped { // a file keeps its room for as long as it is mapped
			delete(m.shunned, sequence)
		}
		m.cramped = nil
	}
}

func (m *merger) report(change func(*Activity)) {
	next := m.Activity()
	change(&next)
	m.activity.Store(&next)
}
