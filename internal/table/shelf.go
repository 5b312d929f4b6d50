package table

import (
	"errors"
	"sync"

	"github.com/gamay-db/gamay/internal/vfs"
)

// A shelf is where the committer leaves the latest snapshot for readers. It counts them by the merges that their
// snapshots have seen, which tells when what a merge replaced is out of everyone's sight. It also owns the mapped files.
type shelf struct {
	mu       sync.Mutex
	snapshot *Snapshot
	held     *Snapshot // what readers get in its place, under a pin of its own; nil without a hold
	cut      Cut
	mappings map[uint64]vfs.Mapping // by sequence
	pins     map[int]int            // by Snapshot.merges; none is 0
	closed   bool
}

func newShelf() *shelf { return &shelf{mappings: map[uint64]vfs.Mapping{}, pins: map[int]int{}} }

func (s *shelf) publish(snapshot *Snapshot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.snapshot = snapshot
}

// latest returns the snapshot without a pin: only the merger may read its blocks.
func (s *shelf) latest() *Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.snapshot
}

func (s *shelf) keep(file segmentFile) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mappings[file.sequence] = file.mapping
}

// bytes returns a mapped file, for the merger or the holder of a pin.
func (s *shelf) bytes(sequence uint64) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.mappings[sequence].Bytes()
}

// drop unmaps files that nobody can be reading. That takes a while, which readers do not wait for.
func (s *shelf) drop(sequences []uint64) (err error) {
	for _, sequence := range sequences {
		s.mu.Lock()
		mapping := s.mappings[sequence]
		delete(s.mappings, sequence)
		s.mu.Unlock()
		err = errors.Join(err, mapping.Close())
	}
	return err
}

// mergesSeen returns how many merges every reader has seen, present or future.
func (s *shelf) mergesSeen() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen := s.snapshot.merges
	for merges := range s.pins {
		seen = min(seen, merges)
	}
	return seen
}

func (s *shelf) pin() (*Snapshot, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, false
	}
	shown := s.shownLocked()
	s.pins[shown.merges]++
	return shown, true
}

func (s *shelf) unpin(merges int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forgetLocked(merges)
	return s.unmapIfUnusedLocked()
}

func (s *shelf) forgetLocked(merges int) {
	if s.pins[merges]--; s.pins[merges] == 0 {
		delete(s.pins, merges)
	}
}

func (s *shelf) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	if s.held != nil {
		s.forgetLocked(s.held.merges)
	}
	return s.unmapIfUnusedLocked()
}

func (s *shelf) unmapIfUnusedLocked() (err error) {
	if !s.closed || len(s.pins) > 0 {
		return nil
	}
	for _, mapping := range s.mappings {
		err = errors.Join(err, mapping.Close())
	}
	clear(s.mappings)
	return err
}
