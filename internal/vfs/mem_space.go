package vfs

import "math"

// SetSize limits the bytes of all files together, or with 0 lifts the limit. A write past it stores what fits and
// fails with ENOSPC, and so does making a file or a directory once nothing is free.
func (m *Mem) SetSize(bytes int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.size, m.taken = bytes, 0
}

// Fill has someone else take all but so many of the bytes that are free under SetSize, until that is called again.
func (m *Mem) Fill(leave int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.taken = m.size - m.root.bytes() - leave
}

// Space implements FS.
func (m *Mem) Space(string) Space {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.size == 0 {
		return Space{}
	}
	return Space{Free: m.freeLocked(), Size: m.size}
}

func (m *Mem) freeLocked() int64 {
	if m.size == 0 {
		return math.MaxInt32
	}
	return max(0, m.size-m.taken-m.root.bytes())
}

func (n *node) bytes() int64 {
	sum := int64(len(n.data))
	for _, child := range n.entries {
		sum += child.bytes()
	}
	return sum
}
