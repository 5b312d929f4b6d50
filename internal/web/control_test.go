package web

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/gamay-db/gamay/internal/vfs"
)

// await repeats a request until its answer holds a text.
func (s *site) await(request, text string) {
	s.Helper()
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		if got := s.send(request, "").body; strings.Contains(got, text) {
			return
		} else if time.Now().After(deadline) {
			s.Fatalf("%s: got %.600s\nwant %s", request, got, text)
		}
	}
}

// expire removes all that the topic holds now.
func (s *shop) expire() {
	topic := kmsg.DeleteRecordsRequestTopic{Topic: "shop.orders"}
	for partition := range int32(3) {
		topic.Partitions = append(topic.Partitions, kmsg.DeleteRecordsRequestTopicPartition{Partition: partition, Offset: -1})
	}
	must((&kmsg.DeleteRecordsRequest{Topics: []kmsg.DeleteRecordsRequestTopic{topic}}).RequestWith(s.Context(), s.producer))
}

// tableWith is the shop's table with more keys in its ingestionConfig.
func (s *shop) tableWith(keys string) string {
	return strings.Replace(s.table(""), `"ingestionConfig":{`, `"ingestionConfig":{`+keys+",", 1)
}

func startWithTable(t *testing.T, disk vfs.FS, table string) *site {
	s := start(t, disk, Limits{})
	s.want("POST /schemas", ordersSchema, 200, "")
	s.want("POST /tables", table, 200, "")
	return s
}

func ordersWith(name, dataType string) string {
	return strings.Replace(ordersSchema, `{"name":"status"`, fmt.Sprintf(`{"name":%q,"dataType":%q},{"name":"status"`, name, dataType), 1)
}

func TestAPauseSurvivesRestartsAndUpdates(t *testing.T) {
	shop, disk := newShop(t), vfs.NewMem()
	shop.write(1, "c", "NEW")
	s := startWithTable(t, disk, shop.table(""))
	s.wantRows("SELECT id FROM orders", "[[1]]")
	s.want("GET /tables/orders/consumingSegmentsInfo", "", 200, `"consumerState":"CONSUMING"`)
	s.want("POST /tables/orders/pauseConsumption?comment=audit", "", 200, `"pauseFlag":true,"consumingSegments":[],"reasonCode":"ADMINISTRATIVE","comment":"audit"`)
	shop.write(2, "c", "NEW")
	s.want("PUT /tables/orders", shop.table(`,"group.id":"other"`), 200, "")
	s.stop()

	s = start(t, disk, Limits{})
	s.want("GET /tables/orders/pauseStatus", "", 200, `"comment":"audit"`)
	s.await("GET /tables/orders/status", `"lag":1,"paused":true`)
	s.want("GET /tables/orders/consumingSegmentsInfo", "", 200, `"consumerState":"NOT_CONSUMING"`)
	s.want("POST /query/sql", `{"sql":"SET waitForSource=true; SELECT id FROM orders"}`, 200, "is paused")
	s.want("POST /query/sql", `{"sql":"SELECT id FROM orders"}`, 200, `"rows":[[1]]`)
	s.want("POST /tables/orders/resumeConsumption?consumeFrom=middle", "", 400, "expected lastConsumed")
	s.want("POST /tables/orders/resumeConsumption", "", 200, `"pauseFlag":false`)
	s.wantRows("SELECT id FROM orders ORDER BY id", "[[1],[2]]")

	startWithOrders(t, Limits{}).want("POST /tables/orders/pauseConsumption", "", 400, "reads no stream")
}

func TestResumingOverAGap(t *testing.T) {
	for from, want := range map[string]string{"smallest": "[[1],[3],[4]]", "largest": "[[1],[4]]"} {
		shop := newShop(t)
		shop.write(1, "c", "NEW")
		s := startWithTable(t, vfs.NewMem(), shop.table(""))
		s.wantRows("SELECT id FROM orders", "[[1]]")
		s.want("POST /tables/orders/pauseConsumption", "", 200, "")
		shop.write(2, "c", "NEW")
		shop.expire()
		s.want("POST /tables/orders/resumeConsumption", "", 200, "")
		s.await("GET /tables/orders/status", `"stopped":true`)
		shop.write(3, "c", "NEW")
		s.want("POST /tables/orders/resumeConsumption?consumeFrom="+from, "", 200, "")
		shop.write(4, "c", "NEW")
		s.wantRows("SELECT id FROM orders ORDER BY id", want)
	}
}

func TestBackfillAndUnresolvedValues(t *testing.T) {
	shop := newShop(t)
	shop.write(1, "u", "LIVE")
	shop.write(3, "u", "__debezium_unavailable_value")
	s := startWithTable(t, vfs.NewMem(), shop.table(""))
	s.wantRows("SELECT count(*) FROM orders", "[[2]]")
	s.want("POST /ingest/orders?backfill=true", `[{"id":1,"status":"OLD"},{"id":2,"status":"OLD"}]`, 200, `"accepted":2`)
	s.wantRows("SELECT * FROM orders ORDER BY id", `[[1,"LIVE"],[2,"OLD"],[3,null]]`)
	s.want("GET /tables/orders/status", "", 200, `"unresolvedValues":1`)
	s.want("GET /tables/orders/status", "", 200, "REPLICA IDENTITY FULL")
}

func TestColumnsAreAddedAsTheyAppear(t *testing.T) {
	shop, disk := newShop(t), vfs.NewMem()
	s := start(t, disk, Limits{})
	s.want("POST /schemas", with(ordersSchema, `"columnOrder":["status","id"]`), 200, "")
	s.want("POST /tables", shop.tableWith(`"debeziumConfig":{"autoAddColumns":true,"excludeColumns":["pass*"]}`), 200, "")
	shop.emit(1, "c", "null", `{"id":1,"status":"NEW"}`)
	shop.emit(2, "c", "null", `{"id":2,"STATUS":"NEW","city":"Lyon","two words":1,"password":"x","__key":"y"}`)
	s.wantRows("SELECT * FROM orders ORDER BY id", `[["NEW",1,null],["NEW",2,"Lyon"]]`)
	s.stop()
	s = start(t, disk, Limits{})
	s.want("GET /schemas/orders", "", 200, `"columnOrder":["status","id","city"]`)
	s.wantRows("SELECT city FROM orders WHERE id = 2", `[["Lyon"]]`)
}

func TestReloadFillsDerivedColumns(t *testing.T) {
	derived := func(function string) string {
		return with(ordersTable, `"ingestionConfig":{"transformConfigs":[{"columnName":"short","transformFunction":"`+function+`"}]}`)
	}
	s := startWithOrders(t, Limits{})
	s.want("POST /ingest/orders", `{"id":1,"status":"New"}`, 200, "")
	s.want("PUT /schemas/orders", ordersWith("short", "STRING"), 200, "")
	s.want("PUT /tables/orders", derived("lower(status)"), 200, "")
	s.wantRows("SELECT short FROM orders", "[[null]]")

	var reply statusReply
	var jobs map[string]map[string]string
	if json.Unmarshal([]byte(s.want("POST /segments/orders/reload", "", 200, "").body), &reply) != nil || json.Unmarshal([]byte(reply.Status), &jobs) != nil {
		t.Fatalf("got status %q", reply.Status)
	}
	poll := "GET /segments/segmentReloadStatus/" + jobs["orders_REALTIME"]["reloadJobId"]
	s.await(poll, `"status":"COMPLETED","totalSegmentCount":1,"successCount":1`)
	s.want(poll, "", 200, `"rowsRewritten":1`)
	s.wantRows("SELECT short FROM orders", `[["new"]]`)
	s.want("GET /segments/segmentReloadStatus/other", "", 404, "no reload job")

	s.want("PUT /tables/orders?reload=true", derived("upper(status)"), 200, "")
	s.await("GET /query/sql?sql=SELECT+short+FROM+orders", `[["NEW"]]`)
}

func TestPreviewStoresNothing(t *testing.T) {
	shop := newShop(t)
	shop.write(1, "c", "NEW")
	shop.write(1, "u", "PAID")
	shop.emit(9, "c", "null", `{"id":"nine"}`)
	s := start(t, vfs.NewMem(), Limits{})
	table := `{"table":` + shop.table(`,"colour":"red"`) + "}"
	for _, want := range []string{
		`"messages":3,"columns":[{"name":"id","type":"INT"},{"name":"status","type":"STRING"}],"rows":[[1,"PAID"]],"rejected":{"total":1`,
		"colour is not recognized",
	} {
		s.want("POST /tables/preview", with(table, `"schema":`+ordersSchema), 200, want)
	}
	s.want("GET /schemas", "", 200, "[]")
	s.want("POST /tables/preview", table, 400, "needs a schema")
	s.want("POST /schemas", ordersSchema, 200, "")
	s.want("POST /tables/preview?messages=1", table, 200, `"messages":1`)
	s.want("POST /tables/preview?messages=0", table, 400, "messages: expected")
	s.want("POST /tables/preview", `{"table":`+ordersTable+"}", 400, "reads no stream")
	s.want("POST /tables/preview", ordersTable, 400, `unknown field \"tableName\"`)
	s.want("GET /tables", "", 200, `"tables":[]`)
}

func TestABackfillThatCannotApplySaysSo(t *testing.T) {
	s := startWithOrders(t, Limits{})
	s.want("POST /ingest/orders", `{"before":null,"after":null,"source":{"connector":"postgresql","lsn":5},"op":"t"}`, 200, `"rejected":0`)
	s.want("POST /ingest/orders?backfill=true", `{"id":1}`, 200, `{"accepted":0,"rejected":1}`)
	s.want("GET /tables/orders/rejected", "", 200, "was truncated")

	for _, settings := range []string{`"dedupConfig":{}`, `"upsertConfig":{"mode":"NONE"}`} {
		s := startWithTable(t, vfs.NewMem(), `{"tableName":"orders","tableType":"REALTIME",`+settings+"}")
		s.want("POST /ingest/orders?backfill=true", `{"id":1}`, 400, "needs an upsert table")
		s.wantRows("SELECT count(*) FROM orders", "[[0]]")
	}
}

func TestManyColumnsAreAddedAtOnce(t *testing.T) {
	s := startWithTable(t, vfs.NewMem(), with(ordersTable, `"ingestionConfig":{"debeziumConfig":{"autoAddColumns":true}}`))
	row := `"id":1`
	for i := range 600 {
		if row += fmt.Sprintf(`,"f%d":%[1]d`, i); i == 300 {
			row += `,"two words":1`
		}
	}
	s.want("POST /ingest/orders", `{"op":"c","before":null,"source":{},"after":{`+row+"}}", 200, `"accepted":1`)
	s.wantRows("SELECT f0, f300, f301, f599 FROM orders", "[[0,300,301,599]]")
}
