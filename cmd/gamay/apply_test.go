package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const ordersSchema = `{"schemaName": "orders", "primaryKeyColumns": ["id"], "enableColumnBasedNullHandling": true,
	"dimensionFieldSpecs": [{"name": "id", "dataType": "LONG"}, {"name": "note", "dataType": "STRING"}]}`

func (s *stack) ordersTable() string {
	return fmt.Sprintf(`{"tableName": "orders", "tableType": "REALTIME", "upsertConfig": {}, "ingestionConfig": {"streamIngestionConfig":
		{"streamConfigMaps": [{"stream.kafka.topic.name": "orders", "stream.kafka.broker.list": %q}]}}}`, s.broker)
}

func TestApplyCreatesAndUpdates(t *testing.T) {
	s := newStack(t, nil)
	s.produce("orders", "", `{"id":1,"note":"a"}`)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(ordersSchema)
	must(t, err)
	dir := writeFiles(t, "a-table.json", "\uFEFF"+strings.Replace(s.ordersTable(), `"upsertConfig"`, `"quotta": 1, "upsertConfig"`, 1),
		"b-schema.JSON", utf16, "connector.json", `{"name": "pg"}`, "notes.txt", "{", ".hidden.json", "{")
	s.gamay("apply", "--dry-run", dir).succeeds("a-table.json: warning: the key /quotta is not recognized", "a-table.json: warning: quotta")
	s.gamay("apply", dir).succeeds("schema orders created table orders created", "connector.json: skipped",
		"a-table.json: warning: the key /quotta is not recognized", `did you mean "quota"`)
	s.wantQuery("SELECT * FROM orders", "id LONG, note STRING", `[[1,"a"]]`)
	s.gamay("apply", dir, filepath.Join(dir, "a-table.json")).succeeds("schema orders updated table orders updated")

	renamed := strings.Replace(ordersSchema, "note", "remark", 1)
	runCommand(t.Context(), t, renamed, "apply", "-", "--server", s.url).fails("note", "needs --force")
	runCommand(t.Context(), t, renamed, "apply", "-", "--server", s.url, "--force").succeeds("schema orders updated")
	s.wantQuery("SELECT * FROM orders", "id LONG, remark STRING", `[[1,null]]`)

	both := `{"tableName": "orders", "schema": ` + renamed + `, "offline": {"tableName": "orders", "tableType": "OFFLINE"}}`
	dir = writeFiles(t, "both.json", strings.ReplaceAll(both, "orders", "past"))
	s.gamay("apply", "--dry-run", dir).succeeds("table past_OFFLINE is valid")
	s.gamay("apply", dir).succeeds("table past_OFFLINE created")
	s.gamay("apply", dir).succeeds("table past_OFFLINE updated")
}

func TestApplyStoresNothingFromFilesWithAMistake(t *testing.T) {
	s := newStack(t, nil)
	for text, want := range map[string]string{
		"{\"tableName\": \"t\",\n  \"tableType\": \"REALTIME\",\n}": "bad.json: line 3, column 1: JSON allows no comma before '}'",
		"{\"schemaName\": \"caf\xe9\"}":                             "bad.json: line 1, column 20: byte 0xE9 is not UTF-8",
		"":                                                          "bad.json: the text is empty",
		`{"name": "pg"}`:                                            "bad.json: neither a schema nor a table config",
		`[{"schemaName": "t"}, 7]`:                                  "bad.json: item 2 of the list is neither",
		`{"schemaName": "orders"}`:                                  "bad.json: schema orders is also in",
	} {
		dir := writeFiles(t, "good.json", ordersSchema, "bad.json", text)
		s.gamay("apply", filepath.Join(dir, "good.json"), filepath.Join(dir, "bad.json")).fails(want)
	}
	s.gamay("apply", filepath.Join(t.TempDir(), "gone.json")).fails("gone.json: no such file")
	s.gamay("apply", t.TempDir()).fails("found no schema and no table config; subfolders")
	s.gamay("apply", writeFiles(t, "typo.json", strings.Replace(ordersSchema, "LONG", "LUNG", 1))).fails("typo.json: Invalid schema: dimensionFieldSpecs[0].dataType")
	s.gamay("apply").fails("expected a file or a folder")
	s.wantGet("/schemas", "[]")
}

func TestDryRunShowsRowsAndRejections(t *testing.T) {
	s := newStack(t, nil)
	s.produce("orders", "", `{"id":9007199254740993,"note":"\u001b[2Jwiped\n"}`, "", `{"id":2}`, "", `{"id":"many"}`, "", "\x1b]0;title\a")
	dir := writeFiles(t, "schema.json", ordersSchema, "table.json", s.ordersTable())
	s.gamay("apply", "--dry-run", dir).succeeds("4 messages would give 2 rows and 2 rejections", "id note LONG STRING",
		`9007199254740993 \x1b[2Jwiped\n`, "2 NULL", `offset 2: column "id": cannot read "many"`, `\x1b]0;title\a`, "Nothing was stored").without("\x1b", "\a")
	s.gamay("apply", "--dry-run", "--messages", "2", "--rows", "1", dir).succeeds("2 rows and 0 rejections", "and 1 more")
	s.wantGet("/schemas", "[]")

	table := filepath.Join(dir, "table.json")
	s.gamay("apply", "--dry-run", table).fails("table.json: ", `"orders"`)
	s.gamay("apply", filepath.Join(dir, "schema.json")).succeeds()
	s.gamay("apply", "--dry-run", table).succeeds("2 rows")
	s.gamay("apply", "--dry-run", writeFiles(t, "pushed.json", `{"tableName": "orders", "tableType": "REALTIME"}`)).succeeds("table orders is valid")
	s.wantGet("/tables", "[]")
}
