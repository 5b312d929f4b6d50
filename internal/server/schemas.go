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

// PutSchema stores a schema. A table that uses it has the new columns when PutSchema returns.
func (s *Server) PutSchema(next *schema.Schema, options PutOptions) error {
	return s.put(Configs{Schema: next}, func() error {
		switch _, err := s.Schema(next.Name()); {
		case err != nil && !options.Create:
			return err
		case err == nil && !options.Replace:
			return refuse(ErrConflict, "Schema %s already exists", next.Name())
		case err == nil:
			return s.checkSchemaUpdate(next, options.Force)
		}
		return nil
	})
}

func (s *Server) checkSchemaUpdate(next *schema.Schema, force bool) error {
	if force && len(s.TablesOf(next.Name())) == 0 {
		return nil
	}
	old, err := storedSchema(next.Name(), s.catalog.State())
	if err != nil {
		return err
	}
	if err := next.CheckUpdate(old, force); err != nil {
		return refuse(ErrInvalid, "Backward incompatible schema %s: %w", next.Name(), err)
	}
	return nil
}

// DeleteSchema deletes a schema that no table uses.
func (s *Server) DeleteSchema(name string) error { return s.deleteSchema(name, false) }

// DeleteConfigs deletes a schema, its tables and their rows.
func (s *Server) DeleteConfigs(name string) error { return s.deleteSchema(name, true) }

func (s *Server) deleteSchema(name string, withTables bool) error {
	if err := s.beginChange(); err != nil {
		return err
	}
	defer s.endChange()
	if _, err := s.Schema(name); err != nil {
		return err
	}
	tables := s.TablesOf(name)
	if len(tables) > 0 && !withTables {
		return refuse(ErrConflict, "Cannot delete schema %s, as it is associated with table %s; delete the table first", name, NameWithType(tables[0].name))
	}
	if err := s.drop(tables, func(state *catalog.State) { delete(state.Schemas, name) }); err != nil {
		return err
	}
	s.log.Info("deleted schema", "schema", name)
	return nil
}
