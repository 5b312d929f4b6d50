package broker

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	stored "github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/suggest"
	"github.com/gamay-db/gamay/internal/vector"
)

// beginDefining lets a statement change the views, and shows it the latest ones. If it succeeds, the caller unlocks.
func (c *call) beginDefining() error {
	if c.request.Restricted {
		return errDenied
	}
	if c.request.ReadOnly {
		return sql.Errorf(sql.Invalid, sql.Span{}, "this statement changes a view, so it must be sent with POST")
	}
	if c.options.database != "" {
		return &sql.Error{Code: sql.Invalid, Msg: "only the default database has views", Hint: "a view there can read DATABASE.TABLE"}
	}
	c.defining.Lock()
	// A view is checked against the tables' columns, and no row is read, so no source is waited for.
	c.catalog = c.newCatalog(nil)
	return nil
}

func (c *call) createView(ctx context.Context, create *sql.CreateView) (*query.Result, error) {
	if err := c.beginDefining(); err != nil {
		return nil, err
	}
	defer c.defining.Unlock()
	if _, runs := c.views.(Materializer); create.Materialized && !runs {
		return nil, &sql.Error{Code: sql.Invalid, Msg: "this broker keeps no materialized views", Hint: "CREATE VIEW makes a plain one"}
	}
	name, done := stored.WithoutDatabase(create.Name.Text), "created"
	switch taken := c.catalog.resolve(name); {
	case taken == referent{}:
	case taken.view == "":
		return nil, sql.Errorf(sql.Invalid, create.Name.Span, "a table named %s exists", cmp.Or(taken.realtime, taken.offline))
	case create.Replace:
		name, done = taken.view, "replaced"
	case create.IfNotExists:
		return status("View " + taken.view + " exists already"), nil
	default:
		return nil, &sql.Error{Code: sql.Invalid, Span: create.Name.Span, Msg: "a view named " + taken.view + " exists", Hint: "CREATE OR REPLACE VIEW changes it"}
	}
	c.catalog.defining = name
	plan, err := c.engine.Plan(ctx, create.Query, c.catalog, c.options.Options)
	if err != nil {
		return nil, err
	}
	names, _ := plan.Columns()
	if _, err := create.ColumnNames(names); err != nil {
		return nil, err
	}
	if err := c.views.PutView(name, c.request.SQL); err != nil {
		return nil, err
	}
	return status("View " + name + " " + done), nil
}

// materialized returns nil for a plain view.
func (b *Broker) materialized(name string) (*schema.Definition, error) {
	if store, ok := b.views.(Materializer); ok {
		return store.Materialized(name)
	}
	return nil, nil
}

func (b *Broker) isMaterialized(name string) bool {
	rows, err := b.materialized(name)
	return rows != nil || err != nil
}

func (c *call) dropView(drop *sql.DropView) (*query.Result, error) {
	if err := c.beginDefining(); err != nil {
		return nil, err
	}
	defer c.defining.Unlock()
	name := drop.Name.Text
	switch found := c.catalog.resolve(name); {
	case found.view != "" && drop.Materialized && !c.isMaterialized(found.view):
		return nil, &sql.Error{Code: sql.Invalid, Span: drop.Name.Span, Msg: "the view " + found.view + " is not materialized", Hint: "DROP VIEW removes it"}
	case found.view != "":
		if err := c.views.DropView(found.view); err != nil {
			return nil, err
		}
		return status("View " + found.view + " dropped"), nil
	case found != referent{}:
		return nil, &sql.Error{Code: sql.Invalid, Span: drop.Name.Span, Msg: vector.Excerpt(name) + " is a table, not a view", Hint: "DELETE /tables/{name} deletes a table"}
	case drop.IfExists:
		return status("View " + name + " does not exist"), nil
	}
	err := sql.Errorf(sql.UnknownTable, drop.Name.Span, "there is no view %s", vector.Excerpt(name))
	err.Hint = suggest.Hint(name, slices.Sorted(maps.Keys(c.catalog.views)))
	return nil, err
}

// status answers a statement that has no rows to give with one row, because Pinot's clients expect a table.
func status(text string) *query.Result {
	out := newListing(Column{"status", vector.String})
	out.add(textValue(text))
	return out.Result
}

// noViews is the store of a broker that was given none.
type noViews struct{}

var errNoViews = errors.New("this broker keeps no views")

func (noViews) Views() map[string]string  { return nil }
func (noViews) PutView(_, _ string) error { return errNoViews }
func (noViews) DropView(string) error     { return errNoViews }
