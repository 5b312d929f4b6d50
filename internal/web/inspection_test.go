package web

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/server"
	"github.com/gamay-db/gamay/internal/vfs"
)

func TestVersionsSayWhereEachRowCameFrom(t *testing.T) {
	shop := newShop(t)
	shop.write(1, "c", "NEW")
	shop.write(1, "u", "PAID")
	s := startWithTable(t, vfs.NewMem(), shop.table(""))
	s.wantRows("SELECT status FROM orders", `[["PAID"]]`)
	s.want("POST /ingest/orders?backfill=true", `{"id":1,"status":"OLD"}`, 200, "")
	s.want("POST /ingest/orders", `{"op":"d","before":{"id":1},"source":{"connector":"postgresql","lsn":18446744073709551615}}`, 200, "")

	var reply versionsReply
	body := s.want("GET /tables/orders/versions?key=1", "", 200, `"position":{"epoch":0,"snapshot":false,"high":"0","low":"18446744073709551615"}`).body
	var got []string
	if err := json.Unmarshal([]byte(body), &reply); err != nil || !reply.Complete {
		t.Fatalf("%s: %v", body, err)
	}
	for _, v := range reply.Versions {
		line := fmt.Sprintf("%s %t %s %s", v.State, v.Delete, v.Row, v.Source.Type)
		if v.Source.Offset != nil {
			line += fmt.Sprint(" ", *v.Source.Offset, " ", v.Position.Low)
		}
		got = append(got, line)
	}
	const want = `DELETED true [1 null] PUSH; REPLACED false [1 "OLD"] BACKFILL; REPLACED false [1 "PAID"] KAFKA 1 20; REPLACED false [1 "NEW"] KAFKA 0 10`
	if strings.Join(got, "; ") != want {
		t.Errorf("got %q", got)
	}
	s.want("GET /tables/orders/versions?key=1&limit=1", "", 200, `"complete":false`)
	s.want("GET /tables/orders/versions?key=2", "", 200, `"versions":[],"complete":true`)
	s.want("GET /tables/orders/versions", "", 400, "once for each key column (id), found 0")
	s.want("GET /tables/orders/versions?key=x", "", 400, `cannot read \"x\" as INT`)
	s.want("GET /tables/orders/versions?key=1&limit=0", "", 400, "limit: expected")

	s.want("GET /tables/orders/segments", "", 200, `"liveRows":0,"deadRows":3,"deleteMarkers":1}]`)
	s.want("GET /tableStatus", "", 200, `"tableName":"orders"`)
	s.want("GET /tableStatus", "", 200, `"ingestedRows":4,"topic":"shop.orders","upsertKey":["id"]`)
	s.want("GET /tableStatus", "", 200, `{"tables":[]}`, "Database: other")
}

func TestVersionsOfACompositeKey(t *testing.T) {
	s := start(t, vfs.NewMem(), Limits{})
	s.want("POST /schemas", `{"schemaName":"orders","primaryKeyColumns":["shop","id"],
		"dimensionFieldSpecs":[{"name":"id","dataType":"LONG"},{"name":"shop","dataType":"STRING"}]}`, 200, "")
	s.want("POST /tables", ordersTable, 200, "")
	s.want("POST /ingest/orders", `{"id":9223372036854775807,"shop":" a;b&c"}{"id":9223372036854775806,"shop":" a;b&c"}{"id":1,"shop":""}`, 200, `"accepted":3`)
	s.want("GET /tables/orders/versions?key=+a;b%26c&key=9223372036854775807", "", 200, `"row":[9223372036854775807," a;b&c"]}],"complete":true`)
	s.want("GET /tables/orders/versions?key=&key=1", "", 200, `"row":[1,""]`)

	s = startWithTable(t, vfs.NewMem(), `{"tableName":"orders","tableType":"REALTIME","dedupConfig":{}}`)
	s.want("GET /tables/orders/versions?key=1", "", 400, "no upsert table")
}

func (s *site) inferred(request string) (configs string, reply inferReply) {
	s.Helper()
	if err := json.Unmarshal([]byte(s.want("POST /tables/infer", request, 200, "").body), &reply); err != nil {
		s.Fatal(err)
	}
	return string(must(json.Marshal(reply.Configs))), reply
}

func TestATableIsInferredFromATopic(t *testing.T) {
	shop := newShop(t)
	s := startWithTable(t, vfs.NewMem(), shop.table(`,"realtime.segment.flush.threshold.rows":"5"`))
	brokers := `{"stream.kafka.broker.list":"PLAINTEXT://` + shop.broker + `"}`
	topic := `{"stream":` + with(brokers, `"stream.kafka.topic.name":"shop.orders"`) + "}"
	s.want("GET /kafka/clusters", "", 200, `{"clusters":[{"stream":`+brokers+`,"tables":["orders"]}]}`)
	s.want("POST /kafka/topics", `{"stream":`+brokers+"}", 200, `{"topics":[{"name":"shop.orders","internal":false}]}`)
	s.want("POST /kafka/messages", topic, 200, `{"messages":[]}`)
	s.want("POST /tables/infer", topic, 400, "it is empty")

	shop.write(1, "c", "NEW")
	shop.write(1, "u", "PAID")
	s.want("POST /kafka/messages?messages=1", topic, 200, `"offset":0,"key":"{\"id\":1}","value":"{\"before\":null,`)
	configs, _ := s.inferred(topic)
	s.want("POST /tableConfigs", configs, 200, "orders_2")
	s.wantRows("SELECT * FROM orders_2", `[[1,"PAID",10]]`)

	for _, record := range []*kgo.Record{{Key: []byte("gone")}, {Value: []byte(strings.Repeat("x", shownMessageBytes+1))}} {
		must(shop.producer.ProduceSync(t.Context(), record).First())
	}
	s.want("POST /kafka/messages", topic, 200, `"key":"gone","value":null`)
	s.want("POST /kafka/messages", topic, 200, `"bytes":65537,"clipped":true`)
	s.want("POST /tables/infer", topic, 200, "1 of the 4 sampled messages will be rejected")
	must(shop.producer.ProduceSync(t.Context(), &kgo.Record{Value: []byte("\x00\x00\x00\x00\x01\x02")}).First())
	s.want("POST /tables/infer", topic, 400, "name it in the stream setting stream.kafka.decoder.prop.schema.registry.rest.url")

	s.want("POST /kafka/topics", `{}`, 400, "stream.kafka.broker.list")
	s.want("POST /kafka/topics", `{"stream":`+with(brokers, `"securty.protocol":"PLAIN"`)+"}", 400, "is not recognized")
	s.want("POST /kafka/messages", `{"stream":`+brokers+"}", 400, "stream.kafka.topic.name")
	s.want("POST /kafka/messages", strings.Replace(topic, "shop.orders", "other", 1), 503, "does not exist")
}

func TestATableIsInferredFromPastedMessages(t *testing.T) {
	sample := func(text string) string { return `"sample":` + string(must(json.Marshal(text))) }
	s := start(t, vfs.NewMem(), Limits{})
	for _, text := range []string{
		`[{"n":1,"at":1700000000000},{"n":2,"at":null}]`,
		"\uFEFF{\"n\":1,\"at\":1700000000000,\"__op\":\"c\"}\r\n{\"n\":2,\"__op\":\"u\"}\n",
		`{"op":"c","after":{"n":1,"at":1700000000000}} {"op":"c","after":{"n":2}}`,
	} {
		_, reply := s.inferred("{" + sample(text) + "}")
		if reply.Configs.Name != "events" || fmt.Sprint(reply.Suggestions) != "[{at at TIMESTAMP timestamp(ms)}]" {
			t.Errorf("%s: got %s with %v", text, reply.Configs.Name, reply.Suggestions)
		}
		if nested := strings.Contains(text, "after"); nested != (reply.RowPath == "$.after") {
			t.Errorf("%s: the row is at %s", text, reply.RowPath)
		}
		preview := fmt.Sprintf(`{"schema":%s,"table":%s,`, reply.Configs.Schema, reply.Configs.Realtime)
		s.want("POST /tables/preview", preview+sample(text)+"}", 200, `"rows":[[1,1700000000000],[2,null]]`)
		s.want("POST /tables/preview", preview+sample(`{"n":1} {"n":"x"}`)+"}", 200, `"partition":-1,"offset":1`)
	}
	s.want("POST /tables/infer", `{"tableName":"clicks",`+sample(`{"n":1}`)+"}", 200, `"tableName":"web.clicks"`, "Database: web")
	s.want("POST /tables/infer", `{"tableName":"a b",`+sample(`{"n":1}`)+"}", 400, "Name")
	s.want("POST /tables/infer", "{"+sample("{\"n\":1}\n\n{n}")+"}", 400, "begins on line 3")
	s.want("POST /tables/infer", "{"+sample(`{"n":`)+"}", 400, "begins on line 1")
	s.want("POST /tables/infer", "{"+sample("[]")+"}", 400, "no message")
	s.want("POST /tables/infer", "{"+sample("7")+"}", 400, "not JSON objects")
	s.want("POST /tables/infer", "{}", 400, "Expected either")
}

func TestKafkaRoutesShowNoSecret(t *testing.T) {
	shop := newShop(t)
	shop.write(1, "c", "NEW")
	const secret = `"ssl.truststore.password":"hunter2"`
	s := startWithTable(t, vfs.NewMem(), shop.table(","+secret))
	stream := `{"stream":{"stream.kafka.broker.list":"` + shop.broker + `","stream.kafka.topic.name":"shop.orders",`
	for request, body := range map[string]string{"GET /kafka/clusters": "", "POST /tables/infer": stream + secret + "}}"} {
		if got := s.want(request, body, 200, `"ssl.truststore.password":"*****"`); strings.Contains(got.body, "hunter2") {
			t.Errorf("%s: %s", request, got.body)
		}
	}
	s.want("POST /kafka/topics", stream+`"ssl.truststore.password":"*****"}}`, 400, "write the secret itself")
}

func TestKafkaRoutesFollowTheServersRewrites(t *testing.T) {
	shop, log := newShop(t), slog.New(slog.DiscardHandler)
	shop.write(1, "c", "NEW")
	elsewhere := httptest.NewServer(nil) // speaks no Kafka
	defer elsewhere.Close()
	address := elsewhere.Listener.Addr().String()
	process := must(server.Open(vfs.NewMem(), "data", ingest.Options{Rewrite: map[string]string{address: shop.broker}}, log))
	defer process.Close()
	tables := (&api{service: process}).explorer()
	settings := map[string]string{"bootstrap.servers": address, "stream.kafka.topic.name": "shop.orders"}
	if topics, sample := must(tables.Topics(t.Context(), settings)), must(tables.Sample(t.Context(), settings, 5)); len(topics) != 1 || len(sample.Records) != 1 {
		t.Errorf("got %q and %v", topics, sample.Records)
	}
}
