package decode

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

var limits = Limits{MessageBytes: 1 << 20, JSONNesting: 512}

// definition has one column, c, which is the key if upsert is set.
func definition(t vector.Type, upsert bool, transforms ...string) *schema.Definition {
	def := &schema.Definition{Columns: []schema.Column{{Name: "c", Type: t, Nullable: true}}}
	for i, transform := range transforms {
		name, text, _ := strings.Cut(transform, " = ")
		def.Transforms = append(def.Transforms, schema.Transform{Column: name, Expression: text, ConfigKey: fmt.Sprint("key", i)})
	}
	if upsert {
		def.Key, def.Upsert = []int{0}, &schema.Upsert{}
	}
	return def
}

func randomMessages(r *rand.Rand, n int) (messages []Message) {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	value := func() string {
		return pick("1", "-2.5", `"3"`, `"x"`, "null", "true", "[]", "[4]", `[{"b":5}, {"b":"y"}]`, `{"b": 6}`, `{"b":null}`, `{"b":[7,8]}`, `"{\"b\":9}"`, `"[1]"`, `""`)
	}
	for range n {
		row := pick("{}", `{"a":`+value()+`}`, `{"a":`+value()+`}`, `{"A":`+value()+`,"b":1}`)
		text := pick(row, `{"op":"c","after":`+row+`}`, `{"op":"d","before":`+row+`}`, `{"payload":`+value()+`,"after":`+row+`}`)
		m := Message{Key: []byte(pick("", row)), Value: []byte(pick(text, `{"schema":{},"payload":`+text+`}`))}
		if r.IntN(10) == 0 {
			m.Value = nil
		}
		messages = append(messages, m)
	}
	return messages
}

func TestFoldedPathsAgreeWithTheFunctions(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	types := []vector.Type{vector.String, vector.Long, vector.Double, vector.JSON, vector.Bool, vector.ListOf(vector.String)}
	messages, rows := randomMessages(r, 300), 0
	for range 400 {
		call := pick("jsonPath(%s)", "jsonPath(%s)", "jsonPathString(%s)", "jsonPathString(%s, 'none')", "jsonPathLong(%s)", "json_path_long(%s, 0)",
			"jsonPathDouble(%s)", "jsonPathDouble(%s, 0.5)", "jsonPathArray(%s)", "jsonPathArrayDefaultEmpty(%s)", "jsonPathExists(%s)")
		path := pick("$", "$.a", "$.b", "$.after.a", "$.after.a.b", "$.a[0]", "$[-1]", "$[*].b", "$..b", "$.a.length()", "$.a[?(@.b == 5)].b")
		base := pick("payload", "after", "a", "row", "jsonPath(payload, '$.after.a')", "jsonPath(row, '$.a')", "jsonPath(a, '$[*]')")
		transforms := []string{"c = " + fmt.Sprintf(call, base+", '"+path+"'")}
		if strings.Contains(base, "row") {
			transforms = append(transforms, "row = jsonPath(payload, '$.after')")
		}
		def := definition(types[r.IntN(len(types))], r.IntN(3) == 0, transforms...)
		var decoders [2]*Decoder
		for i := range decoders {
			plan, err := compile(def, i == 0)
			if err != nil {
				t.Fatal(err)
			}
			if decoders[i] = plan.NewDecoder(limits); i == 1 {
				for _, slots := range decoders[i].likeliest {
					clear(slots)
				}
			}
			if fault, panicked := errors.AsType[*bug.Error](decoders[i].try(messages, nil)); panicked {
				t.Fatalf("%s: %v\n%s", transforms, fault, fault.Stack)
			}
		}
		for row, m := range messages {
			folded, plain := &decoders[0].Outcomes[row], &decoders[1].Outcomes[row]
			got, want := decoders[0].Columns[0].Value(row).String(), decoders[1].Columns[0].Value(row).String()
			// Only the folded plan can tell that a function's default has stood in for a delete's key.
			if !errors.Is(folded.Err, errNoKey) && folded.IsRow() != plain.IsRow() || folded.IsRow() && got != want {
				t.Fatalf("%s as %s on %s => %s: got %s, %v; want %s, %v", transforms, def.Columns[0].Type, m.Key, m.Value, got, folded.Err, want, plain.Err)
			}
			if folded.IsRow() && got != "NULL" {
				rows++
			}
		}
	}
	if rows < 10_000 {
		t.Errorf("only %d values were compared", rows)
	}
}

// FuzzDecoder holds a decoder that has learnt from other messages to a fresh one, and neither may panic.
func FuzzDecoder(f *testing.F) {
	for _, m := range randomMessages(rand.New(rand.NewPCG(2, 2)), 20) {
		f.Add(m.Key, m.Value)
	}
	const fields = `{"field":"after","fields":[{"field":"c","name":"io.debezium.time.Date"},` +
		`{"field":"d","name":"io.debezium.data.VariableScaleDecimal"},{"field":"e","items":{"type":"bytes"}}]}`
	seed := []byte(`{"schema":{"fields":[` + fields + `]},"payload":{"op":"u","after":{"c":1,"d":{"scale":2,"value":"B88="},"e":["AA=="]},` +
		`"source":{"connector":"x","sequence":"[1,2]","commit_lsn":"00000027:00000758:0005"}}}`)
	f.Add([]byte(`{"schema":`+fields+`,"payload":{"c":1}}`), seed)
	def := definition(vector.Timestamp, true, "f = jsonPathString(a, '$..b', 'none')")
	for i, t := range []vector.Type{vector.Double, vector.ListOf(vector.Bytes), vector.JSON} {
		def.Columns = append(def.Columns, schema.Column{Name: "def"[i : i+1], Type: t, Nullable: true})
	}
	plan, err := Compile(def)
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, key, value []byte) {
		messages := []Message{{Value: seed}, {Key: key}, {Key: key, Value: value}, {Key: key, Value: value}}
		var results [2]string
		for i, batch := range [][]Message{messages, messages[3:]} {
			d, last := plan.NewDecoder(limits), len(batch)-1
			if fault, panicked := errors.AsType[*bug.Error](d.try(batch, nil)); panicked {
				t.Fatalf("%v\n%s", fault, fault.Stack)
			}
			results[i] = fmt.Sprintf("%v %v", d.Outcomes[last].Err, d.Outcomes[last].Kind)
			for _, column := range d.Columns {
				results[i] += " | " + column.Value(last).String()
			}
		}
		if results[0] != results[1] {
			t.Errorf("after other messages: %s; alone: %s", results[0], results[1])
		}
	})
}

func TestPanicRejectsOnlyItsMessage(t *testing.T) {
	plan, err := Compile(definition(vector.Long, false, "c = jsonPath(a, '$.b')"))
	if err != nil {
		t.Fatal(err)
	}
	plan.direct[0].field.paths = []*jsonpath.Path{nil} // read only when the trie has not found the value
	d := plan.NewDecoder(limits)
	d.Decode([]Message{{Value: []byte(`{"a":{"b":1}}`)}, {Value: []byte(`{"a":{}}`)}, {Value: []byte(`{"a":{"b":3}}`)}}, nil)
	if _, isBug := errors.AsType[*bug.Error](d.Outcomes[1].Err); !isBug || !d.Outcomes[0].IsRow() || !d.Outcomes[2].IsRow() || d.Columns[0].Ints[2] != 3 {
		t.Errorf("%+v %v", d.Outcomes, d.Columns[0].Ints)
	}
}

func TestCompileRefusals(t *testing.T) {
	for want, transforms := range map[string][]string{
		"key0: scripts in Groovy":        {"c = Groovy({a + 1}, a)"},
		"key1: \"c\" already has":        {"c = 1", "c = 2"},
		"key1: \"d\" is not a column":    {"c = 1", "d = 2"},
		"in a cycle: d -> e -> d":        {"d = e", "e = d"},
		"key0: line 1:1: there is no fu": {"c = sum(a)"},
	} {
		if _, err := Compile(definition(vector.Long, false, transforms...)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", transforms, err, want)
		}
	}
}
