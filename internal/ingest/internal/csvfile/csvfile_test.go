package csvfile

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/ingest/internal/flatten"
	"github.com/gamay-db/gamay/internal/ingest/internal/jsontext"
	"github.com/gamay-db/gamay/internal/vector"
)

var inputs = []flatten.Input{
	{Name: "at", Type: vector.Timestamp}, {Name: "data", Type: vector.Bytes}, {Name: "paid", Type: vector.Bool},
	{Name: "id", Type: vector.Int}, {Name: "name", Type: vector.String}, {Name: "tags", Type: vector.ListOf(vector.String)},
}

// read takes settings as name=value.
func read(file string, settings ...string) (string, error) {
	config := map[string]string{}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		config[prefix+name] = value
	}
	f, err := Open(strings.NewReader(file), config, inputs)
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(jsontext.Lines(f.Next))
	return string(text), err
}

func TestFormsOfOneFile(t *testing.T) {
	const want = `{"id":"1","name":"a, \"b\"","tags":["x","y"]}` + "\n" + `{"id":"2","name":null,"tags":null}` + "\n"
	for _, c := range [][]string{
		{"id,name,tags\n1,\"a, \"\"b\"\"\",x;y\n2,,"},
		{"ID , Name,tags,\r\n\r\n 1 , \"a, \"\"b\"\"\" ,x;y,\r\n,,,\r\n2,\"\",,\r\n"},
		{"I-D,Na me,tags\n1,\"a, \"\"b\"\"\",\"[\"\"x\"\", \"\"y\"\"]\"\nI-D,Na me,tags\n2,,"},
		{"id\tname\ttags\r1\ta, \"b\"\tx;y\r2\t\t\r"},
		{"sep=;\n\"Sales\" by name, 2024\nname\n\nid;name;tags\n1;a, \"b\";\"x;y\"\nid;name;tags\n2;;\n"},
		{"1|a, \"b\"|x;y\n2||", "header=id|name|tags"},
		{"a|b|c\n1|a, \"b\"|x;y\n2||", "header=id|name|tags", "skipHeader=true"},
		{"id:name:tags\n#3:c:d\n1:'a, \"b\"':x/y\n2:-:-", "delimiter=:", "commentMarker=#", "quoteCharacter='", "multiValueDelimiter=/", "nullStringValue=-"},
		{"id,name,tags\n1,\"a, \\\"b\\\"\",x;y\n2,\\N,", `escapeCharacter=\`, `nullStringValue=\N`},
		{"id,name,tags\n1,\"a, \"\"b\"\"\",x;y\n2,,\nTotal,2", "skipUnParseableLines=true"},
	} {
		if got, err := read(c[0], c[1:]...); got != want || err != nil {
			t.Errorf("%q gives %s, %v", c, got, err)
		}
	}
}

func TestFaultsNameTheirCause(t *testing.T) {
	for _, c := range [][]string{
		{"the file is empty", "\n"},
		{"needs a header", "1,a\n2,b\n"},
		{`two columns called "id"`, "id,name,ID\n"},
		{"line 4: the header has 2 cells and the row 3", "id,name\r\n1,\"a\r\nb\"\r\n2,c,d\r\n"},
		{"line 2: the header has 2 cells and the row 1", "id,name\n1\n"},
		{"line 2: a quote is never closed", "id,name\n1,\"a\n2,b\n", "skipUnParseableLines=true"},
		{"line 2: a quoted cell goes on", "id,name\n1,\"a\"b\n"},
		{"line 2: the text is not UTF-8", "id,name\n1,caf\xe9\n"},
		{"line 4: the last row starts with \"Total\"", "name,id\nTotal,1\nb,2\nTotal,3\n,\n"},
		{"such as utf-16le", "i\x00d\x00"},
		{"delimiter: expected one ASCII character", "id", "delimiter=::"},
		{"fileFormat: expected default or postgres", "id", "fileFormat=MYSQL"},
	} {
		if _, err := read(c[1], c[2:]...); err == nil || !strings.Contains(err.Error(), c[0]) {
			t.Errorf("%q: got %v, want %q", c[1:], err, c[0])
		}
	}
}

func TestReadsWhatTheStandardLibraryWrites(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var file bytes.Buffer
	rows := make([][]string, 1000)
	for i := range rows {
		rows[i] = []string{"x", "", ""}
		for range random.IntN(12) {
			rows[i][random.IntN(3)] += string([]rune("ab\",;\n\r\t é\x00")[random.IntN(11)])
		}
	}
	if err := csv.NewWriter(&file).WriteAll(rows); err != nil {
		t.Fatal(err)
	}
	s := scanner{settings: settings{delimiter: ',', quote: '"'}, in: &file}
	for _, want := range rows {
		if err := s.next(); err != nil || !slices.EqualFunc(s.cells, want, func(a []byte, b string) bool { return string(a) == b }) {
			t.Fatalf("got %q, %v; want %q", s.cells, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("title\nid;tags\r\n1;\"a;b\"\n")
	f.Fuzz(func(t *testing.T, file string) {
		lines, _ := read(file, `escapeCharacter=\`)
		for line := range strings.Lines(lines) {
			if !json.Valid([]byte(line)) {
				t.Fatalf("not JSON: %s", line)
			}
		}
	})
}

func TestJoinedFilesWithOtherHeadersFail(t *testing.T) {
	for file, want := range map[string]string{
		"id,name\n1,a\nid,name,tags\n2,b,c\n": "lines 1 and 3 both look like the header",
		"name,tags\na,b\nTags,name\nc,d\n":    "line 3: the header comes again in another order",
	} {
		if got, err := read(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %s, %v", file, got, err)
		}
	}
	if got, err := read("name,tags\nname,name\n"); got != `{"name":"name","tags":["name"]}`+"\n" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestRowOfEmptyCellsIsBounded(t *testing.T) {
	if _, err := read("id,name\n1,a" + strings.Repeat(",", 1<<18)); err == nil || !strings.Contains(err.Error(), "line 2: the row has more than") {
		t.Fatal(err)
	}
}

func TestWhatPostgresWritesIsReadExactly(t *testing.T) {
	for _, c := range [][]string{
		{`{"name":"","id":null} {"name":null,"id":null} {"name":" a ","id":"1"} {"name":"Total","id":"2"}`, "name,id\r\n\"\",\"\"\r\n,\r\n\r\n a ,1\r\nTotal,2\r\n"},
		{`{"name":"a"} {"name":null} {"name":""}`, "name\r\na\r\n\r\n\"\"\r\n"},
		{`{"name":null} {"name":"-"} {"name":""}`, "name\n-\n\"-\"\n\n", "nullStringValue=-"},
		{`{"tags":["a;b","c, \"d\\n","","NULL"]} {"tags":[]} {"tags":["e"]}`, "tags\n" + `"{a;b,""c, \""d\\n"",NULL,"""",""NULL""}"` + "\n{}\n\"[\"\"e\"\"]\""},
		{`{"paid":true} {"paid":false} {"paid":true} {"paid":"maybe"}`, "paid\nt\nf\nYes\nmaybe"},
		{`{"data":"00ff"} {"data":""}`, "data\n\\x00ff\n\\x\n"},
		{"line 2: expected an array of one dimension", "tags\n\"{{a},{b}}\""},
		{"line 2: expected an array of one dimension", "tags\n[0:0]={a}"},
		{"line 2: cannot read the array", "tags\n{\"a}"},
	} {
		got, err := read(c[1], append(c[2:], "fileFormat=postgres")...)
		if got = strings.ReplaceAll(strings.TrimSpace(got), "\n", " "); got != c[0] && (err == nil || !strings.HasPrefix(err.Error(), c[0])) {
			t.Errorf("%q gives %s, %v", c[1:], got, err)
		}
	}
}
