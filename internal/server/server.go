package server

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/datadir"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/materialized"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vfs"
)

var (
	errClosed   = refusal.New(refusal.ErrUnavailable, "the server is shutting down")
	errReplaced = refusal.New(refusal.ErrUnavailable, "the table was rebuilt or opened again meanwhile; try again")
)

// A Server hosts the tables of one data folder. It is safe for concurrent use.
type Server struct {
	fs      vfs.FS
	dir     string
	options ingest.Options
	log     *slog.Logger
	lock    io.Closer
	catalog *catalog.File

	reloads       reloads
	measuredViews sync.Map // name to *service.Measurer
	views         *materialized.Set
	mirrors       *ingest.Mirrors

	changing  chan struct{} // holds a token for the whole of a change
	closed    bool
	chores    chores
	restoring map[string]bool                   // the folders that restores are filling
	tables    atomic.Pointer[map[string]*Table] // replaced while changing is held, and never edited
}

// Open locks a data folder, which it makes if need be, and opens its tables. Of the options, it sets Paused and
// AddColumns itself, table by table.
func Open(fs vfs.FS, dir string, options ingest.Options, log *slog.Logger) (*Server, error) {
	return OpenWithin(fs, dir, options, 0, log)
}

// OpenWithin is Open with the bytes that materialized views may hold together, or 0 for the default.
func OpenWithin(fs vfs.FS, dir string, options ingest.Options, viewMemory int64, log *slog.Logger) (*Server, error) {
	s, err := openFolder(fs, dir, options, log)
	if err != nil {
		return nil, err
	}
	s.views = materialized.NewSet(viewInputs{s}, viewMemory, log)
	s.changing <- struct{}{} // a table that is open may ask for columns before the others are
	defer s.endChange()
	s.removeDiscarded()
	s.openTables()
	s.startViews()
	return s, nil
}

// openFolder locks a data folder and reads its catalog. The server hosts no table yet.
func openFolder(fs vfs.FS, dir string, options ingest.Options, log *slog.Logger) (*Server, error) {
	s := &Server{fs: fs, dir: dir, options: options, log: log, changing: make(chan struct{}, 1), restoring: map[string]bool{}}
	s.tables.Store(&map[string]*Table{})
	s.mirrors = ingest.NewMirrors(log)
	var err error
	if s.lock, err = datadir.Lock(fs, dir, datadir.Alone); err != nil {
		return nil, err
	}
	if err := s.openCatalog(); err != nil {
		return nil, errors.Join(err, s.lock.Close())
	}
	return s, nil
}

// Catalog returns the schemas, configs and views as they are now.
func (s *Server) Catalog() *catalog.State { return s.catalog.State() }

// IngestOptions returns the limits and the addresses that the tables' feeds have.
func (s *Server) IngestOptions() ingest.Options { return s.options }

func (s *Server) openCatalog() error {
	if err := s.fs.MkdirAll(s.folderPath("")); err != nil {
		return fmt.Errorf("cannot use %s as the data folder: %w", s.dir, err)
	}
	folders, err := s.fs.List(s.folderPath(""))
	if err != nil {
		return err
	}
	path := datadir.Alone.File(s.dir)
	s.catalog, err = catalog.OpenFile(s.fs, path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && len(folders) > 0:
		return fmt.Errorf("%s is missing, but %s holds tables; restore the file, or move the tables away", path, s.folderPath(""))
	case errors.Is(err, fs.ErrNotExist):
		s.catalog, err = catalog.CreateFile(s.fs, path)
	}
	if err != nil {
		return err
	}
	state := s.catalog.State()
	listed := slices.Clone(state.Discarded)
	for _, entry := range state.Tables {
		listed = append(listed, entry.Folder)
	}
	for _, folder := range folders {
		if !slices.Contains(listed, folder) {
			s.log.Warn("a folder belongs to no table and is left alone", "path", s.folderPath(folder))
		}
	}
	return nil
}

func (s *Server) openTables() {
	state, tables := s.catalog.State(), map[string]*Table{}
	var opening errgroup.Group
	opening.SetLimit(2 * runtime.GOMAXPROCS(0)) // recovery waits for the disk part of the time
	for name, entry := range state.Tables {
		t := s.newTable(name, entry.Folder)
		tables[name], t.paused = t, entry.Pause != nil
		opening.Go(func() error {
			def := &schema.Definition{Name: name, TimeColumn: -1}
			err := bug.Guard(func() (err error) {
				def, err = define.Stored(name, state)
				return err
			})
			if err != nil {
				return t.fail(def, err)
			}
			return t.open(def)
		})
	}
	_ = opening.Wait() // a failure stays with its table
	s.tables.Store(&tables)
}

// Close stops the tables and unlocks the folder. Nothing is sealed: what was acknowledged is in the tables' logs.
func (s *Server) Close() error {
	if s.beginChange() != nil {
		return nil
	}
	defer s.chores.armed.Wait()
	defer s.endChange()
	if s.closed = true; s.views != nil {
		s.views.Close()
	}
	var closing errgroup.Group
	for _, t := range s.hosted() {
		closing.Go(func() (err error) {
			defer bug.Contain(&err)
			return t.close(errClosed)
		})
	}
	return errors.Join(closing.Wait(), s.catalog.Settle(), s.lock.Close())
}
