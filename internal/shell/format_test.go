package shell

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/client"
)

// render takes columns as "name TYPE", and rows as JSON.
func render(t *testing.T, f Format, isTerminal bool, rows string, columns ...string) string {
	var text strings.Builder
	out := output{Writer: bufio.NewWriter(&text), isTerminal: isTerminal}
	var typed []client.Column
	for _, column := range columns {
		name, typ, _ := strings.Cut(column, " ")
		typed = append(typed, client.Column{Name: name, Type: typ})
	}
	var cells [][]json.RawMessage
	must(t, json.Unmarshal([]byte(rows), &cells))
	w := f.writer(out)
	must(t, w.Begin(typed))
	for _, row := range cells {
		must(t, w.Row(row))
	}
	w.end()
	must(t, out.Flush())
	return text.String()
}

func TestFormats(t *testing.T) {
	const rows = `[["東京",9223372036854775807,"{\"a\": 1}"],["",null,null],["NULL",-1.23456785E7,"2"],["a,\"\u001b\u009b\n",0,"[]"]]`
	for _, c := range []struct {
		Format
		isTerminal bool
		want       string
	}{
		{Table, false, ` s               |                   n | s
-----------------+---------------------+----------
 東京            | 9223372036854775807 | {"a": 1}
                 |                NULL | NULL
 'NULL'          |         -12345678.5 | 2
 a,"\x1b\u009b\n |                   0 | []
`},
		{CSV, false, "s,n,s\n東京,9223372036854775807,\"{\"\"a\"\": 1}\"\n\"\",,\nNULL,-1.23456785E7,2\n\"a,\"\"\x1b\u009b\n\",0,[]\n"},
		{JSONLines, true, `{"s":"東京","n":9223372036854775807,"s_2":{"a":1}}
{"s":"","n":null,"s_2":null}
{"s":"NULL","n":-1.23456785E7,"s_2":2}
{"s":"a,\"\u001b\u009b\n","n":0,"s_2":[]}
`},
	} {
		if got := render(t, c.Format, c.isTerminal, rows, "s STRING", "n DOUBLE", "s JSON"); got != c.want {
			t.Errorf("%s:\n%s", c.Format, got)
		}
	}
	for _, f := range Formats {
		if got := render(t, Format(f), true, rows, "\x1b STRING", "n DOUBLE", "s JSON"); strings.ContainsAny(got, "\x1b\u009b") {
			t.Errorf("%s lets a control character reach the terminal: %q", f, got)
		}
	}
	for _, rows := range []string{rows, "[]"} {
		if got := render(t, JSON, false, rows, "a STRING", "b DOUBLE", "c JSON"); !json.Valid([]byte(got)) {
			t.Errorf("not JSON: %s", got)
		}
	}
}

func TestCSVHasNoFormula(t *testing.T) {
	for text, isGuarded := range map[string]bool{
		"=1+1": true, "+49 30": true, "-1+1": true, "@SUM(A1)": true, "\t1": true, "\r1": true, " \n=1": true, "＝1": true, "-Infinity": true, "-": true,
		"-5": false, "-19.99": false, "-1.5E-7": false, "a=1": false, "a;=1": false, " ": false,
	} {
		cell, err := json.Marshal(text)
		must(t, err)
		written := render(t, CSV, false, "[["+string(cell)+"]]", "=name STRING")
		for _, delimiter := range ",;" {
			reader := csv.NewReader(strings.NewReader(written))
			reader.Comma = delimiter
			got, err := reader.ReadAll()
			must(t, err)
			if want := map[bool]string{true: "'"}[isGuarded] + text; got[0][0] != "'=name" || got[1][0] != want {
				t.Errorf("%q gives %q", text, written)
			}
		}
	}
}
