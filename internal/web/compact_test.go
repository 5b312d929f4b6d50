package web

import "testing"

func TestCompactFreesDeadRowsAndKeepsTheAnswer(t *testing.T) {
	s := startWithOrders(t, Limits{})
	s.want("POST /ingest/orders", `[{"id":1,"status":"NEW"},{"id":2,"status":"NEW"},{"id":1,"status":"PAID"}]`, 200, "")
	s.want("GET /tables/orders/status", "", 200, `"storage":{"deadRows":1,"deleteMarkers":0,"merging":false,"merges":0,"mergedRows":0}`)
	s.want("POST /tables/orders/compact", "", 200, `"storage":{"deadRows":0,"deleteMarkers":0,"merging":false,"merges":1,"mergedRows":2}`)
	s.wantRows("SELECT id, status FROM orders ORDER BY id", `[[1,"PAID"],[2,"NEW"]]`)
	s.wantRows("SELECT status FROM orders WHERE id = 1", `[["PAID"]]`)
	s.want("POST /tables/orders/compact", "", 200, `"merges":1`)
	s.want("POST /tables/other/compact", "", 404, "other")
}
