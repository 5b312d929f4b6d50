package broker

import (
	"encoding/json"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/vector/vectortest"
)

func TestTheSummaryIsWhatReflectionWouldWrite(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	text := func() string { return vectortest.Pick(r, "", "a", "\"é\"\\\n\x01") }
	for range 200 {
		response := &Response{
			requestID: r.Int64(), clientID: text(), brokerID: text(), multiStage: r.IntN(2) == 0,
			tables: []string{text(), text()}[:r.IntN(3)], servers: r.IntN(3), elapsed: time.Duration(r.Int64()),
		}
		if r.IntN(2) == 0 {
			response.failure = &failure{Code: r.IntN(800), Message: text()}
		} else {
			response.result = &query.Result{}
			s := &response.result.Stats
			for _, n := range []*int64{
				&response.result.Rows, &s.Rows, &s.TableRows, &s.ValuesInFilter, &s.ValuesPostFilter, &s.Sealed.Queried,
				&s.Sealed.Processed, &s.Sealed.Matched, &s.Consuming.Queried, &s.Consuming.Processed, &s.Consuming.Matched,
			} {
				*n = r.Int64N(1000)
			}
		}
		want, err := json.Marshal(response.summary())
		if got := string(response.appendSummary([]byte("{"))) + "}"; err != nil || got != string(want) {
			t.Fatalf("got %s\nwant %s (%v)", got, want, err)
		}
	}
}

// A summary is every member of the response but the rows, as encoding/json reads and writes it.
type summary struct {
	NumRowsResultSet      int64      `json:"numRowsResultSet"`
	PartialResult         bool       `json:"partialResult"`
	Exceptions            []*failure `json:"exceptions"`
	NumGroupsLimitReached bool       `json:"numGroupsLimitReached"`
	GroupsTrimmed         bool       `json:"groupsTrimmed"`
	BrokerID              string     `json:"brokerId,omitempty"`
	TimeUsedMs            int64      `json:"timeUsedMs"`
	RequestID             string     `json:"requestId"`
	ClientRequestID       string     `json:"clientRequestId,omitempty"`
	TablesQueried         []string   `json:"tablesQueried"`

	NumServersQueried           int   `json:"numServersQueried"`
	NumServersResponded         int   `json:"numServersResponded"`
	NumDocsScanned              int64 `json:"numDocsScanned"`
	TotalDocs                   int64 `json:"totalDocs"`
	NumEntriesScannedInFilter   int64 `json:"numEntriesScannedInFilter"`
	NumEntriesScannedPostFilter int64 `json:"numEntriesScannedPostFilter"`

	NumSegmentsQueried            int64 `json:"numSegmentsQueried"`
	NumSegmentsProcessed          int64 `json:"numSegmentsProcessed"`
	NumSegmentsMatched            int64 `json:"numSegmentsMatched"`
	NumSegmentsPrunedByServer     int64 `json:"numSegmentsPrunedByServer"`
	NumConsumingSegmentsQueried   int64 `json:"numConsumingSegmentsQueried"`
	NumConsumingSegmentsProcessed int64 `json:"numConsumingSegmentsProcessed"`
	NumConsumingSegmentsMatched   int64 `json:"numConsumingSegmentsMatched"`

	// What the multi-stage engine adds. Its flags say that an answer was cut, so here they are never true.
	MaxRowsInJoinReached   *bool       `json:"maxRowsInJoinReached,omitempty"`
	MaxRowsInWindowReached *bool       `json:"maxRowsInWindowReached,omitempty"`
	StageStats             *stageStats `json:"stageStats,omitempty"`
}

// stageStats is the root of Pinot's tree of operators. The rest is for EXPLAIN ANALYZE, so that no other query pays for it.
type stageStats struct {
	Type            string `json:"type"`
	ExecutionTimeMs int64  `json:"executionTimeMs"`
	EmittedRows     int64  `json:"emittedRows"`
}

func (r *Response) summary() summary {
	s := summary{
		Exceptions: []*failure{}, TablesQueried: append([]string{}, r.tables...), TimeUsedMs: r.elapsed.Milliseconds(),
		RequestID: strconv.FormatInt(r.requestID, 10), ClientRequestID: r.clientID, BrokerID: r.brokerID,
		NumServersQueried: r.servers, NumServersResponded: r.servers,
	}
	if r.multiStage {
		s.MaxRowsInJoinReached, s.MaxRowsInWindowReached = new(false), new(false)
	}
	if r.failure != nil {
		s.Exceptions, s.PartialResult = append(s.Exceptions, r.failure), true // Pinot sets the flag on any failure
		return s
	}
	if r.multiStage {
		s.StageStats = &stageStats{Type: "MAILBOX_RECEIVE", ExecutionTimeMs: s.TimeUsedMs, EmittedRows: r.result.Rows}
	}
	stats := r.result.Stats
	sealed, consuming := stats.Sealed, stats.Consuming
	s.NumRowsResultSet, s.NumDocsScanned, s.TotalDocs = r.result.Rows, stats.Rows, stats.TableRows
	s.NumEntriesScannedInFilter, s.NumEntriesScannedPostFilter = stats.ValuesInFilter, stats.ValuesPostFilter
	s.NumConsumingSegmentsQueried, s.NumSegmentsQueried = consuming.Queried, consuming.Queried+sealed.Queried
	s.NumConsumingSegmentsProcessed, s.NumSegmentsProcessed = consuming.Processed, consuming.Processed+sealed.Processed
	s.NumConsumingSegmentsMatched, s.NumSegmentsMatched = consuming.Matched, consuming.Matched+sealed.Matched
	s.NumSegmentsPrunedByServer = s.NumSegmentsQueried - s.NumSegmentsProcessed
	return s
}
