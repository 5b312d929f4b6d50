package server

import (
	"sync"
	"time"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/vfs"
)

const firstChorePause, longestChorePause = 20 * time.Millisecond, 5 * time.Second

// chores paces the attempts at what a change could not do for the state of the disk, and nobody will ask for again.
// It belongs to the running change.
type chores struct {
	timer *time.Timer // nil unless an attempt is to come
	pause time.Duration
	armed sync.WaitGroup
}

func (s *Server) hasChores() bool {
	for _, t := range s.hosted() {
		if now := t.current.Load(); vfs.IsFull(now.fault) || now.held != nil {
			return true
		}
	}
	return s.catalog.InDoubt() || s.lacksSlotOwner()
}

// planChores ends each change.
func (s *Server) planChores() {
	c := &s.chores
	switch {
	case s.closed || !s.hasChores():
		if c.pause = 0; c.timer != nil && c.timer.Stop() {
			c.armed.Done()
		}
		c.timer = nil
	case c.timer == nil:
		c.armed.Add(1)
		c.pause = min(max(2*c.pause, firstChorePause), longestChorePause)
		c.timer = time.AfterFunc(c.pause, func() {
			defer c.armed.Done()
			if err := bug.Guard(s.doChores); err != nil {
				s.log.Debug("the disk still refuses", "error", err)
			}
		})
	}
}

// doChores leaves naming the slots to endChange.
func (s *Server) doChores() error {
	if err := s.beginChange(); err != nil {
		return err
	}
	defer s.endChange()
	if s.chores.timer != nil && s.chores.timer.Stop() { // a later one was armed while this waited
		s.chores.armed.Done()
	}
	s.chores.timer = nil
	if err := s.catalog.Settle(); err != nil {
		return err
	}
	s.removeDiscarded()
	for _, t := range s.hosted() {
		// A failure stays with its table.
		if now := t.current.Load(); vfs.IsFull(now.fault) {
			_ = t.open(now.outline)
		} else if now.held != nil {
			_ = t.restart()
		}
	}
	return nil
}
