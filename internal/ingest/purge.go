package ingest

import (
	"context"

	"github.com/gamay-db/gamay/internal/ingest/internal/pipeline"
	"github.com/gamay-db/gamay/internal/table"
)

// Purge purges a table, with or without a feed, and spares the values that a key change still has to hand to its new key.
func Purge(ctx context.Context, t *table.Table, forgetDeletes bool) (table.Purged, error) {
	return t.Purge(ctx, table.PurgeOptions{ForgetDeletes: forgetDeletes, InTransit: pipeline.InTransit})
}

// Purge purges the feed's table.
func (f *Feed) Purge(ctx context.Context, forgetDeletes bool) (table.Purged, error) {
	return Purge(ctx, f.table, forgetDeletes)
}
