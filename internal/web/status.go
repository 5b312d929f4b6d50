package web

import (
	"context"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/service"
)

type tableStatusReply struct {
	Ingestion struct {
		State   string `json:"ingestionState"`
		Message string `json:"errorMessage"`
	} `json:"ingestionStatus"`
	Rows       int64    `json:"rows"`
	Bytes      int64    `json:"bytes"`
	Rejected   int64    `json:"rejected"`
	Lag        int64    `json:"lag"`
	Paused     bool     `json:"paused,omitempty"`
	Stopped    bool     `json:"stopped,omitempty"`
	Unresolved int64    `json:"unresolvedValues,omitempty"`
	Warnings   []string `json:"warnings,omitempty"`
	Segments   struct {
		Sealed    int `json:"sealed"`
		Consuming int `json:"consuming"`
	} `json:"segments"`
	Partitions []partitionReply       `json:"partitions"`
	Position   *positionReply         `json:"sourcePosition,omitempty"`
	KeyIndex   *keyIndexReply         `json:"keyIndex,omitempty"`
	Storage    storageReply           `json:"storage"`
	Ingested   int64                  `json:"ingestedRows"`
	Topic      string                 `json:"topic,omitempty"`
	Postgres   *ingest.PostgresStatus `json:"postgres,omitempty"`
	UpsertKey  []string               `json:"upsertKey,omitempty"`
}

type partitionReply struct {
	Partition  int32     `json:"partition"`
	Next       int64     `json:"nextOffset"`
	End        int64     `json:"endOffset"`
	Lag        int64     `json:"lag"`
	First      int64     `json:"firstOffset"`
	LastRecord time.Time `json:"lastRecordTime,omitzero"`
}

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

type keyIndexReply struct {
	Keys  int   `json:"keys"`
	Bytes int64 `json:"bytes"`
}

func (a *api) status(w http.ResponseWriter, r *http.Request) error {
	t, err := a.table(r)
	if err != nil {
		return err
	}
	return answer(w, statusOf(r.Context(), t))
}

// statusesAtOnce is large because a table whose Kafka is away takes a second to say so.
const statusesAtOnce = 64

type namedStatusReply struct {
	Name string `json:"tableName"`
	tableStatusReply
}

func (a *api) statusOfAll(w http.ResponseWriter, r *http.Request) error {
	var tables []service.Table
	for _, name := range inDatabase(r, a.service.TableNames()) {
		if t, err := a.service.Table(name); err == nil { // else it has just been deleted
			tables = append(tables, t)
		}
	}
	statuses := make([]namedStatusReply, len(tables))
	var asking errgroup.Group
	asking.SetLimit(statusesAtOnce)
	for i, t := range tables {
		asking.Go(func() (err error) {
			defer bug.Contain(&err)
			statuses[i] = namedStatusReply{t.Name(), statusOf(r.Context(), t)}
			return nil
		})
	}
	if err := asking.Wait(); err != nil {
		return err
	}
	return answer(w, map[string][]namedStatusReply{"tables": statuses})
}

func statusOf(ctx context.Context, t service.Table) tableStatusReply {
	status, def := t.Status(ctx), t.Definition()
	reply := tableStatusReply{Rows: status.Rows, Bytes: status.Bytes, Rejected: status.Rejected, Lag: status.Lag, Partitions: []partitionReply{}}
	if reply.Ingestion.State = "HEALTHY"; status.Problem != "" {
		reply.Ingestion.State, reply.Ingestion.Message = "UNHEALTHY", status.Problem
	}
	if reply.UpsertKey = service.UpsertKey(def); def.Stream != nil {
		reply.Topic = def.Stream.Topic
	}
	reply.Postgres = status.Postgres
	reply.Ingested, reply.Paused, reply.Stopped = status.Stored, status.Paused, status.Stopped
	if reply.Warnings = status.Warnings; status.Warning != "" {
		reply.Warnings = append(reply.Warnings, status.Warning)
	}
	if reply.Unresolved = status.Unresolved; status.Unresolved > 0 {
		reply.Warnings = append(reply.Warnings, "some unchanged large (TOAST) values could not be restored from earlier rows and were stored as NULL; "+
			"set REPLICA IDENTITY FULL on the source table, and snapshot it again")
	}
	if reply.Storage = storageOf(&status); status.Merger.Problem != "" {
		reply.Warnings = append(reply.Warnings, "a merge failed and will be tried again: "+status.Merger.Problem)
	}
	reply.Segments.Sealed, reply.Segments.Consuming = status.Sealed, status.Consuming
	for _, p := range status.Partitions {
		reply.Partitions = append(reply.Partitions, partitionReply{p.Partition, p.Next, p.End, p.Lag, p.First, p.LastRecord.UTC()})
	}
	reply.Position = describePosition(status.Reached)
	if status.Keyed {
		reply.KeyIndex = &keyIndexReply{status.Keys, status.IndexBytes}
	}
	return reply
}
