package server

import (
	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/schema"
)

// A draft is Configs that agree with each other and with the catalog.
type draft struct {
	Configs                      // with the secrets that were given as masks
	defs    []*schema.Definition // of Tables, in order, and then of the other tables that Schema changes
}

// Check reports what is wrong with configs in themselves, whether or not they could replace the stored ones.
func (s *Server) Check(configs Configs) error {
	_, err := newDraft(configs, s.catalog.State())
	return err
}

func newDraft(given Configs, state *catalog.State) (*draft, error) {
	columns, err := schemaFor(given, state)
	if err != nil {
		return nil, err
	}
	d, defs := &draft{Configs: Configs{Schema: given.Schema}}, map[string]*schema.Definition{}
	for _, config := range given.Tables {
		config, def, err := defineGiven(columns, config, state)
		if err != nil {
			return nil, err
		}
		d.Tables, d.defs, defs[def.Name] = append(d.Tables, config), append(d.defs, def), def
	}
	halves := halvesOf(columns.Name())
	for _, name := range halves {
		if _, stored := state.Tables[name]; !stored || defs[name] != nil {
			continue
		}
		config, err := storedConfig(name, state)
		if err != nil {
			return nil, err
		}
		// A half that is broken already must not keep the other from being changed.
		if defs[name], err = define(columns, config); given.Schema != nil {
			if d.defs = append(d.defs, defs[name]); err != nil {
				return nil, refuse(ErrInvalid, "Invalid schema: table %q would become invalid: %w", name, err)
			}
		}
	}
	if realtime, offline := defs[halves[0]], defs[halves[1]]; realtime != nil && offline != nil {
		if err := schema.CheckHybrid(realtime, offline); err != nil {
			return nil, refuse(ErrInvalid, "Invalid table config: %w", err)
		}
	}
	if len(d.defs) == 0 {
		if _, err := define(columns, nil); err != nil {
			return nil, refuse(ErrInvalid, "Invalid schema: %w", err)
		}
	}
	return d, nil
}

func schemaFor(given Configs, state *catalog.State) (*schema.Schema, error) {
	if given.Schema != nil {
		return given.Schema, nil
	}
	if _, found := state.Schemas[given.name()]; !found {
		return nil, refuse(ErrInvalid, "Invalid table config: tableName: a table needs a schema of its own name, posted to /schemas first. %s",
			missing("Schema", given.name(), state.Schemas))
	}
	return storedSchema(given.name(), state)
}

// defineGiven also returns the config as it would be stored: with the secrets that it shows as masks.
func defineGiven(columns *schema.Schema, config *schema.Table, state *catalog.State) (*schema.Table, *schema.Definition, error) {
	if _, exists := state.Tables[config.Name()]; exists {
		old, err := storedConfig(config.Name(), state)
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
