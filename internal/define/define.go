package define

import (
	"encoding/json"
	"fmt"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/schema"
)

// Resolve resolves a schema and a table config, which may be nil, and compiles their expressions.
func Resolve(s *schema.Schema, config *schema.Table) (*schema.Definition, error) {
	def, err := schema.Resolve(s, config)
	if err != nil {
		return nil, err
	}
	return def, ingest.Check(def)
}

// Stored defines a table of the catalog. Even with an error it returns as much of a definition as it can,
// so that queries get as far as that error.
func Stored(name string, state *catalog.State) (*schema.Definition, error) {
	s, err := StoredSchema(catalog.SchemaName(name), state)
	if err != nil {
		return &schema.Definition{Name: name, Offline: catalog.IsOffline(name), TimeColumn: -1}, err
	}
	config, err := StoredConfig(name, state)
	if err == nil {
		var def *schema.Definition
		if def, err = Resolve(s, config); err == nil {
			return def, nil
		}
	}
	columns, _ := schema.Resolve(s, nil) // with no config there is nothing to disagree with
	columns.Name, columns.Offline = name, catalog.IsOffline(name)
	return columns, err
}

// StoredSchema parses a schema that exists. It fails only on a text that a later release has stored.
func StoredSchema(name string, state *catalog.State) (*schema.Schema, error) {
	s, err := schema.ParseSchema(state.Schemas[name])
	if err != nil {
		return nil, fmt.Errorf("cannot read the stored schema %q: %w", name, err)
	}
	return s, nil
}

// StoredConfig is StoredSchema for a table's config.
func StoredConfig(name string, state *catalog.State) (*schema.Table, error) {
	config, err := schema.ParseTable(state.Tables[name].Config)
	if err != nil {
		return nil, fmt.Errorf("cannot read the stored config of table %q: %w", name, err)
	}
	return config, nil
}

// Parse is Stored for the texts of one table.
func Parse(name string, schemaText, config json.RawMessage) (*schema.Definition, error) {
	return Stored(name, &catalog.State{
		Schemas: map[string]json.RawMessage{catalog.SchemaName(name): schemaText}, Tables: map[string]catalog.Table{name: {Config: config}},
	})
}

// SchemaText returns a schema's JSON.
func SchemaText(state *catalog.State, name string) (json.RawMessage, error) {
	if text, found := state.Schemas[name]; found {
		return text, nil
	}
	return nil, refusal.Missing("Schema", name, state.Schemas)
}

// MaskedConfig returns a table's config JSON, with its secrets masked.
func MaskedConfig(state *catalog.State, name string) (json.RawMessage, error) {
	if err := CheckTableExists(state, name); err != nil {
		return nil, err
	}
	config, err := StoredConfig(name, state)
	if err != nil {
		return nil, err
	}
	return config.MaskedJSON(), nil
}

// CheckTableExists refuses a name that is not exactly a table's.
func CheckTableExists(state *catalog.State, name string) error {
	if _, found := state.Tables[name]; !found {
		return refusal.Missing("Table", name, state.Tables)
	}
	return nil
}
