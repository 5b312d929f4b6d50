package test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gamay-db/gamay/test/internal/gamay"
)

const (
	markup = `<img class=injected src=x><b class=injected>bold</b>`

	notesSchema = `{"schemaName": "notes", "enableColumnBasedNullHandling": true, "primaryKeyColumns": ["id"],
		"dimensionFieldSpecs": [
			{"name": "id", "dataType": "LONG"},
			{"name": "body", "dataType": "STRING"},
			{"name": "links", "dataType": "LONG", "singleValueField": false}]}`
	notesTable = `{"tableName": "notes", "tableType": "REALTIME", "upsertConfig": {"mode": "FULL"}}`
)

// serveNotes starts a server whose table notes has been sent these lines.
func serveNotes(t *testing.T, lines ...string) *gamay.Server {
	t.Helper()
	server := serve(t)
	if err := server.CreateTable(t.Context(), notesSchema, notesTable); err != nil {
		t.Fatal(err)
	}
	push(t, server, "notes", strings.Join(lines, "\n"))
	return server
}

// An orderTopic is a Kafka of its own, with one partition of Debezium events.
type orderTopic struct {
	t        *testing.T
	broker   string
	producer *kgo.Client
	lsn      int
}

func newOrderTopic(t *testing.T) *orderTopic {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "shop.public.orders", "shop.public.users"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	o := &orderTopic{t: t, broker: cluster.ListenAddrs()[0]}
	if o.producer, err = kgo.NewClient(kgo.SeedBrokers(o.broker), kgo.DefaultProduceTopic("shop.public.orders"), kgo.ProducerLinger(0)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(o.producer.Close)
	return o
}

// write sends a row with an id and more members.
func (o *orderTopic) write(op string, id int64, members string) {
	o.t.Helper()
	o.lsn += 16
	record := &kgo.Record{
		Key: fmt.Appendf(nil, `{"id":%d}`, id),
		Value: fmt.Appendf(nil, `{"before":null,"after":{"id":%d,%s},"source":{"connector":"postgresql","table":"orders","lsn":%d},"op":%q}`,
			id, members, o.lsn, op),
	}
	if err := o.producer.ProduceSync(o.t.Context(), record).FirstErr(); err != nil {
		o.t.Fatal(err)
	}
}

// serveOrders starts a server with a table on the topic.
func (o *orderTopic) serveOrders(folder, moreSettings string) *gamay.Server {
	server := start(o.t, gamay.Command{Args: []string{"serve", "--data-dir", folder}})
	o.createOrders(server, moreSettings)
	return server
}

func (o *orderTopic) createOrders(server *gamay.Server, moreSettings string) {
	const schema = `{"schemaName": "orders", "primaryKeyColumns": ["id"], "columnOrder": ["id", "status", "amount"], "dimensionFieldSpecs": [
		{"name": "id", "dataType": "LONG"}, {"name": "status", "dataType": "STRING"}, {"name": "amount", "dataType": "LONG", "defaultNullValue": 9007199254740993}]}`
	table := `{"tableName": "orders", "tableType": "REALTIME", "upsertConfig": {"mode": "FULL"}, "ingestionConfig": {"streamIngestionConfig": {"streamConfigMaps": [
		{"stream.kafka.topic.name": "shop.public.orders", "stream.kafka.broker.list": "` + o.broker + `", "ssl.truststore.password": "hunter2"` + moreSettings + `}]}}}`
	if err := server.CreateTable(o.t.Context(), schema, table); err != nil {
		o.t.Fatal(err)
	}
}

func stored(t *testing.T, server *gamay.Server, path string) string {
	t.Helper()
	body, err := server.Get(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	return string(body)
}

func push(t *testing.T, server *gamay.Server, table, lines string) {
	t.Helper()
	if _, err := server.Push(t.Context(), table, []byte(lines)); err != nil {
		t.Fatal(err)
	}
}
