package explore

import (
	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/ingest"
)

// An Explorer works against one state of the catalog.
type Explorer struct {
	State   *catalog.State
	Options ingest.Options
}
