package query

import (
	"context"

	"github.com/gamay-db/gamay/internal/query/internal/delta"
	"github.com/gamay-db/gamay/internal/sql"
)

// These are what internal/materialized, which runs materialized views, needs of the engine.
type (
	// A ViewQuery is the query of a materialized view, bound to its tables.
	ViewQuery = delta.Query
	// A ViewCircuit keeps the answer of a ViewQuery up to date.
	ViewCircuit = delta.Circuit
)

// PrepareView binds the query of a materialized view, or says with a *sql.Error why it cannot be kept up to date.
func PrepareView(ctx context.Context, name string, create *sql.CreateView, find func(*sql.TableRef) (Relation, error)) (*ViewQuery, error) {
	return delta.Prepare(ctx, name, create, find)
}
