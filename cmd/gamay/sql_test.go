package main

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestSQLRunsArgumentsFilesAndStandardInput(t *testing.T) {
	s := withOrders(t)
	s.gamay("sql", "SET waitForSource = true; SELECT id + 41 AS n FROM orders").succeeds("n ---- 42")
	s.gamay("sql", "-o", "csv", "SELECT 7/2 AS n; SET useMultistageEngine = true").succeeds("n 3").without("3.5")
	s.gamay("sql", "-o", "jsonl", "SELECT 7/2 AS n; SET useMultistageEngine = true; SELECT 7/2 AS n, ';' AS s -- ;").succeeds(`{"n":3.5} {"n":3,"s":";"}`)
	runCommand(t.Context(), t, "\ufeffSELECT 9007199254740993 AS n;\r\n", "sql", "--server", s.url, "-o", "JSON").succeeds(`[ {"n":9007199254740993} ]`)

	file := filepath.Join(writeFiles(t, "q.sql", "SELECT 'first' AS a;\nSELECT 1; SELECT '東',\n\t'東', nute FROM orders; SELECT 'never'"), "q.sql")
	failed := s.gamay("sql", "--file", file).fails("first", `q.sql: line 3:7: table "orders" has no column "nute"`)
	failed.exits(statusFailed)
	if want := "   '東', nute FROM orders; SELECT 'never'\n         ^^^^\n"; !strings.HasSuffix(failed.all, want) || strings.Contains(failed.stdout, "never") {
		t.Errorf("got\n%s", failed.all)
	}
	s.gamay("sql", "SET timeoutMs = soon; SELECT 1").fails("timeoutMs")
	s.gamay("sql", "SELECT 1;\n SET timeoutMs = soon; SELECT 2").fails("line 2:2: ", "timeoutMs")
	s.gamay("sql", "/* nothing */").fails("no statement")
	s.gamay("sql", "-- a note\nSELECT 1").fails("after a -- of its own")
	s.gamay("sql", "SELECT 'caf\xe9'").fails("not UTF-8")
	s.gamay("sql", "SELECT", "1").fails("put quotes around it")
	s.gamay("sql", "-o", "xml", "SELECT 1").fails("expected one of table")
}
