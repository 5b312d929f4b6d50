package server

import (
	"context"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/materialized"
	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/table"
)

// MaterializedViews returns the running views, for their metrics.
func (s *Server) MaterializedViews() *materialized.Set { return s.views }

// ViewStatus reports false unless there is a materialized view of exactly this name.
func (s *Server) ViewStatus(_ context.Context, name string) (service.ViewStatus, bool) {
	if v := s.views.View(name); v != nil {
		return service.ViewStatus{Status: v.Status()}, true
	}
	return service.ViewStatus{}, false
}

// Materialized describes the rows of the materialized view of exactly this name. It returns nil for any other name.
func (s *Server) Materialized(name string) (*schema.Definition, error) {
	if v := s.views.View(name); v != nil {
		return v.Definition()
	}
	return nil, nil
}

// startViews starts those of the catalog's materialized views that do not run yet. The caller holds changing.
func (s *Server) startViews() {
	for name, view := range s.catalog.State().Views {
		if create := materialized.Parse(view.Statement); create != nil && s.views.View(name) == nil {
			s.views.Start(name, create)
		}
	}
}

// awaitView returns once a view shows all that the sources of its tables hold now.
func (s *Server) awaitView(ctx context.Context, v *materialized.View) error {
	if len(v.Inputs()) == 0 { // a table that it lacked may be back
		if err := v.Await(ctx); err != nil {
			return err
		}
	}
	for _, input := range v.Inputs() {
		if catalog.IsOffline(input) || s.hosted()[input] == nil { // the view will say what it lacks
			continue
		}
		if err := s.AwaitSource(ctx, input); err != nil {
			return err
		}
	}
	return v.Await(ctx)
}

// readViews adds the answers of the materialized views among some names, and returns the other names.
func (s *Server) readViews(ctx context.Context, names []string, snapshots map[string]*table.Snapshot) (tables []string, err error) {
	for _, name := range names {
		if v := s.views.View(name); v == nil {
			tables = append(tables, name)
		} else if snapshots[name], err = v.Read(ctx); err != nil {
			return nil, err
		}
	}
	return tables, nil
}

func (s *Server) viewStatistics(name string, v *materialized.View) *query.Statistics {
	answer := v.Latest()
	if answer == nil {
		return nil
	}
	measurer, _ := s.measuredViews.LoadOrStore(name, new(service.Measurer))
	return measurer.(*service.Measurer).Statistics(answer)
}

// stopView stops the materialized view of a name, if there is one.
func (s *Server) stopView(name string) {
	s.views.Drop(name)
	s.measuredViews.Delete(name)
}

// viewInputs is the hosted tables, as materialized views reach them.
type viewInputs struct{ *Server }

func (s viewInputs) Find(ref *sql.TableRef) (query.Relation, error) {
	return service.ViewInputs{Tables: s.TableNames(), Views: s.catalog.State().Views, Definition: s.Definition}.Find(ref)
}

func (s viewInputs) Pin(name string) (snapshot *table.Snapshot, err error) {
	t, err := s.table(name)
	if err != nil {
		return nil, err
	}
	err = t.usePinning(context.Background(), func(_ context.Context, now *incarnation) (err error) {
		snapshot, err = now.store.Pin()
		return err
	})
	return snapshot, err
}
