package server

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/schema"
)

// startPatience is how long a change waits to learn where a new stream ends.
const startPatience = 2 * time.Second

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

// CheckTable checks a table config against its schema, and compiles its expressions.
func (s *Server) CheckTable(config *schema.Table) error {
	_, _, err := defineWithConfig(config, s.catalog.State())
	return err
}

// defineWithConfig also returns the config as it would be stored: with the secrets that it shows as masks.
func defineWithConfig(config *schema.Table, state *catalog.State) (*schema.Table, *schema.Definition, error) {
	name := config.Name()
	if _, found := state.Schemas[name]; !found {
		return nil, nil, refuse(ErrInvalid, "Invalid table config: tableName: a table needs a schema of its own name, posted to /schemas first. %s",
			missing("Schema", name, state.Schemas))
	}
	columns, err := storedSchema(name, state)
	if err != nil {
		return nil, nil, err
	}
	if _, exists := state.Tables[name]; exists {
		old, err := storedConfig(name, state)
		if err != nil {
			return nil, nil, err
		}
		if config, err = config.WithSecretsOf(old); err != nil {
			return nil, nil, refuse(ErrInvalid, "Invalid table config: %w", err)
		}
	}
	def, err := define(columns, config)
	if err != nil {
		return nil, nil, refuse(ErrInvalid, "Invalid table config: %w", err)
	}
	return config, def, nil
}

// CreateTable makes an empty table and starts its source. Kafka need not be there.
func (s *Server) CreateTable(config *schema.Table) error {
	if err := s.addTable(config); err != nil {
		return err
	}
	s.awaitStart(config.Name(), nil)
	return nil
}

// awaitStart waits for a stream that differs from the one before to find the end at which it starts: what is
// produced once a change is answered must not fall before that end. Other changes need not wait, so the caller does
// not hold changing.
func (s *Server) awaitStart(name string, before *schema.Stream) {
	if stream := s.streamOf(name); stream != nil && stream.Start.AtEnd && !reflect.DeepEqual(stream, before) {
		ctx, cancel := context.WithTimeout(context.Background(), startPatience)
		defer cancel()
		_ = s.AwaitSource(ctx, name) // the table's status says what it is waiting for
	}
}

func (s *Server) streamOf(name string) *schema.Stream {
	if def, found := s.Definition(name); found {
		return def.Stream
	}
	return nil
}

// answersTo reports whether a query that names one table could mean the other.
func answersTo(table, name string) bool {
	bare := strings.TrimPrefix(strings.TrimSuffix(strings.ToLower(name), "_realtime"), "default.")
	return strings.EqualFold(table, name) || strings.EqualFold(table, bare)
}

func (s *Server) addTable(config *schema.Table) error {
	if err := s.beginChange(); err != nil {
		return err
	}
	defer s.changing.Unlock()
	name := config.Name()
	config, def, err := defineWithConfig(config, s.catalog.State())
	if err != nil {
		return err
	}
	for other := range s.hosted() {
		if other == name {
			return refuse(ErrConflict, "Table config for %s_REALTIME already exists; PUT /tables/%s updates it", name, name)
		} else if answersTo(other, name) || answersTo(name, other) {
			return refuse(ErrConflict, "Table %s_REALTIME already exists, and queries could not tell the two apart: "+
				"they match names in any letter case, with or without _REALTIME and default.", other)
		}
	}

	folder := name + "-" + strings.ToLower(rand.Text()[:12])
	if err := s.catalog.Update(func(state *catalog.State) { state.Discard(folder) }); err != nil {
		return err
	}
	t := s.newTable(name, folder)
	if err := t.create(def); err != nil {
		s.removeDiscarded()
		return fmt.Errorf("create table %q: %w", name, err)
	}
	err = s.catalog.Update(func(state *catalog.State) {
		state.Undiscard(folder)
		state.Tables[name] = catalog.Table{Folder: folder, Config: config.JSON()}
	})
	if err != nil {
		// The folder stays: a restart may yet find the table in the catalog, and otherwise removes it.
		return errors.Join(err, t.close(err))
	}
	s.host(name, t)
	s.log.Info("created table", "table", name)
	return nil
}

// UpdateTable replaces a table's config. It also opens again a table that failed to open or has stopped writing.
func (s *Server) UpdateTable(config *schema.Table) error {
	before := s.streamOf(config.Name())
	if err := s.replaceConfig(config); err != nil {
		return err
	}
	s.awaitStart(config.Name(), before)
	return nil
}

func (s *Server) replaceConfig(config *schema.Table) error {
	if err := s.beginChange(); err != nil {
		return err
	}
	defer s.changing.Unlock()
	name, state := config.Name(), s.catalog.State()
	t, err := s.Table(name)
	if err != nil {
		return err
	}
	config, def, err := defineWithConfig(config, state)
	if err != nil {
		return err
	}
	old, err := storedConfig(name, state)
	if err != nil {
		return err
	}
	if err = config.CheckUpdate(old); err == nil {
		err = checkTopic(t.current.Load().store, def.Stream)
	}
	if err != nil {
		return refuse(ErrInvalid, "Invalid table config: %w", err)
	}
	err = s.catalog.Update(func(state *catalog.State) {
		state.Tables[name] = catalog.Table{Folder: state.Tables[name].Folder, Config: config.JSON()}
	})
	if err != nil {
		return err
	}
	s.log.Info("updated table", "table", name)
	return t.update(def)
}

// DeleteTable deletes a table and its rows. Its schema stays.
func (s *Server) DeleteTable(name string) error {
	if err := s.beginChange(); err != nil {
		return err
	}
	defer s.changing.Unlock()
	t, err := s.Table(name)
	if err != nil {
		return err
	}
	err = s.catalog.Update(func(state *catalog.State) {
		state.Discard(state.Tables[name].Folder)
		delete(state.Tables, name)
	})
	if err != nil {
		return err
	}
	s.host(name, nil)
	_ = t.close(refuse(ErrNotFound, "table %q was deleted", name)) // whatever it could not write is about to go
	s.removeDiscarded()
	s.log.Info("deleted table", "table", name)
	return nil
}
