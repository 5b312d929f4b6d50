package define

import (
	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/schema"
)

// A Draft is Configs that agree with each other and with the catalog.
type Draft struct {
	Configs                      // with the secrets that were given as masks
	Defs    []*schema.Definition // of Tables, in order, and then of the other tables that Schema changes
}

// Apply writes the draft's texts to a state, and leaves the rest of its tables' entries as they are.
func (d *Draft) Apply(state *catalog.State) {
	if d.Schema != nil {
		state.Schemas[d.Name()] = d.Schema.JSON()
	}
	for _, config := range d.Tables {
		entry := state.Tables[config.Name()]
		entry.Config = config.JSON()
		state.Tables[config.Name()] = entry
	}
}

// Check reports what is wrong with configs in themselves, whether or not they could replace the stored ones.
func Check(configs Configs, state *catalog.State) error {
	_, err := newDraft(configs, state)
	return err
}

// Given defines a config that is not to be stored. A nil schema stands for the stored one.
func Given(columns *schema.Schema, config *schema.Table, state *catalog.State) (*schema.Definition, error) {
	columns, err := schemaFor(Configs{columns, []*schema.Table{config}}, state)
	if err != nil {
		return nil, err
	}
	_, def, err := defineGiven(columns, config, state)
	return def, err
}

func newDraft(given Configs, state *catalog.State) (*Draft, error) {
	columns, err := schemaFor(given, state)
	if err != nil {
		return nil, err
	}
	d, defs := &Draft{Configs: Configs{Schema: given.Schema}}, map[string]*schema.Definition{}
	for _, config := range given.Tables {
		config, def, err := defineGiven(columns, config, state)
		if err != nil {
			return nil, err
		}
		d.Tables, d.Defs, defs[def.Name] = append(d.Tables, config), append(d.Defs, def), def
	}
	halves := catalog.HalvesOf(columns.Name())
	for _, name := range halves {
		if _, stored := state.Tables[name]; !stored || defs[name] != nil {
			continue
		}
		config, err := StoredConfig(name, state)
		if err != nil {
			return nil, err
		}
		// A half that is broken already must not keep the other from being changed.
		if defs[name], err = Resolve(columns, config); given.Schema != nil {
			if d.Defs = append(d.Defs, defs[name]); err != nil {
				return nil, refusal.New(refusal.ErrInvalid, "Invalid schema: table %q would become invalid: %w", name, err)
			}
		}
	}
	if realtime, offline := defs[halves[0]], defs[halves[1]]; realtime != nil && offline != nil {
		if err := schema.CheckHybrid(realtime, offline); err != nil {
			return nil, refusal.New(refusal.ErrInvalid, "Invalid table config: %w", err)
		}
	}
	if len(d.Defs) == 0 {
		if _, err := Resolve(columns, nil); err != nil {
			return nil, refusal.New(refusal.ErrInvalid, "Invalid schema: %w", err)
		}
	}
	return d, nil
}

func schemaFor(given Configs, state *catalog.State) (*schema.Schema, error) {
	if given.Schema != nil {
		return given.Schema, nil
	}
	if _, found := state.Schemas[given.Name()]; !found {
		return nil, refusal.New(refusal.ErrInvalid, "Invalid table config: tableName: a table needs a schema of its own name, posted to /schemas first. %v",
			refusal.Missing("Schema", given.Name(), state.Schemas))
	}
	return StoredSchema(given.Name(), state)
}

// defineGiven also returns the config as it would be stored: with the secrets that it shows as masks.
func defineGiven(columns *schema.Schema, config *schema.Table, state *catalog.State) (*schema.Table, *schema.Definition, error) {
	if _, exists := state.Tables[config.Name()]; exists {
		old, err := StoredConfig(config.Name(), state)
		if err != nil {
			return nil, nil, err
		}
		if config, err = config.WithSecretsOf(old); err != nil {
			return nil, nil, refusal.New(refusal.ErrInvalid, "Invalid table config: %w", err)
		}
	}
	def, err := Resolve(columns, config)
	if err != nil {
		return nil, nil, refusal.New(refusal.ErrInvalid, "Invalid table config: %w", err)
	}
	return config, def, nil
}
