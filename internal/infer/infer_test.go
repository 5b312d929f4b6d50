package infer

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/vector"
)

func show(t *testing.T, message string) string {
	t.Helper()
	fields, err := Fields([]byte(message))
	if err != nil {
		return "error: " + err.Error()
	}
	var shown []string
	for _, f := range fields {
		shown = append(shown, f.Name+" "+f.Type.String())
	}
	return strings.Join(shown, ", ")
}

func TestTypesFromSchemas(t *testing.T) {
	named := func(plain, name string) string { return fmt.Sprintf(`"type":%q,"name":%q`, plain, name) }
	arrayOf := func(node string) string { return `"type":"array","items":{` + node + `}` }
	const k, tm, d = "org.apache.kafka.connect.data.", "io.debezium.time.", "io.debezium.data."
	money := named("bytes", k+"Decimal") + `,"parameters":{"scale":"2"}`
	for want, nodes := range map[string][]string{
		"INT": {`"type":"int8"`, `"type":"int16"`, `"type":"int32"`, named("int32", k+"Time"), named("int32", tm+"Time"), named("int32", tm+"Year")},
		"LONG": {`"type":"int64"`, named("int64", tm+"MicroTime"), named("int64", tm+"NanoTime"), named("int64", tm+"MicroDuration"),
			named("int64", tm+"NanoDuration"), named("int64", tm+"NanoTimestamp")},
		"FLOAT":   {`"type":"float"`, `"type":"float32"`},
		"DOUBLE":  {`"type":"double"`, `"type":"float64"`},
		"BOOLEAN": {`"type":"boolean"`},
		"STRING": {`"type":"string"`, named("string", tm+"IsoTime"), named("string", tm+"ZonedTime"), named("string", tm+"Interval"),
			named("string", d+"Enum"), named("string", d+"EnumSet"), named("string", d+"Xml"), named("string", "com.example.Unknown")},
		"BYTES":       {`"type":"bytes"`, named("bytes", d+"Bits"), named("bytes", k+"Decimal")},
		"BIG_DECIMAL": {money, named("struct", d+"VariableScaleDecimal")},
		"TIMESTAMP": {named("int32", k+"Date"), named("int64", k+"Timestamp"), named("int32", tm+"Date"), named("int64", tm+"Timestamp"),
			named("int64", tm+"MicroTimestamp"), named("string", tm+"ZonedTimestamp"), named("string", tm+"IsoDate"), named("string", tm+"IsoTimestamp")},
		"UUID": {named("string", d+"Uuid")},
		"JSON": {named("string", d+"Json"), `"type":"map"`, named("struct", d+"geometry.Point"), named("struct", d+"SparseDoubleVector"),
			arrayOf(`"type":"struct"`), arrayOf(arrayOf(`"type":"int32"`)), `"type":"unheard of"`},
		"INT_ARRAY":         {arrayOf(`"type":"int32"`)},
		"DOUBLE_ARRAY":      {arrayOf(`"type":"double"`) + `,"name":"` + d + `DoubleVector"`},
		"STRING_ARRAY":      {arrayOf(`"type":"string"`), arrayOf(named("string", d+"Json"))},
		"TIMESTAMP_ARRAY":   {arrayOf(named("int32", tm+"Date"))},
		"BIG_DECIMAL_ARRAY": {arrayOf(money)},
	} {
		for _, node := range nodes {
			if got := show(t, `{"schema":{"type":"struct","fields":[{"field":"x",`+node+`}]},"payload":{"x":null}}`); got != "x "+want {
				t.Errorf("%s: got %s, want %s", node, got, want)
			}
		}
	}
}

func TestNanosecondsAreATimestampOnlyWhereNoneAreLost(t *testing.T) {
	for connector, want := range map[string]string{"postgresql": "at TIMESTAMP", "sqlserver": "at LONG"} {
		got := show(t, `{"schema":{"fields":[{"field":"after","fields":[{"field":"at","type":"int64","name":"io.debezium.time.NanoTimestamp"}]}]},
			"payload":{"op":"c","after":{"at":1},"source":{"connector":"`+connector+`"}}}`)
		if got != want {
			t.Errorf("%s: got %s, want %s", connector, got, want)
		}
	}
}

func TestTypesFromValues(t *testing.T) {
	for value, want := range map[string]string{
		`7`: "LONG", `-9223372036854775808`: "LONG", `9223372036854775808`: "BIG_DECIMAL",
		`1.0`: "DOUBLE", `1e3`: "DOUBLE", `-0.00030000000000000004`: "DOUBLE", `1234567890.123456789`: "BIG_DECIMAL", `1e400`: "BIG_DECIMAL",
		`"B88="`: "STRING", `"2024-02-29T08:30:00Z"`: "STRING", `true`: "BOOLEAN", `{}`: "JSON",
		`[1,null]`: "LONG_ARRAY", `[1,2.5]`: "DOUBLE_ARRAY", `["a"]`: "STRING_ARRAY", `[1,"a"]`: "JSON", `[true,2]`: "JSON", `[[1]]`: "JSON", `[{}]`: "JSON",
	} {
		if got := show(t, `{"x":`+value+`}`); got != "x "+want {
			t.Errorf("%s: got %s, want %s", value, got, want)
		}
	}
}

func TestShapes(t *testing.T) {
	const source = `"source":{"connector":"postgresql","table":"t"}`
	for _, c := range []struct {
		message string
		kind    Kind
		fields  string
	}{
		{` {"op":"c","before":null,"after":{"id":1,"a":null,"b":[],"c":"x"},` + source + "}\n", Row, "id LONG, c STRING"},
		{`{"op":"d","before":{"id":1},"after":null}`, Row, "id LONG"},
		{`{"payload":{"op":"r","after":{"id":1}}}`, Row, "id LONG"},
		{`{"schema":null,"payload":{"op":"u","after":{"id":1}}}`, Row, "id LONG"},
		{`{"op":"t",` + source + `}`, Row, ""},
		{`{"id":1,"__v":2,"__op":"u","__deleted":"false","__source_ts_ms":5,"__lsn":9}`, Row, "id LONG, __v LONG"},
		{`{"op":"c","after":{"a":1},"id":2}`, Row, "op STRING, after JSON, id LONG"},
		{`{"schema":{},"payload":{},"id":2}`, Row, "schema JSON, payload JSON, id LONG"},
		{`{"a":1,"b":2,"a":"x","":3,"__key":4}`, Row, "a STRING, b LONG"},
		{`{"schema":{},"payload":"x"}`, Row, "schema JSON, payload STRING"},
		{`null`, Tombstone, ""},
		{`{"schema":{"fields":[{"field":"id","type":"int32"}]},"payload":null}`, Tombstone, ""},
		{`{"ts_ms":1}`, Heartbeat, ""},
		{`{"status":"BEGIN","id":"1:2","event_count":null,"data_collections":null}`, Transaction, ""},
		{`{"databaseName":"d","ddl":"DROP TABLE t",` + source + `}`, SchemaChange, ""},
		{`{"op":"m","message":{},` + source + `}`, Logical, ""},
		{`[1]`, Row, "error: the message is not a JSON object: [1]"},
	} {
		m, _ := Describe([]byte(c.message))
		if got := show(t, c.message); got != c.fields || m.Kind != c.kind {
			t.Errorf("%s: got kind %d with %q, want kind %d with %q", c.message, m.Kind, got, c.kind, c.fields)
		}
	}
}

func TestKeyNames(t *testing.T) {
	for key, want := range map[string][]string{
		`{"tenant":3,"id":null}`: {"tenant", "id"}, `{"schema":{},"payload":{"id":7}}`: {"id"}, `{"payload":7}`: {"payload"},
		`7`: nil, `text`: nil, ``: nil, `["connector",{}]`: nil, `{"schema":{"type":"int32"},"payload":7}`: nil,
	} {
		if got := KeyNames([]byte(key)); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", key, got, want)
		}
	}
}

func TestAWidenedColumnTakesBothValues(t *testing.T) {
	values := []string{`true`, `7`, `2.5`, `1e400`, `"x"`, `{"a":1,"b":2}`, `[1,2]`, `[0.5,1]`, `["a","b"]`, `null`}
	for _, a := range values {
		for _, b := range values[:len(values)-1] {
			x, y := valueType([]byte(a)), valueType([]byte(b))
			column := Widen(x, y)
			if err := jsonpath.AppendAs(vector.New(column), []byte(a)); err != nil || column != Widen(y, x) {
				t.Errorf("%s and %s give %s, and the other way %s: %v", a, b, column, Widen(y, x), err)
			}
		}
	}
}

func FuzzDescribe(f *testing.F) {
	f.Add([]byte(`{"schema":{"fields":[{"field":"after","fields":[{"field":"a","type":"array","items":{}}]}]},"payload":{"op":"c","after":{"a":[1]}}}`))
	f.Add([]byte(`{"schema":{"fields":[1,"a",{"field":2}]},"payload":{"a":[1.5,null]}}`))
	f.Fuzz(func(t *testing.T, message []byte) {
		KeyNames(message)
		fields, _ := Fields(message)
		for _, field := range fields {
			if !field.Type.IsStorable() || field.Type == vector.ListOf(vector.JSON) {
				t.Errorf("no column can hold %v", field)
			}
		}
	})
}
