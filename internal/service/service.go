package service

import (
	"context"
	"io"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
)

// A Service keeps a catalog and its tables. It is safe for concurrent use, and says no with package refusal's errors.
type Service interface {
	// Catalog returns the schemas, configs and views as they are now. The caller must not change them.
	Catalog() *catalog.State
	// IngestOptions returns the limits and the addresses with which topics are read.
	IngestOptions() ingest.Options
	// TableNames returns the names of the tables, sorted, in a slice that is the caller's.
	TableNames() []string
	// Table returns the table of exactly this name.
	Table(name string) (Table, error)

	// Store makes a change. Queries see its tables' new definitions when it returns.
	Store(ctx context.Context, change define.Change) error
	// DeleteTable deletes a table and its rows. Its schema stays.
	DeleteTable(ctx context.Context, name string) error
	// DeleteSchema deletes a schema that no table uses, or else with its tables and their rows.
	DeleteSchema(ctx context.Context, name string, withTables bool) error

	// Pause stops a table's stream until Resume. Queries and pushes go on.
	Pause(ctx context.Context, name, comment string) error
	// Resume lets a paused or stopped table read on. If from is not nil, the table first moves there over any gap.
	Resume(ctx context.Context, name string, from *ingest.From) error
	// StartReload fills a table's derived columns from its stored ones, in the background.
	StartReload(ctx context.Context, name string) (Reload, error)
	// Reload returns how a reload stands.
	Reload(ctx context.Context, id string) (Reload, error)
	// StartRebuild begins to fill a new table from the start of a table's topic, to take its place once it has caught
	// up. Without force it refuses where the topic cannot give the table's rows back.
	StartRebuild(ctx context.Context, name string, force bool) error
	// CancelRebuild ends a table's running rebuild.
	CancelRebuild(ctx context.Context, name string) error
}

// A Table is one table of a Service, over all of its shards.
type Table interface {
	// Name returns the table's name. Only an offline table's has a suffix.
	Name() string
	// Definition returns the table's present definition.
	Definition() *schema.Definition

	// Status asks the table's source and its storage how they are.
	Status(ctx context.Context) Status
	// RebuildStatus returns how the table's latest rebuild stands.
	RebuildStatus(ctx context.Context) RebuildStatus
	// Segments lists the table's segments.
	Segments(ctx context.Context) ([]Segment, error)
	// Indexes says how far each of the table's indexes is built.
	Indexes(ctx context.Context) ([]Index, error)
	// Rejections returns the latest messages that did not become rows.
	Rejections(ctx context.Context) (Rejections, error)
	// History returns up to so many stored versions of a key, which has a text for each of its columns.
	History(ctx context.Context, key []string, most int) (History, error)

	// Push ingests one JSON object, an array of them or JSON Lines, and returns once they are durable and visible.
	// Beside an error, the counts say how much of the body was applied.
	Push(ctx context.Context, body io.Reader, options ingest.PushOptions) (accepted, rejected int64, err error)
	// Seal seals the consuming segments, and returns once their files are durable.
	Seal(ctx context.Context) error
	// Compact merges the dead rows out of the table's files, and returns once their space is free.
	Compact(ctx context.Context) error
	// Purge erases from every copy what no query could see of the table at the call.
	Purge(ctx context.Context, forgetDeletes bool) (table.Purged, error)
}
