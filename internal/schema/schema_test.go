package schema

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"
)

const plainTable = `{"tableName":"t","tableType":"REALTIME"}`

// schemaOf returns a schema named t with an id column, further dimensions and further top-level keys.
func schemaOf(dimensions, rest string) string {
	return `{"schemaName":"t","dimensionFieldSpecs":[{"name":"id","dataType":"INT"}` + after(dimensions) + `]` + after(rest) + `}`
}

func after(text string) string {
	if text == "" {
		return ""
	}
	return "," + text
}

func mustDefine(t *testing.T, schemaJSON, tableJSON string) *Definition {
	t.Helper()
	def, err := Define(schemaJSON, tableJSON)
	if err != nil {
		t.Fatal(err)
	}
	return def
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if want == "" && err != nil || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
		t.Errorf("got error %v, want %q", err, want)
	}
}

func TestFields(t *testing.T) {
	for _, c := range []struct{ list, spec, want string }{
		{"dimension", `"dataType":"INT"`, "INT -2147483648"},
		{"dimension", `"dataType":"long"`, "LONG -9223372036854775808"},
		{"dimension", `"dataType":"FLOAT"`, "FLOAT -Infinity"},
		{"dimension", `"dataType":"DOUBLE"`, "DOUBLE -Infinity"},
		{"dimension", `"dataType":"BIG_DECIMAL"`, "BIG_DECIMAL 0"},
		{"dimension", `"dataType":"BOOLEAN"`, "BOOLEAN false"},
		{"dimension", `"dataType":"TIMESTAMP"`, "TIMESTAMP 1970-01-01 00:00:00.0"},
		{"dimension", `"dataType":"STRING"`, "STRING null"},
		{"dimension", `"dataType":"JSON"`, "JSON null"},
		{"dimension", `"dataType":"BYTES"`, "BYTES "},
		{"dimension", `"dataType":"UUID"`, "UUID 00000000-0000-0000-0000-000000000000"},
		{"metric", `"dataType":"LONG"`, "LONG 0"},
		{"metric", `"dataType":"DOUBLE"`, "DOUBLE 0.0"},
		{"metric", `"dataType":"BYTES"`, "BYTES "},
		{"dateTime", `"dataType":"LONG","format":"EPOCH"`, "LONG -9223372036854775808"},
		{"dimension", `"dataType":"STRING","singleValueField":"false"`, `STRING_ARRAY ["null"]`},
		{"dimension", `"dataType":"INT","singleValueField":false,"defaultNullValue":"7"`, "INT_ARRAY [7]"},
		{"dimension", `"dataType":"LONG","defaultNullValue":9007199254740993`, "LONG 9007199254740993"},
		{"dimension", `"dataType":"STRING","defaultNullValue":1.50`, "STRING 1.50"},
		{"dimension", `"dataType":"STRING","defaultNullValue":""`, "STRING "},
		{"dimension", `"dataType":"STRING","defaultNullValue":null`, "STRING null"},
		{"dimension", `"dataType":"STRING","maxLength":"9"`, "STRING null 9 TRIM_LENGTH"},
		{"dimension", `"dataType":"STRING","maxLength":9,"maxLengthExceedStrategy":"NO_ACTION"`, "STRING null"},
		{"dimension", `"dataType":"STRING","maxLengthExceedStrategy":"ERROR"`, "STRING null"},
		{"dimension", `"dataType":"JSON","maxLength":9`, "JSON null"},
		{"dimension", `"dataType":"BYTES","maxLength":9,"maxLengthExceedStrategy":"ERROR"`, "BYTES  9 ERROR"},
		{"dimension", `"dataType":"INT","maxLength":9,"maxLengthExceedStrategy":"ERROR"`, "INT -2147483648"},
	} {
		column := mustDefine(t, fmt.Sprintf(`{"schemaName":"t","%sFieldSpecs":[{"name":"c",%s}]}`, c.list, c.spec), plainTable).Columns[0]
		got := fmt.Sprint(column.Type, " ", column.Default)
		if column.MaxLength != 0 {
			got += fmt.Sprint(" ", column.MaxLength, " ", column.Overflow)
		}
		if got != c.want || column.Default.Type != column.Type {
			t.Errorf("%s %s: got %q, want %q", c.list, c.spec, got, c.want)
		}
	}
}

func TestNullHandling(t *testing.T) {
	const fields = `{"name":"x","dataType":"INT","notNull":true},{"name":"y","dataType":"INT","nullable":"false"}`
	for _, c := range []struct {
		byColumn, byTable bool
		want              [3]bool
	}{
		{false, false, [3]bool{}},
		{false, true, [3]bool{true, true, true}},
		{true, false, [3]bool{true, false, false}},
		{true, true, [3]bool{true, false, false}},
	} {
		stored := must(ParseSchema([]byte(schemaOf(fields, fmt.Sprint(`"enableColumnBasedNullHandling":`, c.byColumn))))).JSON()
		columns := mustDefine(t, string(stored), tableOf(fmt.Sprintf(`"tableIndexConfig":{"nullHandlingEnabled":%v}`, c.byTable))).Columns
		if got := [3]bool{columns[0].Nullable, columns[1].Nullable, columns[2].Nullable}; got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestColumnOrder(t *testing.T) {
	const fields = `{"name":"b","dataType":"INT"},{"name":"Z","dataType":"INT"},{"name":"a","dataType":"INT"}`
	for order, want := range map[string]string{`null`: "Z a b id", `["id","b"]`: "id b Z a", `["b","a","id","Z"]`: "b a id Z"} {
		def := mustDefine(t, schemaOf(fields, `"primaryKeyColumns":["id","a"],"columnOrder":`+order), tableOf(`"upsertConfig":{}`))
		var names []string
		for _, column := range def.Columns {
			names = append(names, column.Name)
		}
		if strings.Join(names, " ") != want || names[def.Key[0]] != "id" || names[def.Key[1]] != "a" {
			t.Errorf("columnOrder %s: got %v with key %v, want %s", order, names, def.Key, want)
		}
	}
}

func TestDateTimeFormats(t *testing.T) {
	for keys, want := range map[string]string{
		`"format":"1:MILLISECONDS:EPOCH","granularity":"15:MINUTES"`:               "",
		`"format":"EPOCH|MINUTES|5","granularity":"MINUTES|15"`:                    "",
		`"format":"EPOCH|SECONDS","granularity":"DAYS","sampleValue":1700000000`:   "",
		`"format":"1:DAYS:SIMPLE_DATE_FORMAT:yyyy-MM-dd'T'HH:mm:ss tz(Asia/Omsk)"`: "",
		`"format":"SIMPLE_DATE_FORMAT|yyyy-MM-dd 'day'|Asia/Tokyo"`:                "",
		`"format":"1:MILLISECONDS:TIMESTAMP"`:                                      "",
		`"granularity":"DAYS"`:                                                     "dateTimeFieldSpecs[0].format: is required",
		`"format":"1:MILLISECOND:EPOCH"`:                                           `did you mean "MILLISECONDS"?`,
		`"format":"0:DAYS:EPOCH"`:                                                  `"0" is not a usable number of DAYS`,
		`"format":"yyyy-MM-dd"`:                                                    "expected a format such as",
		`"format":"SIMPLE_DATE_FORMAT|MM/dd/yyyy"`:                                 "largest field to the smallest",
		`"format":"EPOCH","granularity":"1:WEEKS"`:                                 `granularity: cannot read "1:WEEKS"`,
		`"format":"EPOCH","sampleValue":"1700000000"`:                              "not a time from 1971 to 2071",
		`"format":"EPOCH","singleValueField":false`:                                "cannot be multi-value",
	} {
		_, err := ParseSchema([]byte(schemaOf("", `"dateTimeFieldSpecs":[{"name":"at","dataType":"LONG",`+keys+`}]`)))
		wantError(t, err, want)
	}
}

func TestLegacyTimeField(t *testing.T) {
	const incoming = `"timeFieldSpec":{"incomingGranularitySpec":{"name":"ms","dataType":"LONG","timeType":"MILLISECONDS"}`
	def := mustDefine(t, schemaOf("", incoming+`}`), tableOf(`"segmentsConfig":{"timeColumnName":"ms"}`))
	if def.Columns[def.TimeColumn].Name != "ms" || def.Transforms != nil {
		t.Errorf("one side: got %+v", def)
	}
	def = mustDefine(t, schemaOf("", incoming+`,"outgoingGranularitySpec":{"name":"at","dataType":"INT","timeType":"MINUTES","timeUnitSize":5}}`), plainTable)
	if got := def.Transforms[0]; got.Column != "at" || !strings.Contains(got.Expression, "300000") || len(def.Columns) != 2 {
		t.Errorf("two sides: got %+v", def)
	}
	_, err := Define(schemaOf("", incoming+`,"outgoingGranularitySpec":{"name":"ms","dataType":"INT","timeType":"DAYS"}}`), plainTable)
	wantError(t, err, "needs another name")
}

func TestBadSchemas(t *testing.T) {
	named := func(name string) string { return strings.Replace(schemaOf("", ""), `"t"`, name, 1) }
	for _, c := range []struct{ text, want string }{
		{" \n", "the text is empty"},
		{`[]`, "expected a JSON object, found a list"},
		{"{\n  \"é\": 1 \"b\": 2}", "line 2, column 10: invalid character"},
		{"{\"a\": [1,\r\n]}", "line 2, column 1: JSON allows no comma before ']'"},
		{"{ // note\n}", "line 1, column 3: JSON has no comments"},
		{`{“a”: 1}`, "plain quotes"},
		{`{"a": `, "line 1, column 7: the JSON ends before it is complete"},
		{`{} {}`, "line 1, column 4"},
		{"{\"a\":\"caf\xe9\"}", "column 10: byte 0xE9 is not UTF-8"},
		{"orders-schema.json", "curl sends a file only when its name has @ before it"},
		{`{"a":` + strings.Repeat("[", 100) + strings.Repeat("]", 100) + `}`, "nested deeper than 64"},
		{`{"` + strings.Repeat("k", 513) + `":1}`, "longer than 512 bytes"},
		{`{"a":[` + strings.Repeat("1,", 250_000) + `1]}`, "at most 250000 values"},
		{`{"schemaname":"t"}`, `schemaName: is required; is "schemaname" a misspelling of it?`},
		{`{"schemaName":"t","dimensionFieldSpec":[]}`, `is "dimensionFieldSpec" a misspelling`},
		{`{"schemaName":"t","dimensionFieldSpecs":[]}`, "at least one column"},
		{`{"schemaName":"t","dimensionFieldSpecs":{}}`, "dimensionFieldSpecs: expected a list, found an object"},
		{named(`"../up"`), "not a valid name"},
		{named(`".."`), "not a valid name"},
		{named(`"a b"`), "not a valid name"},
		{named(`"a.b.c"`), "not a valid name"},
		{named(`"a__b"`), "double underscore"},
		{named(`"a_REALTIME"`), "leave the suffix out"},
		{named(`"` + strings.Repeat("n", 201) + `"`), "longer than 200"},
		{named(`"shop.Bestellungen-für_2"`), ""},
		{schemaOf(`null`, ""), "dimensionFieldSpecs[1]: must not be null"},
		{schemaOf(`"x"`, ""), `dimensionFieldSpecs[1]: expected an object, found "x"`},
		{schemaOf(`{"name":"x"}`, ""), "dimensionFieldSpecs[1].dataType: is required"},
		{schemaOf(`{"name":"x","dataType":"STRNG"}`, ""), `found "STRNG"; did you mean "STRING"?`},
		{schemaOf(`{"name":"x","dataType":"bigint"}`, ""), `did you mean "LONG"?`},
		{schemaOf(`{"name":"ID","dataType":"INT"}`, ""), `"ID" is already declared at dimensionFieldSpecs[0]`},
		{schemaOf(`{"name":"a b","dataType":"INT"}`, ""), "whitespace"},
		{schemaOf(`{"name":"$segmentname","dataType":"INT"}`, ""), "virtual column"},
		{schemaOf(`{"name":"x","dataType":"JSON","singleValueField":false}`, ""), "cannot be multi-value"},
		{schemaOf(`{"name":"x","dataType":"INT","singleValueField":"no"}`, ""), "expected true or false"},
		{schemaOf(`{"name":"x","dataType":"INT","defaultNullValue":3000000000}`, ""), "defaultNullValue: cannot read"},
		{schemaOf(`{"name":"x","dataType":"DOUBLE","defaultNullValue":"NaN"}`, ""), "NaN cannot be"},
		{schemaOf(`{"name":"x","dataType":"STRING","maxLength":0}`, ""), "maxLength: expected a whole number from 1"},
		{schemaOf(`{"name":"x","dataType":"INT","notNull":true,"nullable":true}`, ""), "contradicts notNull"},
		{schemaOf("", `"metricFieldSpecs":[{"name":"x","dataType":"STRING"}]`), `metric "x" cannot be STRING`},
		{schemaOf("", `"primaryKeyColumns":["Id"]`), `primaryKeyColumns[0]: schema "t" has no column "Id"; did you mean "id"?`},
		{schemaOf("", `"primaryKeyColumns":["id","id"]`), "listed twice"},
		{schemaOf("", `"columnOrder":["gone"]`), `columnOrder[0]: schema "t" has no column "gone"`},
		{schemaOf("", `"complexFieldSpecs":[{"name":"m"}]`), "complexFieldSpecs: not supported yet"},
		{schemaOf(`{"name":"x","dataType":"BIG_DECIMAL","allowTrailingZeros":true}`, ""), "allowTrailingZeros: not supported yet"},
		{schemaOf(`{"name":"__key","dataType":"STRING","allowTrailingZeros":false}`, `"complexFieldSpecs":[]`), ""},
	} {
		_, err := ParseSchema([]byte(c.text))
		wantError(t, err, c.want)
	}
}

func TestEncodings(t *testing.T) {
	text := "\uFEFF" + schemaOf(`{"name":"größe","dataType":"INT"}`, "")
	var little, big []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		little, big = append(little, byte(unit), byte(unit>>8)), append(big, byte(unit>>8), byte(unit))
	}
	for _, encoded := range []string{text, string(little), string(big)} {
		if name := mustDefine(t, encoded, plainTable).Columns[0].Name; name != "größe" {
			t.Errorf("got column %q", name)
		}
	}
}

func TestSchemaIsRewritten(t *testing.T) {
	s := must(ParseSchema([]byte(`{"schemaName":"t","metricFieldSpecs":[],"primaryKeyColumn":["id"],"a/b":{"password":1234,"n":[1]},
		"dimensionFieldSpecs":[{"name":"id","dataType":"string","singleValueField":true,"nullable":false,"maxLength":"512","color":null}]}`)))
	const want = `{"schemaName":"t","dimensionFieldSpecs":[{"name":"id","dataType":"STRING","maxLength":512,"fieldType":"DIMENSION","notNull":true}],` +
		`"enableColumnBasedNullHandling":false}`
	if got := string(s.JSON()); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	const unknown = `{"/a~1b/n/0":1,"/a~1b/password":"*****","/dimensionFieldSpecs/0/color":null,"/primaryKeyColumn/0":"id"}`
	if got := string(must(json.Marshal(s.Notes().Unrecognized))); got != unknown {
		t.Errorf("got unrecognized %s", got)
	}
	if want := []string{`primaryKeyColumn: this key is unknown and has no effect; did you mean "primaryKeyColumns"?`}; !reflect.DeepEqual(s.Notes().Warnings, want) {
		t.Errorf("got warnings %q", s.Notes().Warnings)
	}
}

func TestSchemaUpdates(t *testing.T) {
	const key = `"primaryKeyColumns":["id"]`
	old := must(ParseSchema([]byte(schemaOf(`{"name":"x","dataType":"INT"}`, key))))
	for _, c := range []struct{ text, plain, forced string }{
		{schemaOf(`{"name":"x","dataType":"INT","defaultNullValue":1},{"name":"a","dataType":"JSON"}`, key), "", ""},
		{schemaOf("", key+`,"metricFieldSpecs":[{"name":"x","dataType":"INT"}]`), "", ""},
		{schemaOf("", key), `column "x" is missing`, ""},
		{schemaOf(`{"name":"x","dataType":"LONG"}`, key), "cannot become LONG", "cannot become LONG"},
		{schemaOf(`{"name":"x","dataType":"INT","singleValueField":false}`, key), "INT_ARRAY", "INT_ARRAY"},
		{schemaOf(`{"name":"x","dataType":"INT"}`, `"primaryKeyColumns":["id","x"]`), "primaryKeyColumns", "primaryKeyColumns"},
	} {
		s := must(ParseSchema([]byte(c.text)))
		wantError(t, s.CheckUpdate(old, false), c.plain)
		wantError(t, s.CheckUpdate(old, true), c.forced)
	}
}
