package web

import (
	"context"
	"net/http"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/gamay-db/gamay/internal/table"
)

type tableStatusReply struct {
	Ingestion struct {
		State   string `json:"ingestionState"`
		Message string `json:"errorMessage"`
	} `json:"ingestionStatus"`
	Rows     int64 `json:"rows"`
	Bytes    int64 `json:"bytes"`
	Rejected int64 `json:"rejected"`
	Lag      int64 `json:"lag"`
	Segments struct {
		Sealed    int `json:"sealed"`
		Consuming int `json:"consuming"`
	} `json:"segments"`
	Partitions []partitionReply `json:"partitions"`
	KeyIndex   *keyIndexReply   `json:"keyIndex,omitempty"`
}

type partitionReply struct {
	Partition int32 `json:"partition"`
	Next      int64 `json:"nextOffset"`
	End       int64 `json:"endOffset"`
	Lag       int64 `json:"lag"`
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
	status := t.Status(r.Context())
	reply := tableStatusReply{Rows: status.Rows, Bytes: status.Bytes, Rejected: status.Rejected, Lag: status.Lag, Partitions: []partitionReply{}}
	if reply.Ingestion.State = "HEALTHY"; status.Problem != "" {
		reply.Ingestion.State, reply.Ingestion.Message = "UNHEALTHY", status.Problem
	}
	reply.Segments.Sealed, reply.Segments.Consuming = status.Sealed, status.Consuming
	for _, p := range status.Partitions {
		reply.Partitions = append(reply.Partitions, partitionReply{p.Partition, p.Next, p.End, p.Lag})
	}
	if status.Upsert {
		reply.KeyIndex = &keyIndexReply{status.Keys, status.IndexBytes}
	}
	return answer(w, reply)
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
	Size       int       `json:"size"`
	Clipped    bool      `json:"clipped"`
	Reason     string    `json:"reason"`
	Time       time.Time `json:"time"`
}

func (a *api) rejected(w http.ResponseWriter, r *http.Request) error {
	t, err := a.table(r)
	if err != nil {
		return err
	}
	reply := rejectedReply{Messages: []messageReply{}}
	err = t.Read(r.Context(), func(_ context.Context, snapshot *table.Snapshot) error {
		reply.Total = snapshot.Rejected
		for _, m := range slices.Backward(snapshot.Rejections) {
			reply.Messages = append(reply.Messages, messageReply{
				Topic: m.Topic, Partition: m.Partition, Offset: m.Offset, Key: string(m.Key), Value: string(m.Value),
				KeyBytes: ifBinary(m.Key), ValueBytes: ifBinary(m.Value),
				Size: m.Size, Clipped: m.Size > len(m.Value), Reason: m.Reason, Time: m.At.UTC(),
			})
		}
		return nil
	})
	if err != nil {
		return err
	}
	return answer(w, reply)
}

func ifBinary(data []byte) []byte {
	if utf8.Valid(data) {
		return nil
	}
	return slices.Clone(data)
}
