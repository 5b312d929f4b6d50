package ingest

import (
	"context"

	"github.com/gamay-db/gamay/ingest/internal/pipeline"
	"github.com/gamay-db/gamay/internal/table"
)

// Purge purges the feed's table, and spares the values that a key change still has to hand to its new key.
func (f *Feed) Purge(ctx context.Context, forgetDeletes bool) (table.Purged, error) {
	return f.table.Purge(ctx, table.PurgeOptions{ForgetDeletes: forgetDeletes, InTransit: pipeline.InTransit})
}
