package ingest

import (
	"context"

	"github.com/gamay-db/gamay/internal/ingest/internal/decode"
	"github.com/gamay-db/gamay/internal/ingest/internal/pipeline"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
)

// Recompute returns the change that a reload makes to stored rows: it reruns the transforms that read nothing but
// other columns. It is nil if there are none. The change serves one goroutine, and lends its result until its next call.
func Recompute(def *schema.Definition) (func(*vector.Batch) (*vector.Batch, error), error) {
	return decode.Recompute(def)
}

// AwaitOlderBatches returns once the table holds all the rows that it is going to get by the transforms of earlier
// definitions, so that a reload which begins then misses none.
func AwaitOlderBatches(ctx context.Context, t *table.Table) error {
	return pipeline.AwaitOlderJobs(ctx, t)
}
