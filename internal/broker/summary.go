package broker

import (
	"strconv"

	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/vector"
)

// appendSummary appends every member of the response but the rows. It is longer than most answers, so it is spelled
// out, without reflection.
func (r *Response) appendSummary(text []byte) []byte {
	var rows int64
	var stats query.Stats
	if r.failure == nil {
		rows, stats = r.result.Rows, r.result.Stats
	}
	text = appendNumber(text, `"numRowsResultSet":`, rows)
	if r.failure == nil {
		text = append(text, `,"partialResult":false,"exceptions":[]`...)
	} else { // Pinot sets the flag on any failure
		text = appendNumber(text, `,"partialResult":true,"exceptions":[{"errorCode":`, int64(r.failure.Code))
		text = append(vector.AppendJSONString(append(text, `,"message":`...), r.failure.Message), "}]"...)
	}
	text = append(text, `,"numGroupsLimitReached":false,"groupsTrimmed":false`...)
	text = appendUnlessEmpty(text, `,"brokerId":`, r.brokerID)
	text = appendNumber(text, `,"timeUsedMs":`, r.elapsed.Milliseconds())
	text = append(appendNumber(text, `,"requestId":"`, r.requestID), '"')
	text = appendUnlessEmpty(text, `,"clientRequestId":`, r.clientID)
	text = appendList(append(text, `,"tablesQueried":`...), r.tables, func(name string) string { return name })
	text = appendNumber(text, `,"numServersQueried":`, int64(r.servers)) // clients fail without these two
	text = appendNumber(text, `,"numServersResponded":`, int64(r.servers))
	if text = appendStats(text, &stats); !r.multiStage {
		return text
	}
	// These flags say that an answer was cut, so here they are never true.
	if text = append(text, `,"maxRowsInJoinReached":false,"maxRowsInWindowReached":false`...); r.failure != nil {
		return text
	}
	// Only the root of Pinot's tree of operators. The rest is for EXPLAIN ANALYZE, so that no other query pays for it.
	text = appendNumber(text, `,"stageStats":{"type":"MAILBOX_RECEIVE","executionTimeMs":`, r.elapsed.Milliseconds())
	return append(appendNumber(text, `,"emittedRows":`, rows), '}')
}

func appendStats(text []byte, stats *query.Stats) []byte {
	sealed, consuming := stats.Sealed, stats.Consuming
	queried, processed := consuming.Queried+sealed.Queried, consuming.Processed+sealed.Processed
	text = appendNumber(text, `,"numDocsScanned":`, stats.Rows)
	text = appendNumber(text, `,"totalDocs":`, stats.TableRows)
	text = appendNumber(text, `,"numEntriesScannedInFilter":`, stats.ValuesInFilter)
	text = appendNumber(text, `,"numEntriesScannedPostFilter":`, stats.ValuesPostFilter)
	text = appendNumber(text, `,"numSegmentsQueried":`, queried)
	text = appendNumber(text, `,"numSegmentsProcessed":`, processed)
	text = appendNumber(text, `,"numSegmentsMatched":`, consuming.Matched+sealed.Matched)
	text = appendNumber(text, `,"numSegmentsPrunedByServer":`, queried-processed)
	text = appendNumber(text, `,"numConsumingSegmentsQueried":`, consuming.Queried)
	text = appendNumber(text, `,"numConsumingSegmentsProcessed":`, consuming.Processed)
	return appendNumber(text, `,"numConsumingSegmentsMatched":`, consuming.Matched)
}

func appendNumber(text []byte, lead string, n int64) []byte {
	return strconv.AppendInt(append(text, lead...), n, 10)
}

func appendUnlessEmpty(text []byte, lead, value string) []byte {
	if value == "" {
		return text
	}
	return vector.AppendJSONString(append(text, lead...), value)
}
