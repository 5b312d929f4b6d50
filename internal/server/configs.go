package server

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/schema"
)

// startPatience is how long a change waits to learn where a new stream ends.
const startPatience = 2 * time.Second

// Configs are texts of one raw name that are checked together and stored in one step. What is left out stays as it
// is stored.
type Configs struct {
	Schema *schema.Schema
	Tables []*schema.Table // at most one of each type
}

func (c Configs) name() string {
	if c.Schema != nil {
		return c.Schema.Name()
	}
	return c.Tables[0].SchemaName()
}

// CreateConfigs stores a schema of a new name together with its tables.
func (s *Server) CreateConfigs(configs Configs) error {
	return s.put(configs, func() error {
		if _, err := s.Schema(configs.name()); err == nil {
			return refuse(ErrConflict, "TableConfigs %s already exists; PUT /tableConfigs/%[1]s updates it", configs.name())
		}
		return nil
	})
}

// UpdateConfigs replaces a schema, and creates or updates the tables given with it. force is as in PutOptions.
func (s *Server) UpdateConfigs(configs Configs, force bool) error {
	return s.put(configs, func() error {
		if _, err := s.Schema(configs.name()); err != nil {
			return err
		}
		return s.checkSchemaUpdate(configs.Schema, force)
	})
}

// put stores configs if allowed, which runs within the change, has no objection.
func (s *Server) put(configs Configs, allowed func() error) error {
	before := s.streamOf(configs.name())
	if err := s.store(configs, allowed); err != nil {
		return err
	}
	// What is produced once a change is answered must not fall before the end at which a new stream starts.
	// Other changes need not wait for that.
	if stream := s.streamOf(configs.name()); stream != nil && stream.Start.AtEnd && !reflect.DeepEqual(stream, before) {
		ctx, cancel := context.WithTimeout(context.Background(), startPatience)
		defer cancel()
		_ = s.AwaitSource(ctx, configs.name()) // the table's status says what it is waiting for
	}
	return nil
}

func (s *Server) streamOf(name string) *schema.Stream {
	if def, found := s.Definition(name); found {
		return def.Stream
	}
	return nil
}

func (s *Server) store(configs Configs, allowed func() error) error {
	if err := s.beginChange(); err != nil {
		return err
	}
	defer s.endChange()
	if err := allowed(); err != nil {
		return err
	}
	d, err := newDraft(configs, s.catalog.State())
	if err != nil {
		return err
	}
	for i, config := range d.Tables {
		if err := s.checkSuccession(config, d.defs[i]); err != nil {
			return err
		}
	}
	created, err := s.commit(d)
	if err != nil {
		return err
	}
	if d.Schema != nil {
		s.log.Info("stored schema", "schema", d.name())
	}
	for _, def := range d.defs {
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

// checkSuccession reports why a config cannot take its place among the hosted tables.
func (s *Server) checkSuccession(config *schema.Table, def *schema.Definition) error {
	t := s.hosted()[def.Name]
	if t == nil {
		return s.checkNameIsFree(config.SchemaName())
	}
	old, err := storedConfig(def.Name, s.catalog.State())
	if err != nil {
		return err
	}
	if err = config.CheckUpdate(old); err == nil {
		err = checkTopic(t.current.Load().store, def.Stream)
	}
	if err != nil {
		return refuse(ErrInvalid, "Invalid table config: %w", err)
	}
	return nil
}

// commit makes the tables of a draft that are new, and writes the draft to the catalog.
func (s *Server) commit(d *draft) (map[string]*Table, error) {
	created := map[string]*Table{}
	abandon := func(cause error) error {
		for _, t := range created {
			_ = t.close(cause) // the first error is the cause
		}
		return cause
	}
	for _, def := range d.defs {
		if s.hosted()[def.Name] != nil {
			continue
		}
		t, err := s.createUnlisted(def)
		if err != nil {
			err = abandon(err)
			s.removeDiscarded()
			return nil, err
		}
		created[def.Name] = t
	}
	err := s.catalog.Update(func(state *catalog.State) {
		if d.Schema != nil {
			state.Schemas[d.name()] = d.Schema.JSON()
		}
		for _, config := range d.Tables {
			editEntry(state, config.Name(), func(entry *catalog.Table) { entry.Config = config.JSON() })
		}
		for name, t := range created {
			state.Undiscard(t.folder)
			editEntry(state, name, func(entry *catalog.Table) { entry.Folder = t.folder })
		}
	})
	if err != nil {
		return nil, abandon(err) // the folders stay: a restart may yet find the tables in the catalog, and otherwise removes them
	}
	return created, nil
}

// createUnlisted starts an empty table in a folder that is removed unless the catalog comes to name it.
func (s *Server) createUnlisted(def *schema.Definition) (*Table, error) {
	folder, err := s.reserveFolder(def.Name)
	if err != nil {
		return nil, err
	}
	t := s.newTable(def.Name, folder)
	if err := t.create(def); err != nil {
		return nil, fmt.Errorf("create table %q: %w", def.Name, err)
	}
	return t, nil
}
