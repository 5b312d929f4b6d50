package postgres

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/gamay-db/gamay/internal/pg"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/upsert"
)

// originVersion is the version of an origin that this release writes, and the newest that it reads.
const originVersion = 1

// A system is one history of a cluster's log. Places in another mean nothing.
type system struct {
	ID       string `json:"id"`
	Timeline string `json:"timeline"`
}

// An origin is where a table's snapshot came from. It is stored as JSON, in a cursor of its own.
type origin struct {
	Version int      `json:"version"`
	System  system   `json:"system"`
	Table   uint32   `json:"table"`
	Entry   uint32   `json:"entry"` // in the publication
	Shape   pg.Shape `json:"shape"`
}

func (o origin) cursor() table.Cursor {
	o.Version = originVersion
	state, _ := json.Marshal(o) // numbers and strings cannot fail
	return table.Cursor{Partition: table.OriginCursor, State: state}
}

func originOf(cursors []table.Cursor) (o origin, err error) {
	state := table.Reserved(cursors, table.OriginCursor).State
	if len(state) == 0 {
		return o, nil
	}
	if err = json.Unmarshal(state, &o); o.Version > originVersion {
		err = fmt.Errorf("its place in PostgreSQL has format version %d, from a later release; this one reads up to %d", o.Version, originVersion)
	}
	return o, err
}

// A progress is how far a table has read. A change's position is the LSN of its commit and its number, from 1, among
// that transaction's changes to the table. A snapshot's rows have the snapshot's LSN and 0.
type progress struct {
	through uint64       // it has every commit before this; 0 until it has its snapshot
	changes table.Cursor // the pipeline's, with the position of the last change
}

func progressOf(cursors []table.Cursor) progress {
	p := progress{through: uint64(table.Reserved(cursors, table.ThroughCursor).Next)}
	for _, c := range cursors {
		if c.Partition == 0 {
			p.changes = c
		}
	}
	return p
}

func (p progress) last() upsert.Position { return p.changes.Last }

// isWhole reports whether the table is exactly as its source was at through.
func (p progress) isWhole() bool {
	return p.through > 0 && (p.last().High < p.through || p.last().Low == 0)
}

// wholeBy returns a place by which the table will be whole.
func (p progress) wholeBy() uint64 {
	if p.isWhole() {
		return p.through
	}
	return p.last().High + 1
}

func throughCursor(lsn uint64) table.Cursor {
	return table.Cursor{Partition: table.ThroughCursor, Next: int64(lsn)}
}

// record returns once the cursors, and all that was applied before them, are durable.
func record(ctx context.Context, store *table.Table, cursors ...table.Cursor) error {
	ticket, err := store.Apply(ctx, &table.Batch{Definition: store.Definition(), Cursors: cursors})
	if err != nil {
		return err
	}
	return store.AwaitVisible(ctx, ticket)
}
