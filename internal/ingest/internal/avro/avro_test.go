package avro

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/big"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	hamba "github.com/hamba/avro/v2"
	"github.com/hamba/avro/v2/ocf"
	"github.com/shopspring/decimal"
)

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func recordOf(typ string) string {
	return `{"type":"record","name":"r","namespace":"my-shop","fields":[{"name":"x","type":` + typ + `}]}`
}

func long(x int64) string { return string(binary.AppendVarint(nil, x)) }

const chain = `{"type":"record","name":"link","fields":[{"name":"next","type":["null","link"]}]}`

func TestTypes(t *testing.T) {
	for _, c := range []struct{ typ, data, value, described string }{
		{`"long"`, long(math.MinInt64), "-9223372036854775808", `"type":"int64","optional":false`},
		{`["null",{"type":"int","connect.type":"int16"}]`, "\x02\x0e", "7", `"type":"int16","optional":true`},
		{`["string","null"]`, "\x02", "null", `"type":"string","optional":true`},
		{`["null","long","string"]`, "\x04\x02a", `"a"`, `"type":"struct","optional":true`},
		{`"float"`, "\x33\x33\xa3\x40", "5.1", `"float"`},
		{`"double"`, "\x00\x00\x00\x00\x00\x00\xf8\x7f", `"NaN"`, `"double"`},
		{`"double"`, "\x00\x00\x00\x00\x00\x00\xf0\xff", `"-Infinity"`, `"double"`},
		{`"string"`, "\x08\"\\\n\xff", "\"\\\"\\\\\\u000a\xff\"", `"string"`},
		{`"bytes"`, "\x04\x07\xcf", `"B88="`, `"bytes"`},
		{`{"type":"enum","name":"e","symbols":["A","B"]}`, "\x02", `"B"`, `"string"`},
		{`{"type":"array","items":"int"}`, "\x03\x04\x02\x04\x02\x06\x00", "[1,2,3]", `"items":{"type":"int32"`},
		{`{"type":"map","values":"boolean"}`, "\x02\x02k\x01\x00", `{"k":true}`, `"values":{"type":"boolean"`},
		{chain, "\x02\x00", `{"next":{"next":null}}`, `"fields":[{"type":"struct","optional":true,"field":"next"}]`},
		{`{"type":"int","logicalType":"date"}`, "\x02", "1", `"name":"org.apache.kafka.connect.data.Date"`},
		{`{"type":"long","logicalType":"timestamp-micros"}`, "\x02", "1", `"name":"io.debezium.time.MicroTimestamp"`},
		{`{"type":"long","logicalType":"timestamp-nanos"}`, "\x02", "1", `"name":"io.debezium.time.NanoTimestamp"`},
		{`{"type":"long","connect.name":"io.debezium.time.MicroTime"}`, "\x02", "1", `"name":"io.debezium.time.MicroTime"`},
		{`{"type":"fixed","name":"f","size":2,"logicalType":"decimal","precision":4,"scale":2}`, "\xf8\x31", "-19.99", `{"scale":"2"}`},
		{`{"type":"bytes","logicalType":"decimal","precision":2,"scale":4}`, "\x02\xff", "-0.0001", `{"scale":"4"}`},
		{`{"type":"bytes","connect.name":"` + decimalName + `","connect.parameters":{"scale":"-2"}}`, "\x02\x05", "5e2", `{"scale":"-2"}`},
		{`["null","int"],"default":"not an int"`, "\x00", "null", `"int32"`},
	} {
		got, rest, err := must(Parse(recordOf(c.typ))).AppendJSON(nil, []byte(c.data+"\n"), Wrapped)
		block, payload, _ := strings.Cut(string(got), `,"payload":`)
		if err != nil || string(rest) != "\n" || payload != `{"x":`+c.value+"}}" || !strings.Contains(block, c.described) {
			t.Errorf("%s gives %s, leaves %q, error %v; want %s, described with %s", c.typ, got, rest, err, c.value, c.described)
		}
	}
}

func TestDamagedMessages(t *testing.T) {
	for _, c := range []struct{ typ, data, want string }{
		{`"string"`, long(1 << 50), `in "x": it ends in the middle`},
		{`"bytes"`, long(-1), "ends in the middle"},
		{`"long"`, strings.Repeat("\xff", 11), "more than 64 bits"},
		{`"boolean"`, "\x02", "a boolean is 2"},
		{`["null","int"]`, "\x04", "number 2 of 2"},
		{`{"type":"array","items":"null"}`, long(math.MaxInt64), "far more values"},
		{`{"type":"array","items":"null"}`, long(math.MinInt64) + "\x00", "far more values"},
		{chain, strings.Repeat("\x02", 1000), "nests more than 512"},
		{`"r"`, "", "nests more than 512"},
	} {
		got, _, err := must(Parse(recordOf(c.typ))).AppendJSON([]byte("kept"), []byte(c.data), Wrapped)
		if err == nil || !strings.Contains(err.Error(), c.want) || string(got) != "kept" {
			t.Errorf("%s gives %.50q and error %v; want %q", c.typ, got, err, c.want)
		}
	}
}

func TestSchemaThatDoublesAtEachLevelIsRefused(t *testing.T) {
	typ := `{"type":"record","name":"n0","fields":[]}`
	for i := range 30 {
		typ = fmt.Sprintf(`{"type":"record","name":"n%d","fields":[{"name":"a","type":%s},{"name":"b","type":"n%d"}]}`, i+1, typ, i)
	}
	if _, err := Parse(typ); err == nil || !strings.Contains(err.Error(), "too large") {
		t.Fatal(err)
	}
}

func TestFieldCalledPayloadIsNotHidden(t *testing.T) {
	s := must(Parse(`{"type":"record","name":"r","fields":[{"name":"payload","type":"int"}]}`))
	if got, _, err := s.AppendJSON(nil, []byte{2}, Wrapped); string(got) != `{"payload":1}` {
		t.Fatalf("got %s, %v", got, err)
	}
}

func TestDecimalsAgreeWithTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		unscaled := make([]byte, 1+random.IntN(20))
		want := new(big.Int)
		for i := range unscaled {
			unscaled[i] = byte(random.Uint32())
			digit := int64(unscaled[i])
			if i == 0 {
				digit = int64(int8(digit))
			}
			want.Add(want.Lsh(want, 8), big.NewInt(digit))
		}
		scale := random.IntN(130) - 10
		got := appendDecimal(nil, unscaled, scale)
		if !json.Valid(got) || !must(decimal.NewFromString(string(got))).Equal(decimal.NewFromBigInt(want, int32(-scale))) {
			t.Fatalf("%x at scale %d gives %s", unscaled, scale, got)
		}
	}
}

type event struct {
	ID    int64              `avro:"id"    json:"id"`
	Note  *string            `avro:"note"  json:"note"`
	Data  []byte             `avro:"data"  json:"data"`
	Sizes []float32          `avro:"sizes" json:"sizes"`
	Rates map[string]float64 `avro:"rates" json:"rates"`
}

const eventSchema = `{"type":"record","name":"event","fields":[{"name":"id","type":"long"},{"name":"note","type":["null","string"]},
	{"name":"data","type":"bytes"},{"name":"sizes","type":{"type":"array","items":"float"}},{"name":"rates","type":{"type":"map","values":"double"}}]}`

func randomEvents(n int) (events []event) {
	random := rand.New(rand.NewPCG(3, 4))
	for range n {
		note := string([]rune{random.Int32N(128), random.Int32N(0xd000)})
		e := event{ID: int64(random.Uint64()), Data: []byte(note), Sizes: []float32{}, Rates: map[string]float64{}}
		for i := range random.IntN(4) {
			e.Note, e.Sizes = &note, append(e.Sizes, random.Float32())
			e.Rates[note+fmt.Sprint(i)] = math.Ldexp(random.NormFloat64(), random.IntN(200)-100)
		}
		events = append(events, e)
	}
	return events
}

func containerOf(codec ocf.CodecName, events []event) []byte {
	var file bytes.Buffer
	w := must(ocf.NewEncoder(eventSchema, &file, ocf.WithCodec(codec), ocf.WithBlockLength(70)))
	for _, e := range events {
		must(0, w.Encode(e))
	}
	must(0, w.Close())
	return file.Bytes()
}

func readFile(file []byte) ([]byte, error) {
	lines, err := ReadFile(bufio.NewReader(bytes.NewReader(file)), Wrapped)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(lines)
}

func TestFilesOfTheLibrarysWriter(t *testing.T) {
	events := randomEvents(300)
	for _, codec := range []ocf.CodecName{ocf.Null, ocf.Deflate, ocf.Snappy, ocf.ZStandard} {
		var got []event
		for line := range bytes.Lines(must(readFile(containerOf(codec, events)))) {
			var wrapper struct{ Payload event }
			must(0, json.Unmarshal(line, &wrapper))
			got = append(got, wrapper.Payload)
		}
		if !reflect.DeepEqual(got, events) {
			t.Errorf("%s: the %d records differ from those written", codec, len(got))
		}
	}
}

func TestFileThatIsCutShortFails(t *testing.T) {
	file, header := containerOf(ocf.Snappy, randomEvents(5)), containerOf(ocf.Snappy, nil)
	for n := range file {
		if _, err := readFile(file[:n]); (err == nil) != (n == len(header)) {
			t.Fatalf("%d of %d bytes: error %v", n, len(file), err)
		}
	}
}

func FuzzMessage(f *testing.F) {
	for _, e := range randomEvents(5) {
		f.Add(eventSchema, must(hamba.Marshal(hamba.MustParse(eventSchema), e)))
	}
	f.Add(chain, []byte{2, 2, 0})
	f.Add(recordOf(`{"type":"fixed","name":"f","size":2,"logicalType":"decimal","precision":4,"scale":2}`), []byte{1, 2})
	f.Fuzz(func(t *testing.T, schema string, data []byte) {
		if s, err := Parse(schema); err == nil {
			if got, _, err := s.AppendJSON(nil, data, Wrapped); err == nil && !json.Valid(got) {
				t.Fatalf("not JSON: %s", got)
			}
		}
	})
}

func FuzzFile(f *testing.F) {
	f.Add(containerOf(ocf.Null, randomEvents(2)))
	f.Add(containerOf(ocf.Deflate, randomEvents(2)))
	f.Fuzz(func(t *testing.T, file []byte) {
		lines, _ := readFile(file)
		for line := range bytes.Lines(lines) {
			if !json.Valid(line) {
				t.Fatalf("not JSON: %s", line)
			}
		}
	})
}

// A BYTES column reads text as hexadecimal unless a schema block says otherwise, and AAAA is valid either way.
func TestBytesThatNoBlockDescribesAreHexadecimal(t *testing.T) {
	const zeros = "\x06\x00\x00\x00"
	for _, c := range []struct {
		typ, data string
		form      Form
		want      string
	}{
		{`["null","bytes"]`, "\x02" + zeros, Wrapped, `"AAAA"`},
		{`"bytes"`, zeros, Bare, `"000000"`},
		{`["long","bytes"]`, "\x02" + zeros, Wrapped, `"000000"`},
		{`["long",{"type":"array","items":["null","bytes"]}]`, "\x02\x02\x02" + zeros + "\x00", Wrapped, `["000000"]`},
		{`["null","long"]},{"name":"y","type":["long","bytes"]},{"name":"z","type":"bytes"`, "\x00\x02\x00" + zeros, Wrapped, `null,"y":"","z":"AAAA"`},
	} {
		got, _, err := must(Parse(recordOf(c.typ))).AppendJSON(nil, []byte(c.data), c.form)
		if !strings.Contains(string(got), `{"x":`+c.want+"}") {
			t.Errorf("%s gives %s, %v; want %s", c.typ, got, err, c.want)
		}
	}
}
