package query

import (
	"context"
	"slices"
	"time"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/query/internal/plan"
	"github.com/gamay-db/gamay/schema"
)

// PlanBoundary plans the query for the newest time in a table, which has no row if the table has no times.
func (e *Engine) PlanBoundary(ctx context.Context, table *schema.Definition) (*Plan, error) {
	// As a top-1 and not a max, this reads only the block with the greatest bound.
	name := timeOf(table)
	return e.Plan(ctx, &sql.Select{
		Items: []sql.SelectItem{{Expr: name}}, From: &sql.TableRef{Name: table.Name}, Where: call(sql.OpNot, hasNoTime(table)),
		OrderBy: []sql.OrderItem{{Expr: name, Desc: true}}, Limit: 1,
	}, table, Options{})
}

// PlanHybrid plans a query over two tables of one schema: offline up to a value of their time column, realtime after it.
// A row without a time lies on no side, and shows from either. A null boundary lies before all times.
// The halves differ only in one condition, so their parts merge as those of two servers would.
func (e *Engine) PlanHybrid(ctx context.Context, s *sql.Select, offline, realtime *schema.Definition, boundary vector.Value, options Options) (*Plan, error) {
	before, after := narrowed(s, hasNoTime(offline)), s
	if limit := (&sql.Literal{Value: boundary}); !boundary.Null {
		before = narrowed(s, call(sql.OpOr, call(sql.OpLe, timeOf(offline), limit), hasNoTime(offline)))
		after = narrowed(s, call(sql.OpOr, call(sql.OpGt, timeOf(realtime), limit), hasNoTime(realtime)))
	}
	now := time.Now()
	older, err := e.plan(ctx, before, withColumnsOf(offline, realtime), options, now)
	if err != nil {
		return nil, err
	}
	p, err := e.plan(ctx, after, realtime, options, now)
	if err == nil {
		p.offline = plan.GatherOf(older.root)
	}
	return p, err
}

// withColumnsOf gives the offline half the realtime one's columns: a change of their schema reaches them one by one.
func withColumnsOf(offline, realtime *schema.Definition) *schema.Definition {
	aligned := *offline
	aligned.Columns, aligned.TimeColumn = slices.Clone(realtime.Columns), realtime.TimeColumn
	for i, c := range aligned.Columns {
		if i < len(offline.Columns) && offline.Columns[i].Name == c.Name && offline.Columns[i].Type == c.Type {
			aligned.Columns[i] = offline.Columns[i] // the halves may handle nulls differently
		}
	}
	return &aligned
}

func timeOf(table *schema.Definition) sql.Expr {
	return &sql.Column{Name: table.Columns[table.TimeColumn].Name}
}

// hasNoTime is true where the time is null, or the default that stands for null.
func hasNoTime(table *schema.Definition) sql.Expr {
	if column := &table.Columns[table.TimeColumn]; !column.Nullable {
		return call(sql.OpEq, timeOf(table), &sql.Literal{Value: column.Default})
	}
	return call(sql.OpIsNull, timeOf(table))
}

func narrowed(s *sql.Select, condition sql.Expr) *sql.Select {
	narrow := *s
	if narrow.Where = condition; s.Where != nil {
		narrow.Where = call(sql.OpAnd, condition, s.Where)
	}
	return &narrow
}

func call(name string, args ...sql.Expr) sql.Expr { return &sql.Call{Name: name, Args: args} }
