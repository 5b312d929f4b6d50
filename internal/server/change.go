package server

import "context"

// beginChange takes the lock that changes share, unless the server is closed.
func (s *Server) beginChange() error { return s.beginChangeWithin(context.Background()) }

// beginChangeWithin is beginChange for a goroutine that the running change may be waiting for, after ending its ctx.
func (s *Server) beginChangeWithin(ctx context.Context) error {
	select {
	case s.changing <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	err := context.Cause(ctx)
	if s.closed {
		err = errClosed
	}
	if err != nil {
		s.endChange()
	}
	return err
}

// endChange brings the views, the mirrors and the chores in step with whatever has changed, and frees the lock.
func (s *Server) endChange() {
	defer func() { <-s.changing }()
	if s.views == nil { // a restore into a stopped server's folder runs nothing
		return
	}
	if s.views.Refresh(); !s.closed {
		s.settleMirrors()
	}
	s.planChores()
}

// changeTable runs a change to one table.
func (s *Server) changeTable(name string, change func(*Table) error) error {
	if err := s.beginChange(); err != nil {
		return err
	}
	defer s.endChange()
	t, err := s.table(name)
	if err != nil {
		return err
	}
	return change(t)
}
