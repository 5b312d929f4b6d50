package server

import (
	"context"
	"maps"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/service"
)

func (s *Server) hosted() map[string]*Table { return *s.tables.Load() }

// host adds a table, or with nil removes it. The caller holds changing.
func (s *Server) host(name string, t *Table) {
	tables := maps.Clone(s.hosted())
	if tables[name] = t; t == nil {
		delete(tables, name)
	}
	s.tables.Store(&tables)
}

// TableNames returns the names of the tables, sorted.
func (s *Server) TableNames() []string { return catalog.Names(s.hosted()) }

// Table returns the table of exactly this name.
func (s *Server) Table(name string) (service.Table, error) {
	t, err := s.table(name)
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (s *Server) table(name string) (*Table, error) {
	tables := s.hosted()
	if t := tables[name]; t != nil {
		return t, nil
	}
	return nil, refusal.Missing("Table", name, tables)
}

// DeleteTable deletes a table and its rows. Its schema stays.
func (s *Server) DeleteTable(_ context.Context, name string) error {
	return s.changeTable(name, func(t *Table) error { return s.drop([]*Table{t}, func(*catalog.State) {}) })
}

// DeleteSchema deletes a schema that no table uses, or else with its tables and their rows.
func (s *Server) DeleteSchema(_ context.Context, name string, withTables bool) error {
	if err := s.beginChange(); err != nil {
		return err
	}
	defer s.endChange()
	doomed, err := define.CheckDeleteSchema(s.catalog.State(), name, withTables)
	if err != nil {
		return err
	}
	var tables []*Table
	for _, table := range doomed {
		tables = append(tables, s.hosted()[table])
	}
	if err := s.drop(tables, func(state *catalog.State) { delete(state.Schemas, name) }); err != nil {
		return err
	}
	s.log.Info("deleted schema", "schema", name)
	return nil
}

// drop deletes tables, in the same write of the catalog as another change.
func (s *Server) drop(tables []*Table, also func(*catalog.State)) error {
	leftBehind := s.dissolveMirrors(tables)
	err := s.catalog.Update(func(state *catalog.State) {
		for _, t := range tables {
			state.Discard(t.folder)
			delete(state.Tables, t.name)
		}
		also(state)
	})
	if err != nil {
		return err
	}
	for _, t := range tables {
		s.host(t.name, nil)
		_ = t.close(refusal.New(refusal.ErrNotFound, "table %q was deleted", t.name)) // whatever it could not write is about to go
		s.log.Info("deleted table", "table", t.name)
	}
	s.removeDiscarded()
	return leftBehind
}

// editEntry changes a table's entry in a state of the catalog.
func editEntry(state *catalog.State, name string, edit func(*catalog.Table)) {
	entry := state.Tables[name]
	edit(&entry)
	state.Tables[name] = entry
}
