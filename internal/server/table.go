package server

import (
	"context"
	"fmt"
	"log/slog"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/gamay-db/gamay/ingest"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vfs"
	"github.com/gamay-db/gamay/schema"
)

// A Table is a hosted table: its storage and the feed that fills it. Its unexported methods belong to the
// server's one running change.
type Table struct {
	name   string
	fs     vfs.FS
	dir    string
	limits ingest.Limits
	log    *slog.Logger

	life    context.Context // ends, with the reason as its cause, when the table is deleted or the server closes
	end     context.CancelCauseFunc
	current atomic.Pointer[incarnation]
}

// An incarnation is a table under one definition. It has a store and a feed, or else a fault.
type incarnation struct {
	def      *schema.Definition
	store    *table.Table
	feed     *ingest.Feed
	fault    error
	retiring atomic.Bool   // set before the feed is closed for a successor
	replaced chan struct{} // closed once there is one
}

func (now *incarnation) retire() {
	now.retiring.Store(true)
	now.feed.Close()
}

func (s *Server) newTable(name, folder string) *Table {
	t := &Table{name: name, fs: s.fs, dir: s.folderPath(folder), limits: s.limits, log: s.log}
	t.life, t.end = context.WithCancelCause(context.Background())
	t.current.Store(&incarnation{replaced: make(chan struct{})})
	return t
}

func (t *Table) create(def *schema.Definition) error {
	store, err := table.Open(t.fs, t.dir, def, t.log)
	if err != nil {
		return err
	}
	return t.start(def, store)
}

// open recovers the table from its folder, or records why it cannot.
func (t *Table) open(def *schema.Definition) error {
	// Storage would start afresh in an empty folder, and the loss would go unnoticed.
	if files, err := t.fs.List(t.dir); err != nil {
		return t.fail(def, fmt.Errorf("its folder cannot be read: %w", err))
	} else if len(files) == 0 {
		return t.fail(def, fmt.Errorf("its folder %s is empty", t.dir))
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
	var err error
	switch {
	case now.fault != nil:
		err = t.open(def)
	case now.store.Err() != nil: // only recovery can tell what reached the disk
		now.retire()
		_ = now.store.Close() // it has failed already
		err = t.open(def)
	case !reflect.DeepEqual(def, now.def):
		err = t.redefine(now, def)
	}
	if err != nil {
		return fmt.Errorf("the change is stored, but %w", err)
	}
	return nil
}

func (t *Table) redefine(now *incarnation, def *schema.Definition) error {
	now.retire()
	if err := now.store.Redefine(def); err != nil {
		_ = now.store.Close() // the first error is the cause
		return t.fail(def, err)
	}
	if err := t.start(def, now.store); err != nil {
		return t.fail(def, err)
	}
	return nil
}

// start gives a store its feed, and closes the store if it cannot.
func (t *Table) start(def *schema.Definition, store *table.Table) error {
	var feed *ingest.Feed
	err := checkTopic(store, def.Stream)
	if err == nil {
		feed, err = ingest.Start(store, t.limits, t.log)
	}
	if err != nil {
		_ = store.Close() // the first error is the cause
		return err
	}
	t.become(&incarnation{def: def, store: store, feed: feed})
	return nil
}

func (t *Table) fail(def *schema.Definition, cause error) error {
	t.log.Error("table is unavailable", "table", t.name, "error", cause)
	fault := refuse(ErrUnavailable, "table %q is unavailable: %w", t.name, cause)
	t.become(&incarnation{def: def, fault: fault})
	return fault
}

func (t *Table) become(next *incarnation) {
	next.replaced = make(chan struct{})
	close(t.current.Swap(next).replaced)
}

// checkTopic keeps a table to the topic that its rows came from. It asks the stored offsets and not the last config,
// which may have had no stream, a topic that never existed, or a variable that has changed since.
func checkTopic(store *table.Table, stream *schema.Stream) error {
	if store == nil || stream == nil {
		return nil
	}
	for _, cursor := range store.Cursors() {
		if cursor.Topic != stream.Topic {
			return fmt.Errorf("stream.kafka.topic.name: the table has read topic %q and cannot change to another; "+
				"name that topic, or delete the table and create it again", cursor.Topic)
		}
	}
	return nil
}

// close stops the table. Whoever is still using it gets the reason as their error.
func (t *Table) close(reason error) error {
	t.end(reason)
	now := t.current.Load()
	if now.fault != nil {
		return nil
	}
	now.feed.Close()
	if err := now.store.Close(); err != nil {
		return fmt.Errorf("close table %q: %w", t.name, err)
	}
	return nil
}
