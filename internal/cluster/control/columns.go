package control

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/infer"
	"github.com/gamay-db/gamay/internal/schema"
)

// AddColumns gives a schema a column for each new field that a replica has met after a step. It needs no step of its
// own, since no earlier row had the field. When it returns, the registry's view has the step's schema as it is to be.
func (c *Control) AddColumns(ctx context.Context, generation string, step uint64, fields []infer.Field) error {
	var name string
	var added []string
	_, err := c.update(ctx, func(v *registry.View, w *registry.Writes) (err error) {
		g := v.Generations[generation]
		switch {
		case g == nil:
			return registry.ErrDropped
		case g.Step(step) == nil:
			return registry.ErrOverrun
		}
		name = catalog.SchemaName(g.Table)
		added, err = c.widen(ctx, v, w, g.Clone(), step, fields)
		return err
	})
	if err == nil && len(added) > 0 {
		c.log.Info("added columns", "schema", name, "columns", added)
	}
	return err
}

// widen returns the columns that are new to the catalog.
func (c *Control) widen(ctx context.Context, v *registry.View, w *registry.Writes, g *state.Generation, from uint64, fields []infer.Field) ([]string, error) {
	name := catalog.SchemaName(g.Table)
	asker, err := define.Parse(g.Table, g.Step(from).Schema, g.Step(from).Config)
	if err != nil {
		return nil, err
	}
	latest, _ := define.Stored(g.Table, v.Catalog()) // even a broken one has its columns
	known, unknown := splitFields(fields, latest)
	d, added, err := define.Widen(ctx, v.Catalog(), asker, unknown, c.log)
	if err != nil {
		return nil, err
	}
	changed := d != nil
	if changed {
		w.PutSchema(name, d.Schema.JSON())
		for _, other := range v.Generations {
			if other.ID != g.ID && catalog.SchemaName(other.Table) == name {
				other = other.Clone()
				other.LastStep().Schema = d.Schema.JSON()
				w.PutGeneration(other)
			}
		}
		g.LastStep().Schema = d.Schema.JSON()
	}
	accepted := slices.Concat(known, slices.DeleteFunc(unknown, func(f infer.Field) bool { return !slices.Contains(added, f.Name) }))
	for number := from; number < g.LastStep().Number; number++ {
		widened, err := c.widenStep(ctx, g.Table, g.Step(number), asker, accepted)
		if err != nil {
			return nil, err
		}
		changed = changed || widened
	}
	if changed {
		w.PutGeneration(g)
	}
	return added, nil
}

// splitFields gives the fields that a definition has columns for the names and types of those, which they must keep.
func splitFields(fields []infer.Field, def *schema.Definition) (known, unknown []infer.Field) {
	for _, field := range fields {
		if i := slices.IndexFunc(def.Columns, func(c schema.Column) bool { return strings.EqualFold(c.Name, field.Name) }); i >= 0 {
			field.Name, field.Type = def.Columns[i].Name, def.Columns[i].Type
			known = append(known, field)
		} else {
			unknown = append(unknown, field)
		}
	}
	return known, unknown
}

func (c *Control) widenStep(ctx context.Context, table string, step *state.Step, asker *schema.Definition, fields []infer.Field) (bool, error) {
	then := &catalog.State{
		Schemas: map[string]json.RawMessage{catalog.SchemaName(table): step.Schema}, Tables: map[string]catalog.Table{table: {Config: step.Config}},
	}
	def, _ := define.Stored(table, then)
	_, missing := splitFields(fields, def)
	d, _, err := define.Widen(ctx, then, asker, missing, c.log)
	if d == nil || err != nil {
		return false, err
	}
	step.Schema = d.Schema.JSON()
	return true, nil
}
