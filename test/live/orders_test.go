package live

import (
	"context"
	"fmt"
	"testing"

	"github.com/gamay-db/gamay/test/internal/stack"
)

// A schema and a table as they are written for Pinot, with nothing of Gamay's in them.
const (
	ordersSchema = `{
	  "schemaName": "orders",
	  "enableColumnBasedNullHandling": true,
	  "primaryKeyColumns": ["id"],
	  "dimensionFieldSpecs": [{"name": "id", "dataType": "STRING"}, {"name": "source", "dataType": "JSON"}],
	  "metricFieldSpecs": [],
	  "dateTimeFieldSpecs": [{"name": "created_at", "dataType": "LONG", "format": "1:MILLISECONDS:EPOCH", "granularity": "1:MILLISECONDS"}]
	}`
	ordersTable = `{
	  "tableName": "orders",
	  "tableType": "REALTIME",
	  "tenants": {"broker": "DefaultTenant", "server": "DefaultTenant"},
	  "segmentsConfig": {"schemaName": "orders", "timeColumnName": "created_at", "replicasPerPartition": "1"},
	  "tableIndexConfig": {"loadMode": "MMAP"},
	  "routing": {"instanceSelectorType": "strictReplicaGroup"},
	  "upsertConfig": {"mode": "FULL"},
	  "query": {"timeoutMs": 15000},
	  "metadata": {},
	  "ingestionConfig": {
	    "transformConfigs": [
	      {"columnName": "id", "transformFunction": "jsonPath(payload, '$.after.id')"},
	      {"columnName": "created_at", "transformFunction": "jsonPath(payload, '$.after.created_at')"},
	      {"columnName": "source", "transformFunction": "jsonPath(payload, '$.after')"}
	    ],
	    "streamIngestionConfig": {"streamConfigMaps": [{
	      "streamType": "kafka",
	      "stream.kafka.broker.list": %q,
	      "stream.kafka.topic.name": "orders",
	      "stream.kafka.consumer.type": "LOWLEVEL",
	      "stream.kafka.consumer.factory.class.name": "org.apache.pinot.plugin.stream.kafka20.KafkaConsumerFactory",
	      "stream.kafka.consumer.prop.auto.offset.reset": "smallest",
	      "stream.kafka.decoder.class.name": "org.apache.pinot.plugin.stream.kafka.KafkaJSONMessageDecoder",
	      "stream.kafka.decoder.prop.format": "JSON",
	      "key.serializer": "org.apache.kafka.common.serialization.ByteArraySerializer",
	      "value.serializer": "org.apache.kafka.common.serialization.ByteArraySerializer",
	      "realtime.segment.flush.threshold.rows": "0",
	      "realtime.segment.flush.threshold.segment.rows": "50000",
	      "realtime.segment.flush.threshold.time": "3600000"
	    }]}
	  }
	}`
)

// TestOrders runs the set-up that is usual in front of Pinot. The table is created before its topic.
func TestOrders(t *testing.T) {
	execute(t, live.Postgres,
		`CREATE TABLE orders (id serial PRIMARY KEY, status text NOT NULL, total numeric(10,2) NOT NULL, note text, created_at timestamp NOT NULL)`,
		`ALTER TABLE orders ALTER note SET STORAGE EXTERNAL`,
		`INSERT INTO orders (status, total, note, created_at)
		 SELECT 'NEW', n / 4.0, CASE WHEN n = 7 THEN repeat('long', 2000) END, timestamp '2024-01-01' + n * interval '1 second'
		 FROM generate_series(1, 5000) n`,
		"CREATE TABLE debezium_signal "+signalColumns)
	gamay := serve(t, "orders")
	check(t, gamay.CreateTable(ctx, ordersSchema, fmt.Sprintf(ordersTable, live.Kafka.Address)))
	check(t, live.Connect.Create(ctx, "orders", live.Postgres.Connector.With(stack.Settings{
		"topic.prefix": "shop", "slot.name": "orders", "publication.autocreate.mode": "filtered",
		"table.include.list": "public.orders,public.debezium_signal", "signal.data.collection": "public.debezium_signal",
		"snapshot.mode": "no_data", "tombstones.on.delete": "false", "time.precision.mode": "connect",
		"producer.override.compression.type":        "snappy",
		"topic.creation.default.replication.factor": "1", "topic.creation.default.partitions": "3",
		"transforms": "route", "transforms.route.type": "org.apache.kafka.connect.transforms.RegexRouter",
		"transforms.route.regex": `([^.]+)\.([^.]+)\.([^.]+)`, "transforms.route.replacement": "$3",
	})))
	check(t, live.Connect.Await(ctx, "orders", streaming("orders")))
	await := func(sql, want string) {
		t.Helper()
		check(t, live.Connect.Await(ctx, "orders", gamay.gives("orders", sql, want)))
	}

	execute(t, live.Postgres, `INSERT INTO debezium_signal VALUES ('first', 'execute-snapshot', '{"data-collections": ["public.orders"]}')`)
	await("SELECT count(*), count(DISTINCT id), sum(created_at - 1704067200000) = 12502500000 FROM orders", "[[5000,5000,true]]")

	execute(t, live.Postgres, "DELETE FROM orders WHERE id = 42")
	await("SELECT count(*) FROM orders", "[[4999]]")
	await("SELECT count(*) FROM orders WHERE id = '42'", "[[0]]")

	// The time column goes back, and the long note is not sent again.
	execute(t, live.Postgres, "UPDATE orders SET status = 'PAID', created_at = '2020-01-01' WHERE id = 7")
	await(`SELECT created_at, jsonExtractScalar(source, '$.status', 'STRING'), length(jsonExtractScalar(source, '$.note', 'STRING'))
		FROM orders WHERE id = '7'`, `[[1577836800000,"PAID",8000]]`)
	await("SELECT count(*) FROM orders", "[[4999]]")
	check(t, live.Connect.Delete(ctx, "orders"))
}

// streaming returns a condition: that a connector reads from its slot, and so will see a signal.
func streaming(slot string) func(context.Context) error {
	return func(ctx context.Context) error {
		const query = `SELECT pid FROM pg_stat_replication JOIN pg_replication_slots ON pid = active_pid WHERE slot_name = $1 AND state = 'streaming'`
		return live.Postgres.QueryRowContext(ctx, query, slot).Scan(new(int))
	}
}
