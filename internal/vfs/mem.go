package vfs

import (
	"bytes"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
)

// An Op is an operation on a Mem.
type Op string

// The operations that change it, which the hook of SetHook sees.
const (
	OpCreate   Op = "create"
	OpWrite    Op = "write"
	OpTruncate Op = "truncate"
	OpSync     Op = "sync"
	OpRename   Op = "rename"
	OpRemove   Op = "remove"
	OpMkdir    Op = "mkdir"
	OpSyncDir  Op = "syncdir"
)

// The operations that change nothing, which the hook of SetReadHook sees.
const (
	OpOpen Op = "open"
	OpRead Op = "read"
	OpMap  Op = "map"
	OpList Op = "list"
)

// A Hook runs before an operation, on the caller's goroutine. It may block, or copy the file system with Crash.
// An error fails the operation: a write then stores half its bytes, and a sync gives up the unsynced ones.
type Hook func(op Op, path string) error

// A Mem is a file system in memory, for tests. Relative paths start at its root.
type Mem struct {
	hook, readHook atomic.Pointer[Hook]
	open           atomic.Int64

	mu     sync.Mutex
	root   *node
	locked map[*node]bool
	size   int64 // 0 for no limit
	taken  int64 // of size, by others
}

// A node is a directory or a file, both as a process sees it and as the disk holds it.
type node struct {
	entries, durableEntries map[string]*node // nil in a file

	data, durableData  []byte
	dirtyFrom, dirtyTo int // the range of data that the next sync writes
}

func newDir() *node { return &node{entries: map[string]*node{}, durableEntries: map[string]*node{}} }

// NewMem returns an empty file system.
func NewMem() *Mem { return &Mem{root: newDir(), locked: map[*node]bool{}} }

// SetHook installs a hook for the operations that change m, or with nil removes it.
func (m *Mem) SetHook(hook Hook) { m.hook.Store(&hook) }

// SetReadHook is SetHook for the operations that change nothing.
func (m *Mem) SetReadHook(hook Hook) { m.readHook.Store(&hook) }

// OpenHandles counts the files, mappings and locks that have not been closed.
func (m *Mem) OpenHandles() int { return int(m.open.Load()) }

// Create implements FS.
func (m *Mem) Create(path string) (File, error) {
	var file *node
	err := m.change(OpCreate, path, func() (err error) {
		if m.find(path) == nil && m.freeLocked() <= 0 {
			return syscall.ENOSPC
		}
		if file, err = m.findOrCreate(path); err == nil {
			file.data, file.dirtyFrom, file.dirtyTo = nil, 0, 0
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return &memFile{handle: m.newHandle(), path: path, node: file}, nil
}

// OpenAt implements FS.
func (m *Mem) OpenAt(path string, offset int64) (opened File, err error) {
	err = m.withFile(OpOpen, path, func(file *node) {
		opened = &memFile{handle: m.newHandle(), path: path, node: file, offset: int(offset)}
	})
	return opened, err
}

// ReadFile implements FS.
func (m *Mem) ReadFile(path string) (data []byte, err error) {
	err = m.withFile(OpRead, path, func(file *node) { data = bytes.Clone(file.data) })
	return data, err
}

// Map implements FS. Closing the mapping overwrites its bytes, so that a late reader shows.
func (m *Mem) Map(path string) (mapping Mapping, err error) {
	err = m.withFile(OpMap, path, func(file *node) {
		mapping = &memMapping{handle: m.newHandle(), data: bytes.Clone(file.data)}
	})
	return mapping, err
}

// Rename implements FS.
func (m *Mem) Rename(from, to string) error {
	return m.change(OpRename, from, func() error {
		moved, source, target := m.find(from), m.findDir(filepath.Dir(from)), m.findDir(filepath.Dir(to))
		if moved == nil || target == nil {
			return fs.ErrNotExist
		}
		delete(source.entries, filepath.Base(from))
		target.entries[filepath.Base(to)] = moved
		return nil
	})
}

// Remove implements FS.
func (m *Mem) Remove(path string) error {
	return m.change(OpRemove, path, func() error {
		switch n := m.find(path); {
		case n == nil:
			return fs.ErrNotExist
		case len(n.entries) > 0:
			return syscall.ENOTEMPTY
		}
		delete(m.findDir(filepath.Dir(path)).entries, filepath.Base(path))
		return nil
	})
}

// RemoveAll implements FS.
func (m *Mem) RemoveAll(path string) error {
	return m.change(OpRemove, path, func() error {
		path = filepath.Clean(path)
		if dir := m.findDir(filepath.Dir(path)); dir != nil {
			delete(dir.entries, filepath.Base(path))
		}
		return nil
	})
}

// MkdirAll implements FS.
func (m *Mem) MkdirAll(path string) error {
	return m.change(OpMkdir, path, func() error {
		dir := m.root
		for _, name := range split(path) {
			child := dir.entries[name]
			switch {
			case child == nil && m.freeLocked() <= 0:
				return syscall.ENOSPC
			case child == nil:
				child = newDir()
			case child.entries == nil:
				return syscall.ENOTDIR
			}
			dir.entries[name], dir.durableEntries[name] = child, child
			dir = child
		}
		return nil
	})
}

// List implements FS.
func (m *Mem) List(dir string) ([]string, error) {
	if err := ask(&m.readHook, OpList, dir); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	n := m.findDir(dir)
	if n == nil {
		return nil, pathError(OpOpen, dir, fs.ErrNotExist)
	}
	return slices.Sorted(maps.Keys(n.entries)), nil
}

// SyncDir implements FS.
func (m *Mem) SyncDir(dir string) error {
	return m.change(OpSyncDir, dir, func() error {
		n := m.findDir(dir)
		if n == nil {
			return fs.ErrNotExist
		}
		n.durableEntries = maps.Clone(n.entries)
		return nil
	})
}

// Lock implements FS.
func (m *Mem) Lock(path string) (io.Closer, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	file, err := m.findOrCreate(path)
	if err == nil && m.locked[file] {
		err = ErrLocked
	}
	if err != nil {
		return nil, pathError("lock", path, err)
	}
	m.locked[file] = true
	return &memLock{handle: m.newHandle(), node: file}, nil
}

// change runs the hook and then, unless that fails, do under the lock.
func (m *Mem) change(op Op, path string, do func() error) error {
	if err := ask(&m.hook, op, path); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return pathError(op, path, do())
}

// withFile runs the read hook and then, unless that fails or there is no such file, use under the lock.
func (m *Mem) withFile(op Op, path string, use func(*node)) error {
	if err := ask(&m.readHook, op, path); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	file, err := m.findFile(path)
	if err == nil {
		use(file)
	}
	return pathError(OpOpen, path, err)
}

func ask(installed *atomic.Pointer[Hook], op Op, path string) error {
	if hook := installed.Load(); hook != nil && *hook != nil {
		return pathError(op, path, (*hook)(op, path))
	}
	return nil
}

func (m *Mem) find(path string) *node {
	n := m.root
	for _, name := range split(path) {
		if n = n.entries[name]; n == nil {
			break
		}
	}
	return n
}

func (m *Mem) findDir(path string) *node {
	if n := m.find(path); n != nil && n.entries != nil {
		return n
	}
	return nil
}

func (m *Mem) findFile(path string) (*node, error) {
	switch n := m.find(path); {
	case n == nil:
		return nil, fs.ErrNotExist
	case n.entries != nil:
		return nil, syscall.EISDIR
	default:
		return n, nil
	}
}

func (m *Mem) findOrCreate(path string) (*node, error) {
	if dir := m.findDir(filepath.Dir(path)); dir != nil && m.find(path) == nil {
		dir.entries[filepath.Base(path)] = &node{}
	}
	return m.findFile(path)
}

func split(path string) []string {
	return strings.FieldsFunc(filepath.Join("/", path), func(r rune) bool { return r == filepath.Separator })
}

func pathError(op Op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: string(op), Path: path, Err: err}
}
