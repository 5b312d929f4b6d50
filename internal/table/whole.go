package table

import (
	"errors"
	"fmt"

	"github.com/gamay-db/gamay/internal/turn"
)

// ErrNotWhole is what CheckWhole's errors match.
var ErrNotWhole = errors.New("no whole state can be read yet")

// A source that makes cuts keeps its place in cursors without a topic, under these numbers in place of a partition.
const (
	ThroughCursor = -6 // Next is the place before which the table has every commit
	OriginCursor  = -7 // State says where its snapshot came from
)

// A Cut says which state of a source database a snapshot shows. It is zero unless the table's source commits to
// several tables at once. That source calls Hold, applies whole transactions, waits until they are visible, and calls
// Show on each table. So readers that pin equal cuts have all of a transaction or none, and take no common lock.
type Cut struct {
	Group   string // the tables whose cuts can be compared
	At      uint64 // a place in the source's log
	Partial bool   // the rows are of no one place
}

// Hold keeps readers at the snapshot that they get now, until Show. A second call does nothing.
func (t *Table) Hold() { t.shelf.hold() }

// Show ends a hold, and gives the latest snapshot and those after it a cut.
func (t *Table) Show(cut Cut) {
	t.shelf.show(cut)
	t.progress.raise()
	turn.Nudge(t.changed) // what the held snapshot kept mapped may go
}

// Cut returns the cut that readers get now.
func (t *Table) Cut() Cut { return t.shelf.shown().Cut }

// CheckWhole reports snapshots that must not be read, or not together. Those that are pinned later may pass.
func CheckWhole(snapshots ...*Snapshot) error {
	for i, s := range snapshots {
		if s.Cut.Partial {
			return fmt.Errorf("%w: table %q holds only a part of its source's snapshot, or of a transaction", ErrNotWhole, s.Definition.Name)
		}
		for _, other := range snapshots[:i] {
			if other.Cut.Group == s.Cut.Group && other.Cut.At != s.Cut.At {
				return fmt.Errorf("%w: tables %q and %q stand at different commits of their source", ErrNotWhole, other.Definition.Name, s.Definition.Name)
			}
		}
	}
	return nil
}

func (s *shelf) hold() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held == nil && !s.closed {
		s.held = s.snapshot
		s.pins[s.held.merges]++
	}
}

func (s *shelf) show(cut Cut) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held != nil && !s.closed {
		s.forgetLocked(s.held.merges)
	}
	s.held, s.cut = nil, cut
}

// shown is latest as readers get it.
func (s *shelf) shown() *Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shownLocked()
}

// shownLocked returns a copy.
func (s *shelf) shownLocked() *Snapshot {
	shown := *s.snapshot
	if s.held != nil {
		shown = *s.held
	}
	shown.Cut = s.cut
	return &shown
}
