package define

import (
	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/schema"
)

// Configs are texts of one raw name that are checked together and stored in one step. What is left out stays as it
// is stored.
type Configs struct {
	Schema *schema.Schema
	Tables []*schema.Table // at most one of each type
}

// Name returns the raw name.
func (c Configs) Name() string {
	if c.Schema != nil {
		return c.Schema.Name()
	}
	return c.Tables[0].SchemaName()
}

// A Change is a request to store Configs, with what it expects to find.
type Change struct {
	Configs
	allowed func(*catalog.State) error
}

// PutOptions says what PutSchema may do.
type PutOptions struct {
	Create  bool // store a schema of a new name
	Replace bool // update the schema of an existing name
	Force   bool // drop columns and, while no table uses the schema, change anything
}

// PutSchema stores a schema, and so changes the tables that use it.
func PutSchema(next *schema.Schema, options PutOptions) Change {
	return Change{Configs{Schema: next}, func(state *catalog.State) error {
		switch _, err := SchemaText(state, next.Name()); {
		case err != nil && !options.Create:
			return err
		case err == nil && !options.Replace:
			return refusal.New(refusal.ErrConflict, "Schema %s already exists", next.Name())
		case err == nil:
			return checkSchemaUpdate(state, next, options.Force)
		}
		return nil
	}}
}

// CreateTable makes an empty table. Kafka need not be there.
func CreateTable(config *schema.Table) Change {
	configs := Configs{Tables: []*schema.Table{config}}
	return Change{configs, func(state *catalog.State) error {
		name := config.Name()
		if _, exists := state.Tables[name]; !exists {
			return nil
		}
		if err := Check(configs, state); err != nil {
			return err
		}
		return refusal.New(refusal.ErrConflict, "Table config for %s already exists; PUT /tables/%s updates it", catalog.NameWithType(name), name)
	}}
}

// UpdateTable replaces a table's config.
func UpdateTable(config *schema.Table) Change {
	return Change{Configs{Tables: []*schema.Table{config}}, func(state *catalog.State) error { return CheckTableExists(state, config.Name()) }}
}

// CreateConfigs stores a schema of a new name together with its tables.
func CreateConfigs(configs Configs) Change {
	return Change{configs, func(state *catalog.State) error {
		if _, exists := state.Schemas[configs.Name()]; exists {
			return refusal.New(refusal.ErrConflict, "TableConfigs %s already exists; PUT /tableConfigs/%[1]s updates it", configs.Name())
		}
		return nil
	}}
}

// UpdateConfigs replaces a schema, and creates or updates the tables given with it. force is as in PutOptions.
func UpdateConfigs(configs Configs, force bool) Change {
	return Change{configs, PutSchema(configs.Schema, PutOptions{Replace: true, Force: force}).allowed}
}

// Draft checks the change against a state. What is left to whoever has the tables' rows is CheckTopic.
func (c Change) Draft(state *catalog.State) (*Draft, error) {
	if err := c.allowed(state); err != nil {
		return nil, err
	}
	d, err := newDraft(c.Configs, state)
	if err != nil {
		return nil, err
	}
	for _, config := range d.Tables {
		if err := checkSuccession(state, config); err != nil {
			return nil, err
		}
	}
	return d, nil
}

func checkSchemaUpdate(state *catalog.State, next *schema.Schema, force bool) error {
	if force && len(state.TablesOf(next.Name())) == 0 {
		return nil
	}
	old, err := StoredSchema(next.Name(), state)
	if err != nil {
		return err
	}
	if err := next.CheckUpdate(old, force); err != nil {
		return refusal.New(refusal.ErrInvalid, "Backward incompatible schema %s: %w", next.Name(), err)
	}
	return nil
}

// checkSuccession reports why a config cannot take its place among the tables.
func checkSuccession(state *catalog.State, config *schema.Table) error {
	if _, exists := state.Tables[config.Name()]; !exists {
		return CheckNameIsFree(state, config.SchemaName())
	}
	old, err := StoredConfig(config.Name(), state)
	if err != nil {
		return err
	}
	if err := config.CheckUpdate(old); err != nil {
		return refusal.New(refusal.ErrInvalid, "Invalid table config: %w", err)
	}
	return nil
}

// CheckDeleteSchema returns the tables that go with a schema, or refuses if there are any and they were not asked for.
func CheckDeleteSchema(state *catalog.State, name string, withTables bool) (tables []string, err error) {
	if _, err := SchemaText(state, name); err != nil {
		return nil, err
	}
	if tables = state.TablesOf(name); len(tables) > 0 && !withTables {
		return nil, refusal.New(refusal.ErrConflict, "Cannot delete schema %s, as it is associated with table %s; delete the table first", name, catalog.NameWithType(tables[0]))
	}
	return tables, nil
}
