package postgres

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/jackc/pglogrepl"
	"golang.org/x/sync/errgroup"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/pg"
	"github.com/gamay-db/gamay/internal/turn"
)

const (
	// cutPace lets transactions share a sync, and longestRound bounds how many do while there is a backlog.
	cutPace, longestRound = 10 * time.Millisecond, 200 * time.Millisecond
	// stampEvery is how often the tables that had no change record their progress too, which lets the slot advance.
	// That takes a sync each, so it is done less often for each so many tables.
	stampEvery, stampsAtOnce = 2 * time.Second, 50
)

// An event is a message of pgoutput's, or without one the news that all commits before a place have been sent.
type event struct {
	message pglogrepl.Message
	reached uint64
}

// A typeFinder looks the types of a relation's columns up.
type typeFinder func(ctx context.Context, oids []uint32) (map[uint32]pg.Type, error)

// An applier takes whole transactions, in the order of their commits, to the tables of a mirror. It keeps none of them
// in memory: a table's rows are stored as they come, behind a hold that a cut ends.
type applier struct {
	sinks []*sink
	byOID map[uint32][]*sink // a table and its rebuild have the same
	types typeFinder
	// onCut is called after each cut, with its place if that is durable in every table, and else with 0.
	onCut func(durable uint64)

	open           place  // the transaction that is being applied; zero between two
	reached        uint64 // all commits before it have been written
	goal           uint64 // before it, some table is ahead of the others or in the middle of a transaction
	shown, stamped uint64
	cutAt, stampAt time.Time
}

// A sink is a member while a stream lasts.
type sink struct {
	*Member
	had      progress // when the stream began
	writer   *writer
	relation *pglogrepl.RelationMessage // whose layout the writer has, unless that is nil
	latest   place
	touched  bool // since the last cut
	busy     bool // it was touched in the latest round
}

// newApplier starts at the least place that the members are complete through. It must be closed.
func newApplier(ctx context.Context, members []*Member, types typeFinder, onCut func(uint64)) *applier {
	a := &applier{byOID: map[uint32][]*sink{}, types: types, onCut: onCut, reached: math.MaxUint64}
	for _, t := range members {
		s := &sink{Member: t, had: t.progress()}
		s.writer = openInlet(ctx, t.Pipeline, s.had.changes).newWriter(nil)
		oid := t.origin().Table
		a.sinks, a.byOID[oid] = append(a.sinks, s), append(a.byOID[oid], s)
		a.reached, a.goal = min(a.reached, s.had.through), max(a.goal, s.had.wholeBy(), t.Store.Cut().At)
	}
	return a
}

// close leaves the holds of an unfinished round in place, so queries stay at the last cut.
func (a *applier) close() {
	for _, s := range a.sinks {
		s.writer.inlet.close()
	}
}

// run applies batches until there are no more, or until the first boundary between transactions after stopping closes.
// Unless it fails, or ends within a transaction, it leaves all tables durable at one place.
func (a *applier) run(ctx context.Context, batches <-chan []event, stopping <-chan struct{}) error {
	tick := time.NewTicker(stampEvery / 2)
	defer tick.Stop()
	for stop := false; !stop || a.open.commit != 0; {
		select {
		case batch, more := <-batches:
			if !more {
				return a.cut(ctx, true)
			}
			if err := a.takeAll(ctx, batch, stop, func() bool { return len(batches) == 0 }); err != nil {
				return err
			}
		case <-tick.C:
			if err := a.cut(ctx, false); err != nil {
				return err
			}
		case <-stopping:
			stop, stopping = true, nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return a.cut(ctx, true)
}

// takeAll cuts at the batch's last boundary, if nothing waits behind it or the round has been long.
func (a *applier) takeAll(ctx context.Context, batch []event, stop bool, isIdle func() bool) error {
	last := -1
	for i, e := range batch {
		if _, commits := e.message.(*pglogrepl.CommitMessage); commits || e.message == nil && last == i-1 {
			last = i
		}
	}
	for i, e := range batch {
		if err := a.take(ctx, e); err != nil {
			return err
		}
		if i != last || a.open.commit != 0 {
			continue
		}
		if stop {
			return nil
		}
		if isIdle() {
			time.Sleep(cutPace - time.Since(a.cutAt))
		}
		if isIdle() || time.Since(a.cutAt) >= longestRound {
			if err := a.cut(ctx, false); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *applier) take(ctx context.Context, e event) error {
	switch m := e.message.(type) {
	case nil:
		if a.open.commit == 0 {
			a.reached = max(a.reached, e.reached)
		}
	case *pglogrepl.BeginMessage:
		a.open = place{commit: uint64(m.FinalLSN), millis: m.CommitTime.UnixMilli()}
	case *pglogrepl.CommitMessage:
		a.open, a.reached = place{}, max(a.reached, uint64(m.TransactionEndLSN))
	case *pglogrepl.RelationMessage:
		for _, s := range a.byOID[m.RelationID] {
			s.relation, s.writer.layout = m, nil
			turn.Nudge(s.mirror.wake) // its shape may have changed
		}
	case *pglogrepl.InsertMessage:
		return a.change(ctx, m.RelationID, 'c', nil, m.Tuple)
	case *pglogrepl.UpdateMessage:
		return a.change(ctx, m.RelationID, 'u', m.OldTuple, m.NewTuple)
	case *pglogrepl.DeleteMessage:
		return a.change(ctx, m.RelationID, 'd', nil, m.OldTuple)
	case *pglogrepl.TruncateMessage:
		for _, oid := range m.RelationIDs {
			if err := a.change(ctx, oid, 't', nil, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *applier) change(ctx context.Context, oid uint32, op byte, before, after *pglogrepl.TupleData) error {
	sinks := a.byOID[oid]
	if sinks == nil {
		return nil
	}
	old := rowOf(before, row{})
	now := rowOf(after, old)
	for _, s := range sinks {
		if s.latest.commit != a.open.commit {
			s.latest = a.open
		}
		s.latest.number++
		if err := a.write(ctx, s, op, old, now); err != nil {
			return fmt.Errorf("table %s: %w", s.name(), err)
		}
	}
	return nil
}

func (a *applier) write(ctx context.Context, s *sink, op byte, old, now row) error {
	at, last := s.latest, s.had.last()
	if at.commit < s.had.through || at.commit < last.High || at.commit == last.High && at.number < last.Low {
		return nil
	}
	if err := a.bind(ctx, s, op, now); err != nil {
		return err
	}
	moves := op == 'u' && s.writer.layout.changesKey(old, now)
	if at.commit == last.High && at.number == last.Low && !moves { // of a key change, it may have only the delete
		return nil
	}
	if !s.touched {
		if err := a.awaitRoom(ctx, s); err != nil {
			return err
		}
		s.Store.Hold()
		s.touched, s.busy = true, true
	}
	if moves {
		return s.writer.move(at, old, now)
	}
	return s.writer.event(op, at, now)
}

// awaitRoom keeps a round from beginning on a full disk. So the tables pause at one commit, and a restart finds them there.
func (a *applier) awaitRoom(ctx context.Context, first *sink) error {
	if slices.ContainsFunc(a.sinks, func(s *sink) bool { return s.touched }) {
		return nil
	}
	for _, s := range a.sinks {
		if (s.busy || s == first) && s.Store.Full() != nil {
			// The open transaction has written nothing yet, so the idle tables can record the place before it too.
			open := a.open
			a.open = place{}
			err := a.cut(ctx, true)
			if a.open = open; err == nil {
				err = s.Store.AwaitRoom(ctx)
			}
			if err != nil {
				return err
			}
		}
		s.busy = false
	}
	return nil
}

// bind gives the table the relation's new columns, and the writer its layout. It waits for a change that counts, since
// a relation from before the table's snapshot may have columns that are gone.
func (a *applier) bind(ctx context.Context, s *sink, op byte, r row) error {
	if s.relation == nil || op != 't' && len(r.values) != len(s.relation.Columns) {
		return fmt.Errorf("PostgreSQL has sent a change at %s without its columns", pglogrepl.LSN(s.latest.commit))
	}
	if s.writer.layout != nil {
		return nil
	}
	var columns []pg.Column
	var oids []uint32
	for _, c := range s.relation.Columns {
		columns, oids = append(columns, pg.Column{Name: c.Name, TypeOID: c.DataType}), append(oids, c.DataType)
	}
	types, err := a.types(ctx, oids)
	if err != nil {
		return err
	}
	pg.Complete(columns, types)
	if err := s.widen(ctx, columns); err != nil {
		return err
	}
	s.writer.layout = newLayout(s.Store.Definition(), columns)
	return nil
}

// rowOf takes an unchanged value from the old row, if that has it: as part of the key, or under REPLICA IDENTITY FULL.
func rowOf(tuple *pglogrepl.TupleData, old row) (r row) {
	if tuple == nil {
		return r
	}
	r.values = make([][]byte, len(tuple.Columns))
	for i, c := range tuple.Columns {
		switch {
		case c.DataType == pglogrepl.TupleDataTypeNull:
		case c.DataType == pglogrepl.TupleDataTypeToast && i < len(old.values) && old.values[i] != nil:
			r.values[i] = old.values[i]
		case c.DataType == pglogrepl.TupleDataTypeToast:
			r.unchanged = append(r.unchanged, i)
		case c.Data == nil:
			r.values[i] = []byte{}
		default:
			r.values[i] = c.Data
		}
	}
	return r
}

// cut makes what has been written durable, and then shows it in all tables. It does nothing unless they would all be at
// one commit.
func (a *applier) cut(ctx context.Context, stampAll bool) error {
	at := a.reached
	stampAll = at > a.stamped && (stampAll || time.Since(a.stampAt) >= stampEvery*time.Duration(1+len(a.sinks)/stampsAtOnce))
	if a.open.commit != 0 || at < a.goal || at == a.shown && !stampAll {
		return nil
	}
	var syncs errgroup.Group
	for _, s := range a.sinks {
		if s.touched || stampAll {
			syncs.Go(func() (err error) {
				defer bug.Contain(&err)
				return s.stamp(ctx, at)
			})
		}
	}
	if err := syncs.Wait(); err != nil {
		return err
	}
	for _, s := range a.sinks {
		s.show(at)
		s.inStep.Store(true)
	}
	if a.shown, a.cutAt = at, time.Now(); stampAll {
		a.stamped, a.stampAt = at, a.cutAt
		a.onCut(at)
	} else {
		a.onCut(0)
	}
	return nil
}

func (s *sink) stamp(ctx context.Context, through uint64) (err error) {
	if s.touched {
		s.touched, err = false, s.writer.Drain()
	}
	if err == nil {
		err = record(ctx, s.Store, throughCursor(through))
	}
	if err != nil {
		return fmt.Errorf("table %s: %w", s.name(), err)
	}
	return nil
}
