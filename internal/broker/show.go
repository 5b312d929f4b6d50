package broker

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

func (c *call) showTables() listing {
	names := slices.AppendSeq(rawNames(c.catalog.tables), maps.Keys(c.catalog.views))
	slices.Sort(names)
	out := newListing(Column{"name", vector.String}, Column{"type", vector.String})
	for _, name := range names {
		out.add(textValue(name), textValue(c.kindOf(c.catalog.resolve(name))))
	}
	return out
}

func (c *call) kindOf(t referent) string {
	switch {
	case t.view != "" && c.isMaterialized(t.view):
		return "MATERIALIZED VIEW"
	case t.view != "":
		return "VIEW"
	case t.offline == "":
		return "REALTIME"
	case t.realtime == "":
		return "OFFLINE"
	}
	return "HYBRID"
}

func (c *call) describe(ctx context.Context, describe *sql.Describe) (*query.Result, error) {
	out := newListing(Column{"name", vector.String}, Column{"type", vector.String}, Column{"nullable", vector.Bool}, Column{"primaryKey", vector.Bool})
	ref := describe.Table
	found := c.catalog.resolve(ref.Name)
	var table *schema.Definition
	var err error
	if name := cmp.Or(found.realtime, found.offline); name != "" {
		table, err = c.catalog.definition(ctx, name, ref)
	} else if found.view != "" {
		table, err = c.catalog.materialized(ctx, found.view)
	}
	if err != nil {
		return nil, err
	} else if table != nil {
		for i, column := range table.Columns {
			out.add(textValue(column.Name), textValue(column.Type.String()), vector.BoolValue(column.Nullable), vector.BoolValue(slices.Contains(table.Key, i)))
		}
		return out.first(describe.Limit), nil
	}
	columns, err := c.catalog.columns(ctx, ref, c.options.Options)
	if err != nil {
		return nil, err
	}
	for _, column := range columns {
		out.add(textValue(column.Name), textValue(column.Type.String()), vector.BoolValue(true), vector.BoolValue(false))
	}
	return out.first(describe.Limit), nil
}

// Columns returns the columns that SELECT * gives for a table or view.
func (b *Broker) Columns(ctx context.Context, name string) (columns []Column, err error) {
	defer bug.Contain(&err)
	ctx, cancel := context.WithTimeout(ctx, b.settings.Timeout)
	defer cancel()
	return b.newCatalog(nil).columns(ctx, &sql.TableRef{Name: name}, query.Options{})
}

func (c *catalog) columns(ctx context.Context, ref *sql.TableRef, options query.Options) (columns []Column, err error) {
	everything := &sql.Query{Body: &sql.Select{Items: []sql.SelectItem{{Expr: &sql.Star{}}}, From: ref}, Limit: -1}
	plan, err := c.broker.engine.Plan(ctx, everything, c, options)
	if err != nil {
		return nil, err
	}
	names, types := plan.Columns()
	for i, name := range names {
		columns = append(columns, Column{name, types[i]})
	}
	return columns, nil
}
