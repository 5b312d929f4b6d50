package ingest

import (
	"github.com/gamay-db/gamay/internal/ingest/internal/decode"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

// Recompute returns the change that a reload makes to stored rows: it reruns the transforms that read nothing but
// other columns. It is nil if there are none. The change serves one goroutine, and lends its result until its next call.
func Recompute(def *schema.Definition) (func(*vector.Batch) (*vector.Batch, error), error) {
	return decode.Recompute(def)
}
