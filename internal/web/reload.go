package web

import (
	"cmp"
	"encoding/json"
	"net/http"
	"time"

	"github.com/gorilla/mux"

	"github.com/gamay-db/gamay/internal/catalog"
)

// reloadIf starts a reload of the tables of a schema that has just been stored, if one was asked for.
func (a *api) reloadIf(r *http.Request, asked bool, schemaName string) error {
	if !asked {
		return nil
	}
	for _, name := range a.service.Catalog().TablesOf(schemaName) {
		if _, err := a.service.StartReload(r.Context(), name); err != nil {
			return err
		}
	}
	return nil
}

func (a *api) reload(w http.ResponseWriter, r *http.Request) error {
	tables, err := a.tables(r)
	if err != nil {
		return err
	}
	jobs := map[string]map[string]string{}
	for _, t := range tables {
		job, err := a.service.StartReload(r.Context(), t.Name())
		if err != nil {
			return err
		}
		jobs[catalog.NameWithType(t.Name())] = map[string]string{"reloadJobId": job.ID, "numMessagesSent": "1", "reloadJobMetaZKStorageStatus": "SUCCESS"}
	}
	text, err := json.Marshal(jobs)
	if err != nil {
		return err
	}
	return answer(w, statusReply{string(text)}) // Pinot's clients parse the string
}

type reloadReply struct {
	Status    string  `json:"status"`
	Segments  int     `json:"totalSegmentCount"`
	Succeeded int     `json:"successCount"`
	Servers   int     `json:"totalServersQueried"`
	Failed    int     `json:"totalServerCallsFailed"`
	Minutes   float64 `json:"timeElapsedInMinutes"`
	Rewritten int64   `json:"rowsRewritten"`
	Error     string  `json:"error,omitempty"`
	Metadata  struct {
		ID        string `json:"jobId"`
		Type      string `json:"jobType"`
		Table     string `json:"tableName"`
		Submitted int64  `json:"submissionTimeMs,string"`
	} `json:"metadata"`
}

func (a *api) reloadStatus(w http.ResponseWriter, r *http.Request) error {
	job, err := a.service.Reload(r.Context(), mux.Vars(r)["job"])
	if err != nil {
		return err
	}
	reply := reloadReply{Segments: job.Segments, Servers: 1, Rewritten: job.Rewritten, Minutes: cmp.Or(job.Ended, time.Now()).Sub(job.Began).Minutes()}
	reply.Metadata.ID, reply.Metadata.Type = job.ID, "RELOAD_SEGMENT"
	reply.Metadata.Table, reply.Metadata.Submitted = catalog.NameWithType(job.Table), job.Began.UnixMilli()
	switch {
	case job.Ended.IsZero():
		reply.Status = "IN_PROGRESS"
	case job.Err != nil:
		reply.Status, reply.Failed, reply.Error = "FAILED", 1, job.Err.Error()
	default:
		reply.Status, reply.Succeeded = "COMPLETED", job.Segments
	}
	return answer(w, reply)
}
