package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"slices"

	"github.com/gamay-db/gamay/internal/backup"
	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vfs"
)

// Restored is what a restore has added.
type Restored struct {
	Rows           map[string]int64 // by table
	Schemas, Views []string
}

// A restore fills folders that the catalog lists as discarded, and then makes them tables in one write of it.
type restore struct {
	*Server
	restorePlan
	archive *backup.Reader
	online  bool // the server runs its tables
}

// Restore adds an archive's chosen tables and their schemas, or with none chosen all that it holds: everything or
// nothing. It replaces nothing. Other changes wait only for its first and last steps.
func (s *Server) Restore(ctx context.Context, from io.Reader, chosen []string) (Restored, error) {
	r, err := newRestore(from, chosen)
	if err != nil {
		return Restored{}, err
	}
	r.Server, r.online = s, true
	return r.run(ctx)
}

// RestoreFolder is Restore into a data folder that no server has open, and makes that if need be. It starts no table,
// so it needs neither Kafka nor the variables that configs name.
func RestoreFolder(ctx context.Context, fs vfs.FS, dir string, from io.Reader, chosen []string) (_ Restored, err error) {
	r, err := newRestore(from, chosen)
	if err != nil {
		return Restored{}, err
	}
	if r.Server, err = openFolder(fs, dir, ingest.Options{}, slog.New(slog.DiscardHandler)); err != nil {
		return Restored{}, err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	return r.run(ctx)
}

func newRestore(from io.Reader, chosen []string) (*restore, error) {
	archive, err := backup.NewReader(from)
	if err != nil {
		return nil, blameArchive(err)
	}
	plan, err := planRestore(&archive.Header, chosen)
	return &restore{restorePlan: plan, archive: archive}, err
}

func (r *restore) run(ctx context.Context) (restored Restored, err error) {
	if err = r.reserve(ctx); err == nil {
		err = blameArchive(r.receive(ctx))
	}
	if err == nil {
		restored, err = r.commit(ctx)
	}
	if err != nil {
		r.abandon()
		return Restored{}, err
	}
	r.log.Info("restored a backup", "tables", catalog.Names(restored.Rows), "taken", r.archive.Header.Taken)
	return restored, nil
}

// blameArchive tells what is wrong with an archive from a fault of the server's disk.
func blameArchive(err error) error {
	if _, bad := errors.AsType[*backup.Error](err); bad {
		return refusal.New(refusal.ErrInvalid, "%w", err)
	}
	if damage, bad := errors.AsType[*codec.DamageError](err); bad {
		return refusal.New(refusal.ErrInvalid, "the backup holds a damaged table: %w", damage)
	}
	if _, bad := errors.AsType[*codec.VersionError](err); bad {
		return refusal.New(refusal.ErrInvalid, "%w", err)
	}
	return err
}

// reserve refuses now what commit would, and has the folders removed if there is no commit.
func (r *restore) reserve(ctx context.Context) error {
	if err := r.beginChangeWithin(ctx); err != nil {
		return err
	}
	defer r.endChange()
	if _, err := r.check(); err != nil {
		return err
	}
	r.removeDiscarded() // what an earlier attempt left may take the room
	for _, entry := range r.entries {
		r.restoring[entry.Folder] = true
	}
	return r.catalog.Update(func(state *catalog.State) {
		for _, entry := range r.entries {
			state.Discard(entry.Folder)
		}
	})
}

// receive reads the whole archive, and leaves each chosen table durable and checked in its folder.
func (r *restore) receive(ctx context.Context) error {
	for _, entry := range r.entries {
		if err := r.fs.MkdirAll(r.folderPath(entry.Folder)); err != nil {
			return err
		}
	}
	buffer := make([]byte, 1<<20)
	err := r.archive.EachFile(func(name, file string) error {
		entry, chosen := r.entries[name]
		if !chosen || ctx.Err() != nil {
			return ctx.Err()
		}
		return vfs.WriteSynced(r.fs, filepath.Join(r.folderPath(entry.Folder), file), func(w io.Writer) error {
			_, err := io.CopyBuffer(struct{ io.Writer }{w}, r.archive, buffer) // a bare file would copy in small pieces
			return err
		})
	})
	if err != nil {
		return err
	}
	for name, entry := range r.entries {
		rows, err := table.CompleteImage(r.fs, r.folderPath(entry.Folder))
		if err != nil {
			return err
		}
		if want := r.archive.Header.Tables[name].Rows; rows != want {
			return refusal.New(refusal.ErrInvalid, "the backup is damaged: table %s has %d rows, and its header says %d", name, rows, want)
		}
	}
	return nil
}

// check returns the catalog as the restore would leave it, or why it cannot be. The caller holds changing.
func (r *restore) check() (*catalog.State, error) {
	state := r.catalog.State().Clone()
	if err := r.addTo(state); err != nil || !r.online {
		return state, err
	}
	for _, name := range catalog.Names(r.entries) {
		config, err := define.StoredConfig(name, state)
		if err == nil {
			err = define.Check(define.Configs{Tables: []*schema.Table{config}}, state)
		}
		if err != nil {
			return nil, refusal.New(refusal.ErrInvalid, "Cannot restore %s: %w", catalog.NameWithType(name), err)
		}
	}
	return state, nil
}

func (r *restore) commit(ctx context.Context) (restored Restored, err error) {
	if err := r.beginChangeWithin(ctx); err != nil {
		return restored, err
	}
	defer r.endChange()
	before := r.catalog.State()
	after, err := r.check()
	if err != nil {
		return restored, err
	}
	started, err := r.start(after)
	if err == nil {
		err = r.catalog.Update(func(state *catalog.State) { *state = *after })
	}
	if err != nil {
		for _, t := range started {
			_ = t.close(err) // the first error is the cause
		}
		return restored, err
	}
	for _, t := range started {
		r.host(t.name, t)
	}
	if r.online {
		r.startViews()
	}
	restored = Restored{Rows: map[string]int64{}, Schemas: added(before.Schemas, after.Schemas), Views: added(before.Views, after.Views)}
	for name, entry := range r.entries {
		restored.Rows[name] = r.archive.Header.Tables[name].Rows
		delete(r.restoring, entry.Folder)
	}
	return restored, nil
}

// start opens the tables of an online restore. Those that it returns need closing even after an error.
func (r *restore) start(state *catalog.State) (started []*Table, err error) {
	if !r.online {
		return nil, nil
	}
	for name, entry := range r.entries {
		t := r.newTable(name, entry.Folder)
		t.paused = entry.Pause != nil
		def, err := define.Stored(name, state)
		if err == nil {
			err = t.create(def)
		}
		if err != nil {
			return started, blameArchive(fmt.Errorf("restore table %q: %w", name, err))
		}
		started = append(started, t)
	}
	return started, nil
}

func added[V any](before, after map[string]V) []string {
	return slices.DeleteFunc(catalog.Names(after), func(name string) bool {
		_, was := before[name]
		return was
	})
}

// abandon removes the folders. If it cannot, the next start does.
func (r *restore) abandon() {
	if r.beginChange() != nil {
		return
	}
	defer r.endChange()
	for _, entry := range r.entries {
		delete(r.restoring, entry.Folder)
	}
	r.removeDiscarded()
}
