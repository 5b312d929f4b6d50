package service

import (
	"strings"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/materialized"
	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// A ViewStatus is how a materialized view is doing.
type ViewStatus struct {
	materialized.Status
	Servers []ViewServer // in a cluster, those that hold all of its tables
}

// A ViewServer is one server's copy of a materialized view.
type ViewServer struct {
	Name    string             `json:"name"`
	State   materialized.State `json:"state"`
	Problem string             `json:"error,omitempty"`
}

// ViewAbsent is the state of a ViewServer that is not running.
const ViewAbsent materialized.State = "ABSENT"

// ViewInputs are the names that the query of a materialized view may meet.
type ViewInputs struct {
	Tables     []string
	Views      map[string]catalog.View
	Definition func(table string) (*schema.Definition, bool)
}

// Find resolves a name in FROM. Of a view it says only that it is one, since a materialized view reads none.
func (in ViewInputs) Find(ref *sql.TableRef) (relation query.Relation, err error) {
	for _, name := range []string{ref.Name, catalog.WithoutDatabase(ref.Name)} {
		if realtime, offline := catalog.Resolve(in.Tables, name); realtime != "" || offline != "" {
			relation.Realtime, _ = in.Definition(realtime)
			relation.Offline, _ = in.Definition(offline)
			break
		}
		for view := range in.Views {
			if strings.EqualFold(view, name) {
				return query.Relation{View: &query.View{}}, nil
			}
		}
	}
	if relation.Realtime == nil && relation.Offline == nil {
		return relation, &sql.Error{
			Code: sql.UnknownTable, Span: ref.Span, Msg: "there is no table " + vector.Excerpt(ref.Name),
			Hint: "the view is built again once there is one; DROP MATERIALIZED VIEW removes it",
		}
	}
	return relation, nil
}
