package backup

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/gamay-db/gamay/internal/catalog"
)

// formatVersion is the version of the archive that this release writes, and the newest that it reads.
const formatVersion = 1

const (
	headerName = "gamay-backup.json"
	sumsName   = "SHA256SUMS"
	errorName  = "ERROR" // stands in place of the rest if the writer gave up
	tablesDir  = "tables/"
)

// A Header is an archive's first entry: the catalog, and what each table held.
type Header struct {
	Format        int       `json:"format"`        // set by NewWriter
	StorageFormat int       `json:"storageFormat"` // of the tables' files; likewise
	Release       string    `json:"release"`
	Taken         time.Time `json:"taken"`

	Schemas map[string]json.RawMessage `json:"schemas"`
	Tables  map[string]Table           `json:"tables"`
	Views   map[string]catalog.View    `json:"views,omitempty"`
}

// A Table describes one table of an archive. Its positions are for people: a restore takes them from its files.
type Table struct {
	Config     json.RawMessage `json:"config"`
	HasSecrets bool            `json:"hasSecrets,omitempty"` // written out in Config
	Pause      *catalog.Pause  `json:"pause,omitempty"`
	Rows       int64           `json:"rows"`
	Positions  []Position      `json:"positions,omitempty"`
}

// A Position is where a table resumes in one partition.
type Position struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	Offset    int64  `json:"offset"`
}

// An Error says that an archive is not a whole one that this release can read.
type Error struct{ cause error }

func (e *Error) Error() string { return e.cause.Error() }
func (e *Error) Unwrap() error { return e.cause }

func errorf(format string, args ...any) error { return &Error{fmt.Errorf(format, args...)} }
