package server

import (
	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/define"
)

// Views returns the statement that made each view, by name.
func (s *Server) Views() map[string]string { return s.catalog.State().Statements() }

// PutView stores a view whose query a broker has checked.
func (s *Server) PutView(name, statement string) error {
	if err := s.beginChange(); err != nil {
		return err
	}
	defer s.endChange()
	if err := define.CheckView(s.catalog.State(), name); err != nil {
		return err
	}
	err := s.catalog.Update(func(state *catalog.State) { state.SetView(name, catalog.View{Statement: statement}) })
	if err == nil {
		s.log.Info("stored view", "view", name)
	}
	return err
}

// DropView removes the view of exactly this name, if there is one.
func (s *Server) DropView(name string) error {
	if err := s.beginChange(); err != nil {
		return err
	}
	defer s.endChange()
	err := s.catalog.Update(func(state *catalog.State) { delete(state.Views, name) })
	if err == nil {
		s.log.Info("dropped view", "view", name)
	}
	return err
}
