package server

import (
	"fmt"

	"github.com/gamay-db/gamay/ingest"
	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/schema"
)

// define resolves a schema and a table config, which may be nil, and compiles their expressions.
func define(s *schema.Schema, config *schema.Table) (*schema.Definition, error) {
	def, err := schema.Resolve(s, config)
	if err != nil {
		return nil, err
	}
	return def, ingest.Check(def)
}

// defineStored defines a table of the catalog. Even with an error it returns as much of a definition as it can,
// so that queries get as far as that error.
func defineStored(name string, state *catalog.State) (*schema.Definition, error) {
	s, err := storedSchema(SchemaName(name), state)
	if err != nil {
		return &schema.Definition{Name: name, Offline: IsOffline(name), TimeColumn: -1}, err
	}
	config, err := storedConfig(name, state)
	if err == nil {
		var def *schema.Definition
		if def, err = define(s, config); err == nil {
			return def, nil
		}
	}
	columns, _ := schema.Resolve(s, nil) // with no config there is nothing to disagree with
	columns.Name, columns.Offline = name, IsOffline(name)
	return columns, err
}

// storedSchema and storedConfig fail only on a text that a later release has stored.
func storedSchema(name string, state *catalog.State) (*schema.Schema, error) {
	s, err := schema.ParseSchema(state.Schemas[name])
	if err != nil {
		return nil, fmt.Errorf("cannot read the stored schema %q: %w", name, err)
	}
	return s, nil
}

func storedConfig(name string, state *catalog.State) (*schema.Table, error) {
	config, err := schema.ParseTable(state.Tables[name].Config)
	if err != nil {
		return nil, fmt.Errorf("cannot read the stored config of table %q: %w", name, err)
	}
	return config, nil
}
