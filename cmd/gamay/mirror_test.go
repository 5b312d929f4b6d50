package main

import (
	"fmt"
	"strings"
	"testing"
)

func wrap(fields, payload string) string {
	return `{"schema":{"type":"struct","fields":[` + fields + `]},"payload":` + payload + `}`
}

func idKey(id int) string { return fmt.Sprintf(`{"id":%d}`, id) }

// event is an insert without a schema, and typedEvent one with.
func event(table, row string) string {
	return `{"op":"c","before":null,"after":` + row + `,"source":{"connector":"postgresql","table":"` + table + `","lsn":1}}`
}

func typedEvent(table, fields, row string) string {
	return wrap(`{"field":"after","type":"struct","fields":[{"field":"id","type":"int32"},`+fields+`]}`, event(table, row))
}

const priceField = `{"field":"price","type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}}`

func (s *stack) mirror(topics string, args ...string) result {
	return s.gamay(append([]string{"mirror", "kafka://" + s.broker, "--topics", topics}, args...)...)
}

func TestMirrorKeepsValuesAndFollowsChanges(t *testing.T) {
	s := newStack(t, nil)
	fields := priceField + `,{"field":"day","type":"int32","name":"io.debezium.time.Date"},{"field":"blob","type":"bytes"},
		{"field":"opens","type":"int64","name":"io.debezium.time.MicroTime"},{"field":"doc","type":"string","name":"io.debezium.data.Json"},
		{"field":"tags","type":"array","items":{"type":"string"}},{"field":"ref","type":"string","name":"io.debezium.data.Uuid"},
		{"field":"zoned","type":"string","name":"io.debezium.time.ZonedTimestamp"}`
	s.produce("shop.public.items", wrap(`{"field":"id","type":"int32"}`, idKey(1)), typedEvent("items", fields, `{"id":1,"price":"+DE=","day":19782,"blob":"AP8=",
		"opens":5,"doc":"{\"a\": 1}","tags":["x"],"ref":"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11","zoned":"2024-02-29T08:30:00.000001Z"}`),
		idKey(2), typedEvent("items", fields, `{"id":2}`))
	s.mirror("shop.*").succeeds("items shop.public.items id 9 created", "SELECT * FROM items", "--column-type 'items.tags=JSON'")
	s.wantQuery("SELECT * FROM items ORDER BY id",
		"id INT, price BIG_DECIMAL, day TIMESTAMP, blob BYTES, opens LONG, doc JSON, tags STRING_ARRAY, ref UUID, zoned TIMESTAMP",
		`[[1,"-19.99","2024-02-29 00:00:00.0","00ff",5,"{\"a\":1}",["x"],"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11","2024-02-29 08:30:00.000001"],`+
			`[2,null,null,null,null,null,null,null,null]]`)

	s.produce("shop.public.items", idKey(1), "", idKey(2), typedEvent("items", `{"field":"size","type":"int16"}`, `{"id":2,"size":3}`))
	s.wantQuery("SELECT count(*) FROM items", "count(*) LONG", "[[1]]")
	s.mirror("shop.*").succeeds("items shop.public.items exists, left alone")
	s.wantQuery("SELECT id, size FROM items", "id INT, size INT", "[[2,3]]")
}

func TestMirrorKeepsNullElementsAsJSON(t *testing.T) {
	s := newStack(t, nil)
	s.produce("t", idKey(1), typedEvent("t", `{"field":"tags","type":"array","items":{"type":"string"}}`, `{"id":1,"tags":["x",null]}`))
	s.mirror("t", "--column-type", "t.tags=JSON").succeeds("created").without("warning")
	s.wantQuery("SELECT tags FROM t", "tags JSON", `[["[\"x\",null]"]]`)
}

func TestMirrorSeesTheNewestShape(t *testing.T) {
	s := newStack(t, nil)
	var records []string
	for id := range 50 {
		records = append(records, idKey(id), typedEvent("t", `{"field":"n","type":"int32"}`, idKey(id)))
	}
	s.produce("t", append(records, idKey(50), typedEvent("t", `{"field":"n","type":"int64"}`, `{"id":50,"n":5000000000}`))...)
	s.mirror("t", "--messages", "4").succeeds("n has the types [INT LONG]")
	s.wantQuery("SELECT n FROM t WHERE id = 50", "n LONG", "[[5000000000]]")
}

func TestMirrorSaysWhatItSkips(t *testing.T) {
	s := newStack(t, nil)
	skipped := map[string][]string{ // a topic, its reason, and its records
		"__debezium-heartbeat.shop": {"heartbeats"},
		"_schemas":                  {"one of Confluent's own", `{"keytype":"NOOP"}`, `{"a":1}`},
		"beats":                     {"heartbeats", `{"serverName":"shop"}`, `{"ts_ms":1}`},
		"shop":                      {"schema changes", `{"databaseName":"d"}`, `{"databaseName":"d","ddl":"DROP TABLE t","source":{}}`},
		"shop.transaction":          {"transaction markers", idKey(1), `{"status":"END","id":"1","event_count":1,"data_collections":[]}`},
		"shop.message":              {"PostgreSQL's logical messages", `{"prefix":"p"}`, `{"op":"m","source":{"connector":"postgresql"}}`},
		"shop.public.dbz_signal":    {"signals", idKey(1), event("dbz_signal", `{"id":1,"type":"log","data":"{}"}`)},
		"shop.public.commands":      {"signals", idKey(1), event("commands", `{"id":1,"type":"execute-snapshot","data":"{}"}`)},
		"my_connect_offsets":        {"one of Kafka Connect's own", `["pg",{"server":"shop"}]`, `{"lsn":1}`},
		"connect-status":            {"one of Kafka Connect's own"},
		"shop.public.empty":         {"it is empty"},
		"shop.public.log":           {"its messages have no key", "", event("log", `{"line":"a"}`)},
		"shop.public.bare":          {"its keys are not objects", "7", idKey(7)},
		"shop.public.gone":          {"no sampled message holds a row", idKey(1), ""},
		"text":                      {"its messages are not JSON objects", idKey(1), "hello"},
	}
	var reasons []string
	for topic, c := range skipped {
		s.produce(topic, c[1:]...)
		reasons = append(reasons, topic+": skipped: "+c[0])
	}
	s.mirror("*").fails(append(reasons, "no matching topic can be mirrored")...)
	s.mirror("shop.pubic.*").fails("no topic matches shop.pubic.*; Kafka has beats, ")
	s.wantGet("/schemas", "[]")

	// Tables that only look like those.
	s.produce("app.public.transaction", idKey(1), event("transaction", `{"id":1,"status":"END"}`))
	s.produce("app.public.connect_status", idKey(1), event("connect_status", `{"id":1,"type":"click","data":"{}"}`))
	s.mirror("*").succeeds()
	s.wantGet("/tables", `["connect_status","transaction"]`)
}

func TestMirrorNeverTakesAName(t *testing.T) {
	s := newStack(t, nil)
	s.produce("eu.orders", idKey(1), event("orders", idKey(1)))
	s.produce("us.Orders", idKey(2), event("Orders", idKey(2)))
	s.produce("us.users", idKey(3), event("users", idKey(3)))
	s.mirror("*").fails("eu.orders: not mirrored: it and us.Orders would share the table name", "us.Orders: not mirrored", "2 topics could not")
	s.wantGet("/tables", `["users"]`)
	s.mirror("eu.*").succeeds()
	s.mirror("*").fails("orders eu.orders exists", "us.Orders: not mirrored: the table orders exists and does not read this topic", "1 topic could not")
	s.mirror("us.O*", "--table-prefix", "us_").succeeds()
	s.wantQuery("SELECT id FROM us_Orders", "id LONG", "[[2]]")

	wantAnswer(t, "DELETE", s.url+"/tables/users", "", 200, "")
	s.mirror("us.users").succeeds("created") // on the schema that was left
	wantAnswer(t, "DELETE", s.url+"/tables/users", "", 200, "")
	s.produce("us.users", idKey(3), event("users", `{"id":3,"name":"a"}`))
	s.mirror("us.users").fails("another schema named users exists")
}

func TestMirrorMendsNames(t *testing.T) {
	s := newStack(t, nil)
	fields := strings.Replace(priceField, "price", "unit price", 1) + `,{"field":"ID","type":"string"},{"field":"__key","type":"string"},{"field":"a\u001b\"b","type":"string"}`
	s.produce("odd", idKey(1), typedEvent("order  lines$", fields, `{"id":1,"unit price":"B88=","ID":"x","__key":"y","a\u001b\"b":"z"}`))
	s.produce("a.order", `{"line no":1}`, event("order", `{"line no":1}`), `{"line no":2}`, event("order", `{"line no":2}`), `{"line no":1}`, "")
	s.mirror("*").succeeds(`"order lines$", so it is order_lines`, `"unit price" here, so it is unit_price`, `"__key" is left out`, `FROM \"order\"`).without("\x1b")
	s.wantQuery("SELECT * FROM order_lines", "id INT, unit_price BIG_DECIMAL, ID_2 STRING, a_b STRING", `[[1,"19.99","x","z"]]`)
	s.wantQuery(`SELECT * FROM "order"`, "line_no LONG", "[[2]]")
}

func TestMirrorKeepsRoutedTablesApart(t *testing.T) {
	s := newStack(t, nil)
	key := func(table string) string { return wrap("", `{"id":1,"__dbz__physicalTableIdentifier":"`+table+`"}`) }
	s.produce("shop.all", key("a"), event("a", idKey(1)), key("b"), event("b", idKey(1)), key("c"), event("c", idKey(1)), key("b"), "")
	s.mirror("*").succeeds()
	s.wantQuery(`SELECT * FROM "all" ORDER BY 2`, "id LONG, __dbz__physicalTableIdentifier STRING", `[[1,"a"],[1,"c"]]`)
}

func TestExcludedColumnsNeverComeBack(t *testing.T) {
	s := newStack(t, nil)
	s.produce("shop.public.users", idKey(1), event("users", `{"id":1,"Email":"a@b","pin_hash":"x","name":"n"}`))
	s.produce("shop.public.shops", idKey(1), event("shops", `{"id":1,"email":"c@d"}`))
	s.mirror("*.users", "--exclude-columns", "id").fails("id is part of its key")
	s.mirror("*", "--exclude-columns", "public.users.email,*_hash,nme").succeeds("created, without Email, pin_hash", `nme matches no column; did you mean "name"`)
	s.produce("shop.public.users", idKey(1), event("users", `{"id":1,"Email":"a@b","pin_hash":"x","name":"n","key_hash":"y","age":3}`))
	s.wantQuery("SELECT * FROM users", "id LONG, name STRING, age LONG", `[[1,"n",3]]`)
	s.wantQuery("SELECT * FROM shops", "id LONG, email STRING", `[[1,"c@d"]]`)
}

func TestMirrorWithoutSchemasGuessesNothing(t *testing.T) {
	s := newStack(t, nil)
	s.produce("t", idKey(1), `{"id":1,"price":"B88=","at":1700000000000001,"status":"PAID","note":null,"__op":"c","__deleted":"false"}`)
	s.mirror("t").succeeds(`"columnTypes": {"price": "decimal(SCALE)", "at": "timestamp(us)"}`, "no sampled message has a value for note")
	s.wantQuery("SELECT * FROM t", "id LONG, price STRING, at LONG, status STRING", `[[1,"B88=",1700000000000001,"PAID"]]`)

	s.mirror("t", "--column-type", "price=money").fails("--column-type: expected")
	s.mirror("t", "--table-prefix", "x_", "--column-type", "price=decimal(SCALE)").fails("columnTypes")
	s.mirror("t", "--table-prefix", "x_", "--column-type", "t.price=decimal(10,2),at=timestamp(us)").succeeds().without("columnTypes")
	s.wantQuery("SELECT price, at FROM x_t", "price BIG_DECIMAL, at TIMESTAMP", `[["19.99","2023-11-14 22:13:20.000001"]]`)
}

func TestMirrorOfDecimalsSentAsText(t *testing.T) {
	s := newStack(t, nil)
	s.produce("t", idKey(1), typedEvent("t", `{"field":"total","type":"string"}`, `{"id":1,"total":"19.90"}`))
	s.mirror("t", "--dry-run").succeeds("--column-type 't.total=BIG_DECIMAL'").without("columnTypes")
	s.mirror("t", "--column-type", "t.total=BIG_DECIMAL").succeeds().without("warning")
	s.wantQuery("SELECT total FROM t", "total BIG_DECIMAL", `[["19.9"]]`)
}

func TestMirrorsDryRunCanBeApplied(t *testing.T) {
	s := newStack(t, nil)
	s.produce("t", idKey(1), typedEvent("t", priceField, `{"id":1,"price":"B88="}`))
	s.produce("empty")
	plan := s.mirror("*", "--dry-run").succeeds("empty: skipped")
	s.wantGet("/schemas", "[]")
	s.gamay("apply", writeFiles(t, "tables.json", plan.stdout)).succeeds("table t created").without("warning")
	s.wantQuery("SELECT * FROM t", "id INT, price BIG_DECIMAL", `[[1,"19.99"]]`)
}

func TestMirrorOfMongoDB(t *testing.T) {
	s := newStack(t, nil)
	change := func(op, after string) string {
		return `{"op":"` + op + `","before":null,"after":` + after + `,"source":{"connector":"mongodb","collection":"people"}}`
	}
	s.produce("m.app.people", `{"id":"1"}`, change("c", `"{\"_id\": 1, \"name\": \"a\"}"`),
		`{"id":"2"}`, change("c", `"{\"_id\": 2, \"name\": \"b\"}"`), `{"id":"1"}`, change("d", "null"))
	s.mirror("*").succeeds()
	s.wantQuery("SELECT * FROM people", "_id LONG, name STRING", `[[2,"b"]]`)
}
