package web

import (
	"net/http"

	"github.com/gamay-db/gamay/internal/service"
)

type storageReply struct {
	DeadRows   int64 `json:"deadRows"`
	Markers    int64 `json:"deleteMarkers"`
	Merging    bool  `json:"merging"`
	Merges     int64 `json:"merges"`
	MergedRows int64 `json:"mergedRows"`
}

func storageOf(status *service.Status) storageReply {
	return storageReply{status.Dead, status.Markers, status.Merger.Merging, status.Merger.Merges, status.Merger.Rows}
}

func (a *api) compact(w http.ResponseWriter, r *http.Request) error {
	t, err := a.table(r)
	if err != nil {
		return err
	}
	if err := t.Compact(r.Context()); err != nil {
		return err
	}
	return a.status(w, r)
}
