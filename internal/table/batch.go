package table

import (
	"time"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Batch is what a table commits in one piece: all of it survives a crash, or none. Apply only borrows it.
type Batch struct {
	// Definition is what Columns was built for. It may be an older one than the table's.
	Definition *schema.Definition
	// Columns are flat and of their columns' types, with no null key. Defaults are applied, except that a PARTIAL
	// table does so itself after merging. They may hold no rows, and may then be left out.
	Columns []*vector.Vector
	// Versions has one entry a row, in upsert tables. A delete is a row with its key and Delete set. A dedup table
	// needs them only if Replicated.
	Versions   []upsert.Version
	Rejections []Rejection
	Cursors    []Cursor // the partitions that moved
	// Truncate, applied after the rows of an upsert table, is a floor: rows below it go, and so do those that arrive
	// later. One that is no higher than an earlier one changes nothing. An unknown position removes all that is there.
	Truncate *upsert.Position
	// Unresolved counts the unchanged large values in the batch that could not be restored.
	Unresolved int64
	// Replicated has the table count the rows whose fate another replica may decide otherwise: see CrossedOf.
	Replicated bool
	// Push is set if the batch is part of one push from a push topic.
	Push *Push

	// Refused is set by Apply: the rows that the table itself rejected: sums that overflow, and backfills after a truncate.
	Refused int
}

// A Cursor is how far one partition of a topic has been applied.
type Cursor struct {
	Topic     string
	TopicID   [16]byte
	Partition int32
	Next      int64           // the offset to read next
	Last      upsert.Position // the latest seen, for events that have none
	Millis    int64           // the timestamp of the latest record; 0 for none
	State     []byte          // small, and the source's own
}

// A Rejection is a message that did not become a row.
type Rejection struct {
	Topic      string
	Partition  int32
	Offset     int64
	Key, Value []byte // the table clips long ones
	Size       int    // of the whole value, so more than len(Value) when that was clipped
	Reason     string
	At         time.Time
}

// A Ticket stands for a batch and all before it. The zero Ticket is always visible.
type Ticket uint64
