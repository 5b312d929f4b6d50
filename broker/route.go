package broker

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/suggest"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/query"
	"github.com/gamay-db/gamay/schema"
)

// A route is what a FROM clause reads: nothing, one table, or both halves of a hybrid one.
type route struct{ realtime, offline *schema.Definition }

func (r route) main() *schema.Definition { return cmp.Or(r.realtime, r.offline) }

// find resolves a name in any letter case, with or without Pinot's suffix and database.
func (b *Broker) find(ref *sql.TableRef) (route, error) {
	if ref == nil {
		return route{}, nil
	}
	exactly := func(name string) *schema.Definition {
		table, _ := b.server.Definition(name)
		return table
	}
	if r := (route{exactly(ref.Name), exactly(ref.Name + schema.OfflineSuffix)}); r.main() != nil {
		return r, nil
	}
	names := b.server.TableNames()
	anyCase := func(name string) *schema.Definition {
		if at := slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(name, other) }); at >= 0 {
			return exactly(names[at])
		}
		return nil
	}
	lower := strings.ToLower(ref.Name)
	for _, name := range []string{lower, strings.TrimPrefix(lower, "default.")} {
		r := route{anyCase(name), anyCase(name + schema.OfflineSuffix)}
		if bare, suffixed := strings.CutSuffix(name, "_realtime"); suffixed && r.main() == nil {
			r.realtime = anyCase(bare)
		}
		if r.main() != nil {
			return r, nil
		}
	}
	err := sql.Errorf(sql.UnknownTable, ref.Span, "there is no table %s", vector.Excerpt(ref.Name))
	err.Hint = suggest.Hint(strings.TrimSuffix(lower, "_realtime"), names)
	return route{}, err
}

type catalog struct{ *Broker }

func (c catalog) Find(ctx context.Context, ref *sql.TableRef) (query.Relation, error) {
	from, err := c.find(ref)
	relation := query.Relation{Realtime: from.realtime, Offline: from.offline}
	if err == nil && from.realtime != nil && from.offline != nil {
		relation.Boundary, err = c.boundary(ctx, from.offline)
	}
	return relation, err
}

func (catalog) Statistics(context.Context, string) *query.Statistics { return nil }

// boundary returns the time up to which a hybrid table is read from its offline half, or null while that has no times.
func (b *Broker) boundary(ctx context.Context, offline *schema.Definition) (vector.Value, error) {
	if offline.TimeColumn < 0 {
		return vector.Value{}, sql.Errorf(sql.Invalid, sql.Span{}, "a hybrid table needs a time column; name one half, such as %s", offline.Name)
	}
	plan, err := b.engine.PlanBoundary(ctx, offline)
	if err != nil {
		return vector.Value{}, err
	}
	result, err := plan.Run(ctx, b.scatter)
	if err != nil {
		return vector.Value{}, err
	}
	defer result.Release()
	if result.Rows == 0 {
		return vector.NullValue(result.Types[0]), nil
	}
	newest := result.Batches[0].Columns[0].Value(0)
	boundary, ok := offline.Time.Before(newest, offline.Time.BoundaryLag)
	if !ok {
		return boundary, sql.Errorf(sql.Runtime, sql.Span{}, "the halves of this table cannot be joined: %s, the newest %s in %s, is not a time in the column's format",
			vector.Excerpt(newest.String()), offline.Columns[offline.TimeColumn].Name, offline.Name)
	}
	return boundary, nil
}
