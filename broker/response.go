package broker

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/query"
)

// flushBytes is how much of an answer is formatted before it is written, so that its text is never all in memory.
const flushBytes = 64 << 10

// A Response is an answer or a failure.
type Response struct {
	result  *query.Result
	failure *failure

	requestID  int64
	clientID   string
	brokerID   string
	multiStage bool
	tables     []string
	servers    int
	elapsed    time.Duration
}

// ErrorCode returns Pinot's code for the failure, or -1 if there is none.
func (r *Response) ErrorCode() int {
	if r.failure == nil {
		return -1
	}
	return r.failure.Code
}

// HTTPStatus returns the status for a client that asks for failures as HTTP statuses. Others get 200.
func (r *Response) HTTPStatus() int {
	if r.failure == nil {
		return http.StatusOK
	}
	return r.failure.status
}

// Release gives the answer's memory back. The response cannot be written afterwards.
func (r *Response) Release() {
	if r.result != nil {
		r.result.Release()
	}
}

// WriteTo writes Pinot's JSON.
func (r *Response) WriteTo(w io.Writer) (written int64, err error) {
	text := append(make([]byte, 0, 2048), '{')
	flush := func() {
		var n int
		n, err = w.Write(text)
		written, text = written+int64(n), text[:0]
	}
	if r.result != nil {
		text = appendSchema(append(text, `"resultTable":{"dataSchema":`...), r.result)
		text = append(text, `,"rows":[`...)
		separator := ""
		for _, batch := range r.result.Batches {
			for row := range batch.Rows {
				if text, separator = appendRow(append(text, separator...), batch, row), ","; len(text) >= flushBytes {
					if flush(); err != nil {
						return written, err
					}
				}
			}
		}
		text = append(text, "]},"...)
	}
	fields, err := json.Marshal(r.summary())
	if err != nil {
		return written, err
	}
	text = append(append(text, fields[1:]...), '\n')
	flush()
	return written, err
}

func appendSchema(text []byte, result *query.Result) []byte {
	names, types := vector.New(vector.ListOf(vector.String)), vector.New(vector.ListOf(vector.String))
	for i, name := range result.Names {
		names.Elems.AppendText(name)
		types.Elems.AppendText(result.Types[i].String())
	}
	names.EndList()
	types.EndList()
	text = names.FormatJSON(append(text, `{"columnNames":`...), 0)
	return append(types.FormatJSON(append(text, `,"columnDataTypes":`...), 0), '}')
}

func appendRow(text []byte, batch *vector.Batch, row int) []byte {
	separator := byte('[')
	for _, column := range batch.Columns {
		text, separator = column.FormatJSON(append(text, separator), row), ','
	}
	return append(text, ']')
}

// A summary is every field of the response but the rows. Clients fail on a null or a missing count of servers.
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
