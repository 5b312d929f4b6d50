package main

import (
	"fmt"
	"strings"
)

// orderFields are the columns of orders with Kafka Connect's types.
var orderFields = [][2]string{
	{"id", "int64"}, {"customer_id", "int32"}, {"product_id", "int32"}, {"status", "string"}, {"country", "string"},
	{"channel", "string"}, {"quantity", "int32"}, {"amount", "double"}, {"discount", "double"}, {"created_at", "int64"},
	{"note", "string"}, {"reference", "string"}, {"attributes", "string"}, {"version", "int32"}, {"deleted", "boolean"},
}

func connectFields(fields ...[2]string) string {
	var described []string
	for _, f := range fields {
		described = append(described, fmt.Sprintf(`{"type":%q,"optional":true,"field":%q}`, f[1], f[0]))
	}
	return strings.Join(described, ",")
}

func connectStruct(field, name string, fields ...[2]string) string {
	return fmt.Sprintf(`{"type":"struct","fields":[%s],"optional":true,"name":%q,"field":%q},`, connectFields(fields...), name, field)
}

// The schemas that Kafka Connect's JSON converter puts before every key and value.
var (
	keySchema   = `{"schema":{"type":"struct","fields":[` + connectFields(orderFields[0]) + `],"optional":false,"name":"shop.public.orders.Key"}`
	valueSchema = `{"schema":{"type":"struct","fields":[` +
		connectStruct("before", "shop.public.orders.Value", orderFields...) + connectStruct("after", "shop.public.orders.Value", orderFields...) +
		connectStruct("source", "io.debezium.connector.postgresql.Source", [][2]string{
			{"version", "string"}, {"connector", "string"}, {"name", "string"}, {"ts_ms", "int64"}, {"snapshot", "string"}, {"db", "string"},
			{"sequence", "string"}, {"schema", "string"}, {"table", "string"}, {"txId", "int64"}, {"lsn", "int64"}, {"xmin", "int64"},
		}...) +
		connectStruct("transaction", "event.block", [][2]string{{"id", "string"}, {"total_order", "int64"}, {"data_collection_order", "int64"}}...) +
		connectFields([][2]string{{"op", "string"}, {"ts_ms", "int64"}}...) + `],"optional":false,"name":"shop.public.orders.Envelope","version":2}`
)

// event renders a change as Debezium's PostgreSQL connector does. Its lsn is its place in the stream, from 1.
func event(o order, lsn int64) (key, value []byte) {
	l := line{bytes: append(make([]byte, 0, len(valueSchema)+768), valueSchema...)}
	op := "u"
	if o.deleted {
		op, l.bytes = "d", fmt.Appendf(l.bytes, `,"payload":{"before":{"id":%d},"after":null`, o.id)
	} else {
		l.bytes = append(l.bytes, `,"payload":{"before":null,"after":`...)
		o.write(&l)
		l.bytes = append(l.bytes, '}')
	}
	if o.version == 0 {
		op = "c"
	}
	at := opening.UnixMilli() + lsn
	value = fmt.Appendf(l.bytes, `,"source":{"version":"3.6.1.Final","connector":"postgresql","name":"shop","ts_ms":%d,"snapshot":"false",`+
		`"db":"shop","sequence":"[\"%d\",\"%d\"]","schema":"public","table":"orders","txId":%d,"lsn":%d,"xmin":null},`+
		`"transaction":null,"op":%q,"ts_ms":%d}}`, at, lsn-1, lsn, lsn, lsn, op, at+5)
	return fmt.Appendf(nil, `%s,"payload":{"id":%d}}`, keySchema, o.id), value
}

// streamedOrders returns the schema and config of a table that reads the events as a user of Pinot would have it, with
// a transform for each column. It has the shop's indexes, and the lsn as one more column.
func streamedOrders(broker string) (schema, config string) {
	const transform = `{"columnName": %q, "transformFunction": "jsonPath(payload, '$.%s.%[1]s')"}`
	transforms := []string{fmt.Sprintf(transform, "lsn", "source")}
	for _, f := range orderFields {
		transforms = append(transforms, fmt.Sprintf(transform, f[0], "after"))
	}
	const metrics = `"metricFieldSpecs": [`
	return strings.Replace(ordersSchema, metrics, metrics+`{"name": "lsn", "dataType": "LONG"},`, 1),
		fmt.Sprintf(`{"tableName": "orders", "tableType": "REALTIME", "upsertConfig": {"mode": "FULL"}, %s,
			"ingestionConfig": {"transformConfigs": [%s], "streamIngestionConfig": {"streamConfigMaps": [{
				"streamType": "kafka", "stream.kafka.topic.name": %q, "stream.kafka.broker.list": %q,
				"stream.kafka.consumer.prop.auto.offset.reset": "smallest", "realtime.segment.flush.threshold.rows": "250000"}]}}}`,
			ordersIndexes, strings.Join(transforms, ","), topic, broker)
}
