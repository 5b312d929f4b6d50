package table

import (
	"errors"
	"sync"

	"github.com/gamay-db/gamay/internal/vfs"
)

// A shelf is where the committer leaves the latest snapshot for readers. It also owns the mapped files, which last
// until the table is closed and the last reader has left: a sealed segment is never replaced, so one count does.
type shelf struct {
	mu       sync.Mutex
	snapshot *Snapshot
	mappings []vfs.Mapping
	pins     int
	closed   bool
}

func (s *shelf) publish(snapshot *Snapshot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.snapshot = snapshot
}

// latest returns the snapshot without a pin: its blocks may not be read.
func (s *shelf) latest() *Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.snapshot
}

func (s *shelf) keep(mapping vfs.Mapping) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mappings = append(s.mappings, mapping)
}

func (s *shelf) pin() (*Snapshot, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, false
	}
	s.pins++
	return s.snapshot, true
}

func (s *shelf) unpin() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pins--
	return s.unmapIfUnusedLocked()
}

func (s *shelf) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	return s.unmapIfUnusedLocked()
}

func (s *shelf) unmapIfUnusedLocked() (err error) {
	if !s.closed || s.pins > 0 {
		return nil
	}
	for _, mapping := range s.mappings {
		err = errors.Join(err, mapping.Close())
	}
	s.mappings = nil
	return err
}
