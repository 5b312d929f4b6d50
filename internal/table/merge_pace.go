package table

import (
	"context"
	"time"
)

// catchingUpRate is the rows a second above which ingest is taken to want the processor for itself.
const catchingUpRate = 100_000

// NoteBacklog tells the table whether its source holds more than it could fetch at once. If so it counts as catching
// up, however few rows a second a slow machine or large messages allow. That lapses unless it is said again.
func (t *Table) NoteBacklog(more bool) {
	if !more {
		t.backlog.Store(nil)
		return
	}
	now := time.Now()
	t.backlog.Store(&backlog{since: now.Add(-max(t.backlogAge(), 0)), until: now.Add(t.limits.merge.still)})
}

type backlog struct{ since, until time.Time }

// backlogAge returns how long the source has had a backlog, or -1 if it has none.
func (t *Table) backlogAge() time.Duration {
	if b := t.backlog.Load(); b != nil && time.Now().Before(b.until) {
		return time.Since(b.since)
	}
	return -1
}

// A pacer watches how fast rows arrive, and keeps the merger to its share of a core.
type pacer struct {
	table *Table

	stored      int64 // when it last looked
	looked      time.Time
	lastRow     time.Time
	fast        bool
	workingFrom time.Time
}

func (p *pacer) load() load {
	const window = 100 * time.Millisecond // no shorter, or the gap between two batches would pass for calm
	limits, now, stored := &p.table.limits.merge, time.Now(), p.table.stored.Load()
	if since := now.Sub(p.looked); since >= min(window, limits.tick) {
		if stored != p.stored {
			p.lastRow = now
		}
		p.fast = float64(stored-p.stored) > catchingUpRate*since.Seconds() || p.table.backlogAge() >= 0
		p.stored, p.looked = stored, now
		p.table.catchingUp.Store(p.fast)
	}
	switch calm := now.Sub(p.lastRow); {
	case p.fast:
		return catchingUp
	case stored != p.stored || calm < limits.still:
		return flowing
	case calm < limits.settled:
		return still
	}
	return settled
}

// resume begins a stretch of work.
func (p *pacer) resume() { p.workingFrom = time.Now() }

// rest ends a stretch of work and begins the next. In between it sleeps, so that merging takes a tenth of a core
// while ingest catches up, and half of one while rows flow.
func (p *pacer) rest(ctx context.Context) {
	const shortest, nap = 2 * time.Millisecond, 100 * time.Millisecond
	worked, began := time.Since(p.workingFrom), time.Now()
	if worked < shortest {
		return
	}
	for ctx.Err() == nil && p.table.urgent.Load() == 0 {
		left := [...]time.Duration{flowing: 1, catchingUp: 9}[p.load()]*worked - time.Since(began)
		if left <= 0 {
			break
		}
		select {
		case <-time.After(min(left, nap)):
		case <-ctx.Done():
		}
	}
	p.resume()
}
