package broker

import (
	"context"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// boundary returns the time up to which a hybrid table is read from its offline half, or null while that has no times.
func (b *Broker) boundary(ctx context.Context, offline *schema.Definition) (vector.Value, error) {
	if offline.TimeColumn < 0 {
		return vector.Value{}, sql.Errorf(sql.Invalid, sql.Span{}, "a hybrid table needs a time column; name one half, such as %s", offline.Name)
	}
	plan, err := b.engine.PlanBoundary(ctx, offline, b.layout)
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
