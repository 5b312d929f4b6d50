// Package explore looks at topics and tries out configs before a table is made. It needs no hosted table and stores
// nothing, so any member of a cluster does it as one process does.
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
