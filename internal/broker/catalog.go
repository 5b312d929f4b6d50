package broker

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	stored "github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/suggest"
	"github.com/gamay-db/gamay/internal/vector"
)

// A catalog is the tables and views as one statement sees them. It remembers every answer, so a table that is named
// twice, in whatever spelling, is waited for once and has one definition.
type catalog struct {
	broker   *Broker
	prepare  func(context.Context, *schema.Definition) error // may be nil
	tables   []string
	views    map[string]string
	database string // empty for the default one
	// defining is the view that the statement creates, which must not read itself.
	defining string

	relations   []resolved // a statement names few
	definitions []*schema.Definition
	statistics  map[string]*query.Statistics
}

type resolved struct {
	referent
	query.Relation
}

// A referent is the exact names that a name in FROM stands for: a view's, a table's, or both halves' of a hybrid table.
type referent struct{ view, realtime, offline string }

func (b *Broker) newCatalog(prepare func(context.Context, *schema.Definition) error) *catalog {
	return &catalog{broker: b, prepare: prepare, tables: b.tables.TableNames(), views: b.views.Views()}
}

// confine hides all but the tables of one database, whose names then need no prefix.
func (c *catalog) confine(database string) {
	c.database, c.views = database, nil
	c.tables = slices.DeleteFunc(slices.Clone(c.tables), func(table string) bool {
		prefix, _, qualified := strings.Cut(table, ".")
		return !qualified || !strings.EqualFold(prefix, database)
	})
}

// resolve finds a name in any letter case, with or without Pinot's suffix and database. It returns the zero referent
// for a name that is unknown.
func (c *catalog) resolve(name string) referent {
	inFull := stored.WithoutDatabase(name)
	if c.database != "" {
		inFull = c.database + "." + name
	}
	for _, name := range []string{name, inFull} {
		if realtime, offline := stored.Resolve(c.tables, name); realtime != "" || offline != "" {
			return referent{realtime: realtime, offline: offline}
		}
		for view := range c.views {
			if strings.EqualFold(name, view) {
				return referent{view: view}
			}
		}
	}
	return referent{}
}

// Find implements query.Catalog.
func (c *catalog) Find(ctx context.Context, ref *sql.TableRef) (relation query.Relation, err error) {
	if c.defining != "" && strings.EqualFold(stored.WithoutDatabase(ref.Name), c.defining) {
		return relation, sql.Errorf(sql.Invalid, ref.Span, "the view %s would read itself", c.defining)
	}
	found := c.resolve(ref.Name)
	if at := slices.IndexFunc(c.relations, func(known resolved) bool { return known.referent == found }); at >= 0 {
		return c.relations[at].Relation, nil
	}
	switch {
	case found == referent{}:
		return relation, c.unknown(ref)
	case found.view != "":
		if relation.Realtime, err = c.materialized(ctx, found.view); relation.Realtime == nil && err == nil {
			relation.View, err = c.view(found.view)
		}
	default:
		relation, err = c.halves(ctx, found, ref)
	}
	if err == nil {
		c.relations = append(c.relations, resolved{found, relation})
	}
	return relation, err
}

func (c *catalog) unknown(ref *sql.TableRef) error {
	err := sql.Errorf(sql.UnknownTable, ref.Span, "there is no table %s", vector.Excerpt(ref.Name))
	if c.database != "" {
		err.Msg += " in the database " + vector.Excerpt(c.database)
	}
	names := slices.Concat(c.tables, slices.Sorted(maps.Keys(c.views)))
	err.Hint = suggest.Hint(strings.TrimSuffix(strings.ToLower(ref.Name), "_realtime"), names)
	return err
}

// materialized returns nil for a plain view.
func (c *catalog) materialized(ctx context.Context, name string) (*schema.Definition, error) {
	rows, err := c.broker.materialized(name)
	if rows == nil && err == nil {
		return nil, nil
	}
	if c.prepare != nil {
		if err := c.prepare(ctx, cmp.Or(rows, &schema.Definition{Name: name})); err != nil {
			return nil, err
		}
		rows, err = c.broker.materialized(name) // what was waited for may have added columns, or a table
	}
	if rows != nil {
		c.definitions = append(c.definitions, rows)
	}
	return rows, err
}

func (c *catalog) view(name string) (*query.View, error) {
	text := c.views[name]
	statement, err := c.broker.parse(text)
	if err != nil {
		return nil, sql.Errorf(sql.Invalid, sql.Span{}, "the view %s cannot be read: %v", name, sql.Locate(err, text))
	}
	create, ok := statement.Command.(*sql.CreateView)
	if !ok {
		return nil, fmt.Errorf("the view %s is stored as something other than CREATE VIEW", name)
	}
	if _, runs := c.broker.views.(Materializer); create.Materialized && runs {
		return nil, sql.Errorf(sql.Runtime, sql.Span{}, "the materialized view %s is being created or dropped", name)
	}
	return &query.View{CreateView: create, Text: text}, nil
}

func (c *catalog) halves(ctx context.Context, found referent, ref *sql.TableRef) (relation query.Relation, err error) {
	if found.offline != "" {
		if relation.Offline, err = c.definition(ctx, found.offline, ref); err != nil {
			return relation, err
		}
	}
	if found.realtime != "" {
		if relation.Realtime, err = c.definition(ctx, found.realtime, ref); err != nil {
			return relation, err
		}
	}
	if relation.Realtime != nil && relation.Offline != nil {
		relation.Boundary, err = c.broker.boundary(ctx, relation.Offline)
	}
	return relation, err
}

func (c *catalog) definition(ctx context.Context, name string, ref *sql.TableRef) (*schema.Definition, error) {
	if at := slices.IndexFunc(c.definitions, func(known *schema.Definition) bool { return known.Name == name }); at >= 0 {
		return c.definitions[at], nil
	}
	table, found := c.broker.tables.Definition(name)
	if found && c.prepare != nil {
		if err := c.prepare(ctx, table); err != nil {
			return nil, err
		}
		table, found = c.broker.tables.Definition(name) // what was waited for may have added columns
	}
	if !found {
		return nil, sql.Errorf(sql.UnknownTable, ref.Span, "the table %s has been deleted", name)
	}
	c.definitions = append(c.definitions, table)
	return table, nil
}

// Statistics implements query.Catalog.
func (c *catalog) Statistics(ctx context.Context, table string) *query.Statistics {
	measured, known := c.statistics[table]
	if !known {
		measured = c.broker.tables.Statistics(ctx, table)
		if c.statistics == nil {
			c.statistics = map[string]*query.Statistics{}
		}
		c.statistics[table] = measured
	}
	return measured
}

// tablesRead returns the raw names of the tables that were found, in ascending order.
func (c *catalog) tablesRead() []string {
	names := make([]string, len(c.definitions))
	for i, table := range c.definitions {
		names[i] = table.Name
	}
	return rawNames(names)
}

// rawNames returns the names of tables without their suffixes, sorted and each once.
func rawNames(tables []string) []string {
	raw := make([]string, len(tables))
	for i, name := range tables {
		raw[i] = strings.TrimSuffix(name, schema.OfflineSuffix)
	}
	slices.Sort(raw)
	return slices.Compact(raw)
}
