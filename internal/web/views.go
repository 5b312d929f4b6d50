package web

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/gorilla/mux"
	"golang.org/x/sync/errgroup"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/materialized"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/vector"
)

// Pinot's clients know nothing of views, and BI tools offer only what GET /tables lists. So a view is listed there,
// and has a schema.

func (a *api) isView(name string) bool {
	_, found := a.service.Catalog().Views[name]
	return found
}

// queryableNames returns the raw names of the tables and the names of the views, sorted.
func (a *api) queryableNames() []string {
	names := slices.AppendSeq(a.rawTableNames(), maps.Keys(a.service.Catalog().Views))
	slices.Sort(names)
	return names
}

type viewReply struct {
	Name         string `json:"name"`
	Statement    string `json:"statement"`
	Materialized bool   `json:"materialized"`
	*viewStatus
}

type viewStatus struct {
	State         materialized.State `json:"state"`
	Problem       string             `json:"error"`
	Inputs        []string           `json:"inputs"`
	Rows          int64              `json:"rows"`
	Bytes         int64              `json:"bytes"`
	Progress      float64            `json:"progress"`
	BehindSeconds float64            `json:"behindSeconds"`
	Changes       int64              `json:"changes"`
	Builds        int64              `json:"builds"`

	Servers []service.ViewServer `json:"servers,omitempty"`
}

// A viewHost is a service that runs materialized views.
type viewHost interface {
	// MaterializedViews returns those that run in this process, or nil if none can.
	MaterializedViews() *materialized.Set
	ViewStatus(ctx context.Context, name string) (service.ViewStatus, bool)
}

func (h *Handler) watchViews(s service.Service) {
	if host, ok := s.(viewHost); ok && host.MaterializedViews() != nil {
		h.shared.Metrics.WatchViews(host.MaterializedViews())
	}
}

func (a *api) describeView(ctx context.Context, name string, stored catalog.View) viewReply {
	reply := viewReply{Name: name, Statement: stored.Statement}
	if host, ok := a.service.(viewHost); ok {
		if s, found := host.ViewStatus(ctx, name); found {
			reply.Materialized, reply.viewStatus = true, &viewStatus{
				State: s.State, Problem: s.Problem, Inputs: append([]string{}, s.Inputs...), Rows: s.Rows, Bytes: s.Bytes,
				Progress: s.Progress, BehindSeconds: s.Behind.Seconds(), Changes: s.Changes, Builds: s.Builds, Servers: s.Servers,
			}
		}
	}
	return reply
}

func (a *api) listViews(w http.ResponseWriter, r *http.Request) error {
	views := a.service.Catalog().Views
	replies := make([]viewReply, len(views))
	var asking errgroup.Group // in a cluster each is a call to a server, which may be silent
	for i, name := range catalog.Names(views) {
		asking.Go(func() (err error) {
			defer bug.Contain(&err)
			replies[i] = a.describeView(r.Context(), name, views[name])
			return nil
		})
	}
	if err := asking.Wait(); err != nil {
		return err
	}
	return answer(w, replies)
}

func (a *api) getView(w http.ResponseWriter, r *http.Request) error {
	views, name := a.service.Catalog().Views, mux.Vars(r)["view"]
	stored, found := views[name]
	if !found {
		return refusal.Missing("View", name, views)
	}
	return answer(w, a.describeView(r.Context(), name, stored))
}

type viewSchema struct {
	Name         string      `json:"schemaName"`
	NullHandling bool        `json:"enableColumnBasedNullHandling"`
	Fields       []viewField `json:"dimensionFieldSpecs"`
}

type viewField struct {
	Name        string `json:"name"`
	DataType    string `json:"dataType"`
	FieldType   string `json:"fieldType"`
	SingleValue *bool  `json:"singleValueField,omitempty"` // left out when true, as in a table's schema
}

func (a *api) answerViewSchema(w http.ResponseWriter, r *http.Request, name string) error {
	columns, err := a.broker.Columns(r.Context(), name)
	if err != nil {
		return refuse(http.StatusConflict, "The view %s cannot be read: %v", name, err)
	}
	reply := viewSchema{Name: name, NullHandling: true}
	for _, column := range columns {
		field := viewField{Name: column.Name, DataType: column.Type.Elem().String(), FieldType: "DIMENSION"}
		if !column.Type.IsStorable() { // a bare NULL has no type that a client would know
			field.DataType = vector.String.String()
		}
		if column.Type.IsList() {
			field.SingleValue = new(false)
		}
		reply.Fields = append(reply.Fields, field)
	}
	return answer(w, reply)
}
