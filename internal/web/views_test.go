package web

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/vfs"
)

func (s *site) wantSQL(sql, text string) {
	s.Helper()
	s.want("POST /query/sql", string(must(json.Marshal(map[string]string{"sql": sql}))), 200, text)
}

func TestViewsLastAndLookLikeTables(t *testing.T) {
	disk := vfs.NewMem()
	s := start(t, disk, Limits{})
	s.want("POST /schemas", ordersSchema, 200, "")
	s.want("POST /tables", ordersTable, 200, "")
	s.want("POST /ingest/orders", `[{"id":1,"status":"PAID"},{"id":2,"status":"NEW"}]`, 200, "")
	const create = "CREATE VIEW Paid AS SELECT id, split(status, 'I') AS parts, NULL AS nothing FROM orders WHERE status = 'PAID'"
	s.want("GET /query/sql?sql="+url.QueryEscape(create), "", 200, "must be sent with POST")
	s.wantSQL(create, "View Paid created")
	s.want("GET /sql?sql=DROP+VIEW+Paid", "", 200, "must be sent with POST")

	s = start(t, disk.Kill(), Limits{})
	s.wantRows("SELECT id FROM paid", "[[1]]")
	s.want("GET /tables", "", 200, `["Paid","orders"]`)
	s.want("GET /tables?views=false", "", 200, `["orders"]`)
	s.want("GET /v2/brokers/tables", "", 200, `"Paid":[{`)
	s.want("GET /tables/Paid/schema", "", 200, `[{"name":"id","dataType":"INT","fieldType":"DIMENSION"},`+
		`{"name":"parts","dataType":"STRING","fieldType":"DIMENSION","singleValueField":false},{"name":"nothing","dataType":"STRING"`)
	s.want("DELETE /tables/Paid", "", 404, "is a view")

	for _, name := range []string{"Paid", "PAID", "default.paid", "paid_realtime"} {
		s.want("POST /schemas", strings.Replace(ordersSchema, "orders", name, 1), 200, "")
		s.want("POST /tables", strings.Replace(ordersTable, "orders", name, 1), 409, "A view named Paid exists")
	}
	for _, name := range []string{`"a/b"`, `"x.y"`, "orders_offline", "other_REALTIME"} {
		s.wantSQL("CREATE VIEW "+name+" AS SELECT 1", "is not a valid name for a view")
	}

	s.want("DELETE /tables/orders", "", 200, "")
	s.want("GET /tables/Paid/schema", "", 409, `there is no table \"orders\"`)
	s.wantSQL("DROP VIEW paid", "View Paid dropped")
	s.want("POST /tables", strings.Replace(ordersTable, "orders", "Paid", 1), 200, "")
}

func TestMaterializedViewsHaveAStatusAndSurviveABackup(t *testing.T) {
	s := startWithOrders(t, Limits{})
	s.want("POST /ingest/orders", `[{"id":1,"status":"PAID"},{"id":2,"status":"PAID"}]`, 200, "")
	s.wantSQL("CREATE MATERIALIZED VIEW totals AS SELECT status, count(*) AS n FROM orders GROUP BY status", "View totals created")
	s.wantSQL("CREATE VIEW plain AS SELECT 1 AS one", "View plain created")
	s.wantRows("SELECT * FROM totals", `[["PAID",2]]`)
	s.want("GET /views", "", 200, `[{"name":"plain","statement":"CREATE VIEW plain AS SELECT 1 AS one","materialized":false},{"name":"totals"`)
	s.want("GET /views/totals", "", 200, `"materialized":true,"state":"READY","error":"","inputs":["orders"],"rows":1,`)
	s.want("GET /views/total", "", 404, "totals")
	s.want("GET /tables/totals/schema", "", 200, `{"name":"n","dataType":"LONG"`)

	restored := start(t, vfs.NewMem(), Limits{})
	restored.want("POST /restore", string(s.backup("")), 200, `"views":["plain","totals"]`)
	restored.wantRows("SELECT * FROM totals", `[["PAID",2]]`)
}

func TestAClusterShowsItsMaterializedViews(t *testing.T) {
	s := newFleet(t).add("all", state.Controller, state.Broker, state.Server)
	s.createOrders(ordersTable)
	s.want("POST /ingest/orders", `[{"id":1,"status":"PAID"},{"id":2,"status":"PAID"}]`, 200, "")
	s.wantSQL("CREATE MATERIALIZED VIEW totals AS SELECT status, count(*) AS n FROM orders GROUP BY status", "View totals created")
	s.wantRows("SELECT * FROM totals", `[["PAID",2]]`)
	s.want("GET /views", "", 200, `"materialized":true,"state":"READY","error":"","inputs":["orders"],"rows":1,`)
	s.want("GET /views/totals", "", 200, `"servers":[{"name":"all","state":"`)
	s.want("GET /metrics", "", 200, `gamay_view_rows{view="totals"} 1`)

	s.want("DELETE /tables/orders", "", 200, "")
	s.want("GET /views/totals", "", 200, `"state":"FAILED","error":"in materialized view \"totals\": there is no table`)
	s.want("GET /cluster", "", 200, `the materialized view \"totals\" lacks its table \"orders\"`)
	s.wantSQL("DROP MATERIALIZED VIEW totals", "View totals dropped")
	s.want("GET /views", "", 200, "[]")
}
