package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// withOrders creates the table orders, with its stream's password in a form that only the server can read.
func withOrders(t *testing.T) *stack {
	s := newStack(t, nil)
	s.produce("orders", "", `{"id":1,"note":"streamed"}`)
	table := strings.Replace(s.ordersTable(), `"stream.kafka.topic.name"`, `"ssl.key.password": "secret", "stream.kafka.topic.name"`, 1)
	s.gamay("apply", writeFiles(t, "schema.json", ordersSchema, "table.json", table)).succeeds()
	return s
}

func zipped(t *testing.T, text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, text)
	must(t, err)
	must(t, w.Close())
	return packed.String()
}

func TestLoadReadsEachFormat(t *testing.T) {
	s := withOrders(t)
	parquet, err := os.ReadFile("../../internal/load/testdata/duckdb.parquet")
	must(t, err)
	dir := writeFiles(t, "a.csv", "\ufeffOrders;\r\n\r\nID;Note\r\n2;é\r\n", "b", zipped(t, "id\tnote\n3\tc\n"), "c.txt", `[{"id": 4, "remark": "d"}]`,
		"d.JSONL.gz", zipped(t, `{"id": "5.0", "note": "e"}`), "e.csv", string(parquet), "none.json", "[]")
	files, err := filepath.Glob(filepath.Join(dir, "*"))
	must(t, err)
	s.gamay(append([]string{"load", "orders", "--backfill", "--skip", "0"}, files...)...).succeeds("a.csv: 1 row accepted, 0 rejected", "in all: 5 rows accepted",
		`c.txt: warning: the table does not read "remark"`, `c.txt: warning: no row has "note"`)
	for _, stdin := range []string{"id,note\n6,f", zipped(t, string(parquet))} {
		runCommand(t.Context(), t, stdin, "load", "orders", "-", "--backfill", "--server", s.url).succeeds("standard input: 1 row accepted")
	}
	s.wantQuery("SELECT * FROM orders ORDER BY id", "id LONG, note STRING", `[[1,"streamed"],[2,"é"],[3,"c"],[4,null],[5,"e"],[6,"f"]]`)
}

func TestLoadExplainsRejectionsAndLoadsNothingFromAmbiguousFiles(t *testing.T) {
	s := withOrders(t)
	dir := writeFiles(t, "good.csv", "id\n2\n", "doubt.csv", "id;note\n1.234;a\n", "cut.gz", zipped(t, "id\n3\n")[:25], "broken.json", "[{\"id\":4},\n]",
		"bad.csv", "id,note\n5,\"a\nb\"\n6\nmany,c\n7,d\n", "worse.jsonl", strings.Repeat(`{"id":"x"}`+"\n", 500), "flat.json", `[{"id":8},{"id":[1,2]}]`)
	load := func(args ...string) result {
		for i, arg := range args {
			if strings.Contains(arg, ".") {
				args[i] = filepath.Join(dir, arg)
			}
		}
		return s.gamay(append([]string{"load"}, args...)...)
	}
	load("orders", "good.csv", "doubt.csv").fails(`doubt.csv: line 2: "1.234" could be 1.234 or 1234; set --decimal-mark`, "nothing was loaded")
	load("orders", "good.csv", "cut.gz").fails("cut.gz: the gzip file is cut short")
	load("orders", "good.csv", "broken.json").fails("broken.json: line 2: the array is malformed")
	load("orders", "good.csv", "gone.csv").fails("gone.csv: no such file")
	load("orders", "good.csv", "--recent").fails("--recent needs --backfill")
	load("orders", "good.csv", "--date-order", "ymd").fails("--date-order: expected dmy or mdy")
	load("order", "good.csv").fails(`did you mean "orders"`)
	s.wantQuery("SELECT id FROM orders", "id LONG", "[[1]]")

	load("orders", "bad.csv", "flat.json").fails("bad.csv: line 4: the header has 2 cells and the row 1", `bad.csv: line 5: column "id": cannot read "many"`,
		"bad.csv: 2 rows accepted, 2 rejected", `flat.json: line 1, row 2: column "id"`, "gamay: 3 rows rejected").exits(statusRejected)
	load("orders", "worse.jsonl").fails("worse.jsonl: line 1: ", "worse.jsonl: line 10: ", "490 rejections not shown")
	load("orders", "doubt.csv", "--decimal-mark", "comma").succeeds()
	s.wantQuery("SELECT id FROM orders ORDER BY id", "id LONG", "[[1],[5],[7],[8],[1234]]")
}

func TestLoadFitsTheLimitAndGoesOnAfterAnInterruption(t *testing.T) {
	s := newStack(t, nil)
	s.gamay("apply", writeFiles(t, "schema.json", ordersSchema, "table.json", `{"tableName": "orders", "tableType": "OFFLINE"}`)).succeeds()
	text := "id,note\n"
	for id := range 1000 {
		text += fmt.Sprintf("%d,n\n", id+1)
	}
	file := filepath.Join(writeFiles(t, "rows.csv", text+"0,"+strings.Repeat("long", 500)), "rows.csv")

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	target, err := url.Parse(s.url)
	must(t, err)
	var pushes atomic.Int32
	var isDown atomic.Bool
	gate := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.ContentLength > 2000:
			http.Error(w, "too large", http.StatusRequestEntityTooLarge)
			return
		case r.ContentLength > 0 && isDown.Load():
			panic(http.ErrAbortHandler)
		case r.ContentLength > 0 && pushes.Add(1) == 3:
			interrupt()
		}
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
	}))
	defer gate.Close()

	stopped := runCommand(ctx, t, "", "load", "orders", file, file, "--server", gate.URL).fails("interrupted", "1 file after it not begun")
	stopped.exits(statusInterrupted)
	_, rest, _ := strings.Cut(stopped.all, "--skip ")
	skip, _, _ := strings.Cut(rest, ";")
	s.wantQuery("SELECT count(*) FROM orders", "count(*) LONG", "[["+skip+"]]")

	goOn := func() result {
		return runCommand(t.Context(), t, "", "load", "orders", file, "--skip", skip, "--server", gate.URL)
	}
	isDown.Store(true)
	goOn().fails("--skip "+skip, "may be loaded too").exits(statusFailed)
	isDown.Store(false)
	goOn().fails("line 1002: the row has 2019 bytes", "1 row rejected")
	s.wantQuery("SELECT count(*) AS n, count(DISTINCT id) = 1000 AS whole FROM orders", "n LONG, whole BOOLEAN", "[[1000,true]]")
}

func TestShellsCompleteTablesFormatsAndFiles(t *testing.T) {
	s := withOrders(t)
	for line, want := range map[string]string{
		"load --server URL or": "orders :4", "rebuild --server URL o": "orders :4", "load --server URL orders a": ":0",
		"sql --format c": "csv", "load t --date-order d": "dmy", "apply a": "json :8",
	} {
		runCommand(t.Context(), t, "", strings.Fields("__complete "+strings.Replace(line, "URL", s.url, 1))...).succeeds(want)
	}
}

func TestLoadKeepsWhatADumpTellsApart(t *testing.T) {
	s := withOrders(t)
	dir := writeFiles(t, "dump", "id,note\n2,\"\"\n3,\n4, a \n", "quoted", "\"id\",\"note\"\n\"5\",\"\"\n")
	dump := filepath.Join(dir, "dump")
	s.gamay("load", "orders", dump).succeeds(`line 2: "" was read as NULL`, "set --dialect to postgres")
	s.gamay("load", "orders", filepath.Join(dir, "quoted")).succeeds().without("warning")
	s.gamay("load", "orders", dump, "--dialect", "postgres", "--input-format", "TSV").succeeds().without("warning")
	s.wantQuery("SELECT * FROM orders WHERE id > 1 ORDER BY id", "id LONG, note STRING", `[[2,""],[3,null],[4," a "],[5,null]]`)
	s.gamay("load", "orders", dump, "--input-format", "xlsx").fails("--input-format: expected one of json, csv, parquet, avro")
}
