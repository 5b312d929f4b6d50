package broker

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func TestAnalyzeCountsRowsAndScans(t *testing.T) {
	server := newTestServer(t)
	server.do("table t\nid:INT")
	server.do("ingest t\n" + `{"id":1} {"id":2} {"id":3}`)
	got := ask(t, server.broker(Settings{}), Request{SQL: "EXPLAIN ANALYZE SELECT sum(id) FROM t WHERE id > 1"})
	if got.ResultTable == nil || got.NumDocsScanned != 2 || got.TotalDocs != 3 ||
		!slices.Equal(got.ResultTable.DataSchema.ColumnNames, []string{"Operator", "Operator_Id", "Parent_Id", "Rows", "Time_Ms"}) {
		t.Fatalf("got %s, with %+v", got, got.summary)
	}
	var operator string
	var id, parent, rows int
	var millis float64
	for i, row := range got.ResultTable.Rows {
		server.check(json.Unmarshal(row, &[]any{&operator, &id, &parent, &rows, &millis}))
		if id != i+1 || parent >= id || millis < 0 || i == 0 && rows != 1 {
			t.Errorf("row %d is %s", i, row)
		}
	}
	if !strings.Contains(operator, "scan t") || rows != 2 {
		t.Errorf("the last operator is %q, with %d rows", operator, rows)
	}
}
