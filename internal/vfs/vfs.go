package vfs

import (
	"errors"
	"io"
	"path/filepath"
)

// ErrLocked is the cause of a failed Lock when someone else holds the lock.
var ErrLocked = errors.New("locked by another process")

// An FS is a file system. Its errors name the path, and match fs.ErrNotExist where that is the cause.
type FS interface {
	// Create makes an empty file, or empties the one that is there.
	Create(path string) (File, error)
	// OpenAt opens an existing file for writing from an offset on.
	OpenAt(path string, offset int64) (File, error)
	// ReadFile returns a file's bytes, in memory that the caller owns.
	ReadFile(path string) ([]byte, error)
	// Map lends a file's bytes. The file may be removed meanwhile, but not written.
	Map(path string) (Mapping, error)

	Rename(from, to string) error
	Remove(path string) error
	// RemoveAll removes a tree. One that is not there is no error.
	RemoveAll(path string) error
	// MkdirAll makes a directory and its parents, durably.
	MkdirAll(path string) error
	// List returns the names in a directory, sorted.
	List(dir string) ([]string, error)
	// SyncDir makes what was created, renamed and removed in a directory durable.
	SyncDir(dir string) error

	// Lock takes an exclusive lock on a file, which it creates if need be, or fails at once with ErrLocked.
	// The lock ends with the process.
	Lock(path string) (io.Closer, error)
}

// A File is open for writing.
type File interface {
	io.WriteCloser
	Truncate(size int64) error
	// Sync makes the file's bytes durable. After a failure those bytes may never reach the disk, though they can
	// still be read and a second Sync succeeds: they have to be written again.
	Sync() error
}

// A Mapping is a file's bytes: read-only, 8-aligned, and gone after Close.
type Mapping interface {
	Bytes() []byte
	io.Closer
}

// TempSuffix ends the name under which WriteAtomic prepares a file. A crash can leave one behind.
const TempSuffix = ".tmp"

// WriteAtomic replaces a file, durably. After a crash or an error it holds either its old bytes or data.
func WriteAtomic(fs FS, path string, data []byte) error {
	return StreamAtomic(fs, path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// StreamAtomic is WriteAtomic for what write produces.
func StreamAtomic(fs FS, path string, write func(io.Writer) error) error {
	temp := path + TempSuffix
	if err := WriteSynced(fs, temp, write); err != nil {
		return err
	}
	if err := fs.Rename(temp, path); err != nil {
		return err
	}
	return fs.SyncDir(filepath.Dir(path))
}

// WriteSynced creates a file and syncs its bytes, but not its name. It removes a file that it could not finish.
func WriteSynced(fs FS, path string, write func(io.Writer) error) error {
	file, err := fs.Create(path)
	if err != nil {
		return err
	}
	if err = write(file); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		_ = fs.Remove(path) // only to give the space back
	}
	return err
}
