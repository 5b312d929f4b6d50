package load

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

// readAll returns the rows of a file, one a line, for a table that takes any field.
func readAll(path string, stdin io.Reader, columns ...schema.Column) (string, error) {
	def := &schema.Definition{Columns: columns, Debezium: schema.Debezium{AutoAddColumns: true}}
	file, err := open(path, stdin, map[string]string{}, def)
	if err != nil {
		return "", err
	}
	defer file.close()
	var rows []string
	for {
		row, err := file.Next()
		if errors.Is(err, io.EOF) {
			return strings.Join(rows, "\n"), nil
		} else if err = errors.Join(err, row.Fault); err != nil {
			return "", err
		}
		rows = append(rows, string(row.JSON))
	}
}

// The files are written by pyarrow and DuckDB, from the values in testdata/write.py.
func TestParquetTypes(t *testing.T) {
	for name, want := range map[string]string{
		"scalars": `{"bool":true,"i8":127,"i64":9223372036854775807,"u32":4294967295,"u64":18446744073709551615,"f16":1.5,"f32":0.1,"f64":1e+300,` +
			`"text":"é \"東\"\u000a","bytes":"00ff","dec":19.99,"wide":111111111111111111111111111111.123456789,` +
			`"uuid":"00000000-0000-0000-0000-000000000001","json":{"a":[1]},"nothing":null}
{"bool":false,"i8":-128,"i64":-9223372036854775808,"u32":0,"u64":0,"f16":-0.00006103515625,"f32":"-Infinity","f64":"NaN","text":"","bytes":"",` +
			`"dec":-0.01,"wide":-1.000000000,"uuid":"ffffffff-ffff-ffff-ffff-ffffffffffff","json":2,"nothing":null}
{"bool":null,"i8":null,"i64":null,"u32":null,"u64":null,"f16":null,"f32":null,"f64":null,"text":null,"bytes":null,"dec":null,"wide":null,` +
			`"uuid":null,"json":null,"nothing":null}`,
		"times": `{"date":"2024-02-29","ms":"2024-02-29T13:14:15.123Z","us":"2024-02-29T13:14:15.123456Z","ns":"2024-02-29T13:14:15.123456789Z","clock":"13:14:15.123456"}
{"date":"1969-12-31","ms":"1969-12-31T23:59:59.999Z","us":"1969-12-31T23:59:59.999Z","ns":"1969-12-31T23:59:59.999999999Z","clock":"00:00:00"}
{"date":null,"ms":null,"us":null,"ns":null,"clock":null}`,
		"int96": `{"ns":"2024-02-29T13:14:15.123456789Z"}
{"ns":"1969-12-31T23:59:59.999999999Z"}
{"ns":null}`,
		"nested": `{"list":[1,null,3],"lists":[[1],[],null,[2,3]],"struct":{"x":1,"tags":["a","b"]},` +
			`"structs":[{"x":1,"tags":[]},null,{"x":null,"tags":["c"]}],"map":{"1":["a","b"],"2":null}}
{"list":[],"lists":[[]],"struct":{"x":null,"tags":null},"structs":[],"map":{}}
{"list":null,"lists":null,"struct":null,"structs":null,"map":null}`,
		"duckdb": `{"id":1,"small":19.99,"large":-1234567890.12,"at":"2024-02-29T13:14:15.123456Z","day":"2024-02-29","span":"P1M2DT3S",` +
			`"uuid":"00000000-0000-0000-0000-000000000001","choice":"b","tags":["x","y"],"map":{"k":1.5},"struct":{"a":{"b":1}}}`,
	} {
		if got, err := readAll(filepath.Join("testdata", name+".parquet"), nil); got != want || err != nil {
			t.Errorf("%s: %v\ngot  %s\nwant %s", name, err, got, want)
		}
	}
}

func TestParquetTimesAsNumbers(t *testing.T) {
	got, err := readAll("testdata/times.parquet", nil,
		schema.Column{Name: "DATE", Type: vector.Int}, schema.Column{Name: "us", Type: vector.Long}, schema.Column{Name: "clock", Type: vector.Timestamp})
	for _, want := range []string{`"date":19782`, `"us":1709212455123,`, `"us":-1,`, `"clock":"1970-01-01T13:14:15.123456Z"`} {
		if !strings.Contains(got, want) {
			t.Errorf("%s is not in %s, %v", want, got, err)
		}
	}
}

func TestDamagedParquetIsAnError(t *testing.T) {
	whole, err := os.ReadFile("testdata/times.parquet")
	if err != nil {
		t.Fatal(err)
	}
	flipped := bytes.Clone(whole)
	flipped[40] ^= 1
	for _, damaged := range [][]byte{whole[:len(whole)-1], whole[:100], flipped} {
		if got, err := readAll("-", bytes.NewReader(damaged)); err == nil || !strings.Contains(err.Error(), "cannot read it as Parquet") {
			t.Errorf("got %s, %v", got, err)
		}
	}
}
