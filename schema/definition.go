package schema

import (
	"time"

	"github.com/gamay-db/gamay/internal/vector"
)

// A Definition is a schema and a table config resolved against each other: what ingest, storage and queries
// work from. It never changes; an update makes a new one.
type Definition struct {
	Name       string   // without the _REALTIME suffix
	Columns    []Column // in the order of SELECT *
	Key        []int    // an upsert table's primary key, as places in Columns
	TimeColumn int      // a place in Columns, or -1

	Transforms []Transform // from the table config, and from the schema's fields that it does not override
	Filter     string      // true drops the event; empty for none
	Upsert     *Upsert     // nil for an append-only table
	Stream     *Stream     // nil for a table that only takes pushes
	Flush      Flush

	QueryTimeout time.Duration // 0 for the server's default
}

// A Column is one field of a schema.
type Column struct {
	Name string
	Type vector.Type
	// Nullable columns keep nulls. The others store Default in their place.
	Nullable bool
	Default  vector.Value
	// MaxLength is 0 when values are kept whole, else the length past which Overflow applies.
	MaxLength int
	Overflow  Overflow
}

// An Overflow is Pinot's maxLengthExceedStrategy.
type Overflow string

// What becomes of a value that is longer than its column's MaxLength.
const (
	OverflowKeep    Overflow = "NO_ACTION"
	OverflowTrim    Overflow = "TRIM_LENGTH"
	OverflowReject  Overflow = "ERROR"
	OverflowDefault Overflow = "SUBSTITUTE_DEFAULT_VALUE"
)

// A Transform computes a column, or an input of other transforms, from a message.
type Transform struct {
	Column     string
	Expression string
	ConfigKey  string // where it was written, for error messages
}

// Upsert says which version of a key wins.
type Upsert struct {
	ComparisonColumn int // a place in Columns, or -1 when comparisonColumns is not given
	DeleteColumn     int // a place in Columns, or -1
}

// A Stream is a Kafka topic and how to read it.
type Stream struct {
	Brokers         []string
	Topic           string
	Partitions      []int32 // nil for all
	Start           Start
	ReadUncommitted bool
}

// A Start is where a new table begins to read. The zero value is the beginning of the topic.
type Start struct {
	AtEnd bool
	Ago   time.Duration
	At    time.Time
}

// Flush holds the thresholds at which a consuming segment is sealed. Zero turns Rows or Bytes off.
type Flush struct {
	Rows  int
	Bytes int64
	Age   time.Duration
}
