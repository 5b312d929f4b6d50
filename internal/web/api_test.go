package web

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"log/slog"
	"mime/multipart"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/vfs"
)

func TestLifeOfASchemaAndATable(t *testing.T) {
	s := start(t, vfs.NewMem(), Limits{})
	retyped := strings.Replace(ordersSchema, "STRING", "LONG", 1)
	renamed := strings.Replace(ordersSchema, "status", "state", 1)
	transform := func(function string) string {
		return with(ordersTable, `"ingestionConfig":{"transformConfigs":[{"columnName":"status","transformFunction":"`+function+`"}]}`)
	}
	for _, step := range []struct {
		request, body string
		status        int
		text          string
	}{
		{"GET /schemas", "", 200, `[]`},
		{"GET /tables", "", 200, `{"tables":[]}`},
		{"POST /tables", ordersTable, 400, "needs a schema of its own name"},
		{"PUT /schemas/orders", ordersSchema, 404, `{"code":404,"error":"Schema \"orders\" does not exist"}`},
		{"POST /schemas", `{"schemaName":`, 400, "line 1, column 15"},
		{"POST /schemas", strings.Replace(ordersSchema, `"STRING"`, `"STRING","transformFunction":"uper(x)"`, 1), 400, "dimensionFieldSpecs[1].transformFunction"},
		{"POST /schemas/validate", with(ordersSchema, `"x":[1]`), 200, `"fieldType":"DIMENSION"}],"unrecognizedProperties":{"/x/0":1}}`},
		{"GET /schemas/orders", "", 404, ""},
		{"POST /schemas", retyped, 200, `{"unrecognizedProperties":{},"status":"orders successfully added"}`},
		{"POST /schemas?override=false", retyped, 409, "already exists"},
		{"POST /schemas", ordersSchema, 400, `column \"status\" is LONG and cannot become STRING`},
		{"POST /schemas?force=maybe", ordersSchema, 400, "force: expected true or false"},
		{"POST /schemas/?force=true", ordersSchema, 200, ""},
		{"PUT /schemas/other", ordersSchema, 400, "mismatch"},
		{"GET /schemas", "", 200, `["orders"]`},
		{"GET /schemas/ordres", "", 404, `did you mean \"orders\"?`},

		{"PUT /tables/orders", ordersTable, 404, ""},
		{"POST /tables/validate", transform("jsonPth(a, '$.b')"), 400, "ingestionConfig.transformConfigs[0].transformFunction"},
		{"POST /tables/validate", ordersTable, 200, `{"REALTIME":{"tableName":"orders_REALTIME",`},
		{"GET /tables/orders", "", 404, ""},
		{"POST /tables", ordersTable, 200, `{"unrecognizedProperties":{},"status":"Table orders_REALTIME successfully added"}`},
		{"POST /tables", ordersTable, 409, "already exists"},
		{"POST /schemas", strings.Replace(ordersSchema, "orders", "Orders", 1), 200, ""},
		{"POST /tables", strings.Replace(ordersTable, "orders", "Orders", 1), 409, "any letter case"},
		{"GET //tables/", "", 200, `{"tables":["orders"]}`},
		{"GET /tables?type=realtime", "", 200, `{"tables":["orders_REALTIME"]}`},
		{"GET /tables?type=OFFLINE", "", 200, `{"tables":[]}`},
		{"GET /tables?type=both", "", 400, "type: expected"},
		{"GET /tables/orders_REALTIME?type=REALTIME", "", 200, `"upsertConfig":{"mode":"FULL"}`},
		{"GET /tables/orders_REALTIME/schema", "", 200, `{"schemaName":"orders",`},
		{"GET /tables/order/status", "", 404, `did you mean \"orders\"?`},
		{"GET /segments/orders", "", 200, `[{"REALTIME":[]}]`},

		{"PUT /schemas/orders?force=true", retyped, 400, "cannot become LONG"},
		{"PUT /tables/orders?force=true", strings.Replace(ordersTable, "FULL", "NONE", 1), 400, "upsertConfig.mode: cannot change"},
		{"PUT /tables/other", ordersTable, 400, "mismatch"},
		{"PUT /tables/orders", transform("upper(word)"), 200, `"status":"Table config updated for orders"}`},
		{"POST /ingest/orders", `{"id":1,"word":"new"}`, 200, `{"accepted":1,"rejected":0}`},
		{"GET /sql?sql=SELECT+*+FROM+orders", "", 200, `"rows":[[1,"NEW"]]`},
		{"POST /schemas/validate", renamed, 400, "would become invalid"},
		{"PUT /schemas/orders?force=true", renamed, 400, "would become invalid"},
		{"PUT /tables/orders", with(ordersTable, `"segmentsConfig":{"retentionTimeUnit":"DAYS","retentionTimeValue":5}`), 200, `"warnings":["segmentsConfig.retentionTimeValue: `},
		{"PUT /schemas/orders", renamed, 400, "needs force=true"},
		{"PUT /schemas/orders?force=true", renamed, 200, ""},
		{"GET /sql?sql=SELECT+*+FROM+orders", "", 200, `"rows":[[1,null]]`},

		{"DELETE /schemas/orders", "", 409, "delete the table first"},
		{"DELETE /tables/orders?type=offline", "", 404, "orders_OFFLINE"},
		{"DELETE /tables/orders", "", 200, `{"status":"Tables: [orders_REALTIME] deleted"}`},
		{"DELETE /tables/orders", "", 404, ""},
		{"DELETE /schemas/orders", "", 200, `{"status":"Schema orders deleted"}`},
		{"DELETE /schemas/orders", "", 404, ""},
	} {
		s.want(step.request, step.body, step.status, step.text)
	}
}

func TestRouting(t *testing.T) {
	s := startWithOrders(t, Limits{})
	s.want("GET /health", "", 200, "OK")
	s.want("GET /", "", 200, "<title>")
	s.want("GET /console", "", 200, "<title>")
	s.want("GET /console/console.js", "", 200, "")
	s.want("GET /tables/orders/staus", "", 404, `did you mean \"/tables/orders/status\"?`)
	s.want("DELETE /tables/x%2F..%2Forders", "", 404, "no route")
	s.want("POST /schema", "", 404, `did you mean \"/schemas\"?`)
	s.want("GET /nothing/like/it", "", 404, `{"code":404,"error":"There is no route \"/nothing/like/it\""}`)
	if got := s.want("PATCH /tables/orders", "", 405, `"code":405`).header.Get("Allow"); got != "GET, PUT, DELETE" {
		t.Errorf("got Allow: %s", got)
	}
	s.want("GET /tables", "", 200, "orders", "Database: default")
}

func TestAPanicFailsOneRequest(t *testing.T) {
	handler := Prepare(Options{}, slog.New(slog.DiscardHandler))
	handler.Open(nil, nil, Limits{}, Identity{}) // with no server to ask, a listing panics
	s := &site{T: t, http: httptest.NewServer(handler)}
	defer s.http.Close()
	s.want("GET /tables", "", 500, `{"code":500,"error":"Internal error: `)
	s.want("GET /health", "", 200, "OK")
}

func form(parts ...string) (body, header string) {
	var text bytes.Buffer
	w := multipart.NewWriter(&text)
	for _, part := range parts {
		must(io.WriteString(must(w.CreateFormFile("schemaName", "upload.json")), part))
	}
	w.Close()
	return text.String(), "Content-Type: " + w.FormDataContentType()
}

func zipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	must(io.WriteString(w, text))
	w.Close()
	return packed.String()
}

func TestBodies(t *testing.T) {
	const gzipped = "Content-Encoding: gzip"
	s := startWithOrders(t, Limits{ConfigBody: 2048, PushBody: 1024, SQLText: 1})
	body, header := form("\uFEFF" + ordersSchema)
	s.want("POST /schemas", body, 200, "successfully added", header)
	s.want("POST /schemas", ordersSchema, 200, "successfully added", "Content-Type: multipart/form-data")
	body, header = form(ordersSchema, ordersTable)
	s.want("POST /schemas", body, 400, "more than one part", header)
	body, header = form()
	s.want("POST /tables", body, 400, "no part", header)

	body, header = form(`{"id":1}`)
	s.want("POST /ingest/orders", body, 200, `"accepted":1`, header)
	s.want("POST /ingest/orders_REALTIME", zipped(`[{"id":2},{"id":3}]`), 200, `"accepted":2`, gzipped)
	s.want("POST /ingest/orders", `{"id":4}`, 400, "not gzip", gzipped)
	s.want("POST /ingest/orders", zipped(`{"id":3}`)[:20], 400, "unexpected EOF", gzipped)
	s.want("POST /ingest/orders", `{"id":4}`, 415, "br", "Content-Encoding: br")
	s.want("POST /ingest/orders", `[{"id":3},{"id"`, 400, `"accepted":1,`)
	s.want("POST /ingest/orders?recent=true", `{"id":4}`, 400, "needs backfill=true")
	s.want("POST /ingest/orders?backfill=maybe", `{"id":4}`, 400, "backfill: expected true or false")

	long := strings.Repeat(`{"id":3}`+"\n", 300)
	s.want("POST /ingest/orders", long, 413, "limit of 1KiB")
	s.want("POST /ingest/orders", long, 413, `--max-push-size","accepted":`, "Transfer-Encoding: chunked")
	s.want("POST /ingest/orders", zipped(long), 413, "limit of 1KiB", gzipped)
	s.want("POST /schemas", long, 413, "limit of 2KiB", "Transfer-Encoding: chunked")
	s.want("POST /query/sql", strings.Repeat(long, 30), 400, "over the limit")
	s.wantRows("SELECT id FROM orders ORDER BY id", "[[1],[2],[3]]")
}

func TestAStalledPushGivesWay(t *testing.T) {
	s := startWithOrders(t, Limits{})
	s.http.Config.Handler.(*Handler).shared.patience = 500 * time.Millisecond
	conn := must(net.Dial("tcp", s.http.Listener.Addr().String()))
	defer conn.Close()
	must(io.WriteString(conn, "POST /ingest/orders HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{\"id\":"))
	if got := string(must(io.ReadAll(conn))); !strings.Contains(got, `{"code":408,"error":"The request body stopped arriving"`) {
		t.Errorf("got %s", got)
	}
	s.want("POST /ingest/orders", `{"id":1}`, 200, `"accepted":1`)
}

func TestQueryRoutes(t *testing.T) {
	s := startWithOrders(t, Limits{})
	const plain, optIn = "Accept: */*", "Pinot-Use-Http-Status-For-Errors: true"
	for _, c := range []struct {
		request, body, header string
		status                int
		code, text            string
	}{
		{"POST /query/sql", `{"sql":"SELECT 7/2","trace":"true"}`, plain, 200, "-1", `[[3.5]]`},
		{"POST /sql", `{"sql":"SELECT 7/2","queryOptions":null}`, optIn, 200, "-1", `[[3.5]]`},
		{"POST /query", `{"sql":"SELECT 7/2"}`, plain, 200, "-1", `[[3]]`},
		{"GET /query?sql=SELECT+7/2;", "", plain, 200, "-1", `[[3]]`},
		{"GET /sql?sql=SELECT+7/2&queryOptions=a=1;useMultistageEngine=true", "", plain, 200, "-1", `[[3]]`},
		{"POST /query/sql", `{"sql":"SELECT * FROM order_"}`, plain, 200, "190", `did you mean`},
		{"POST /query/sql", `{"sql":"SELECT * FROM order_"}`, optIn, 404, "190", `did you mean`},
		{"POST /query/sql", `SELECT 1`, plain, 400, "100", "not JSON"},
		{"POST /query/sql", `{"sql":1}`, plain, 400, "100", "misplaced number"},
		{"POST /query/sql", "{\"sql\":\"SELECT 'caf\xe9'\"}", plain, 400, "100", "not UTF-8"},
		{"GET /query/sql", "", plain, 400, "100", "no \\\"sql\\\""},
		{"GET /query/sql?sql=%", "", plain, 400, "100", "escape"},
		{"POST /sql", `{}`, plain, 200, "100", `"numServersQueried":0`},
		{"POST /sql", `{}`, optIn, 400, "100", "no \\\"sql\\\""},
	} {
		if got := s.want(c.request, c.body, c.status, c.text, c.header); got.header.Get("X-Pinot-Error-Code") != c.code {
			t.Errorf("%s %s: got code %s, want %s", c.request, c.body, got.header.Get("X-Pinot-Error-Code"), c.code)
		}
	}
}

func TestForceCommit(t *testing.T) {
	s := startWithOrders(t, Limits{})
	s.want("POST /ingest/orders", `{"id":1}`, 200, "")
	s.want("GET /tables/orders/status", "", 200, `"segments":{"sealed":0,"consuming":1},"partitions":[],"keyIndex":{"keys":1,`)
	var job struct{ ForceCommitJobID string }
	if err := json.Unmarshal([]byte(s.want("POST /tables/orders/forceCommit", "", 200, `"forceCommitStatus":"SUCCESS"`).body), &job); err != nil {
		t.Fatal(err)
	}
	s.want("GET /tables/orders/status", "", 200, `"segments":{"sealed":1,"consuming":0}`)
	s.want("GET /segments/orders", "", 200, `[{"REALTIME":["orders__`)
	s.want("GET /tables/forceCommitStatus/"+job.ForceCommitJobID, "", 200, `"numberOfSegmentsYetToBeCommitted":0`)
	s.want("GET /tables/forceCommitStatus/other", "", 404, "no forceCommit job")
}

func TestRejectedMessagesComeNewestFirst(t *testing.T) {
	s := startWithOrders(t, Limits{})
	s.want("GET /tables/orders/rejected", "", 200, `{"total":0,"messages":[]}`)
	s.want("POST /ingest/orders", `{"id":"<b>"}`+"\n"+`{"id":1}`+"\n{\"id\":\"\xff\"}", 200, `{"accepted":1,"rejected":2}`)
	var got rejectedReply
	if err := json.Unmarshal([]byte(s.send("GET /tables/orders/rejected", "").body), &got); err != nil || len(got.Messages) != 2 {
		t.Fatalf("got %+v, %v", got, err)
	}
	if newer, older := got.Messages[0], got.Messages[1]; string(newer.ValueBytes) != "{\"id\":\"\xff\"}" || older.Value != `{"id":"<b>"}` || !strings.Contains(older.Reason, "INT") {
		t.Errorf("got %+v", got)
	}
}

func TestLegacyTimeFieldIsConverted(t *testing.T) {
	s := start(t, vfs.NewMem(), Limits{})
	s.want("POST /schemas", with(ordersSchema, `"timeFieldSpec":{
		"incomingGranularitySpec":{"name":"order","dataType":"LONG","timeType":"NANOSECONDS"},
		"outgoingGranularitySpec":{"name":"slot","dataType":"LONG","timeType":"SECONDS","timeUnitSize":5}}`), 200, "")
	s.want("POST /tables", ordersTable, 200, "")
	s.want("POST /ingest/orders", `{"id":1,"order":1700000004999999999} {"id":2,"order":"1700000005000000000"} {"id":3}`, 200, `"accepted":3`)
	s.wantRows("SELECT slot FROM orders ORDER BY id", "[[340000000],[340000001],[null]]")
}

func TestEveryRouteIsDocumented(t *testing.T) {
	manual := string(must(os.ReadFile("../../docs/api.md")))
	for _, route := range new(api).routes() {
		if route.method == http.MethodGet && strings.Contains(manual, "`GET`, `POST "+route.path+"`") {
			continue
		}
		if !strings.Contains(manual, "`"+route.method+" "+route.path+"`") {
			t.Errorf("docs/api.md lacks %s %s", route.method, route.path)
		}
	}
}
