package query

import (
	"context"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql"
)

// PlanBoundary plans the query for the newest time in a table, which has no row if the table has no times.
func (e *Engine) PlanBoundary(ctx context.Context, table *schema.Definition, layout Layout) (*Plan, error) {
	column := &table.Columns[table.TimeColumn]
	name := &sql.Column{Name: column.Name}
	hasTime := &sql.Call{Name: sql.OpIsNotNull, Args: []sql.Expr{name}}
	if !column.Nullable {
		hasTime = &sql.Call{Name: sql.OpNe, Args: []sql.Expr{name, &sql.Literal{Value: column.Default}}}
	}
	// As a top-1 and not a max, this reads only the block with the greatest bound.
	return e.Plan(ctx, &sql.Query{
		Body:    &sql.Select{Items: []sql.SelectItem{{Expr: name}}, From: &sql.TableRef{Name: table.Name}, Where: hasTime},
		OrderBy: []sql.OrderItem{{Expr: name, Desc: true}}, Limit: 1,
	}, onlyTable{table}, Options{Layout: layout})
}

// onlyTable is a catalog in which every name means one table.
type onlyTable struct{ table *schema.Definition }

func (c onlyTable) Find(context.Context, *sql.TableRef) (Relation, error) {
	return Relation{Offline: c.table}, nil
}

func (onlyTable) Statistics(context.Context, string) *Statistics { return nil }
