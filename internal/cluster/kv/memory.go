package kv

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// A Memory stands in for an etcd server in tests. Its leases end only when they are told to.
type Memory struct {
	mu        sync.Mutex
	entries   map[string]Entry
	leases    map[Lease]*MemoryClient
	lastLease Lease
	revision  int64
	history   []Entry       // the changes since compacted
	compacted int64         // a watch can start after this revision, or a later one
	changed   chan struct{} // closed and replaced whenever a watch has something to look at
}

// NewMemory returns an empty server.
func NewMemory() *Memory {
	return &Memory{entries: map[string]Entry{}, leases: map[Lease]*MemoryClient{}, revision: 1, changed: make(chan struct{})}
}

// Client returns a new client of the server.
func (m *Memory) Client() *MemoryClient { return &MemoryClient{server: m} }

// Compact forgets the changes so far.
func (m *Memory) Compact() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.history, m.compacted = nil, m.revision
}

// Snapshot returns a function that puts the server back as it is now, as the restore of a snapshot does.
func (m *Memory) Snapshot() (restore func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	entries, leases, revision := maps.Clone(m.entries), maps.Clone(m.leases), m.revision
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.entries, m.leases, m.revision = maps.Clone(entries), maps.Clone(leases), revision
		m.history, m.compacted = nil, revision
		m.wake()
	}
}

func (m *Memory) wake() {
	close(m.changed)
	m.changed = make(chan struct{})
}

func (m *Memory) commit(txn Txn) (held bool, err error) {
	if err := txn.checkSize(); err != nil {
		return false, err
	}
	for i, op := range txn.Then {
		for j, other := range txn.Then {
			if i != j && op.Kind == Put && other.touches(op.Key) {
				return false, fmt.Errorf("a transaction writes the key %q twice", op.Key)
			}
		}
	}
	if slices.ContainsFunc(txn.If, func(c Condition) bool { return m.entries[c.Key].Modified != c.Modified }) {
		return false, nil
	}
	if slices.ContainsFunc(txn.Then, func(op Op) bool { return op.Lease != 0 && m.leases[op.Lease] == nil }) {
		return false, ErrNoLease
	}
	before := len(m.history)
	for _, op := range txn.Then {
		if op.Kind == Put {
			m.put(op)
		} else {
			m.remove(func(e Entry) bool { return op.touches(e.Key) })
		}
	}
	m.endRevision(before)
	return true, nil
}

func (op Op) touches(key string) bool {
	return key == op.Key || op.Kind == DeletePrefix && strings.HasPrefix(key, op.Key)
}

func (m *Memory) put(op Op) {
	entry := Entry{Key: op.Key, Value: slices.Clone(op.Value), Created: m.revision + 1, Modified: m.revision + 1, Lease: op.Lease}
	if old := m.entries[op.Key]; old.Exists() {
		entry.Created = old.Created
	}
	m.entries[op.Key], m.history = entry, append(m.history, entry)
}

func (m *Memory) remove(doomed func(Entry) bool) {
	for _, entry := range m.sorted() {
		if doomed(entry) {
			delete(m.entries, entry.Key)
			m.history = append(m.history, Entry{Key: entry.Key, Modified: m.revision + 1})
		}
	}
}

// endRevision counts a revision if the history has grown from a length.
func (m *Memory) endRevision(before int) {
	if len(m.history) > before {
		m.revision++
		m.wake()
	}
}

func (m *Memory) revoke(lease Lease) {
	if m.leases[lease] == nil {
		return
	}
	delete(m.leases, lease)
	before := len(m.history)
	m.remove(func(e Entry) bool { return e.Lease == lease })
	m.endRevision(before)
}

func (m *Memory) sorted() []Entry {
	return slices.SortedFunc(maps.Values(m.entries), func(a, b Entry) int { return strings.Compare(a.Key, b.Key) })
}
