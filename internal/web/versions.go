package web

import (
	"encoding/json"
	"net/http"

	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/upsert"
)

type versionsReply struct {
	Key      []string         `json:"key"`
	Columns  []service.Column `json:"columns"`
	Versions []versionReply   `json:"versions"`
	Complete bool             `json:"complete"`
}

type versionReply struct {
	State    table.Standing    `json:"state"`
	Delete   bool              `json:"delete"`
	Segment  string            `json:"segment"`
	Source   sourceReply       `json:"source"`
	Position *positionReply    `json:"position,omitempty"`
	Row      []json.RawMessage `json:"row"`
}

type sourceReply struct {
	Type      string `json:"type"`
	Partition *int32 `json:"partition,omitempty"`
	Offset    *int64 `json:"offset,omitempty"`
}

// A positionReply's numbers are strings, since they fill 64 bits.
type positionReply struct {
	Epoch    uint32 `json:"epoch"`
	Snapshot bool   `json:"snapshot"`
	High     uint64 `json:"high,string"`
	Low      uint64 `json:"low,string"`
}

// describePosition returns nil for one that is not known.
func describePosition(p upsert.Position) *positionReply {
	if !p.Known {
		return nil
	}
	return &positionReply{p.Epoch, p.Phase == 0, p.High, p.Low}
}

func (a *api) versions(w http.ResponseWriter, r *http.Request) error {
	t, err := a.table(r)
	if err != nil {
		return err
	}
	limit, err := countParameter(r, "limit", 100, 1000)
	if err != nil {
		return err
	}
	history, err := t.History(r.Context(), r.URL.Query()["key"], limit)
	if err != nil {
		return err
	}
	reply := versionsReply{Key: history.Key, Columns: history.Columns, Versions: []versionReply{}, Complete: history.Complete}
	for _, v := range history.Versions {
		reply.Versions = append(reply.Versions, describeVersion(v, t.Definition().Postgres != nil))
	}
	return answer(w, reply)
}

func describeVersion(v service.Version, mirrored bool) versionReply {
	reply := versionReply{State: v.Standing, Delete: v.Delete || v.Standing == table.Deleted, Segment: v.Segment, Position: describePosition(v.Position)}
	switch {
	case v.Origin > 0 && mirrored: // whose partition and offset mean nothing outside the table
		reply.Source.Type = "POSTGRES"
	case v.Origin > 0:
		reply.Source = sourceReply{"KAFKA", new(int32(v.Origin) - 1), new(v.Offset)}
	case v.Backfill:
		reply.Source.Type = "BACKFILL"
	default:
		reply.Source.Type = "PUSH"
	}
	for _, cell := range v.Row {
		reply.Row = append(reply.Row, json.RawMessage(cell))
	}
	return reply
}
