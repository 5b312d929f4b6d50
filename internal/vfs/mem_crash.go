package vfs

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
)

// sectorBytes is the unit in which Crash tears writes: far below a disk's, so that small tests meet torn writes.
const sectorBytes = 64

// Crash returns the file system that a power cut would leave now. m itself goes on, unchanged.
//
// With a nil luck only what was synced is left. Otherwise each unsynced change of a directory and each unsynced
// sector survives or not on its own, and a file that grew may end anywhere in its new part.
func (m *Mem) Crash(luck *rand.Rand) *Mem {
	m.mu.Lock()
	defer m.mu.Unlock()
	after := m.blankLocked()
	after.root = m.root.crash(luck)
	return after
}

// Kill returns the file system that the next process would find if this one were killed now: all is there, and
// what was unsynced still is. m itself goes on, unchanged.
func (m *Mem) Kill() *Mem {
	m.mu.Lock()
	defer m.mu.Unlock()
	after := m.blankLocked()
	after.root = m.root.clone(map[*node]*node{})
	return after
}

// blankLocked returns a file system of the same size, without m's files.
func (m *Mem) blankLocked() *Mem {
	blank := NewMem()
	blank.size, blank.taken = m.size, m.taken
	return blank
}

func (n *node) crash(luck *rand.Rand) *node {
	if n.entries == nil {
		data := n.survivingData(luck)
		return &node{data: data, durableData: bytes.Clone(data)}
	}
	dir, names := newDir(), maps.Clone(n.entries)
	maps.Copy(names, n.durableEntries)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		child := n.durableEntries[name]
		if luck != nil && luck.IntN(2) == 0 {
			child = n.entries[name]
		}
		if child != nil {
			dir.entries[name] = child.crash(luck)
		}
	}
	maps.Copy(dir.durableEntries, dir.entries)
	return dir
}

func (n *node) survivingData(luck *rand.Rand) []byte {
	data := bytes.Clone(n.durableData)
	if luck == nil {
		return data
	}
	size := len(n.data)
	if luck.IntN(2) == 0 {
		size = min(size, len(data)) + luck.IntN(max(size-len(data), len(data)-size)+1)
	}
	data = resize(data, size)
	holes := luck.IntN(2) == 0
	for at, end := n.dirtyFrom, min(n.dirtyTo, size); at < end; at += sectorBytes {
		if !holes || luck.IntN(4) > 0 {
			copy(data[at:], n.data[at:min(at+sectorBytes, end)])
		}
	}
	return data
}

func (n *node) clone(copies map[*node]*node) *node {
	if known := copies[n]; known != nil {
		return known
	}
	c := &node{
		entries: maps.Clone(n.entries), durableEntries: maps.Clone(n.durableEntries),
		data: bytes.Clone(n.data), durableData: bytes.Clone(n.durableData),
		dirtyFrom: n.dirtyFrom, dirtyTo: n.dirtyTo,
	}
	copies[n] = c
	for _, entries := range []map[string]*node{c.entries, c.durableEntries} {
		for name, child := range entries {
			entries[name] = child.clone(copies)
		}
	}
	return c
}
