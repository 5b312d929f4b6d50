package server

import (
	"context"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/materialized"
)

// Views returns the statement that made each view, by name.
func (s *Server) Views() map[string]string { return s.catalog.State().Statements() }

// PutView stores a view whose query a broker has checked. A materialized one is checked further, and begins to be built.
func (s *Server) PutView(name, statement string) error {
	if err := s.beginChange(); err != nil {
		return err
	}
	defer s.endChange()
	if err := define.CheckView(s.catalog.State(), name); err != nil {
		return err
	}
	create := materialized.Parse(statement)
	if create != nil {
		if err := s.views.Check(context.Background(), name, create); err != nil {
			return err
		}
	}
	if err := s.catalog.Update(func(state *catalog.State) { state.SetView(name, catalog.View{Statement: statement}) }); err != nil {
		return err
	}
	if s.log.Info("stored view", "view", name); create != nil {
		s.views.Start(name, create)
	} else {
		s.stopView(name)
	}
	return nil
}

// DropView removes the view of exactly this name, if there is one.
func (s *Server) DropView(name string) error {
	if err := s.beginChange(); err != nil {
		return err
	}
	defer s.endChange()
	err := s.catalog.Update(func(state *catalog.State) { delete(state.Views, name) })
	if err == nil {
		s.stopView(name)
		s.log.Info("dropped view", "view", name)
	}
	return err
}
