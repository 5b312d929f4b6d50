package web

import (
	"math"
	"net/http"
	"time"

	"github.com/gamay-db/gamay/internal/server"
)

// A backup is a POST, so that no link, prefetch or page of another site can ask for one.
func (a *api) storageRoutes() []route {
	return []route{
		{http.MethodPost, "/tables/{table}/purge", admin, a.purge},
		{http.MethodPost, "/backup", admin, a.backup},
		{http.MethodPost, "/restore", admin, a.restore},
	}
}

type purgedReply struct {
	Table      string `json:"tableName"`
	Rows       int64  `json:"erasedRows"`
	Rejections int    `json:"erasedRejections"`
	Markers    int64  `json:"deleteMarkers"`
	KeyChanges int64  `json:"unfinishedKeyChanges"`
}

func (a *api) purge(w http.ResponseWriter, r *http.Request) error {
	tables, err := a.tables(r)
	if err != nil {
		return err
	}
	forgetDeletes, err := boolParameter(r, "forgetDeletes", false)
	if err != nil {
		return err
	}
	var reply struct {
		Tables []purgedReply `json:"tables"`
	}
	for _, t := range tables {
		purged, err := t.Purge(r.Context(), forgetDeletes)
		if err != nil {
			return err
		}
		reply.Tables = append(reply.Tables, purgedReply{t.Name(), purged.Rows, purged.Rejections, purged.Markers, purged.InTransit})
	}
	return answer(w, reply)
}

func chosenTables(r *http.Request) (names []string) {
	for _, name := range r.URL.Query()["table"] {
		names = append(names, qualify(r, name))
	}
	return names
}

// standalone returns the server that has all of the tables, or refuses what a cluster cannot do.
func (a *api) standalone(what string) (*server.Server, error) {
	if tables, ok := a.service.(*server.Server); ok {
		return tables, nil
	}
	return nil, refuse(http.StatusNotImplemented, "%s is for a standalone server, and this is a cluster: its backup is the deep store and a snapshot of etcd", what)
}

func (a *api) backup(w http.ResponseWriter, r *http.Request) error {
	tables, err := a.standalone("A backup")
	if err != nil {
		return err
	}
	backup, err := tables.BeginBackup(r.Context(), chosenTables(r))
	if err != nil {
		return err
	}
	defer backup.Release()
	w.Header().Set("Content-Type", "application/x-tar")
	w.Header().Set("Content-Disposition", `attachment; filename="gamay-backup.tar"`)
	w.Header().Set("Cache-Control", "no-store")
	if err := backup.Write(w, a.identity.Version); err != nil {
		a.log.Warn("a backup did not finish", "error", err)
		breakOff(w)
		w.(*response).status = http.StatusInternalServerError // for the log and the metrics
	}
	return nil
}

// breakOff sends what has been written and no proper end, so that any client knows that the answer is not whole.
func breakOff(w http.ResponseWriter) {
	conn := http.NewResponseController(w)
	_ = conn.Flush()                           // the client may have gone
	_ = conn.SetWriteDeadline(time.Unix(1, 0)) // not every writer has one
}

type restoreReply struct {
	Rows    map[string]int64 `json:"tables"`
	Schemas []string         `json:"schemas"`
	Views   []string         `json:"views"`
}

func (a *api) restore(w http.ResponseWriter, r *http.Request) error {
	tables, err := a.standalone("A restore")
	if err != nil {
		return err
	}
	body, err := openBody(r, bodyLimit{bytes: math.MaxInt64})
	if err != nil {
		return err
	}
	restored, err := tables.Restore(r.Context(), body, chosenTables(r))
	if err != nil {
		return err
	}
	return answer(w, restoreReply(restored))
}
