// Package materialized keeps materialized views up to date with their tables.
//
// A [Set] is the views of one host, which share a bound on memory. It reaches the tables through [Tables] alone.
// Each [View] has a goroutine that works in rounds (follow.go): it pins a snapshot of each input, takes the differences
// from the snapshots of the round before, passes them through its circuit (package delta), and publishes the
// answer as a snapshot for queries. So ingest never waits for a view, a view that is behind takes many commits in one
// round, and it shows only what is durable.
//
// Nothing is stored. A view is built from its tables when it starts, and again whenever no difference leads from the
// old snapshots to the new, or building is less work. Queries read the last answer meanwhile.
package materialized

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"math"
	"sync"
	"sync/atomic"

	"github.com/gamay-db/gamay/internal/machine"
	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/table"
)

// Tables are what views read. After a change to what either method returns, other than new rows, their host calls
// [Set.Refresh].
type Tables interface {
	// Find resolves a name in FROM.
	Find(ref *sql.TableRef) (query.Relation, error)
	// Pin returns a snapshot of the table of exactly this name, for the caller to release.
	Pin(name string) (*table.Snapshot, error)
}

// A Set runs views. It is safe for concurrent use.
type Set struct {
	tables Tables
	limit  int64
	used   atomic.Int64
	log    *slog.Logger

	changing sync.Mutex
	views    atomic.Pointer[map[string]*View] // replaced while changing is held, and never edited
}

// NewSet returns a set without views, which may come to hold so many bytes together: with zero, a quarter
// of what the process may use.
func NewSet(tables Tables, memory int64, log *slog.Logger) *Set {
	s := &Set{tables: tables, limit: cmp.Or(memory, machine.Memory()/4), log: log}
	s.views.Store(&map[string]*View{})
	return s
}

// Parse returns nil for a statement that makes no materialized view.
func Parse(statement string) *sql.CreateView {
	// It was held to the limits when it was sent, which may have been others than today's.
	parsed, err := sql.Parse(statement, sql.Limits{Text: math.MaxInt32, Nesting: math.MaxInt32})
	if err != nil {
		return nil
	}
	if create, ok := parsed.Command.(*sql.CreateView); ok && create.Materialized {
		return create
	}
	return nil
}

// Check says with a *sql.Error, placed in the statement, why a view cannot be kept over the tables as they are.
func (s *Set) Check(ctx context.Context, name string, create *sql.CreateView) error {
	_, err := query.PrepareView(ctx, name, create, s.tables.Find)
	return err
}

// Bind is Check for a caller that runs no views. It describes a view's rows, and names the tables that it reads.
func Bind(ctx context.Context, name string, create *sql.CreateView, find func(*sql.TableRef) (query.Relation, error)) (rows *schema.Definition, inputs []string, err error) {
	q, err := query.PrepareView(ctx, name, create, find)
	if err != nil {
		return nil, nil, err
	}
	return q.Definition, inputsOf(q), nil
}

// Start begins to build a view, which takes the place of any of its name. If its query cannot be bound now, the view
// answers with the reason until it can.
func (s *Set) Start(name string, create *sql.CreateView) {
	v := newView(s, name, create)
	s.swap(name, v, "was replaced meanwhile")
	go v.follow()
}

// Drop stops a view, if there is one of the name, and frees its memory.
func (s *Set) Drop(name string) { s.swap(name, nil, "was dropped") }

// Close stops all views.
func (s *Set) Close() {
	for name := range s.All() {
		s.swap(name, nil, "has stopped, as the server is shutting down")
	}
}

func (s *Set) swap(name string, v *View, fate string) {
	s.changing.Lock()
	defer s.changing.Unlock()
	views, old := maps.Clone(s.All()), s.View(name)
	if views[name] = v; v == nil {
		delete(views, name)
	}
	if s.views.Store(&views); old != nil {
		old.end(errors.New(fate))
		<-old.ended
	}
}

// View returns the view of exactly this name, or nil.
func (s *Set) View(name string) *View { return s.All()[name] }

// All returns the views by name. The caller must not change the map.
func (s *Set) All() map[string]*View { return *s.views.Load() }

// Refresh has every view look at its tables again.
func (s *Set) Refresh() {
	for _, v := range s.All() {
		v.stale.Store(true)
		v.poke()
	}
}

// Memory returns the bytes that the views hold, and the most that they may.
func (s *Set) Memory() (used, limit int64) { return s.used.Load(), s.limit }
