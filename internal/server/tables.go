package server

import (
	"crypto/rand"
	"encoding/json"
	"strings"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/schema"
)

// TableNames returns the names of the tables, sorted.
func (s *Server) TableNames() []string { return names(s.hosted()) }

// Table returns the table of exactly this name.
func (s *Server) Table(name string) (*Table, error) {
	tables := s.hosted()
	if t := tables[name]; t != nil {
		return t, nil
	}
	return nil, refuse(ErrNotFound, "%s", missing("Table", name, tables))
}

// TablesOf returns the tables that use a schema, the realtime one first.
func (s *Server) TablesOf(schemaName string) (tables []*Table) {
	hosted := s.hosted()
	for _, name := range halvesOf(schemaName) {
		if t := hosted[name]; t != nil {
			tables = append(tables, t)
		}
	}
	return tables
}

// TableConfig returns a table's config JSON, with its secrets masked.
func (s *Server) TableConfig(name string) (json.RawMessage, error) {
	state := s.catalog.State()
	if _, found := state.Tables[name]; !found {
		return nil, refuse(ErrNotFound, "%s", missing("Table", name, state.Tables))
	}
	config, err := storedConfig(name, state)
	if err != nil {
		return nil, err
	}
	return config.MaskedJSON(), nil
}

// CreateTable makes an empty table and starts its source. Kafka need not be there.
func (s *Server) CreateTable(config *schema.Table) error {
	return s.put(Configs{Tables: []*schema.Table{config}}, func() error {
		if name := config.Name(); s.hosted()[name] != nil {
			if err := s.Check(Configs{Tables: []*schema.Table{config}}); err != nil {
				return err
			}
			return refuse(ErrConflict, "Table config for %s already exists; PUT /tables/%s updates it", NameWithType(name), name)
		}
		return nil
	})
}

// UpdateTable replaces a table's config. It also opens again a table that failed to open or has stopped writing.
func (s *Server) UpdateTable(config *schema.Table) error {
	return s.put(Configs{Tables: []*schema.Table{config}}, func() error {
		_, err := s.Table(config.Name())
		return err
	})
}

// DeleteTable deletes a table and its rows. Its schema stays.
func (s *Server) DeleteTable(name string) error {
	return s.changeTable(name, func(t *Table) error { return s.drop([]*Table{t}, func(*catalog.State) {}) })
}

// drop deletes tables, in the same write of the catalog as another change.
func (s *Server) drop(tables []*Table, also func(*catalog.State)) error {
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
		_ = t.close(refuse(ErrNotFound, "table %q was deleted", t.name)) // whatever it could not write is about to go
		s.log.Info("deleted table", "table", t.name)
	}
	s.removeDiscarded()
	return nil
}

// reserveFolder returns the name of a new folder for a table, which the catalog lists as discarded for now.
func (s *Server) reserveFolder(name string) (string, error) {
	folder := newFolderName(name)
	return folder, s.catalog.Update(func(state *catalog.State) { state.Discard(folder) })
}

const folderIDLength = 12

func newFolderName(table string) string {
	return table + "-" + strings.ToLower(rand.Text()[:folderIDLength])
}

// isFolderOf reports whether newFolderName could have given a table a folder.
func isFolderOf(folder, table string) bool {
	id, found := strings.CutPrefix(folder, table+"-")
	return found && len(id) == folderIDLength
}

// editEntry changes a table's entry in a state of the catalog.
func editEntry(state *catalog.State, name string, edit func(*catalog.Table)) {
	entry := state.Tables[name]
	edit(&entry)
	state.Tables[name] = entry
}
