package vfs

import (
	"io/fs"
	"syscall"
)

// A handle is something of a Mem's that has to be closed.
type handle struct {
	mem    *Mem
	closed bool
}

func (m *Mem) newHandle() handle {
	m.open.Add(1)
	return handle{mem: m}
}

func (h *handle) Close() error {
	if h.closed {
		return fs.ErrClosed
	}
	h.closed = true
	h.mem.open.Add(-1)
	return nil
}

type memFile struct {
	handle
	path   string
	node   *node
	offset int
}

// ask runs the hook for an open file. The caller goes on to do what a failure leaves done.
func (f *memFile) ask(op Op) error {
	if f.closed {
		return pathError(op, f.path, fs.ErrClosed)
	}
	return ask(&f.mem.hook, op, f.path)
}

func (f *memFile) Write(data []byte) (int, error) {
	n, err := f.WriteAt(data, int64(f.offset))
	f.offset += n
	return n, err
}

func (f *memFile) WriteAt(data []byte, at int64) (int, error) {
	offset, err := int(at), f.ask(OpWrite)
	if f.closed {
		return 0, err
	} else if err != nil {
		data = data[:len(data)/2]
	}
	f.mem.mu.Lock()
	defer f.mem.mu.Unlock()
	if fits := int64(max(0, len(f.node.data)-offset)) + f.mem.freeLocked(); fits < int64(len(data)) {
		data, err = data[:fits], pathError(OpWrite, f.path, syscall.ENOSPC)
	}
	n, end := f.node, offset+len(data)
	n.data = resize(n.data, max(len(n.data), end))
	copy(n.data[offset:], data)
	if n.dirtyFrom >= n.dirtyTo {
		n.dirtyFrom, n.dirtyTo = offset, end
	}
	n.dirtyFrom, n.dirtyTo = min(n.dirtyFrom, offset), max(n.dirtyTo, end)
	return len(data), err
}

func (f *memFile) Truncate(size int64) error {
	if err := f.ask(OpTruncate); err != nil {
		return err
	}
	f.mem.mu.Lock()
	defer f.mem.mu.Unlock()
	f.node.data, f.node.dirtyTo = resize(f.node.data, int(size)), min(f.node.dirtyTo, int(size))
	return nil
}

// Sync fails as Linux does: the dirty pages are marked clean, and stay readable without ever being written.
func (f *memFile) Sync() error {
	err := f.ask(OpSync)
	if f.closed {
		return err
	}
	f.mem.mu.Lock()
	defer f.mem.mu.Unlock()
	n := f.node
	if err == nil {
		n.durableData = resize(n.durableData, len(n.data))
		if n.dirtyFrom < n.dirtyTo {
			copy(n.durableData[n.dirtyFrom:], n.data[n.dirtyFrom:n.dirtyTo])
		}
	}
	n.dirtyFrom, n.dirtyTo = 0, 0
	return err
}

type memMapping struct {
	handle
	data []byte
}

func (m *memMapping) Bytes() []byte { return m.data }

func (m *memMapping) Close() error {
	for i := range m.data {
		m.data[i] = 0xDB
	}
	return m.handle.Close()
}

type memLock struct {
	handle
	node *node
}

func (l *memLock) Close() error {
	if err := l.handle.Close(); err != nil {
		return err
	}
	l.mem.mu.Lock()
	defer l.mem.mu.Unlock()
	delete(l.mem.locked, l.node)
	return nil
}

// resize cuts data, or pads it with zeros.
func resize(data []byte, size int) []byte {
	if size <= len(data) {
		return data[:size]
	}
	return append(data, make([]byte, size-len(data))...)
}
