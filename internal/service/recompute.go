package service

import (
	"context"

	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/table"
)

// Recompute is the work of a reload on one store. It returns the rows that it has changed.
func Recompute(ctx context.Context, store *table.Table) (rewritten int64, err error) {
	def := store.Definition()
	change, err := ingest.Recompute(def)
	if err != nil || change == nil {
		return 0, err
	}
	if err := ingest.AwaitOlderBatches(ctx, store); err != nil {
		return 0, err
	}
	return store.Rewrite(ctx, def, change)
}
