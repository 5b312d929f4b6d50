package service

import (
	"errors"
	"time"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql"
)

// A Reload is one run of a table's transforms over the rows that it has stored.
type Reload struct {
	ID, Table    string
	Segments     int       // that the table had at the start
	Began, Ended time.Time // Ended is zero while it runs
	Rewritten    int64
	Err          error
}

// A RebuildState is how far the latest rebuild of a table has come.
type RebuildState string

// A rebuild that is cancelled has failed.
const (
	RebuildNone    RebuildState = "NONE"
	RebuildRunning RebuildState = "RUNNING"
	RebuildDone    RebuildState = "DONE"
	RebuildFailed  RebuildState = "FAILED"
)

// A RebuildStatus describes the new table. Its Problem is why it failed, or what is holding it up.
type RebuildStatus struct {
	State     RebuildState
	Rows, Lag int64
	Problem   string
}

// ErrRebuilding refuses a second rebuild.
func ErrRebuilding(name string) error {
	return refusal.New(refusal.ErrConflict, "Table %s is being rebuilt already; DELETE /tables/%s/rebuild cancels that", catalog.NameWithType(name), name)
}

// ErrNotRebuilding refuses to cancel a rebuild that is not running.
func ErrNotRebuilding(name string) error {
	return refusal.New(refusal.ErrConflict, "Table %s is not being rebuilt", catalog.NameWithType(name))
}

// ErrPurgeWhileRebuilding refuses a purge that a rebuild would undo.
func ErrPurgeWhileRebuilding(name string) error {
	return refusal.New(refusal.ErrConflict, "Table %s is being rebuilt, which reads old rows from the topic again; "+
		"purge once that has ended, or cancel it with DELETE /tables/%s/rebuild", catalog.NameWithType(name), name)
}

// ErrPaused refuses to wait for the source of a table that does not read it.
func ErrPaused(name string) error {
	return refusal.New(refusal.ErrUnavailable, "table %q is paused and cannot catch up with its source; POST /tables/%s/resumeConsumption", name, name)
}

// CheckPush refuses options that make no sense for a table.
func CheckPush(def *schema.Definition, options ingest.PushOptions) error {
	if options.Recent && !options.Backfill {
		return refusal.New(refusal.ErrInvalid, "recent=true needs backfill=true: without that, the rows would replace newer ones")
	}
	if options.Backfill && def.Upsert == nil {
		return refusal.New(refusal.ErrInvalid, "backfill=true needs an upsert table: in %s no row can take another's place", catalog.NameWithType(def.Name))
	}
	return nil
}

// ExplainDeletion gives a query that lost a table on its way the error of one that never found it.
func ExplainDeletion(err *error) {
	if errors.Is(*err, refusal.ErrNotFound) {
		*err = &sql.Error{Code: sql.UnknownTable, Msg: (*err).Error()}
	}
}
