package vfs

import (
	"errors"
	"io"
	"path/filepath"
	"syscall"
)

// ErrFull is for a caller to wrap that has seen a write would not fit, and has not tried it.
var ErrFull = errors.New("the disk is full")

// IsFull reports whether an error is for lack of room on the disk, or in a quota. The same work may succeed later.
func IsFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, ErrFull)
}

// Space is the bytes of a file system: those that this process may still use, and all. Both are 0 if it does not tell.
// A quota may leave less.
type Space struct{ Free, Size int64 }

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
	// Space measures the file system that a directory is on.
	Space(dir string) Space

	// Lock takes an exclusive lock on a file, which it creates if need be, or fails at once with ErrLocked.
	// The lock ends with the process.
	Lock(path string) (io.Closer, error)
}

// A File is open for writing.
type File interface {
	io.WriteCloser
	io.WriterAt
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

// ErrInDoubt matches the errors of WriteAtomic after which the file may hold the new bytes, now or after a power cut.
var ErrInDoubt = errors.New("the file may have been replaced")

type doubtError struct{ error }

func (e doubtError) Unwrap() []error { return []error{e.error, ErrInDoubt} }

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
	err := fs.Rename(temp, path)
	if err == nil {
		err = fs.SyncDir(filepath.Dir(path))
	}
	if err != nil {
		return doubtError{err}
	}
	return nil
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
