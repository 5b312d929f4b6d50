package state

import (
	"crypto/rand"
	"encoding/json"
	"strings"
	"time"

	"github.com/gamay-db/gamay/internal/catalog"
)

// A Cluster tells one cluster's records from another's. The first member writes it.
type Cluster struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
}

// NewID returns a random id that is safe in keys, paths and the names of topics.
func NewID() string { return strings.ToLower(rand.Text()[:16]) }

// A Table is a table as it was last configured, and the generation that queries read.
type Table struct {
	Config     json.RawMessage `json:"config"`
	Pause      *catalog.Pause  `json:"pause,omitempty"`
	Generation string          `json:"generation"`
	Rebuild    Rebuild         `json:"rebuild,omitzero"` // the latest
}

// A Rebuild fills another generation, to take the place of a table's own.
type Rebuild struct {
	Generation string `json:"generation,omitempty"` // empty once it has ended
	Force      bool   `json:"force,omitempty"`

	// Handover is the step at which the old generation stands still for the swap, or 0 while it does not.
	Handover uint64 `json:"handover,omitempty"`

	Done    bool   `json:"done,omitempty"`
	Failure string `json:"failure,omitempty"`
}

// IsRunning reports whether a generation is being filled.
func (r Rebuild) IsRunning() bool { return r.Generation != "" }

// Dropped stands for a generation that is gone, until its checkpoints and its push topic are too.
type Dropped struct {
	Table string `json:"table"`
	// Swept is when they were first removed. A server that was paused may still upload, so they are removed twice.
	Swept time.Time `json:"swept,omitzero"`
}
