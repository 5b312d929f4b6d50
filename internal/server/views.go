package server

import (
	"regexp"
	"unicode/utf8"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

var (
	// A view's name becomes part of URL paths, as a table's does.
	viewName   = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_-]*$`) // a bound on the length would take 8 MB to compile
	typeSuffix = regexp.MustCompile(`(?i)_(realtime|offline)$`)
)

// Views returns the statement that made each view, by name.
func (s *Server) Views() map[string]string {
	stored := s.catalog.State().Views
	if len(stored) == 0 {
		return nil
	}
	views := make(map[string]string, len(stored))
	for name, view := range stored {
		views[name] = view.Statement
	}
	return views
}

func checkViewName(name string) error {
	if !viewName.MatchString(name) || utf8.RuneCountInString(name) > 200 || typeSuffix.MatchString(name) {
		return &sql.Error{
			Code: sql.Invalid, Msg: vector.Excerpt(name) + " is not a valid name for a view",
			Hint: "use up to 200 letters, digits, '_' and inner '-', and do not end in _REALTIME or _OFFLINE",
		}
	}
	return nil
}

// tableLike returns the raw name of a table that queries could not tell from a view.
func tableLike(view string, state *catalog.State) (string, bool) {
	for table := range state.Tables {
		if raw := SchemaName(table); answersTo(raw, view) || answersTo(view, raw) {
			return raw, true
		}
	}
	return "", false
}

// PutView stores a view whose query a broker has checked. Its refusals are SQL's errors, since a statement asked.
func (s *Server) PutView(name, statement string) error {
	if err := checkViewName(name); err != nil {
		return err
	}
	if err := s.beginChange(); err != nil {
		return err
	}
	defer s.endChange()
	if table, found := tableLike(name, s.catalog.State()); found {
		return sql.Errorf(sql.Invalid, sql.Span{}, "a table named %s exists", table)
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
