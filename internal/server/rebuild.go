package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vfs"
)

// swapPatience is how long the old table's stream, and other changes, wait for the new table's last records.
// If that is not enough, both go on and the swap is tried again.
const swapPatience = 2 * time.Second

const roomLookEvery = 100 * time.Millisecond

var errNoRoomToRebuild = fmt.Errorf("%w, and has no room for a second copy of the table", vfs.ErrFull)

// A rebuild fills a table that is not hosted, in a folder that the catalog lists as discarded until the swap.
type rebuild struct {
	next    *Table
	outcome atomic.Pointer[service.RebuildStatus] // nil while it runs; set within a change
}

func (t *Table) runningRebuild() *rebuild {
	if r := t.rebuild.Load(); r != nil && r.outcome.Load() == nil {
		return r
	}
	return nil
}

func (s *Server) isRebuilding(folder string) bool {
	for _, t := range s.hosted() {
		if r := t.runningRebuild(); r != nil && r.next.folder == folder {
			return true
		}
	}
	return false
}

// StartRebuild begins to fill a new table from the start of a table's topic, to take its place once it has caught
// up. Without force it refuses where the topic cannot give the table's rows back.
func (s *Server) StartRebuild(ctx context.Context, name string, force bool) error {
	if !force {
		if err := s.checkRebuild(ctx, name); err != nil {
			return err
		}
	}
	return s.changeTable(name, func(t *Table) error { return t.startRebuild(force) })
}

func (t *Table) startRebuild(force bool) error {
	s, name := t.server, t.name
	if t.runningRebuild() != nil {
		return service.ErrRebuilding(name)
	}
	def, err := define.ForRebuild(name, s.catalog.State())
	if err != nil {
		return err
	}
	next, err := s.createUnlisted(define.FromBeginning(def), true)
	if err != nil {
		s.removeDiscarded()
		return err
	}
	r := &rebuild{next: next}
	t.rebuild.Store(r)
	t.jobs.Go(func() { t.runRebuild(r, force) })
	s.log.Info("rebuilding table", "table", name, "force", force)
	return nil
}

// checkRebuild refuses to rebuild a table whose topic may not hold all that the table has read.
func (s *Server) checkRebuild(ctx context.Context, name string) error {
	t, err := s.table(name)
	if err != nil {
		return err
	}
	def, err := define.ForRebuild(name, s.catalog.State())
	if err != nil || def.Postgres != nil { // a snapshot has every row
		return err
	}
	err = define.CheckTopicIsWhole(ctx, def, s.options)
	if now := t.current.Load(); err == nil && now.fault == nil {
		err = cmp.Or(define.CheckNeverMoved(now.store.Cursors()), now.read(define.CheckNothingPushed))
	}
	if err != nil {
		return define.RebuildNeedsForce(name, err)
	}
	return nil
}

// runRebuild ends when the rebuild has an outcome, or the table closes and gives it one.
func (t *Table) runRebuild(r *rebuild, force bool) {
	ctx, cancel := context.WithCancel(t.life)
	defer cancel()
	defer context.AfterFunc(r.next.life, cancel)()
	for r.outcome.Load() == nil {
		err := bug.Guard(func() error { return r.catchUp(ctx) })
		if t.server.beginChangeWithin(ctx) != nil {
			return
		}
		if r.outcome.Load() == nil {
			if err == nil {
				err = bug.Guard(func() error { return t.swap(ctx, r, force) })
			}
			if err != nil {
				t.abandonRebuild(err)
			}
		}
		t.server.endChange()
	}
}

// catchUp returns once the new table is close behind its source. It gives up on a full disk, where the new table would
// keep its room, and so every other table from resuming.
func (r *rebuild) catchUp(ctx context.Context) error {
	next := r.next.current.Load()
	ctx, stop := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer stop(nil)
	watching.Go(func() {
		for look := time.Tick(roomLookEvery); ; {
			select {
			case <-look:
				if next.store.Full() != nil {
					stop(errNoRoomToRebuild)
				}
			case <-ctx.Done():
				return
			}
		}
	})
	// The second wait covers what arrived during the first, which may have been long.
	err := next.feed.AwaitSource(ctx)
	if err == nil {
		err = next.feed.AwaitSource(ctx)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// swap puts the new table in the old one's place, unless it needs more time. An error means that it never will.
func (t *Table) swap(ctx context.Context, r *rebuild, force bool) error {
	def, err := define.ForRebuild(t.name, t.server.catalog.State())
	if err != nil {
		return err
	}
	// Once the old table stands still, the topic's end is at or past all that any query has seen.
	old, next := t.current.Load(), r.next.current.Load()
	old.retire()
	waiting, cancel := context.WithTimeout(ctx, swapPatience)
	defer cancel()
	if def.Postgres == nil { // else the two are of one mirror, which has halted with both at one commit
		if err = next.feed.AwaitSource(waiting); err == nil && !force && old.store != nil {
			err = define.CheckSameTopic(old.store.Definition(), old.store.Cursors(), next.store.Cursors())
		}
	}
	if err == nil {
		err = t.server.catalog.Update(func(state *catalog.State) {
			state.Undiscard(r.next.folder)
			state.Discard(t.folder)
			editEntry(state, t.name, func(entry *catalog.Table) { entry.Folder = r.next.folder })
		})
		t.doubted = t.server.catalog.InDoubt()
	}
	if err != nil {
		_ = t.restart() // a failure stays with the table
		if errors.Is(err, context.DeadlineExceeded) {
			return nil
		}
		return err
	}

	next.retire()
	t.folder = r.next.folder
	outcome := &service.RebuildStatus{State: service.RebuildDone}
	counted := next.read(func(snapshot *table.Snapshot) error {
		outcome.Rows = snapshot.Rows
		return nil
	})
	if err := errors.Join(counted, t.adopt(def, next.store)); err != nil {
		outcome.State, outcome.Problem = service.RebuildFailed, fmt.Sprint("the tables were swapped, but ", err)
	}
	r.outcome.Store(outcome)
	r.next.end(errReplaced)
	r.next.become(&incarnation{outline: def, fault: errReplaced})
	if old.store != nil {
		_ = old.store.Close() // whatever it could not write is about to go
	}
	t.server.removeDiscarded()
	t.log.Info("rebuilt table", "table", t.name, "rows", outcome.Rows)
	return nil
}

// discard ends a rebuild that is running. Its folder is left to removeDiscarded.
func (r *rebuild) discard(cause error) {
	r.outcome.Store(&service.RebuildStatus{State: service.RebuildFailed, Problem: cause.Error()})
	_ = r.next.close(cause) // whatever it could not write is about to go
}

// abandonRebuild ends the running rebuild, if there is one, and removes what it has written.
func (t *Table) abandonRebuild(cause error) {
	r := t.runningRebuild()
	if r == nil {
		return
	}
	r.discard(cause)
	t.log.Warn("a rebuild has ended, and the table is as it was", "table", t.name, "cause", cause)
	t.server.removeDiscarded()
}

// CancelRebuild ends a table's running rebuild.
func (s *Server) CancelRebuild(_ context.Context, name string) error {
	return s.changeTable(name, func(t *Table) error {
		if t.runningRebuild() == nil {
			return service.ErrNotRebuilding(name)
		}
		t.abandonRebuild(errors.New("the rebuild was cancelled"))
		return nil
	})
}

// RebuildStatus returns how the table's latest rebuild stands.
func (t *Table) RebuildStatus(ctx context.Context) service.RebuildStatus {
	r := t.rebuild.Load()
	if r == nil {
		return service.RebuildStatus{State: service.RebuildNone}
	}
	status := r.next.Status(ctx)
	if outcome := r.outcome.Load(); outcome != nil {
		return *outcome
	}
	return service.RebuildStatus{State: service.RebuildRunning, Rows: status.Rows, Lag: status.Lag, Problem: status.Problem}
}
