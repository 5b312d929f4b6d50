package ingest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/hamba/avro/v2/ocf"

	"github.com/gamay-db/gamay/internal/schema"
)

var spelled = must(schema.Define(`{"schemaName": "t", "dimensionFieldSpecs": [{"name": "n", "dataType": "INT"},
	{"name": "x", "dataType": "DOUBLE"}, {"name": "at", "dataType": "TIMESTAMP"}, {"name": "note", "dataType": "STRING"}]}`,
	`{"tableName": "t", "tableType": "OFFLINE"}`))

// readRows returns each row after its line, and then any error. It takes settings as name=value.
func readRows(in io.Reader, settings ...string) string {
	config := map[string]string{}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		config["recordReader.prop."+name] = value
	}
	var got []string
	file, err := OpenFile(in, config, spelled)
	for err == nil {
		var row Row
		if row, err = file.Next(); row.Fault != nil {
			got = append(got, fmt.Sprintf("%d fault: %v", row.Line, row.Fault))
		} else if err == nil {
			got = append(got, fmt.Sprintf("%d %s", row.Line, row.JSON))
		}
	}
	if !errors.Is(err, io.EOF) {
		got = append(got, err.Error())
	}
	return strings.NewReplacer("recordReader.prop.", "", `"`, "").Replace(strings.Join(got, "; "))
}

func TestRowsOfFiles(t *testing.T) {
	for _, c := range [][]string{
		{"2 {x:1234}; 3 {x:12.5}", "x;\n1.234;\n12,5;", "delimiter=;"},
		{"2 {x:1.234}; 3 {x:12.5}", "x\n\"1,234\"\n\"12,5\""},
		{"2 {x:1234}; 3 {x:12.5}", "x\n\"1,234\"\n12.5"},
		{"2 {x:1.234}", "x\n1.234"},
		{"line 2: 1.000 could be 1.000 or 1000; set decimalMark to point or comma", "n\tnote\n1.000\ta"},
		{"2 {n:1.000,x:2.5}", "n,x\n1.000,2.5"},
		{"2 {n:1000,note:1.000}", "n;note\n1.000;1.000", "decimalMark=comma"},
		{"line 2: 1.000 could be 1.000 or 1000; set decimalMark to point or comma", "n;note\n1.000;a"},
		{"line 2: 1,234 could be 1234 or 1.234; set decimalMark to point or comma", "x\n\"1,234\""},
		{"2 {x:1.5}; 3 {x:1.234}; line 4: 2,5 goes against reading 1.234 on line 3 as 1.234; set decimalMark to point or comma", "x|\n1.5|\n1.234|\n2,5|"},
		{"2 fault: 1.5 goes against decimalMark=comma", "x\n1.5", "decimalMark=comma"},
		{"2 {x:-1234.5}; 3 {x:-7}; 4 {x:-0.5}; 5 {x:1.5E+03}; 6 {x:1234}", "x|\n(1\u00a0234,5)|\n7-|\n\u2212,5|\n1,5E+03|\n1'234|"},
		{"2 {x:1,23,4}; 3 {x:about 5}; 4 {x:NaN}; 5 {x:--5}", "x|\n1,23,4|\nabout 5|\nNaN|\n--5|"},
		{"2 {n:5.0}; 3 {n:007}", "n\n5.0\n007"},

		{"2 {at:2024-02-01}; 3 {at:2024-01-31T13:05:00Z}", "at\n01/02/2024\n31/1/2024 1:05 pm"},
		{"2 {at:2024-01-02}; 3 {at:2024-01-31}", "at\n01.02.2024\n01.31.2024"},
		{"2 {at:2024-02-01}", "at\n01.02.2024"},
		{"2 {at:2024-01-02}", "at\n01/02/2024", "dateOrder=mdy"},
		{"2 {at:2024-03-03}; line 3: 01/02/2024 could be 2024-02-01 or 2024-01-02; set dateOrder to dmy or mdy", "at\n3/3/2024\n01/02/2024"},
		{"2 {at:2024-01-31T08:00:00Z}; 3 {at:2024-01-31T08:00:00.5+01:00}", "at|\nWed, 31 Jan 2024 08:00:00 GMT|\n2024-01-31 08:00:00.5 +0100|"},
		{"2 {at:01/02/24}; 3 {at:30/02/2024}; 4 {at:2024-01-31 08:00 CST}", "at\n01/02/24\n30/02/2024\n2024-01-31 08:00 CST"},
		{"2 {at:1000}; line 3: 45325.5 would be milliseconds after 1970, and looks like a spreadsheet's count of days; set timeUnit to spreadsheet or ms", "at\n1000\n45325.5"},
		{"2 {at:1706961600000}", "at\n45325.5", "timeUnit=spreadsheet"},
		{"2 {at:1706659200000}", "at\n20240131", "timeUnit=yyyymmdd"},
		{"1 {at:1709212455123.456}", `{"at": 1709212455123456789}`, "timeUnit=ns"},
		{"line 1: 1709212455 would be milliseconds after 1970, and looks like seconds; set timeUnit to s or ms", `{"at": 1709212455}`},
		{"1 {AT:2024-01-31,x:1.234,note:31 Jan 2024}", `{"AT": "31 Jan 2024", "x": 1.234, "note": "31 Jan 2024"}`},

		{"2 {n:1}; 5 {n:2}; 5 {n:3}", "[\r\n {\r\n \"n\": 1\r\n },\r\n {\"n\":2}, {\"n\":3}]"},
		{"1 {n:1}; 3 fault: expected a JSON object, found 7; 4 null; 5 {n:2}", "\ufeff{\"n\":1}\n\n7\nnull\n{\"n\":2}"},
		{"1 {n:1}; line 2: expected a comma or the end of the array, found {", "[{\"n\":1}\n{"},
		{"1 fault: the table reads none of the fields in {data:[{n:1}]}", `{"data": [{"n": 1}]}`},
		{"1 {op:c,after:{at:1709212455}}", `{"op": "c", "after": {"at": 1709212455}}`},
		{"1 fault: the text is not UTF-8; if the file has another encoding, set encoding", "{\"note\": \"caf\xe9\"}"},
		{"2 {note:café}", "note\ncaf\xe9", "encoding=windows-1252"},
		{"the file is empty", " \n"},
		{"1 fault: malformed JSON at byte 5: unexpected 'N'; JSON has no NaN or None; write null", `{"x":NaN}`},
		{"2 {x:12.5}", "x\n１２．５"},
	} {
		for _, in := range []io.Reader{strings.NewReader(c[1]), iotest.OneByteReader(strings.NewReader(c[1]))} {
			if got := readRows(in, c[2:]...); got != c[0] {
				t.Errorf("%q:\ngot  %s\nwant %s", c[1:], got, c[0])
			}
		}
	}
}

func TestEverySpellingOfAValueReadsAsThatValue(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	layouts := map[string]string{
		"02/01/2006 15:04:05": "dmy", "1/2/2006 3:04:05 PM": "mdy", "2.1.2006 15:04:05": "dmy", "2006/01/02 15:04:05": "mdy",
		"2-Jan-2006 15:04:05": "mdy", "Monday, January 2, 2006 3:04:05pm": "dmy", "2006年1月2日 15:04:05": "dmy", time.RFC1123: "mdy",
	}
	for range 100 {
		at := time.Unix(random.Int64N(4e9), 0).UTC()
		for layout, order := range layouts {
			if got := readRows(strings.NewReader("at|\n"+at.Format(layout)), "dateOrder="+order); got != "2 {at:"+at.Format(time.RFC3339)+"}" {
				t.Fatalf("%s gives %s", at.Format(layout), got)
			}
		}
		whole, fraction := strconv.Itoa(random.IntN(1<<random.IntN(40))), strconv.Itoa(random.IntN(2000))
		for marks, name := range map[[2]string]string{{",", "."}: "point", {".", ","}: "comma", {" ", ","}: "comma", {"'", "."}: "point"} {
			text := whole
			for i := len(whole) - 3; i > 0; i -= 3 {
				text = text[:i] + marks[0] + text[i:]
			}
			text += marks[1] + fraction
			if got := readRows(strings.NewReader("x|\n"+text), "decimalMark="+name); got != "2 {x:"+whole+"."+fraction+"}" {
				t.Fatalf("%s gives %s", text, got)
			}
		}
	}
}

func TestAvroIsToldByItsContent(t *testing.T) {
	var container bytes.Buffer
	records := must(ocf.NewEncoder(saleSchema, &container))
	must(0, records.Encode(saleOf(1, "é")))
	must(0, records.Close())
	def := must(define(saleColumns, nil, nil))
	r := newRig(t, def, Limits{})
	pushText(r, string(must(must(OpenFile(&container, nil, def)).Next()).JSON))
	r.want("1 | é" + saleRest)
}

func FuzzOpenFile(f *testing.F) {
	f.Add("x;at\n1.234;01/02/2024\n1,5;31.01.2024 8:00")
	f.Add("[{\"n\":\"(1,000)\",\"at\":1.5},\n{}]")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := OpenFile(strings.NewReader(text), nil, spelled)
		for row := (Row{}); err == nil; {
			if row, err = file.Next(); err == nil && row.Fault == nil && (checkObject(row.JSON) != nil || strings.Contains(string(row.JSON), "\n")) {
				t.Fatalf("%q gives %q", text, row.JSON)
			}
		}
	})
}
