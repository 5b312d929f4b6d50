package web

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/vector"
)

type pauseReply struct {
	Paused    bool      `json:"pauseFlag"`
	Consuming []string  `json:"consumingSegments"` // none while paused: Pinot's clients poll until it is empty
	Reason    string    `json:"reasonCode,omitempty"`
	Comment   string    `json:"comment"`
	Since     time.Time `json:"timestamp,omitzero"`
}

func (a *api) pauseStatus(w http.ResponseWriter, r *http.Request) error {
	t, err := a.table(r)
	if err != nil {
		return err
	}
	if pause := a.service.Catalog().Tables[t.Name()].Pause; pause != nil {
		return answer(w, pauseReply{true, []string{}, "ADMINISTRATIVE", pause.Comment, pause.Since})
	}
	_, consuming, err := segmentNames(r.Context(), t)
	if err != nil {
		return err
	}
	return answer(w, pauseReply{Consuming: consuming})
}

func (a *api) pause(w http.ResponseWriter, r *http.Request) error {
	t, err := a.table(r)
	if err != nil {
		return err
	}
	if err := a.service.Pause(r.Context(), t.Name(), r.URL.Query().Get("comment")); err != nil {
		return err
	}
	return a.pauseStatus(w, r)
}

func (a *api) resume(w http.ResponseWriter, r *http.Request) error {
	t, err := a.table(r)
	if err != nil {
		return err
	}
	var from *ingest.From
	switch value := r.URL.Query().Get("consumeFrom"); strings.ToLower(value) {
	case "", "lastconsumed":
	case "smallest", "earliest":
		from = new(ingest.Smallest)
	case "largest", "latest":
		from = new(ingest.Largest)
	default:
		return refuse(http.StatusBadRequest, "consumeFrom: expected lastConsumed, smallest or largest, found %s", vector.Excerpt(value))
	}
	if err := a.service.Resume(r.Context(), t.Name(), from); err != nil {
		return err
	}
	return a.pauseStatus(w, r)
}

type consumingReply struct {
	Failing    int                        `json:"serversFailingToRespond"`
	Unparsable int                        `json:"serversUnparsableRespond"`
	Segments   map[string][]consumerReply `json:"_segmentToConsumingInfoMap"`
}

// byPartition holds one partition's number and a figure, both as strings.
type byPartition map[string]string

type consumerReply struct {
	Server       string      `json:"serverName"`
	State        string      `json:"consumerState"`
	LastConsumed int64       `json:"lastConsumedTimestamp"`
	Offsets      byPartition `json:"partitionToOffsetMap"`
	Info         struct {
		Current  byPartition `json:"currentOffsetsMap"`
		Upstream byPartition `json:"latestUpstreamOffsetMap"`
		Lag      byPartition `json:"recordsLagMap"`
		LagMs    byPartition `json:"availabilityLagMsMap"`
	} `json:"partitionOffsetInfo"`
}

// consumingSegmentsInfo lists each partition as a segment, as Pinot has it, though here they all fill one.
func (a *api) consumingSegmentsInfo(w http.ResponseWriter, r *http.Request) error {
	t, err := a.table(r)
	if err != nil {
		return err
	}
	status, reply := t.Status(r.Context()), consumingReply{Segments: map[string][]consumerReply{}}
	for _, p := range status.Partitions {
		figure := func(n int64) byPartition {
			return byPartition{strconv.Itoa(int(p.Partition)): strconv.FormatInt(n, 10)}
		}
		consumer := consumerReply{Server: "Server_gamay", State: "CONSUMING", LastConsumed: -1, Offsets: figure(p.Next)}
		if status.Paused || status.Problem != "" {
			consumer.State = "NOT_CONSUMING"
		}
		var stale time.Duration
		if !p.LastRecord.IsZero() {
			consumer.LastConsumed = p.LastRecord.UnixMilli()
			if p.Lag > 0 {
				stale = max(time.Since(p.LastRecord), 0)
			}
		}
		info := &consumer.Info
		info.Current, info.Upstream, info.Lag, info.LagMs = figure(p.Next), figure(p.End), figure(p.Lag), figure(stale.Milliseconds())
		reply.Segments[fmt.Sprintf("%s__%d__0__consuming", t.Name(), p.Partition)] = []consumerReply{consumer}
	}
	return answer(w, reply)
}
