package control

import (
	"context"
	"fmt"
	"slices"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/materialized"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/sql"
)

// PutView stores a view whose query a broker has checked. A materialized one is checked further. The controller then
// brings its tables together, and the servers that hold them all build it.
func (c *Control) PutView(ctx context.Context, name, statement string) error {
	create := materialized.Parse(statement)
	_, err := c.update(ctx, func(v *registry.View, w *registry.Writes) error {
		view, err := state.View{Statement: statement}, define.CheckView(v.Catalog(), name)
		if err == nil && create != nil {
			view.ID = state.NewID()
			view.Inputs, err = inputsOf(ctx, v, name, create)
		}
		w.PutView(name, view)
		return err
	})
	if err == nil {
		c.log.Info("stored view", "view", name)
	}
	return err
}

// inputsOf returns the tables of a materialized view, or says why no server could keep it.
func inputsOf(ctx context.Context, v *registry.View, name string, create *sql.CreateView) ([]string, error) {
	definition := func(table string) (*schema.Definition, bool) {
		if _, exists := v.Tables[table]; !exists {
			return nil, false
		}
		def, _ := define.Stored(table, v.Catalog()) // servers may have variables that this member lacks
		return def, true
	}
	names := service.ViewInputs{Tables: catalog.Names(v.Tables), Views: v.Catalog().Views, Definition: definition}
	_, inputs, err := materialized.Bind(ctx, name, create, names.Find)
	if err != nil {
		return nil, err
	} else if len(inputs) == 0 {
		return nil, &sql.Error{Code: sql.Invalid, Msg: "in a cluster a materialized view lives beside its tables, and this one reads none", Hint: "CREATE VIEW makes a plain one"}
	}
	for _, table := range inputs {
		def, _ := definition(table)
		// A running rebuild has as many as the config, since a change to that ends it.
		if shards := max(def.Shards, len(v.GenerationOf(table).Shards)); shards > 1 {
			return nil, &sql.Error{
				Code: sql.Invalid,
				Msg:  fmt.Sprintf("a materialized view needs all of its tables on one server, and the table %s is spread over %d shards", table, shards),
				Hint: "set its segmentsConfig.shards to 1 and rebuild it, or make a plain view with CREATE VIEW",
			}
		}
	}
	return inputs, nil
}

// checkShards refuses to spread a table that a materialized view reads, or will once the table is back.
func checkShards(v *registry.View, def *schema.Definition) error {
	for _, name := range catalog.Names(v.Views) {
		if def.Shards > 1 && slices.Contains(v.Views[name].Inputs, def.Name) {
			return refusal.New(refusal.ErrConflict, "The table %s cannot have %d shards: the materialized view %s needs all of it on one server. "+
				"Drop that view first", def.Name, def.Shards, name)
		}
	}
	return nil
}

// DropView removes the view of exactly this name, if there is one.
func (c *Control) DropView(ctx context.Context, name string) error {
	_, err := c.update(ctx, func(_ *registry.View, w *registry.Writes) error {
		w.DeleteView(name)
		return nil
	})
	if err == nil {
		c.log.Info("dropped view", "view", name)
	}
	return err
}
