package table

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/machine"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/turn"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vfs"
)

// ErrClosed is the error of any use of a table after Close.
var ErrClosed = errors.New("the table is closed")

// A Table holds the rows of one table in one directory. It is safe for concurrent use.
type Table struct {
	dir    directory
	log    *slog.Logger
	limits limits
	index  *upsert.Index // nil unless the table upserts or dedups
	shelf  *shelf

	definition atomic.Pointer[schema.Definition] // stored under mu
	fault      atomic.Pointer[error]
	shortage   shortage
	progress   signal // raised after anything that a caller may be waiting for

	wake, hurry chan struct{}   // to the committer: there is work, and someone waits for it
	stop        <-chan struct{} // of life
	done        chan struct{}   // the committer has ended
	closeErr    error           // set before done is closed
	life        context.Context // ends when Close begins
	end         context.CancelFunc
	helpers     sync.WaitGroup // the index loader and the merger, which end before the committer does
	loaded      chan struct{}  // closed once the key index is loaded, or never will be
	indexed     atomic.Bool    // it is

	moving     chan struct{} // holds a token while a Rewrite or a merge runs
	urgent     atomic.Int32  // the callers that wait for the merger, which then takes no rest
	catchingUp atomic.Bool   // as the merger last saw it
	changed    chan struct{} // to the merger: there is a new snapshot
	errands    chan errand
	activity   atomic.Pointer[Activity]
	stored     atomic.Int64 // rows, since the table was opened
	logBytes   atomic.Int64 // that a start would replay

	backlog atomic.Pointer[backlog]

	checkpointsAsked, checkpointsDone atomic.Int64

	mu        sync.Mutex
	closing   bool
	layout    *segment.Layout // of the definition
	state     *state
	pending   frame // records what state has done since the committer's last cut
	applied   Ticket
	holding   holding
	overdrawn *machine.Lease   // of the heap's overdraft, until the holding has nothing for writing
	hidden    []*vector.Vector // scratch for a batch's versions
}

// Open recovers the table in dir, or creates it. The caller must keep other processes out of dir.
// A file that cannot be trusted gives a *codec.DamageError, and one of a later release a *codec.VersionError.
// A large table answers queries at once, and takes writes when its key index has been loaded.
func Open(fs vfs.FS, dir string, def *schema.Definition, log *slog.Logger) (*Table, error) {
	return OpenShard(fs, dir, def, 0, log)
}

// OpenShard is Open for one shard of a table, whose number keeps the names of its segments apart from the others'.
func OpenShard(fs vfs.FS, dir string, def *schema.Definition, shard int, log *slog.Logger) (*Table, error) {
	return open(directory{fs: fs, path: dir}, def, shard, log, defaultLimits)
}

func open(dir directory, def *schema.Definition, shard int, log *slog.Logger, limits limits) (*Table, error) {
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	t := &Table{
		dir: dir, log: log.With("table", def.Name), limits: limits, shelf: newShelf(), pending: newFrame(nil),
		wake: make(chan struct{}, 1), hurry: make(chan struct{}, 1), done: make(chan struct{}),
		loaded: make(chan struct{}), moving: make(chan struct{}, 1), changed: make(chan struct{}, 1), errands: make(chan errand),
	}
	t.life, t.end = context.WithCancel(context.Background())
	t.stop = t.life.Done()
	t.activity.Store(&Activity{})
	if isKeyed(def) {
		t.index = upsert.NewIndex(def)
	}
	t.definition.Store(def)
	var writer *logWriter
	var err error
	if t.layout, err = layoutOf(def); err == nil {
		err = bug.Guard(func() (err error) {
			writer, err = t.recover()
			return err
		})
	}
	if err != nil {
		t.end()
		return nil, fmt.Errorf("open table %s: %w", def.Name, errors.Join(err, t.shelf.close()))
	}
	c := &committer{Table: t, writer: writer, viewer: viewer{shard: shard}}
	t.shelf.publish(c.viewer.snapshot(def.Name, t.state.cut()))
	t.countUnwritten()
	t.noteRefusal(theLog, writer.refused)
	_ = t.contain(c.sweepAll) // rows may have expired while the table was not open
	turn.Nudge(t.wake)        // and segments may have closed, or come of age
	t.startHelpers()
	go c.run()
	return t, nil
}

// Close commits what was applied and stops the table. Pinned snapshots stay readable until they are released.
// It reports what fails now, not what Err already did. It does not wait for room on a full disk.
func (t *Table) Close() error {
	t.mu.Lock()
	t.closing = true
	t.mu.Unlock()
	t.end()
	<-t.done
	return t.closeErr
}

// RowsStored returns how many rows, deletes included, the table has taken since it was opened.
func (t *Table) RowsStored() int64 { return t.stored.Load() }

// IndexSize returns the keys in the key index, deleted ones included, and its bytes: zeros while it loads.
func (t *Table) IndexSize() (keys int, bytes int64) {
	if !t.indexed.Load() {
		return 0, 0
	}
	return t.index.Size()
}
