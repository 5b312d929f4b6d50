package web

import (
	"context"
	"net/http"
	"slices"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/gamay-db/gamay/ingest"
	"github.com/gamay-db/gamay/internal/bug"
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
	if at := status.Reached; at.Known {
		reply.Position = &positionReply{at.Epoch, at.Phase == 0, at.High, at.Low}
	}
	if status.Keyed {
		reply.KeyIndex = &keyIndexReply{status.Keys, status.IndexBytes}
	}
	return reply
}

type rejectedReply struct {
	Total    int64          `json:"total"`
	Messages []messageReply `json:"messages"`
}

type messageReply struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	Offset    int64  `json:"offset"`
	Key       string `json:"key"`
	Value     string `json:"value"`
	// JSON cannot carry bytes that are not UTF-8, so those come a second time.
	KeyBytes   []byte    `json:"keyBase64,omitempty"`
	ValueBytes []byte    `json:"valueBase64,omitempty"`
	Bytes      int       `json:"bytes"` // of the whole value
	Clipped    bool      `json:"clipped"`
	Reason     string    `json:"reason"`
	Time       time.Time `json:"time"`
}

func (a *api) rejected(w http.ResponseWriter, r *http.Request) error {
	t, err := a.table(r)
	if err != nil {
		return err
	}
	rejections, err := t.Rejections(r.Context())
	if err != nil {
		return err
	}
	return answer(w, describeRejections(rejections))
}

func describeRejections(rejections service.Rejections) rejectedReply {
	reply := rejectedReply{Total: rejections.Total, Messages: []messageReply{}}
	for _, m := range slices.Backward(rejections.Latest) {
		reply.Messages = append(reply.Messages, messageReply{
			Topic: m.Topic, Partition: m.Partition, Offset: m.Offset, Key: string(m.Key), Value: string(m.Value),
			KeyBytes: ifBinary(m.Key), ValueBytes: ifBinary(m.Value),
			Bytes: m.Size, Clipped: m.Size > len(m.Value), Reason: m.Reason, Time: m.At.UTC(),
		})
	}
	return reply
}

func ifBinary(data []byte) []byte {
	if utf8.Valid(data) {
		return nil
	}
	return data
}
