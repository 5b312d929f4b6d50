package server

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/schema"
)

// swapPatience is how long the old table's stream, and other changes, wait for the new table's last records.
// If that is not enough, both go on and the swap is tried again.
const swapPatience = 2 * time.Second

// A RebuildState is how far the latest rebuild of a table has come.
type RebuildState string

// A rebuild that is cancelled has failed. A restart forgets them all.
const (
	RebuildNone    RebuildState = "NONE"
	RebuildRunning RebuildState = "RUNNING"
	RebuildDone    RebuildState = "DONE"
	RebuildFailed  RebuildState = "FAILED"
)

// A RebuildStatus describes the new table. Its Problem is why it failed, or what is holding it up.
type RebuildStatus struct {
	State     RebuildState
	Rows, Lag int64
	Problem   string
}

// A rebuild fills a table that is not hosted, in a folder that the catalog lists as discarded until the swap.
type rebuild struct {
	next    *Table
	outcome atomic.Pointer[RebuildStatus] // nil while it runs; set within a change
}

func fromBeginning(def *schema.Definition) *schema.Definition {
	if def.Stream == nil {
		return def
	}
	whole, stream := *def, *def.Stream
	whole.Stream, stream.Start = &stream, schema.Start{}
	return &whole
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
	return s.changeTable(name, func(t *Table) error {
		if t.runningRebuild() != nil {
			return refuse(ErrConflict, "Table %s is being rebuilt already; DELETE /tables/%s/rebuild cancels that", NameWithType(name), name)
		}
		def, err := s.defineForRebuild(name)
		if err != nil {
			return err
		}
		next, err := s.createUnlisted(fromBeginning(def))
		if err != nil {
			s.removeDiscarded()
			return err
		}
		r := &rebuild{next: next}
		t.rebuild.Store(r)
		t.jobs.Go(func() { t.runRebuild(r, force) })
		s.log.Info("rebuilding table", "table", name, "force", force)
		return nil
	})
}

func (s *Server) defineForRebuild(name string) (*schema.Definition, error) {
	def, err := defineStored(name, s.catalog.State())
	if err != nil {
		return nil, refuse(ErrInvalid, "Cannot rebuild %s: %w", NameWithType(name), err)
	}
	return def, nil
}

// runRebuild ends when the rebuild has an outcome, or the table closes and gives it one.
func (t *Table) runRebuild(r *rebuild, force bool) {
	ctx, cancel := context.WithCancel(t.life)
	defer cancel()
	defer context.AfterFunc(r.next.life, cancel)()
	feed := r.next.current.Load().feed
	for r.outcome.Load() == nil {
		// The second wait covers what arrived during the first, which may have been long.
		err := feed.AwaitSource(ctx)
		if err == nil {
			err = feed.AwaitSource(ctx)
		}
		if t.server.beginChangeWithin(ctx) != nil {
			return
		}
		if r.outcome.Load() == nil {
			if err == nil {
				err = t.swap(ctx, r, force)
			}
			if err != nil {
				t.abandonRebuild(err)
			}
		}
		t.server.endChange()
	}
}

// swap puts the new table in the old one's place, unless it needs more time. An error means that it never will.
func (t *Table) swap(ctx context.Context, r *rebuild, force bool) error {
	def, err := t.server.defineForRebuild(t.name)
	if err != nil {
		return err
	}
	// Once the old table stands still, the topic's end is at or past all that any query has seen.
	old, next := t.current.Load(), r.next.current.Load()
	old.retire()
	waiting, cancel := context.WithTimeout(ctx, swapPatience)
	defer cancel()
	if err = next.feed.AwaitSource(waiting); err == nil && !force {
		err = checkSameTopic(old.store, next.store.Cursors())
	}
	if err == nil {
		err = t.server.catalog.Update(func(state *catalog.State) {
			state.Undiscard(r.next.folder)
			state.Discard(t.folder)
			editEntry(state, t.name, func(entry *catalog.Table) { entry.Folder = r.next.folder })
		})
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
	outcome := &RebuildStatus{State: RebuildDone}
	var counts Status
	if err := errors.Join(next.read(counts.count), t.adopt(def, next.store)); err != nil {
		outcome.State, outcome.Problem = RebuildFailed, fmt.Sprint("the tables were swapped, but ", err)
	}
	outcome.Rows = counts.Rows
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
	r.outcome.Store(&RebuildStatus{State: RebuildFailed, Problem: cause.Error()})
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
	// After a failed swap, the file may name the new folder until another write has succeeded.
	if t.server.catalog.Update(func(*catalog.State) {}) == nil {
		t.server.removeDiscarded()
	}
}

// CancelRebuild ends a table's running rebuild.
func (s *Server) CancelRebuild(name string) error {
	return s.changeTable(name, func(t *Table) error {
		if t.runningRebuild() == nil {
			return refuse(ErrConflict, "Table %s is not being rebuilt", NameWithType(name))
		}
		t.abandonRebuild(errors.New("the rebuild was cancelled"))
		return nil
	})
}

// RebuildStatus returns how the table's latest rebuild stands.
func (t *Table) RebuildStatus(ctx context.Context) RebuildStatus {
	r := t.rebuild.Load()
	if r == nil {
		return RebuildStatus{State: RebuildNone}
	}
	status := r.next.Status(ctx)
	if outcome := r.outcome.Load(); outcome != nil {
		return *outcome
	}
	return RebuildStatus{RebuildRunning, status.Rows, status.Lag, status.Problem}
}
