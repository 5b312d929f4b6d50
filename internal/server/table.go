package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/infer"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/table"
)

// A Table is a hosted table: its storage and the feed that fills it. Its folder, its pause and the methods in this
// file belong to the server's one running change.
type Table struct {
	name   string
	server *Server
	log    *slog.Logger

	folder    string
	paused    bool
	doubted   bool // a swap has failed, and may still be in the catalog's file
	successor bool // it is being filled to replace a hosted table

	life      context.Context // ends, with the reason as its cause, when the table is deleted or the server closes
	end       context.CancelCauseFunc
	current   atomic.Pointer[incarnation]
	rebuild   atomic.Pointer[rebuild] // the latest; nil for none
	measured  service.Measurer
	jobs      sync.WaitGroup // reloads and rebuilds, which end with life
	reloading sync.Mutex
}

// An incarnation is a table with one feed. It has a store and that feed, or else a fault.
type incarnation struct {
	store    *table.Table
	feed     *ingest.Feed
	paused   bool
	held     error // why it takes no rows for now, though it could
	fault    error
	outline  *schema.Definition // as much as is known beside a fault
	retiring atomic.Bool        // set before the feed is closed for a successor
	replaced chan struct{}      // closed once there is one
}

func (now *incarnation) definition() *schema.Definition {
	if now.store == nil {
		return now.outline
	}
	return now.store.Definition()
}

func (now *incarnation) retire() {
	if now.feed != nil && !now.retiring.Swap(true) {
		now.feed.Close()
	}
}

func (s *Server) newTable(name, folder string) *Table {
	t := &Table{name: name, server: s, folder: folder, log: s.log}
	t.life, t.end = context.WithCancelCause(context.Background())
	t.current.Store(&incarnation{replaced: make(chan struct{})})
	return t
}

func (t *Table) create(def *schema.Definition) error {
	store, err := table.Open(t.server.fs, t.server.folderPath(t.folder), def, t.log)
	if err != nil {
		return err
	}
	return t.start(def, store)
}

// open recovers the table from its folder, or records why it cannot.
func (t *Table) open(def *schema.Definition) error {
	// Storage would start afresh in an empty folder, and the loss would go unnoticed.
	dir := t.server.folderPath(t.folder)
	if files, err := t.server.fs.List(dir); err != nil {
		return t.fail(def, fmt.Errorf("its folder cannot be read: %w", err))
	} else if len(files) == 0 {
		return t.fail(def, fmt.Errorf("its folder %s is empty", dir))
	}
	began := time.Now()
	if err := t.create(def); err != nil {
		return t.fail(def, err)
	}
	t.log.Info("opened table", "table", t.name, "took", time.Since(began).Round(time.Millisecond))
	return nil
}

// update moves the table to a definition that the catalog already holds. Pushes that are under way finish
// under the old one.
func (t *Table) update(def *schema.Definition) error {
	now := t.current.Load()
	changed := !reflect.DeepEqual(def, now.definition())
	if changed {
		t.abandonRebuild(errors.New("the table's schema or config has changed; start it again"))
	}
	var err error
	switch {
	case now.fault != nil:
		err = t.open(def)
	case now.store.Err() != nil: // only recovery can tell what reached the disk
		now.retire()
		_ = now.store.Close() // it has failed already
		err = t.open(def)
	case changed:
		now.retire()
		err = t.adopt(def, now.store)
	}
	if err != nil {
		return fmt.Errorf("the change is stored, but %w", err)
	}
	return nil
}

// restart gives a working table a new feed.
func (t *Table) restart() error {
	now := t.current.Load()
	if now.fault != nil {
		return now.fault
	}
	now.retire()
	return t.adopt(now.definition(), now.store)
}

// adopt makes the table run on a store that has no feed, or closes the store and records why it cannot.
func (t *Table) adopt(def *schema.Definition, store *table.Table) error {
	if err := store.Redefine(def); err != nil {
		_ = store.Close() // the first error is the cause
		return t.fail(def, err)
	}
	if err := t.start(def, store); err != nil {
		return t.fail(def, err)
	}
	return nil
}

// start gives a store its feed, and closes the store if it cannot.
func (t *Table) start(def *schema.Definition, store *table.Table) error {
	next := &incarnation{store: store, paused: t.paused && def.HasSource()}
	// A restart may find the rebuilt table in this one's place, and that lacks whatever this one takes from now on.
	if t.doubted = t.doubted && t.server.catalog.InDoubt(); t.doubted {
		next.held = refusal.New(refusal.ErrUnavailable, "table %q takes no rows until the catalog can be written, which failed at the end of a rebuild", t.name)
	}
	err := bug.Guard(func() (err error) {
		if err := define.CheckTopic(store.Cursors(), def.Stream); err != nil {
			return err
		}
		options := t.server.options
		options.Paused, options.Mirrors = t.paused || t.doubted, t.server.mirrors
		if !t.successor {
			options.Rebuild = t.rebuildFor
		}
		options.AddColumns = func(ctx context.Context, fields []infer.Field) error { return t.server.addColumns(ctx, t, fields) }
		next.feed, err = ingest.Start(store, options, t.log)
		return err
	})
	if err != nil {
		_ = store.Close() // the first error is the cause
		return err
	}
	t.become(next)
	return nil
}

func (t *Table) fail(def *schema.Definition, cause error) error {
	t.log.Error("table is unavailable", "table", t.name, "error", cause)
	fault := refusal.New(refusal.ErrUnavailable, "table %q is unavailable: %w", t.name, cause)
	t.become(&incarnation{outline: def, fault: fault})
	return fault
}

func (t *Table) become(next *incarnation) {
	next.replaced = make(chan struct{})
	close(t.current.Swap(next).replaced)
}

// close stops the table. Whoever is still using it gets the reason as their error.
func (t *Table) close(reason error) error {
	t.end(reason)
	t.jobs.Wait()
	if r := t.runningRebuild(); r != nil {
		r.discard(reason)
	}
	now := t.current.Load()
	if now.fault != nil {
		return nil
	}
	now.retire()
	if err := now.store.Close(); err != nil {
		return fmt.Errorf("close table %q: %w", t.name, err)
	}
	return nil
}
