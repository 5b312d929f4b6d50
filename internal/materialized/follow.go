package materialized

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/turn"
)

const (
	// longestRest bounds the pause after a round, which is otherwise as long as the round was. So a busy view takes half
	// a core, and rows that change often are computed less often.
	longestRest = time.Second
	// longestHold is how long a view keeps old snapshots, and so merged files, while its tables show no whole state.
	longestHold = 10 * time.Second
	// mostHeldBack is the bytes of a table's replaced files that a round may always keep from being freed.
	mostHeldBack = 4 << 30
	// smallRound is the rows up to which a round is never traded for a build.
	smallRound = 1 << 16
)

// A follower is a view's goroutine.
type follower struct {
	*View
	query   *query.ViewQuery   // nil if it cannot be bound
	circuit *query.ViewCircuit // nil unless it holds the rows of pinned
	pinned  pins
	unwhole pins // the latest, if they could not be used

	heldSince      time.Time // of unwhole ones
	expectRemovals bool
	warned         bool // of a failure, in the log
	givenUp        bool // for passing a limit
}

// pins are a snapshot of each input.
type pins []*table.Snapshot

func (p *pins) replace(next pins) {
	for _, snapshot := range *p {
		snapshot.Release()
	}
	*p = next
}

// checkHeldBack fails once the pins keep more replaced files than both least and twice their table's own size. A round
// that takes so long, as a join of many rows with many can, would in time fill the disk.
func (p *pins) checkHeldBack(least int64) error {
	for _, snapshot := range *p {
		if replaced, own := snapshot.HeldBack(); replaced > max(least, 2*own) {
			return &sql.Error{
				Code: sql.ResourceLimit,
				Msg:  fmt.Sprintf("it is too slow, and has stopped: one round kept %.1f MiB of old files of table %q", mebibytes(replaced), snapshot.Definition.Name),
				Hint: "narrow its joins, and then CREATE OR REPLACE it",
			}
		}
	}
	return nil
}

func (p *pins) sources() []Source {
	sources := make([]Source, len(*p))
	for i, snapshot := range *p {
		sources[i] = Source{snapshot.Definition, snapshot.Cursors}
	}
	return sources
}

func (v *View) follow() {
	defer close(v.ended)
	f := &follower{View: v}
	defer f.forget()
	for v.life.Err() == nil {
		began := time.Now()
		v.behindSince.CompareAndSwap(0, began.UnixMicro())
		ticket := v.asked.Load()
		if f.givenUp {
			f.showError(v.shown.Load().err, ticket)
		} else if err := bug.Guard(func() error { return f.round(ticket) }); err != nil && v.life.Err() == nil {
			f.fail(err, ticket)
		}
		if v.progress.Store(math.Float64bits(1)); f.unwhole == nil {
			v.behindSince.Store(0)
		}
		rested := time.Now().Add(min(time.Since(began), longestRest))
		f.awaitChange()
		v.behindSince.CompareAndSwap(0, time.Now().UnixMicro())
		select {
		case <-time.After(time.Until(rested)):
		case <-v.hurry:
		case <-v.life.Done():
		}
	}
}

// round brings the view up to the tables as they are now.
func (f *follower) round(ticket int64) error {
	if err := f.hold(f.bytes.Load()); err != nil { // another view's growth may have made this one the victim
		return err
	}
	next, err := f.pin()
	if err != nil {
		return err
	}
	if err := table.CheckWhole(next...); err != nil {
		f.holdBack(next, err)
		return nil
	}
	f.unwhole.replace(nil)
	old := f.pinned
	defer old.replace(nil)
	f.pinned = next
	deltas := f.changesSince(old)
	building, began := deltas == nil, time.Now()
	if building {
		if now := f.shown.Load(); now.err != nil {
			f.show(showing{query: f.query, served: now.served})
		}
		old.replace(nil)
		f.circuit = f.query.NewCircuit(f.expectRemovals)
		for _, snapshot := range next {
			deltas = append(deltas, snapshot.AllRows())
		}
	}
	answer, err := f.circuit.Apply(f.life, deltas, f.pacer())
	if err != nil {
		return err
	}
	if building {
		f.builds.Add(1)
		f.set.log.Info("built view", "view", f.name, "rows", answer.Rows, "bytes", f.bytes.Load(), "took", time.Since(began).Round(time.Millisecond))
	} else {
		f.changes.Add(rowsOf(deltas))
	}
	now := showing{query: f.query, err: f.circuit.Fault(), sources: next.sources(), served: ticket}
	if now.err == nil {
		now.answer = answer
	}
	f.show(now)
	f.answered.Store(true)
	return nil
}

// pacer returns what keeps one round within its bounds.
func (f *follower) pacer() func(progress float64, bytes int64) error {
	share, checked := turn.Begin(), time.Now()
	return func(progress float64, bytes int64) error {
		share.GiveWay()
		f.progress.Store(math.Float64bits(progress))
		if time.Since(checked) >= time.Second {
			if err := f.pinned.checkHeldBack(mostHeldBack); err != nil {
				return err
			}
			checked = time.Now()
		}
		return f.hold(bytes)
	}
}

// pin returns snapshots that have the definitions to which the query is bound.
func (f *follower) pin() (next pins, err error) {
	for f.life.Err() == nil {
		if f.stale.Swap(false) || f.query == nil {
			if err := f.bind(); err != nil {
				return nil, err
			}
		}
		for _, input := range f.query.Inputs {
			snapshot, err := f.set.tables.Pin(input.Name)
			if err != nil {
				next.replace(nil)
				return nil, err
			}
			if next = append(next, snapshot); snapshot.Definition != input {
				f.stale.Store(true)
			}
		}
		if !f.stale.Load() {
			return next, nil
		}
		next.replace(nil)
	}
	return nil, f.life.Err()
}

// bind binds the query again, and drops the circuit unless it still computes the same.
func (f *follower) bind() error {
	before := f.query
	q, err := query.PrepareView(f.life, f.name, f.create, f.set.tables.Find)
	if f.query = q; err != nil {
		f.query = nil
		return err
	}
	if before != nil && q.Equal(before) {
		q.Definition = before.Definition
		return nil
	}
	f.circuit = nil
	f.show(showing{query: q, served: f.shown.Load().served})
	return nil
}

// changesSince returns the deltas from the last round's snapshots, or nil if the view has to be built, or had better
// be: as after a truncate, when it is so far behind that more has changed than is there, or when most of it has gone.
func (f *follower) changesSince(old pins) (deltas []*table.Delta) {
	if f.circuit == nil {
		return nil
	}
	var live int64
	for i, snapshot := range f.pinned {
		d, leads := snapshot.ChangesSince(old[i])
		if !leads {
			return nil
		}
		deltas, live = append(deltas, d), live+snapshot.Rows
	}
	if !f.circuit.Takes(deltas) {
		f.expectRemovals = true
		return nil
	} else if rowsOf(deltas) > max(smallRound, live) || f.circuit.HasShrunk(live) {
		return nil
	}
	return deltas
}

func rowsOf(deltas []*table.Delta) (rows int64) {
	for _, d := range deltas {
		rows += d.Len()
	}
	return rows
}

// holdBack leaves the view as it is while its tables show a part of a source's transaction, or of its first snapshot.
func (f *follower) holdBack(latest pins, why error) {
	if f.unwhole == nil {
		f.heldSince = time.Now()
	} else if time.Since(f.heldSince) >= longestHold {
		f.circuit = nil
		f.pinned.replace(nil)
	}
	f.unwhole.replace(latest)
	now := *f.shown.Load()
	if now.waitsFor = why; now.answer == nil && now.err == nil {
		now.err = why
	}
	f.show(now)
}

// fail frees all that the view holds. It is tried again when the catalog changes, unless it has passed a limit.
func (f *follower) fail(err error, ticket int64) {
	f.forget()
	failure, worded := errors.AsType[*sql.Error](err)
	f.givenUp = worded && failure.Code == sql.ResourceLimit
	if panicked, ok := errors.AsType[*bug.Error](err); ok {
		f.set.log.Error("view failed", "view", f.name, "error", err, "stack", string(panicked.Stack))
	} else if errors.Is(err, table.ErrClosed) {
		f.set.log.Debug("a view's table has closed", "view", f.name) // and its host is about to stop the view
	} else if before := f.shown.Load().err; before == nil || before.Error() != err.Error() || !f.warned {
		f.warned = true
		f.set.log.Warn("view failed", "view", f.name, "error", err)
	}
	f.showError(err, ticket)
}

func (f *follower) showError(err error, ticket int64) {
	f.show(showing{query: f.query, err: err, served: ticket})
}

func (f *follower) forget() {
	f.circuit = nil
	f.pinned.replace(nil)
	f.unwhole.replace(nil)
	_ = f.hold(0) // which cannot fail
}

// awaitChange returns once there may be something to do.
func (f *follower) awaitChange() {
	watched := f.pinned
	ctx, stop := context.WithCancel(f.life)
	var watchers sync.WaitGroup
	defer watchers.Wait()
	defer stop()
	var patience <-chan time.Time
	if f.unwhole != nil {
		if watched = f.unwhole; f.pinned != nil {
			patience = time.After(time.Until(f.heldSince.Add(longestHold)))
		}
	}
	for _, snapshot := range watched {
		watchers.Go(func() {
			if snapshot.AwaitChange(ctx) {
				stop()
			}
		})
	}
	select {
	case <-f.wake:
	case <-patience:
	case <-ctx.Done():
	}
}
