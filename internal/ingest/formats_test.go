package ingest

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"math/big"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	hamba "github.com/hamba/avro/v2"
	"github.com/hamba/avro/v2/ocf"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/text/encoding/unicode"

	"github.com/gamay-db/gamay/internal/schema"
)

const (
	decoderClass = "stream.kafka.decoder.class.name"
	decoderProp  = "stream.kafka.decoder.prop."

	saleKeySchema = `{"type":"record","name":"Key","fields":[{"name":"id","type":"long"}]}`
	saleSchema    = `{"type":"record","name":"Sale","fields":[{"name":"id","type":"long"},{"name":"note","type":"string"},
		{"name":"price","type":{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}},
		{"name":"at","type":{"type":"long","logicalType":"timestamp-micros"}}]}`
	saleEventSchema = `{"type":"record","name":"Envelope","fields":[{"name":"before","type":["null",` + saleSchema + `]},
		{"name":"after","type":["null","Sale"]},{"name":"op","type":"string"}]}`
	saleColumns = "id:LONG* note:STRING price:BIG_DECIMAL at:TIMESTAMP"
	saleRest    = " | 19.99 | 1970-01-01 00:00:01.000002"
)

type sale struct {
	ID    int64     `avro:"id"`
	Note  string    `avro:"note"`
	Price *big.Rat  `avro:"price"`
	At    time.Time `avro:"at"`
}

func saleOf(id int64, note string) *sale {
	return &sale{id, note, big.NewRat(1999, 100), time.UnixMicro(1_000_002)}
}

func avroOf(schema string, value any) []byte {
	return must(hamba.Marshal(hamba.MustParse(schema), value))
}
func framedAs(id byte, body []byte) []byte { return append([]byte{0, 0, 0, 0, id}, body...) }

func saleEvent(op string, id int64, after *sale) *kgo.Record {
	return &kgo.Record{Key: framedAs(1, avroOf(saleKeySchema, object{"id": id})), Value: framedAs(2, avroOf(saleEventSchema, struct {
		Before *sale  `avro:"before"`
		After  *sale  `avro:"after"`
		Op     string `avro:"op"`
	}{nil, after, op}))}
}

func TestAvroWaitsForItsRegistry(t *testing.T) {
	var up atomic.Bool
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		text := map[string]string{"/schemas/ids/1": saleKeySchema, "/schemas/ids/2": saleEventSchema}[r.URL.Path]
		if !up.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else if text == "" {
			w.WriteHeader(http.StatusNotFound)
		}
		_ = json.NewEncoder(w).Encode(object{"schema": text, "error_code": 40403})
	}))
	defer registry.Close()
	b := newBroker(t).create(1)
	b.produce([]*kgo.Record{
		saleEvent("c", 1, saleOf(1, "kept")), saleEvent("c", 2, saleOf(2, "b")), saleEvent("c", 3, saleOf(3, "c")),
		saleEvent("u", 1, saleOf(1, schema.DefaultPlaceholder)), saleEvent("d", 2, nil), {Key: saleEvent("d", 3, nil).Key},
		{Value: framedAs(9, nil)}, {Value: []byte(`{"id":4}`)}, {Value: saleEvent("c", 5, saleOf(5, "e")).Value[:9]},
		{Key: framedAs(7, []byte{0, 0, 1}), Value: append(saleEvent("c", 6, saleOf(6, "f")).Value, '\n')},
	})
	r := newRig(t, must(define(saleColumns, nil, b.settings(object{
		decoderClass:                             "org.apache.pinot.plugin.inputformat.avro.confluent.KafkaConfluentSchemaRegistryAvroMessageDecoder",
		decoderProp + "schema.registry.rest.url": registry.URL,
	}))), Limits{})
	for deadline := time.Now().Add(20 * time.Second); !strings.Contains(r.Status(t.Context()).Problem, "503"); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the status does not name the outage: %+v", r.Status(t.Context()))
		}
	}
	up.Store(true)
	r.want("1 | kept"+saleRest, "6 | f"+saleRest)
	wantReasons(r, "no schema with id 9", "zero byte", "ends in the middle")
	pushText(r, `{"id":7}`)
	if len(r.rows()) != 3 {
		t.Error("a push to the table is not read as JSON")
	}
}

func wantReasons(r *rig, want ...string) {
	r.t.Helper()
	r.rows() // waits for the stream
	var got []string
	for _, rejection := range r.rejections() {
		got = append(got, rejection.Reason)
	}
	if !slices.EqualFunc(got, want, strings.Contains) {
		r.t.Errorf("the rejections are %q, want %q", got, want)
	}
}

func pushText(r *rig, body string) {
	r.t.Helper()
	if _, _, err := r.Push(r.t.Context(), strings.NewReader(body), PushOptions{}); err != nil {
		r.t.Fatal(err)
	}
}

func TestDecodersWithoutARegistry(t *testing.T) {
	for class, records := range map[string][]*kgo.Record{
		"SimpleAvroMessageDecoder": {
			{Value: avroOf(saleSchema, saleOf(1, "a"))}, {Value: avroOf(saleSchema, saleOf(2, "b"))}, {Key: []byte(`{"id":2}`)},
		},
		"KafkaConfluentSchemaRegistryJsonMessageDecoder": {
			{Value: framedAs(1, []byte(`{"id":1,"note":"a","price":19.99,"at":1000.002}`))},
			{Value: framedAs(1, []byte(`{"id":2}`))}, {Key: framedAs(2, []byte(`{"id":2}`))},
		},
	} {
		b := newBroker(t).create(1)
		b.produce(records)
		settings := b.settings(object{decoderClass: "a." + class, decoderProp + "schema": saleSchema})
		newRig(t, must(define(saleColumns, nil, settings)), Limits{}).want("1 | a" + saleRest)
	}
}

func TestAvroBytesInAUnionOfSeveralTypes(t *testing.T) {
	const types = `{"type":"record","name":"r","fields":[{"name":"a","type":["null","bytes"]},{"name":"b","type":["long","bytes"]}]}`
	b := newBroker(t).create(1)
	b.produce([]*kgo.Record{{Value: []byte("\x02\x06\x00\x00\x00\x02\x06\x00\x00\x00")}})
	settings := b.settings(object{decoderClass: "SimpleAvroMessageDecoder", decoderProp + "schema": types})
	newRig(t, must(define("a:BYTES b:BYTES", nil, settings)), Limits{}).want("000000 | 000000")
}

func TestDecodersAreRefusedByName(t *testing.T) {
	for class, want := range map[string]string{
		"ProtoBufMessageDecoder":                         "ProtoBufMessageDecoder is not supported",
		"SimpleAvroMessageDecoder":                       `decoder.prop.schema"]`,
		"KafkaConfluentSchemaRegistryAvroMessageDecoder": "schema.registry.rest.url",
	} {
		settings := object{"streamType": "kafka", "stream.kafka.topic.name": "t", "stream.kafka.broker.list": "127.0.0.1:1", decoderClass: "a." + class}
		if err := Check(must(define("id:INT", nil, settings))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", class, err, want)
		}
	}
}

func TestComplexTypes(t *testing.T) {
	const dayType = `{"type":"int32","name":"io.debezium.time.Date","field":"day"}`
	for name, c := range map[string]struct {
		columns          string
		rules            []string
		config           *schema.Flatten
		records          []string // a key, a space and a value
		rows, rejections []string
	}{
		"arrays multiply and nest": {
			columns: "id:INT a.b.c:INT g.xs.n:INT g.xs.ys:INT z:STRING", config: &schema.Flatten{Unnest: []string{"g.xs", "g.xs.ys", "z"}},
			records: []string{` {"id":1,"a":{"b":{"c":5}},"g":{"xs":[{"n":1,"ys":[7,8]},{"n":2,"ys":[]}]},"z":["p","q"]}`, ` { "id":2, "g":{"xs":[]}, "z":[] }`},
			rows: []string{
				"1 | 5 | 1 | 7 | p", "1 | 5 | 1 | 7 | q", "1 | 5 | 1 | 8 | p", "1 | 5 | 1 | 8 | q", "1 | 5 | 2 | NULL | p", "1 | 5 | 2 | NULL | q",
				"2 | NULL | NULL | NULL | NULL",
			},
		},
		"delimiter, transforms and the filter": {
			columns: "a_b:INT twice:INT", rules: []string{"twice = a_c * 2", "filter = a_d = 1"}, config: &schema.Flatten{Delimiter: "_"},
			records: []string{` {"a":{"b":1,"c":2}}`, ` {"a":{"b":3,"c":4,"d":1}}`}, rows: []string{"1 | 4"},
		},
		"renaming": {
			columns: "id:INT", config: &schema.Flatten{RenamePrefixes: map[string]string{"body.": ""}},
			records: []string{` {"body":{"id":1}}`, ` {"id":2}`, ` {"id":3,"body":{"id":4}}`},
			rows:    []string{"1", "2"}, rejections: []string{`two fields of the message the name "id"`},
		},
		"lists of objects become text": {
			columns: "xs:STRING[] ys:STRING[]", config: &schema.Flatten{},
			records: []string{` {"xs":[{}, {}],"ys":[1,2]}`}, rows: []string{`["[{},{}]"] | ["1","2"]`},
		},
		"too many rows": {
			columns: "a:INT b:INT", config: &schema.Flatten{Unnest: []string{"a", "b"}},
			records:    []string{` {"a":[` + strings.Repeat("1,", 400) + `1],"b":[` + strings.Repeat("1,", 400) + `1]}`, ` {"a":`},
			rejections: []string{"more than 100000 rows", "byte"},
		},
		"envelopes are deleted by key": {
			columns: "payload.after.id:INT* after.id:INT* home.city:STRING source.db:STRING", config: &schema.Flatten{},
			records: []string{
				`{"id":1} {"op":"c","after":{"id":1,"home":{"city":"Lyon"}},"source":{"db":"shop"}}`,
				` {"op":"c","after":{"id":2}}`, ` {"op":"c","after":{"id":3}}`, ` {"op":"c","after":{"id":4}}`, ` {"op":"c","after":{"id":5}}`,
				`{"id":2} {"op":"d","before":null,"after":null,"source":{"connector":"mysql"}}`, ` {"op":"d","before":{"id":3},"after":null}`,
				`{"id":4} `, `{"schema":{"type":"struct","fields":[]},"payload":{"id":5}} `, `{"serverName":"s"} {"ts_ms":1}`,
			},
			rows: []string{"1 | 1 | Lyon | shop"},
		},
		"an envelope's prefix is renamed": {
			columns: "id:INT* op:STRING new_n:INT", config: &schema.Flatten{RenamePrefixes: map[string]string{"after.": "", "payload.after.": "new_"}},
			records: []string{` {"op":"c","after":{"id":1,"n":7}}`, ` {"op":"c","after":{"id":2}}`, `{"id":2} `}, rows: []string{"1 | c | 7"},
		},
		"a delete takes every unnested row": {
			columns: "id:INT* lines.n:INT*", config: &schema.Flatten{Unnest: []string{"lines"}},
			records: []string{
				` {"op":"c","after":{"id":1,"lines":[{"n":1},{"n":2}]}}`, ` {"op":"c","after":{"id":2,"lines":[{"n":1},{"n":2}]}}`,
				`{"id":1} {"op":"d","before":{"id":1,"lines":[{"n":1},{"n":2}]},"after":null}`,
			},
			rows: []string{"2 | 1", "2 | 2"},
		},
		"flat names keep their logical types": {
			columns: "after.day:TIMESTAMP stops.day:TIMESTAMP", config: &schema.Flatten{Unnest: []string{"after.stops"}},
			records: []string{` {"schema":{"type":"struct","fields":[{"type":"struct","field":"after","fields":[` + dayType +
				`,{"type":"array","field":"stops","items":{"type":"struct","fields":[` + dayType + `]}}]}]},` +
				`"payload":{"op":"c","after":{"day":1,"stops":[{"day":2}]}}}`},
			rows: []string{"1970-01-02 00:00:00.0 | 1970-01-03 00:00:00.0"},
		},
		"MongoDB": {
			columns: "_id:LONG* home.zip:INT", config: &schema.Flatten{},
			records: []string{
				` {"op":"c","after":"{\"_id\":1,\"home\":{\"zip\":{\"$numberInt\":\"69\"}}}","source":{"connector":"mongodb"}}`,
				` {"op":"c","after":"{\"_id\":2}","source":{"connector":"mongodb"}}`,
				`{"id":"{\"$numberLong\":\"2\"}"} {"op":"d","after":null,"source":{"connector":"mongodb"}}`,
				` {"op":"u","after":null,"source":{"connector":"mongodb"}}`,
			},
			rows: []string{"1 | 69"}, rejections: []string{"capture.mode"},
		},
		"map columns need no config": {
			columns: "m__KEYS:STRING[] m__VALUES:INT[]",
			records: []string{` {"m":{"b":2,"a":1}}`, ` {"op":"c","after":{"m":"{\"k\":\"3\"}"}}`, ` {"m":null}`},
			rows:    []string{`["a","b"] | [1,2]`, `["k"] | [3]`, "NULL | NULL"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBroker(t).create(1)
			var records []*kgo.Record
			for _, text := range c.records {
				key, value, _ := strings.Cut(text, " ")
				records = append(records, &kgo.Record{Key: append([]byte(nil), key...), Value: append([]byte(nil), value...)})
			}
			b.produce(records)
			def := must(define(c.columns, c.rules, b.settings(nil)))
			if def.Flatten = c.config; c.config != nil && c.config.Delimiter == "" {
				c.config.Delimiter = "."
			}
			r := newRig(t, def, Limits{})
			wantReasons(r, c.rejections...)
			r.want(c.rows...)
		})
	}
}

func TestFiles(t *testing.T) {
	const csv = "id,note,price,at\r\n1.0,é,19.99,1970-01-01 00:00:01.000002\r\n"
	var container, packed bytes.Buffer
	records := must(ocf.NewEncoder(saleSchema, &container))
	must(0, records.Encode(saleOf(1, "é")))
	must(0, records.Close())
	packer := gzip.NewWriter(&packed)
	must(packer.Write(container.Bytes()))
	must(0, packer.Close())
	def := must(define(saleColumns, nil, nil))
	for _, c := range [][2]string{
		{"csv", csv}, {"CSV", "\uFEFF" + csv}, {"csv", must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(csv))},
		{"avro", container.String()}, {"avro", packed.String()}, {"json", `[{"id":1,"note":"é","price":19.99,"at":1000.002}]`},
	} {
		r := newRig(t, def, Limits{})
		pushText(r, string(must(io.ReadAll(must(FileAsJSON(strings.NewReader(c[1]), map[string]string{"inputFormat": c[0]}, def, 1<<20))))))
		r.want("1 | é" + saleRest)
	}
	for _, c := range [][3]string{
		{"parquet", "", `"parquet" is not supported`}, {"", "", "inputFormat is missing"}, {"csv", container.String(), "the file is Avro"},
		{"avro", csv, "not an Avro container"}, {"csv", csv + "2,b\n", "line 3"}, {"avro", packed.String()[:packed.Len()-3], "cut short"},
	} {
		if _, err := FileAsJSON(strings.NewReader(c[1]), map[string]string{"inputFormat": c[0]}, def, 1<<20); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v, want %q", c[0], err, c[2])
		}
	}
}
