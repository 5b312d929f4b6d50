package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gamay-db/gamay/internal/infer"
	"github.com/gamay-db/gamay/internal/ingest/internal/pipeline"
	"github.com/gamay-db/gamay/internal/pg"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/turn"
)

// statusAge is how old the survey behind a status may be, and statusPatience how long a status waits for a newer one.
const statusAge, statusPatience = 500 * time.Millisecond, time.Second

var errLeft = errors.New("the table has left its mirror")

// A Table is what a mirror needs of one of its tables.
type Table struct {
	Store    *table.Table
	Pipeline *pipeline.Pipeline
	Paused   bool
	// AddColumns widens the table's definition. Rebuild starts to fill its successor, and is nil in a successor.
	// Both must give up when their context ends.
	AddColumns func(context.Context, []infer.Field) error
	Rebuild    func(ctx context.Context, cause string) error
}

// A Member is a table in its mirror, under one config.
type Member struct {
	Table
	mirror *mirror
	config schema.Postgres
	life   context.Context // ends when it leaves
	end    context.CancelFunc
	asking sync.WaitGroup // for a rebuild
	inStep atomic.Bool    // a stream has made a cut with it

	copiedRows, copiedPieces, pieces atomic.Int64

	// These are under the mirror's lock.
	gap       error     // why it will never be exact again
	drift     string    // how its source has changed rows without logging them
	problem   error     // why its last snapshot failed
	retryAt   time.Time // of the snapshot
	rebuildAt time.Time // when it last asked for one
}

func (t *Member) name() string       { return t.Store.Definition().Name }
func (t *Member) source() pg.Name    { return pg.Name{Schema: t.config.Schema, Table: t.config.Table} }
func (t *Member) progress() progress { return progressOf(t.Store.Cursors()) }

func (t *Member) origin() origin {
	o, _ := originOf(t.Store.Cursors()) // Join has read it
	return o
}

func (t *Member) show(at uint64) { t.Store.Show(table.Cut{Group: t.config.Mirror, At: at}) }

// showStored labels a store that has just been opened. A crash may have left it within a transaction.
func (t *Member) showStored() {
	if p := t.progress(); p.isWhole() {
		t.show(p.through)
	} else {
		t.Store.Show(table.Cut{Group: t.config.Mirror, Partial: true})
	}
}

// IsTorn reports a table that has its snapshot, and has stored only a part of some transactions.
func (t *Member) IsTorn() bool {
	p := t.progress()
	return p.through > 0 && !p.isWhole()
}

// widen gives the table the columns that it lacks, if it takes new ones.
func (t *Member) widen(ctx context.Context, columns []pg.Column) error {
	def := t.Store.Definition()
	var fields []infer.Field
	for _, c := range columns {
		if def.Debezium.AutoAddColumns && wants(def, c.Field) && !hasColumn(def, c.Field) {
			fields = append(fields, infer.Field{Name: c.Field, Type: c.ColumnType()})
		}
	}
	if fields == nil || t.AddColumns == nil {
		return nil
	}
	if err := t.AddColumns(ctx, fields); err != nil {
		return fmt.Errorf("add the column %q: %w", fields[0].Name, err)
	}
	return nil
}

// Await returns once queries see every commit from before the call. It fails at once if the table has stopped or its
// mirror is paused. If ctx ends first, the error wraps ctx's and names what is holding the table up.
func (t *Member) Await(ctx context.Context) error {
	m := t.mirror
	m.mu.Lock()
	m.asked++
	asked, end := m.asked, uint64(0)
	m.mu.Unlock()
	turn.Nudge(m.wake)
	var final error
	err := m.await(ctx, func() bool {
		if end == 0 && m.answered >= asked {
			end = m.logEnd
		}
		final = cmp.Or(context.Cause(t.life), t.Store.Err(), t.stoppedLocked(), m.pauseLocked())
		return final != nil || end > 0 && t.inStep.Load() && t.drift == "" && t.Store.Cut().At >= end
	})
	switch {
	case t.life.Err() != nil:
		return errLeft
	case err != nil:
		return fmt.Errorf("%w: %s", err, t.Explain())
	}
	return final
}

// stoppedLocked returns what will not pass without an operator.
func (t *Member) stoppedLocked() error {
	if t.gap == nil && t.drift != "" && !t.config.AutoRebuild {
		return fmt.Errorf("in %s, %s. PostgreSQL logs no rows for that, so the table may differ; rebuild it", t.source(), t.drift)
	}
	return t.gap
}

func (t *Member) problemLocked() error {
	return cmp.Or(t.stoppedLocked(), t.mirror.problem, t.problem, t.mirror.streamProblem)
}

// Explain says why the table is not up to date.
func (t *Member) Explain() string {
	m := t.mirror
	m.mu.Lock()
	defer m.mu.Unlock()
	switch problem, pieces := cmp.Or(t.problemLocked(), m.pauseLocked()), t.pieces.Load(); {
	case problem != nil:
		return problem.Error()
	case t.drift != "":
		return fmt.Sprintf("it is being rebuilt, because in %s %s", t.source(), t.drift)
	case t.Store.Cut().At > 0 || t.inStep.Load() || !m.isCopyingLocked(t):
		return "it is catching up with PostgreSQL"
	case pieces == 0:
		return "its snapshot starts once the transactions that are open in PostgreSQL have ended"
	default:
		return fmt.Sprintf("its snapshot is %d%% done", 100*t.copiedPieces.Load()/pieces)
	}
}

// A Status is how a member is doing. While PostgreSQL is away, its figures are the last known.
type Status struct {
	Problem error
	Stopped bool
	Warning string

	Slot         string
	Snapshot     bool    // is still to come, or under way
	Copied       float64 // of that, from 0 to 1
	CopiedRows   int64
	Shown, End   uint64 // places in the log: what queries see, and the latest
	RetainedWAL  int64  // bytes
	LastCommitAt time.Time
}

// Status asks PostgreSQL, but waits for it no longer than a second.
func (t *Member) Status(ctx context.Context) Status {
	m, since := t.mirror, time.Now().Add(-statusAge)
	ctx, cancel := context.WithTimeout(ctx, statusPatience)
	defer cancel()
	_ = m.await(ctx, func() bool { // the last survey will do
		if m.triedAt.Before(since) {
			turn.Nudge(m.wake)
		}
		return !m.triedAt.Before(since)
	})
	p := t.progress()
	m.mu.Lock()
	defer m.mu.Unlock()
	s := Status{
		Problem: t.problemLocked(), Stopped: t.stoppedLocked() != nil, Slot: m.slot, CopiedRows: t.copiedRows.Load(),
		Copied: float64(t.copiedPieces.Load()) / float64(max(t.pieces.Load(), 1)), Shown: t.Store.Cut().At,
	}
	s.Snapshot = p.through == 0 || s.Shown == 0 && m.isCopyingLocked(t) // progress is ahead of what is durable
	if s.End = max(s.Shown, m.seen.End); m.seen.slot != nil && m.seen.slot.Restart > 0 {
		s.RetainedWAL = max(int64(m.seen.End-m.seen.slot.Restart), 0)
	}
	if p.changes.Millis > 0 {
		s.LastCommitAt = time.UnixMilli(p.changes.Millis)
	}
	switch pause := m.pauseLocked(); {
	case pause != nil:
		s.Warning = pause.Error() + "; PostgreSQL keeps its log meanwhile"
	case t.drift != "" && t.config.AutoRebuild:
		s.Warning = fmt.Sprintf("in %s, %s. PostgreSQL logs no rows for that, so the table may differ until its rebuild has ended", t.source(), t.drift)
	case m.absentLocked() != "":
		s.Warning = fmt.Sprintf("PostgreSQL keeps its log for table %s, which is unavailable; mend or delete that", m.absentLocked())
	default:
		s.Warning = m.seen.outgrown(t)
	}
	return s
}

func (m *mirror) isCopyingLocked(t *Member) bool {
	return m.job != nil && slices.Contains(m.job.members, t)
}
