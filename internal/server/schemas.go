package server

import (
	"encoding/json"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/schema"
)

// PutOptions says what PutSchema may do.
type PutOptions struct {
	Create  bool // store a schema of a new name
	Replace bool // update the schema of an existing name
	Force   bool // drop columns and, while no table uses the schema, change anything
}

// SchemaNames returns the names of the schemas, sorted.
func (s *Server) SchemaNames() []string { return names(s.catalog.State().Schemas) }

// Schema returns a schema's JSON.
func (s *Server) Schema(name string) (json.RawMessage, error) {
	schemas := s.catalog.State().Schemas
	if text, found := schemas[name]; found {
		return text, nil
	}
	return nil, refuse(ErrNotFound, "%s", missing("Schema", name, schemas))
}

// CheckSchema compiles a schema's expressions, and checks it against the table of its name if there is one.
func (s *Server) CheckSchema(next *schema.Schema) error {
	_, err := defineWithSchema(next, s.catalog.State())
	return err
}

func defineWithSchema(next *schema.Schema, state *catalog.State) (*schema.Definition, error) {
	name := next.Name()
	if _, inUse := state.Tables[name]; !inUse {
		if _, err := define(next, nil); err != nil {
			return nil, refuse(ErrInvalid, "Invalid schema: %w", err)
		}
		return nil, nil
	}
	config, err := storedConfig(name, state)
	if err != nil {
		return nil, err
	}
	def, err := define(next, config)
	if err != nil {
		return nil, refuse(ErrInvalid, "Invalid schema: table %q would become invalid: %w", name, err)
	}
	return def, nil
}

// PutSchema stores a schema. A table that uses it has the new columns when PutSchema returns.
func (s *Server) PutSchema(next *schema.Schema, options PutOptions) error {
	if err := s.beginChange(); err != nil {
		return err
	}
	defer s.changing.Unlock()
	name, state := next.Name(), s.catalog.State()
	t := s.hosted()[name]
	switch _, err := s.Schema(name); {
	case err != nil && !options.Create:
		return err
	case err == nil && !options.Replace:
		return refuse(ErrConflict, "Schema %s already exists", name)
	case err == nil && (t != nil || !options.Force):
		old, err := storedSchema(name, state)
		if err != nil {
			return err
		}
		if err := next.CheckUpdate(old, options.Force); err != nil {
			return refuse(ErrInvalid, "Backward incompatible schema %s: %w", name, err)
		}
	}
	def, err := defineWithSchema(next, state)
	if err != nil {
		return err
	}
	if err := s.catalog.Update(func(state *catalog.State) { state.Schemas[name] = next.JSON() }); err != nil {
		return err
	}
	s.log.Info("stored schema", "schema", name)
	if t == nil {
		return nil
	}
	return t.update(def)
}

// DeleteSchema deletes a schema that no table uses.
func (s *Server) DeleteSchema(name string) error {
	if err := s.beginChange(); err != nil {
		return err
	}
	defer s.changing.Unlock()
	if _, err := s.Schema(name); err != nil {
		return err
	}
	if s.hosted()[name] != nil {
		return refuse(ErrConflict, "Cannot delete schema %s, as it is associated with table %s_REALTIME; delete the table first", name, name)
	}
	if err := s.catalog.Update(func(state *catalog.State) { delete(state.Schemas, name) }); err != nil {
		return err
	}
	s.log.Info("deleted schema", "schema", name)
	return nil
}
