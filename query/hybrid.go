package query

import (
	"context"
	"time"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/query/internal/plan"
	"github.com/gamay-db/gamay/schema"
)

// PlanHybrid plans a query over two tables of one schema: offline up to a value of their time column, realtime after it.
// The halves differ only in one condition, so their parts merge as those of two servers would.
func (e *Engine) PlanHybrid(ctx context.Context, s *sql.Select, offline, realtime *schema.Definition, boundary vector.Value, options Options) (*Plan, error) {
	now := time.Now()
	older, err := e.plan(ctx, bounded(s, offline, sql.OpLe, boundary), offline, options, now)
	if err != nil {
		return nil, err
	}
	p, err := e.plan(ctx, bounded(s, realtime, sql.OpGt, boundary), realtime, options, now)
	if err == nil {
		p.offline = plan.GatherOf(older.root)
	}
	return p, err
}

// bounded returns the query with a condition on the time column added. A null time lies on no side, so it passes.
func bounded(s *sql.Select, table *schema.Definition, op string, boundary vector.Value) *sql.Select {
	call := func(name string, args ...sql.Expr) sql.Expr { return &sql.Call{Name: name, Args: args} }
	column := &table.Columns[table.TimeColumn]
	name := &sql.Column{Name: column.Name}
	narrowed := *s
	if narrowed.Where = call(op, name, &sql.Literal{Value: boundary}); column.Nullable {
		narrowed.Where = call(sql.OpOr, narrowed.Where, call(sql.OpIsNull, name))
	}
	if s.Where != nil {
		narrowed.Where = call(sql.OpAnd, narrowed.Where, s.Where)
	}
	return &narrowed
}
