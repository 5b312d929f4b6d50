package web

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/gamay-db/gamay/internal/vfs"
)

// A shop writes Debezium events to a topic of three partitions.
type shop struct {
	*testing.T
	cluster  *kfake.Cluster
	broker   string
	producer *kgo.Client
	lsn      int
}

func newShop(t *testing.T) *shop {
	cluster := must(kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(3, "shop.orders")))
	t.Cleanup(cluster.Close)
	s := &shop{T: t, cluster: cluster, broker: cluster.ListenAddrs()[0]}
	s.producer = must(kgo.NewClient(kgo.SeedBrokers(s.broker), kgo.DefaultProduceTopic("shop.orders"), kgo.ProducerLinger(0)))
	t.Cleanup(s.producer.Close)
	return s
}

func (s *shop) table(settings string) string {
	return with(ordersTable, `"ingestionConfig":{"streamIngestionConfig":{"streamConfigMaps":[{"streamType":"kafka",
		"stream.kafka.topic.name":"shop.orders","stream.kafka.broker.list":"PLAINTEXT://`+s.broker+`"`+settings+`}]}}`)
}

func (s *shop) emit(id int, op, before, after string) {
	s.lsn += 10
	record := &kgo.Record{
		Key:   fmt.Appendf(nil, `{"id":%d}`, id),
		Value: fmt.Appendf(nil, `{"before":%s,"after":%s,"source":{"connector":"postgresql","lsn":%d},"op":%q,"ts_ms":1}`, before, after, s.lsn, op),
	}
	if err := s.producer.ProduceSync(s.Context(), record).FirstErr(); err != nil {
		s.Fatal(err)
	}
}

func (s *shop) write(id int, op, status string) {
	s.emit(id, op, "null", fmt.Sprintf(`{"id":%d,"status":%q,"amount":%d}`, id, status, id*10))
}

func TestDebeziumTopicToSQL(t *testing.T) {
	shop, disk := newShop(t), vfs.NewMem()
	for id := 1; id <= 4; id++ {
		shop.write(id, "r", "NEW")
	}
	s := start(t, disk, Limits{})
	s.want("POST /schemas", ordersSchema, 200, "")
	s.want("POST /tables", shop.table(""), 200, "")
	s.wantRows("SELECT status, count(*) FROM orders GROUP BY status", `[["NEW",4]]`)

	s.want("POST /tables/orders/forceCommit", "", 200, "")
	shop.write(1, "u", "PAID")
	shop.emit(2, "d", `{"id":2}`, "null")
	shop.emit(9, "c", "null", `{"id":"nine"}`)
	s.wantRows("SELECT * FROM orders ORDER BY id", `[[1,"PAID"],[3,"NEW"],[4,"NEW"]]`)

	// A new column is filled from the next event on.
	s.want("PUT /schemas/orders", with(ordersSchema, `"metricFieldSpecs":[{"name":"amount","dataType":"LONG"}]`), 200, "")
	shop.write(3, "u", "PAID")
	s.wantRows("SELECT * FROM orders ORDER BY id", `[[null,1,"PAID"],[30,3,"PAID"],[null,4,"NEW"]]`)

	// After a power cut the table resumes where it was.
	disk = disk.Crash(nil)
	s.stop()
	shop.write(5, "c", "NEW")
	s = start(t, disk, Limits{})
	s.wantRows("SELECT count(*), sum(amount) FROM orders WHERE id <> 4", `[[3,80]]`)
	s.want("GET /tables/orders/status", "", 200, `{"ingestionStatus":{"ingestionState":"HEALTHY","errorMessage":""},"rows":4,`)
	s.want("GET /tables/orders/status", "", 200, `"rejected":1,"lag":0,`)
	s.want("GET /tables/orders/rejected", "", 200, `{"total":1,"messages":[{"topic":"shop.orders",`)

	// The topic is for life, even by way of a config that has none.
	other := strings.Replace(shop.table(""), "shop.orders", "other", 1)
	s.want("PUT /tables/orders", other, 400, "has read topic")
	s.want("PUT /tables/orders", ordersTable, 200, "")
	s.want("PUT /tables/orders", other, 400, "has read topic")
}

func TestTheEndIsFixedWhenTheTableIsCreated(t *testing.T) {
	shop, s := newShop(t), start(t, vfs.NewMem(), Limits{})
	shop.write(1, "c", "BEFORE")
	s.want("POST /schemas", ordersSchema, 200, "")
	s.want("POST /tables", shop.table(`,"stream.kafka.consumer.prop.auto.offset.reset":"largest"`), 200, "")
	shop.write(2, "c", "AFTER")
	s.wantRows("SELECT status FROM orders", `[["AFTER"]]`)
}

func TestTheEndIsFixedWhenAnUpdateAddsTheStream(t *testing.T) {
	shop, s := newShop(t), startWithOrders(t, Limits{})
	shop.write(1, "c", "BEFORE")
	shop.cluster.ControlKey(int16(kmsg.ListOffsets), func(kmsg.Request) (kmsg.Response, error, bool) {
		shop.cluster.DropControl()
		shop.cluster.SleepControl(func() { time.Sleep(200 * time.Millisecond) })
		return nil, nil, false
	})
	s.want("PUT /tables/orders", shop.table(`,"stream.kafka.consumer.prop.auto.offset.reset":"largest"`), 200, "")
	shop.write(2, "c", "AFTER")
	s.wantRows("SELECT status FROM orders", `[["AFTER"]]`)
}

func TestAMisspeltTopicCanBeCorrected(t *testing.T) {
	shop, s := newShop(t), start(t, vfs.NewMem(), Limits{})
	shop.write(1, "c", "NEW")
	s.want("POST /schemas", ordersSchema, 200, "")
	s.want("POST /tables", strings.Replace(shop.table(""), "shop.orders", "shop.ordres", 1), 200, "")
	s.want("GET /tables/orders/status", "", 200, "UNHEALTHY")
	s.want("PUT /tables/orders", shop.table(""), 200, "")
	s.wantRows("SELECT status FROM orders", `[["NEW"]]`)
}

func TestAVariableCannotChangeTheTopic(t *testing.T) {
	t.Setenv("GAMAY_SECRET_TOPIC", "shop.orders")
	shop, disk := newShop(t), vfs.NewMem()
	shop.write(1, "c", "NEW")
	s := start(t, disk, Limits{})
	s.want("POST /schemas", ordersSchema, 200, "")
	s.want("POST /tables", strings.Replace(shop.table(""), "shop.orders", "${GAMAY_SECRET_TOPIC}", 1), 200, "")
	s.wantRows("SELECT status FROM orders", `[["NEW"]]`)
	s.stop()

	t.Setenv("GAMAY_SECRET_TOPIC", "other")
	s = start(t, disk, Limits{})
	s.want("GET /tables/orders/status", "", 200, `has read topic \"shop.orders\"`)
	s.want("PUT /tables/orders", strings.Replace(shop.table(""), "shop.orders", "third", 1), 503, "has read topic")
	s.want("PUT /tables/orders", shop.table(""), 200, "")
	s.wantRows("SELECT status FROM orders", `[["NEW"]]`)
}

func TestSecretsStayInside(t *testing.T) {
	shop, disk := newShop(t), vfs.NewMem()
	s, config := start(t, disk, Limits{}), shop.table(`,"ssl.key.password":"hunter2","my.password":"hunter2"`)
	s.want("POST /schemas", ordersSchema, 200, "")
	answers := s.want("POST /tables/validate", config, 200, "*****").body + s.want("POST /tables", config, 200, "*****").body
	var shown configReply
	if err := json.Unmarshal([]byte(s.send("GET /tables/orders", "").body), &shown); err != nil {
		t.Fatal(err)
	}
	answers += string(shown.Realtime) + s.want("PUT /tables/orders", string(shown.Realtime), 200, `{"unrecognizedProperties":{},`).body
	if stored := string(must(disk.ReadFile("data/catalog.json"))); strings.Contains(answers, "hunter2") || !strings.Contains(stored, "hunter2") {
		t.Errorf("answered %s\nstored %s", answers, stored)
	}
	s.want("DELETE /tables/orders", "", 200, "")
	s.want("POST /tables", string(shown.Realtime), 400, "is the mask of a secret")
}
