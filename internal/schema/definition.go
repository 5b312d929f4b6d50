package schema

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/gamay-db/gamay/internal/vector"
)

// A Definition is a schema and a table config resolved against each other: what ingest, storage and queries
// work from. It never changes; an update makes a new one.
type Definition struct {
	Name       string // a realtime table's has no suffix, and an offline table's ends in OfflineSuffix
	Offline    bool
	Columns    []Column   // in the order of SELECT *
	Key        []int      // an upsert or dedup table's primary key, as places in Columns
	TimeColumn int        // a place in Columns, or -1
	Time       TimeFormat // of TimeColumn

	Transforms []Transform // from the table config, and from the schema's fields that it does not override
	Filter     string      // true drops the event; empty for none
	Upsert     *Upsert     // nil for an append-only table
	Stream     *Stream     // nil for a table that only takes pushes, or reads PostgreSQL
	Postgres   *Postgres   // nil unless it does
	Flush      Flush
	Indexes    []Index

	Dedup           bool          // the first row of a key wins; Upsert is nil
	Retention       time.Duration // how long after its time a row expires; 0 for never. Time.Cutoff works when it is set
	ContinueOnError bool          // a failed transform or conversion gives null, and a failed filter keeps the row
	Debezium        Debezium
	Flatten         *Flatten // nil without complexTypeConfig

	// Materialized is set for the rows of a materialized view. Its Key tells them apart, but may hold nulls.
	Materialized bool

	QueryTimeout time.Duration // 0 for the server's default

	// Replication is how many copies of each shard a cluster keeps, and Shards into how many it divides the table when
	// that is created or rebuilt. Each is at least 1, and neither has an effect in one process.
	Replication, Shards int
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
	ComparisonColumns []int // places in Columns; nil when comparisonColumns is not given
	DeleteColumn      int   // a place in Columns, or -1
	OutOfOrderColumn  int   // the place of the BOOLEAN that marks a losing row, or -1
	DropOutOfOrder    bool
	// Strategies has one entry for each column, and is nil for FULL. Key and comparison columns have Overwrite.
	Strategies []Strategy
}

// A Strategy is how a PARTIAL upsert merges a column's new value with its old one.
type Strategy uint8

// Except under ForceOverwrite, a null on either side gives the other value.
const (
	Overwrite Strategy = iota
	ForceOverwrite
	Ignore
	Increment // of a number
	Max       // of a single value
	Min       // of a single value
	Append    // of a list
	Union     // of a list
)

// DefaultPlaceholder is what Debezium writes for an unchanged TOAST value unless it is told otherwise.
const DefaultPlaceholder = "__debezium_unavailable_value"

// Debezium is ingestionConfig.debeziumConfig.
type Debezium struct {
	Disabled        bool
	IgnoreDeletes   bool
	IgnoreTruncates bool
	AutoAddColumns  bool
	Placeholder     string               // Resolve never leaves it empty
	ColumnTypes     map[string]FieldType // by the name of the message's field
	ExcludeColumns  []string             // patterns, in lower case, of the fields that AutoAddColumns leaves out
}

// Excludes reports whether AutoAddColumns must leave a field out.
func (d Debezium) Excludes(field string) bool {
	return slices.ContainsFunc(d.ExcludeColumns, func(pattern string) bool {
		matched, _ := path.Match(pattern, strings.ToLower(field)) // the pattern was checked when it was read
		return matched
	})
}

// A FieldType says how a field is encoded in messages that carry no schema.
type FieldType struct {
	Kind  string        // one of the Kind constants
	Scale int           // of KindDecimal
	Unit  time.Duration // of KindTime and KindTimestamp
}

// The kinds of FieldType.
const (
	KindDecimal   = "decimal"   // base64 of the unscaled number
	KindDate      = "date"      // days since 1970
	KindTime      = "time"      // units since midnight
	KindTimestamp = "timestamp" // units since 1970
	KindBytes     = "bytes"     // base64
	KindJSON      = "json"      // a document inside a string
)

// Flatten is ingestionConfig.complexTypeConfig, with its defaults filled in.
type Flatten struct {
	Delimiter      string
	Unnest         []string
	ToJSON         string // NONE, NON_PRIMITIVE or ALL: which of the other lists become JSON text
	RenamePrefixes map[string]string
}

// A Stream is a Kafka topic and how to read it.
type Stream struct {
	Brokers         []string
	Topic           string
	Partitions      []int32 // nil for all
	Start           Start
	ReadUncommitted bool

	PopulateMetadata  bool
	StopOnDecodeError bool

	// Properties holds every setting under its key as written, trimmed and with variables filled in. Values may be
	// secret, so errors name keys only.
	Properties map[string]string
	ConfigKey  string // where the settings were written, for error messages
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
