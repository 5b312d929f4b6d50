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

func (b *Broker) plan(ctx context.Context, s *sql.Select, from route, options query.Options) (*query.Plan, error) {
	if from.realtime == nil || from.offline == nil {
		return b.engine.Plan(ctx, s, from.main(), options)
	}
	boundary, err := b.boundary(ctx, from.offline)
	if err != nil {
		return nil, err
	}
	return b.engine.PlanHybrid(ctx, s, from.offline, from.realtime, boundary, options)
}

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
