package explore

import (
	"github.com/gamay-db/gamay/ingest"
	"github.com/gamay-db/gamay/internal/catalog"
)

// An Explorer works against one state of the catalog.
type Explorer struct {
	State   *catalog.State
	Options ingest.Options
}
