package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/schema"
)

// startPatience is how long a change waits to learn where a new stream ends.
const startPatience = 2 * time.Second

// Store makes a change. Its tables have their new definitions when it returns, and one that had failed to open or
// had stopped writing is opened again.
func (s *Server) Store(ctx context.Context, change define.Change) error {
	before := s.streamOf(change.Name())
	if err := s.store(change); err != nil {
		return err
	}
	// What is produced once a change is answered must not fall before the end at which a new stream starts.
	// Other changes need not wait for that.
	if stream := s.streamOf(change.Name()); stream != nil && stream.Start.AtEnd && !reflect.DeepEqual(stream, before) {
		ctx, cancel := context.WithTimeout(ctx, startPatience)
		defer cancel()
		_ = s.AwaitSource(ctx, change.Name()) // the table's status says what it is waiting for
	}
	return nil
}

func (s *Server) streamOf(name string) *schema.Stream {
	if def, found := s.Definition(name); found {
		return def.Stream
	}
	return nil
}

func (s *Server) store(change define.Change) error {
	if err := s.beginChange(); err != nil {
		return err
	}
	defer s.endChange()
	d, err := change.Draft(s.catalog.State())
	if err != nil {
		return err
	}
	for _, def := range d.Defs[:len(d.Tables)] {
		if err := cmp.Or(s.checkTopic(def), s.checkMirror(def)); err != nil {
			return err
		}
	}
	if err := s.makeWayForColumns(d.Defs); err != nil {
		return err
	}
	defer s.removeDiscarded() // the folders of tables that did not come to be
	created, err := s.commit(d)
	if err != nil {
		return err
	}
	if d.Schema != nil {
		s.log.Info("stored schema", "schema", d.Name())
	}
	for _, def := range d.Defs {
		if t := created[def.Name]; t != nil {
			s.host(def.Name, t)
			s.log.Info("created table", "table", def.Name)
		} else {
			err = errors.Join(err, s.hosted()[def.Name].update(def))
			s.log.Info("updated table", "table", def.Name)
		}
	}
	return err
}

// checkTopic keeps a hosted table to the topic that it has read.
func (s *Server) checkTopic(def *schema.Definition) error {
	t := s.hosted()[def.Name]
	if t == nil || t.current.Load().store == nil {
		return nil
	}
	if err := define.CheckTopic(t.current.Load().store.Cursors(), def.Stream); err != nil {
		return refusal.New(refusal.ErrInvalid, "Invalid table config: %w", err)
	}
	return nil
}

// commit makes the tables of a draft that are new, and writes the draft to the catalog.
func (s *Server) commit(d *define.Draft) (map[string]*Table, error) {
	created := map[string]*Table{}
	abandon := func(cause error) error {
		for _, t := range created {
			_ = t.close(cause) // the first error is the cause
		}
		return cause
	}
	for _, def := range d.Defs {
		if s.hosted()[def.Name] != nil {
			continue
		}
		t, err := s.createUnlisted(def, false)
		if err != nil {
			return nil, abandon(err)
		}
		created[def.Name] = t
	}
	err := s.catalog.Update(func(state *catalog.State) {
		d.Apply(state)
		for name, t := range created {
			state.Undiscard(t.folder)
			editEntry(state, name, func(entry *catalog.Table) { entry.Folder = t.folder })
		}
	})
	if err != nil {
		return nil, abandon(err)
	}
	return created, nil
}

// createUnlisted starts an empty table in a folder that is removed unless the catalog comes to name it.
func (s *Server) createUnlisted(def *schema.Definition, successor bool) (*Table, error) {
	folder, err := s.reserveFolder(def.Name)
	if err != nil {
		return nil, err
	}
	t := s.newTable(def.Name, folder)
	t.successor = successor
	if err := t.create(def); err != nil {
		return nil, fmt.Errorf("create table %q: %w", def.Name, err)
	}
	return t, nil
}
