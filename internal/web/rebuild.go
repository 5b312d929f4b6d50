package web

import (
	"net/http"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/service"
)

type rebuildReply struct {
	State   service.RebuildState `json:"state"`
	Rows    int64                `json:"rows"`
	Lag     int64                `json:"lag"`
	Problem string               `json:"error"`
}

func (a *api) startRebuild(w http.ResponseWriter, r *http.Request) error {
	t, err := a.table(r)
	if err != nil {
		return err
	}
	force, err := boolParameter(r, "force", false)
	if err != nil {
		return err
	}
	if err := a.service.StartRebuild(r.Context(), t.Name(), force); err != nil {
		return err
	}
	return answer(w, statusReply{"Rebuilding " + catalog.NameWithType(t.Name()) + " from the start of its topic. " +
		"It keeps answering until the new table takes its place. Pushed rows are not carried over"})
}

func (a *api) rebuildStatus(w http.ResponseWriter, r *http.Request) error {
	t, err := a.table(r)
	if err != nil {
		return err
	}
	return answer(w, rebuildReply(t.RebuildStatus(r.Context())))
}

func (a *api) cancelRebuild(w http.ResponseWriter, r *http.Request) error {
	t, err := a.table(r)
	if err != nil {
		return err
	}
	if err := a.service.CancelRebuild(r.Context(), t.Name()); err != nil {
		return err
	}
	return answer(w, statusReply{"Cancelled the rebuild of " + catalog.NameWithType(t.Name())})
}
