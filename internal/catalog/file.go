package catalog

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/vfs"
)

// A File holds one State, durably, in a local file. It is for one process, and safe for concurrent use.
type File struct {
	fs      vfs.FS
	path    string
	state   atomic.Pointer[State]
	inDoubt atomic.Bool

	writing     sync.Mutex
	size, spare int // of the file, and of the room that is kept for the next
}

// CreateFile writes an empty catalog.
func CreateFile(fs vfs.FS, path string) (*File, error) {
	f := &File{fs: fs, path: path}
	f.state.Store(new(State).Clone())
	if err := f.write(f.State()); err != nil {
		return nil, err
	}
	return f, nil
}

// OpenFile reads a catalog. If there is none, the error matches fs.ErrNotExist.
func OpenFile(fs vfs.FS, path string) (*File, error) {
	text, err := fs.ReadFile(path)
	if err != nil {
		return nil, err
	}
	state, err := codec.DecodeJSON[State](path, text)
	if err == nil {
		err = state.checkFolders(path)
	}
	if _, damaged := errors.AsType[*codec.DamageError](err); damaged {
		return nil, fmt.Errorf("%w; restore it from a backup", err)
	} else if err != nil {
		return nil, err
	}
	// A killed process may have renamed the file into place and no more. Nothing may be removed on its word until it is durable.
	if err := fs.SyncDir(filepath.Dir(path)); err != nil {
		return nil, err
	}
	f := &File{fs: fs, path: path, size: len(text)}
	f.state.Store(&state)
	f.findSpare()
	f.keepSpare()
	return f, nil
}

// State returns the current state, which the caller must not change.
func (f *File) State() *State { return f.state.Load() }

// Update lets change edit a copy of the state, and makes that the current one once it is durable. After an error the
// state is as it was, though see InDoubt. An update that makes the file no larger needs no free room on the disk.
func (f *File) Update(change func(*State)) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	next := f.State().Clone()
	change(next)
	if err := f.write(next); err != nil {
		_ = f.settleLocked() // or else the caller does, later
		return err
	}
	f.state.Store(next)
	return nil
}

// InDoubt reports whether a restart may find the state of an update that failed. Until Settle has succeeded, nothing
// may be done that would be wrong under that one.
func (f *File) InDoubt() bool { return f.inDoubt.Load() }

// Settle ends a doubt, by writing the current state again.
func (f *File) Settle() error {
	f.writing.Lock()
	defer f.writing.Unlock()
	return f.settleLocked()
}

func (f *File) settleLocked() error {
	if !f.InDoubt() {
		return nil
	}
	return f.write(f.State())
}

func (f *File) write(state *State) error {
	text, err := codec.EncodeJSON(state)
	if err != nil {
		return err
	}
	defer f.keepSpare()
	if err = f.replace(text); vfs.IsFull(err) && f.spendSpare(text) {
		err = f.replace(text)
	}
	if err != nil {
		return fmt.Errorf("write the catalog: %w", err)
	}
	return nil
}

func (f *File) replace(text []byte) error {
	err := vfs.WriteAtomic(f.fs, f.path, text)
	if err == nil {
		f.size = len(text)
		f.inDoubt.Store(false)
	} else if errors.Is(err, vfs.ErrInDoubt) {
		f.inDoubt.Store(true)
	}
	return err
}

// checkFolders keeps a start from removing anything but the folder of one table.
func (s *State) checkFolders(path string) error {
	folders := slices.Clone(s.Discarded)
	for _, table := range s.Tables {
		folders = append(folders, table.Folder)
	}
	slices.Sort(folders)
	for i, folder := range folders {
		if folder == "." || !filepath.IsLocal(folder) || filepath.Base(folder) != folder || i > 0 && folder == folders[i-1] {
			return codec.Damage(path, 0, "%q is not the folder of one table", folder)
		}
	}
	return nil
}
