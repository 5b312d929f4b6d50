// Package datadir claims a data folder for this process.
//
// A folder is either that of a standalone server, which keeps the catalog in it, or that of a member of a cluster, which keeps
// its identity there. Neither could read what the other has stored, and would start empty beside it, so each is refused
// the other's folder.
package datadir

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/gamay-db/gamay/internal/vfs"
)

// A Kind is whose a folder is, and the name of the file in it that says so.
type Kind string

// The kinds.
const (
	Alone  Kind = "catalog.json"
	Member Kind = "member.json"
)

const lockFile = "lock"

// File returns the path of the file that marks a folder as of this kind.
func (k Kind) File(dir string) string { return filepath.Join(dir, string(k)) }

// Lock makes a folder if need be, and keeps other processes out of it until the result is closed.
func Lock(fs vfs.FS, dir string, kind Kind) (io.Closer, error) {
	if err := fs.MkdirAll(dir); err != nil {
		return nil, fmt.Errorf("cannot use %s as the data folder: %w", dir, err)
	}
	lock, err := fs.Lock(filepath.Join(dir, lockFile))
	if errors.Is(err, vfs.ErrLocked) {
		return nil, fmt.Errorf("the data folder %s is %w; stop that process, or use another folder", dir, vfs.ErrLocked)
	} else if err != nil {
		return nil, fmt.Errorf("cannot lock the data folder: %w", err)
	}
	names, err := fs.List(dir)
	switch {
	case kind != Member && slices.Contains(names, string(Member)):
		err = fmt.Errorf("the data folder %s is that of a member of a cluster; start it with --roles and --etcd, or use another folder", dir)
	case kind != Alone && slices.Contains(names, string(Alone)):
		err = fmt.Errorf("the data folder %s is that of a standalone server; start it without --roles and --etcd, or give the member a folder of its own", dir)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}
