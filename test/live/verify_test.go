package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gamay-db/gamay/test/internal/stack"
)

func postgresURL() string {
	c := live.Postgres.Connector
	return fmt.Sprintf("postgres://shop@%s:%s/shop?sslmode=disable", c["database.hostname"], c["database.port"])
}

type verified struct {
	SourceRows, Repaired, InFlight int
	Keys                           []struct {
		Key, Kind string
		Columns   []struct{ Column, Source, Gamay string }
	}
	NotCompared []struct{ Column, Reason string }
	Notes       []string
}

// findings lists each key after its kind.
func (v verified) findings() string {
	var lines []string
	for _, f := range v.Keys {
		lines = append(lines, f.Kind+" "+f.Key)
	}
	return strings.Join(lines, "; ")
}

// verifyText runs gamay verify, which must exit with the status.
func (s *server) verifyText(t *testing.T, status int, args ...string) string {
	t.Helper()
	output, err := s.Run(ctx, append([]string{"verify"}, args...)...)
	got := 0
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		got = exit.ExitCode()
	} else {
		check(t, err)
	}
	if got != status {
		t.Fatalf("gamay verify %s exited with %d; want %d. It printed:\n%.6000s", strings.Join(args, " "), got, status, output)
	}
	return output
}

func (s *server) verify(t *testing.T, status int, args ...string) (report verified) {
	t.Helper()
	check(t, json.NewDecoder(strings.NewReader(s.verifyText(t, status, append(args, "--json")...))).Decode(&report))
	return report
}

// spoil changes the table behind its source's back.
func (s *server) spoil(t *testing.T, table string, lines ...string) {
	t.Helper()
	if rejected, err := s.Push(ctx, table, []byte(strings.Join(lines, "\n"))); err != nil || rejected > 0 {
		t.Fatalf("%d pushes were rejected: %v", rejected, err)
	}
}

func deletion(key string) string { return `{"op":"d","before":` + key + `}` }

// mirroring creates tables in a schema of their own, and returns a server that has copied them.
func mirroring(t *testing.T, schema string, statements ...string) *server {
	t.Helper()
	execute(t, live.Postgres, append([]string{"CREATE SCHEMA " + schema}, statements...)...)
	s := serve(t, schema)
	_, err := s.Run(ctx, "mirror", postgresURL(), "--tables", schema+".*")
	check(t, err)
	t.Cleanup(func() { // which drops the slot
		var list struct{ Tables []string }
		check(t, json.Unmarshal(must(s.Get(ctx, "/tables")), &list))
		for _, table := range list.Tables {
			_, err := s.Delete(ctx, "/tables/"+table)
			check(t, err)
		}
	})
	return s
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is not in:\n%s", part, got)
		}
	}
}

// keepWriting runs statements over and over, until the function that it returns is called.
func keepWriting(t *testing.T, statements ...string) (stop func()) {
	writing, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for i := 0; writing.Err() == nil; i++ {
			if _, err := live.Postgres.ExecContext(ctx, statements[i%len(statements)]); err != nil {
				t.Error(err)
				return
			}
			time.Sleep(5 * time.Millisecond) // leaves the processor to what is being tested
		}
	}()
	return func() { cancel(); <-done }
}

func TestVerifyAMillionRows(t *testing.T) {
	s := mirroring(t, "million", `
		CREATE TABLE million.orders (id bigint PRIMARY KEY, status text, total numeric(10,2), placed timestamptz);
		INSERT INTO million.orders SELECT n, 'NEW', n / 100.0, timestamptz '2024-01-01' + n * interval '1 second' FROM generate_series(1, 1000000) n`)
	check(t, stack.Await(ctx, s.gives("orders", "SELECT count(*) FROM orders", "[[1000000]]")))
	s.spoil(t, "orders", `{"id":421,"status":"NEW","total":4.22,"placed":"2024-01-01 00:07:01"}`, deletion(`{"id":777777}`), `{"id":2000001}`)

	began := time.Now()
	wantText(t, s.verifyText(t, 1, "orders"), "changed   id=421\n            total is 4.22 here, and 4.21 in the source\n",
		"missing   id=777777\n", "extra     id=2000001\n", "1000000 rows in 4 columns: 1 changed, 1 missing, 1 extra")
	t.Log("a million rows were verified in", time.Since(began))

	// The spoiled keys are odd. The key 2 is rewritten by every statement.
	const hot, even = "UPDATE million.orders SET total = total + 1 WHERE id = 2; ", "(SELECT 4 + 2 * (random() * 600000)::int)"
	defer keepWriting(t,
		hot+"UPDATE million.orders SET status = md5(random()::text) WHERE id = "+even,
		hot+"DELETE FROM million.orders WHERE id = "+even,
		hot+"INSERT INTO million.orders VALUES ("+even+", 'LATE') ON CONFLICT DO NOTHING")()
	const spoiled = "changed id=421; missing id=777777; extra id=2000001"
	if report := s.verify(t, 0, "orders", "--repair", "--patience", "3m"); report.findings() != spoiled || report.Repaired != 3 || report.InFlight == 0 {
		t.Errorf("under writes, the repair gave %+v", report)
	}
	check(t, s.gives("orders", "SELECT id, total FROM orders WHERE id IN (421, 777777, 2000001) ORDER BY id", `[[421,"4.21"],[777777,"7777.77"]]`)(ctx))
}

// typeSamples has values of each type, of which the first is never NULL to Gamay.
var typeSamples = [][]string{
	{"smallint", "-32768"}, {"integer", "2147483647"}, {"bigint", "-9223372036854775808"}, {"oid", "4294967295"}, {"boolean", "t", "f"},
	{"real", "0.1", "-0", "NaN", "-Infinity", "1e-45", "16777216"}, {"double precision", "0.1", "-0", "NaN", "Infinity", "5e-324", "1e23"},
	{"numeric", "1.500", "-0.000", "NaN", "1e40", "-1e-30", "1200"}, {"numeric(8,2)", "0.10"}, {"money", "-1234.50"},
	{"text", "", "null", `"quoted" \ back`, "tab\tline\n\b\f\r\x01\x7f", "葡萄 🍇\u2028", " padded "}, {"varchar(8)", "é"}, {"char(4)", "ab"}, {"name", "a"},
	{"bytea", `\x00ff`, `\x`}, {"uuid", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"}, {"types.mood", "so so"}, {"types.positive", "7"},
	{"date", "2024-02-29", "0044-03-15 BC", "infinity", "-infinity", "12000-01-01"},
	{"timestamp", "1969-12-31 23:59:59.999999", "infinity", "0001-01-01", "9999-12-31 23:59:59.000001"},
	{"timestamptz", "2024-01-01 00:00:00.5+05:30", "-infinity", "1800-01-01"},
	{"time", "24:00", "08:30:00.25"}, {"timetz", "08:30+02"}, {"interval", "1 year 2 months -3 days 00:00:04.5"},
	{"inet", "192.0.2.7"}, {"cidr", "2001:db8::/32"}, {"macaddr", "08:00:2b:01:02:03"}, {"bit(1)", "1"}, {"varbit", "0101"},
	{"int4range", "[1,5]", "empty"}, {"point", "(0.1,2)"}, {"tsvector", "a:1 b"}, {"xml", "<a>b</a>"}, {"types.pair", "(1,a)", "(,)", "(1,)"},
	{"jsonb", `{"bb": 1.50, "a": [1e3, null, "x, y: z\n"], "é": {}}`, "null", `"text"`, `"{}"`, "[]", "12345678901234567890.10"},
	{"json", ` { "b" : 1E-2, "a":"\u00e9\/", "b": -0 } `, "null", `"a  b"`},
	{"integer[]", "{1,NULL,-2}", "{}", "{NULL}", "[0:1]={5,6}"}, {"text[]", `{"a,b","","\"",NULL,"NULL"}`}, {"char(2)[]", "{a}"},
	{"float8[]", "{0.1,NaN,-0,Infinity}"}, {"real[]", "{0.1}"}, {"numeric[]", "{1.50,NaN}"}, {"boolean[]", "{t,f}"}, {"bytea[]", `{"\\x00","\\x"}`},
	{"timestamptz[]", "{2024-01-01 00:00:00.000001+01,infinity}"}, {"date[]", "{2024-02-29}"}, {"uuid[]", "{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}"},
	{"types.mood[]", `{"so so"}`}, {"types.positive[]", "{1,2}"}, {"integer[][]", "{{1,2},{3,NULL}}"}, {"jsonb[]", `{"{\"a\": 1}","2"}`},
}

func TestVerifyEveryType(t *testing.T) {
	const rows = 7 // the last is all NULL
	columns, inserts := "id int PRIMARY KEY", make([]string, rows)
	for i, samples := range typeSamples {
		columns += fmt.Sprintf(`, "c%d ""%s" %s`, i, strings.Trim(samples[0], "[]"), samples[0])
		for row := range inserts {
			if inserts[row] += ", "; row+1 < len(samples) {
				inserts[row] += quote(samples[row+1])
			} else {
				inserts[row] += "NULL"
			}
		}
	}
	statements := []string{"CREATE TYPE types.mood AS ENUM ('so so'); CREATE DOMAIN types.positive AS int CHECK (VALUE > 0); " +
		"CREATE TYPE types.pair AS (n int, s text); CREATE TABLE types.samples (" + columns + ");" +
		`CREATE TABLE types.escapes (id int PRIMARY KEY, doc json, twice int GENERATED ALWAYS AS (2 * id) STORED);
		 INSERT INTO types.escapes VALUES (1, '{"b": "\u0000", "a": "\ud83c\udf47"}')`}
	var blanks []string
	for row, values := range inserts {
		statements, blanks = append(statements, fmt.Sprintf("INSERT INTO types.samples VALUES (%d%s)", row, values)), append(blanks, fmt.Sprintf(`{"id":%d}`, row))
	}
	s := mirroring(t, "types", statements...)
	if report := s.verify(t, 0, "samples"); report.SourceRows != rows || report.InFlight+len(report.NotCompared)+len(report.Notes) > 0 {
		t.Errorf("not all was settled by checksums: %+v", report)
	}
	wantText(t, s.verifyText(t, 0, "escapes"), "1 of the rows were compared by their values", "not compared: types.escapes.twice: it is generated")

	const everything = "SELECT * FROM samples ORDER BY id"
	before := toJSON(must(s.query(ctx, "samples", everything)).Rows)
	s.spoil(t, "samples", blanks...)
	if report := s.verify(t, 0, "samples", "--repair"); report.Repaired != rows-1 || len(report.Keys[0].Columns) != len(typeSamples) {
		t.Errorf("blanking every column gave %+v", report)
	}
	if after := toJSON(must(s.query(ctx, "samples", everything)).Rows); after != before {
		t.Errorf("the repair has left\n%s\nin place of\n%s", after, before)
	}
}

func TestVerifyEveryKindOfKey(t *testing.T) {
	kinds := []struct{ table, columns, values, extra string }{
		{"skewed", "a bigint", "CASE WHEN n % 50 = 1 THEN -9223372036854775807 + n - 2 ELSE n * n * n END", `{"a":9223372036854775807}`},
		{"collated", `a text COLLATE "en-x-icu"`, `(ARRAY['a', 'B', 'é', '_', '''\'])[n % 5 + 1] || n`, `{"a":"nul\u0000"}`},
		{"bytewise", `a varchar(9) COLLATE "C"`, `(ARRAY['a', 'B', 'é', '🍇', '''\'])[n % 5 + 1] || n`, `{"a":"longer than nine"}`},
		{"caseless", "a public.citext", "(ARRAY['a', 'B'])[n % 2 + 1] || n", `{"a":"A2"}`},
		{"padded", "a char(5)", "n", `{"a":"2"}`},
		{"uuids", "a uuid", "md5(n::text)::uuid", `{"a":"no uuid"}`},
		{"binaries", "a bytea", "sha256(n::text::bytea)", `{"a":""}`},
		{"composite", "a smallint, b timestamptz, c numeric", "n % 3, CASE WHEN n % 7 = 0 THEN 'infinity' ELSE timestamptz '1969-12-31 23:59:59.9999' + n % 11 * interval '20 us' END, n / -8.0",
			`{"a":100000,"b":0,"c":1}`},
		{"mixed", "a date, b keys.level, c bool", "date '2024-01-01' + n / 4, (ARRAY['low', 'high'])[n % 2 + 1]::keys.level, n % 4 > 1", `{"a":"2024-01-02 12:00:00","b":"low","c":true}`},
	}
	statements := []string{"CREATE EXTENSION IF NOT EXISTS citext; CREATE TYPE keys.level AS ENUM ('low', 'high')"}
	keyOf := func(columns string) string { return "a, b, c"[:1+3*strings.Count(columns, ", ")] }
	for _, k := range kinds {
		statements = append(statements, fmt.Sprintf(`CREATE TABLE keys.%s (n int, %s, PRIMARY KEY (%s));
			INSERT INTO keys.%[1]s SELECT n, %[4]s FROM generate_series(1, 120) n`, k.table, k.columns, keyOf(k.columns), k.values))
	}
	statements = append(statements, `CREATE TABLE keys.parted (a int PRIMARY KEY, n int) PARTITION BY HASH (a);
		CREATE TABLE keys.part0 PARTITION OF keys.parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
		CREATE TABLE keys.part1 PARTITION OF keys.parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
		INSERT INTO keys.parted SELECT n, n FROM generate_series(1, 120) n`)
	kinds = append(kinds, struct{ table, columns, values, extra string }{table: "parted", columns: "a int", extra: `{"a":0}`})
	s := mirroring(t, "keys", statements...)
	for _, k := range kinds {
		t.Run(k.table, func(t *testing.T) {
			stored := func(n int) object { // its key, as a message has it
				answer := must(s.query(ctx, k.table, fmt.Sprintf("SELECT %s FROM %s WHERE n = %d", keyOf(k.columns), k.table, n)))
				key := object{}
				for i, name := range answer.DataSchema.ColumnNames {
					key[name] = answer.Rows[0][i]
				}
				return key
			}
			s.spoil(t, k.table, toJSON(stored(33)), deletion(toJSON(stored(101))), k.extra)
			report := s.verify(t, 0, k.table, "--repair", "--range-rows", "13", "--settle", "1ms")
			var found []string
			for _, f := range report.Keys {
				found = append(found, f.Kind)
			}
			if slices.Sort(found); strings.Join(found, " ") != "changed extra missing" || report.SourceRows != 120 || report.InFlight > 0 {
				t.Errorf("the repair gave %+v", report)
			}
			check(t, s.gives(k.table, "SELECT count(*), sum(n) FROM "+k.table, "[[120,7260]]")(ctx))
		})
	}
}

// The events are written here, so that they can come in any order. Their positions lie far below the log's end, as those
// of a quiet table's connector do.
func TestVerifyRepairsAmongTheStreamsChanges(t *testing.T) {
	execute(t, live.Postgres, `CREATE SCHEMA mended; CREATE TABLE mended.stock (id int PRIMARY KEY, qty int, counted timestamp, note text);
		INSERT INTO mended.stock SELECT n, 10 * n, '1970-01-01 00:00:01', CASE WHEN n > 1 THEN 'long note' END FROM generate_series(1, 4) n`)
	const topic = "db.mended.stock"
	check(t, live.Kafka.CreateTopic(ctx, topic, 1))
	producer := must(live.Kafka.NewClient(kgo.DefaultProduceTopic(topic)))
	defer producer.Close()
	send := func(op string, id, qty, commit int) {
		image, note := map[string]string{"u": "after", "d": "before"}[op], map[bool]any{true: "long note"}[id > 1]
		check(t, producer.ProduceSync(ctx, &kgo.Record{Key: fmt.Appendf(nil, `{"id":%d}`, id), Value: []byte(toJSON(object{
			"op": op, image: object{"id": id, "qty": qty, "counted": 1000, "note": note},
			"source": object{"connector": "postgresql", "sequence": fmt.Sprintf(`["%d","%d"]`, commit, commit+50)},
		}))}).FirstErr())
	}
	s := serve(t, "stock")
	config := object{"tableName": "stock", "tableType": "REALTIME", "upsertConfig": object{"mode": "FULL"}, "ingestionConfig": object{
		"streamIngestionConfig": streamOf(topic, nil), "transformConfigs": []object{{"columnName": "twice", "transformFunction": "2 * qty"}},
	}}
	check(t, s.CreateTable(ctx, `{"schemaName": "stock", "primaryKeyColumns": ["id"], "enableColumnBasedNullHandling": true, "dimensionFieldSpecs": [
		{"name": "id", "dataType": "STRING"}, {"name": "qty", "dataType": "INT"}, {"name": "counted", "dataType": "LONG"}, {"name": "twice", "dataType": "LONG"},
		{"name": "note", "dataType": "STRING", "notNull": true, "defaultNullValue": "none", "maxLength": 4}]}`, toJSON(config)))
	older := func() {
		send("u", 1, 10, 100)
		send("u", 2, 7, 200)
		send("d", 3, 0, 300)
		send("u", 4, 40, 400)
		send("u", 9, 90, 500)
	}
	older()
	flags := []string{"stock", "--source", postgresURL(), "--settle", "1ms"}
	wantText(t, s.verifyText(t, 0, append(flags, "--repair")...), "1 changed, 1 missing, 1 extra; 3 repaired",
		"not compared: twice: a transform computes it", "counted is compared as milliseconds")
	const query = "SELECT id, qty, twice FROM stock ORDER BY id"
	older()
	check(t, s.gives("stock", query, `[["1",10,20],["2",20,40],["3",30,60],["4",40,80]]`)(ctx))
	send("u", 2, 21, 501)
	send("d", 3, 0, 502)
	send("u", 9, 91, 503)
	check(t, s.gives("stock", query, `[["1",10,20],["2",21,42],["4",40,80],["9",91,182]]`)(ctx))

	// What a connector has yet to read is no difference.
	execute(t, live.Postgres, "SELECT pg_create_logical_replication_slot('stopped', 'pgoutput')", "UPDATE mended.stock SET qty = 0 WHERE id = 1")
	defer execute(t, live.Postgres, "SELECT pg_drop_replication_slot('stopped')")
	wantText(t, s.verifyText(t, 4, append(flags, "--slot", "stopped", "--patience", "1ms")...), `unsettled id="1"`, "nothing reads slot stopped")
	wantText(t, s.verifyText(t, 4, append(flags, "--source-table", "mended.stok")...), "there is no table mended.stok")
}

// verify has gamay verify agree that the tables from PostgreSQL are equal, and then find and mend spoiled rows in them.
func (p plant) verify(t *testing.T) {
	for _, r := range p.routes {
		if r.source.Database != live.Postgres {
			continue
		}
		flags := []string{"--source", postgresURL(), "--slot", r.name, "--settle", "1ms", "--patience", "3m", "--range-rows", "40"}
		for _, tb := range r.tables() {
			if report := r.gamay.verify(t, 0, append(flags, tb.name)...); len(report.NotCompared) > 0 || report.InFlight > 0 {
				t.Errorf("%s, table %s: %+v", r.name, tb.name, report)
			}
		}
		var blanks []string
		for _, row := range must(r.gamay.query(ctx, "items", "SELECT id FROM items ORDER BY id LIMIT 20")).Rows {
			blanks = append(blanks, fmt.Sprintf(`{"id":%s}`, row[0]))
		}
		r.gamay.spoil(t, "items", blanks...)
		if report := r.gamay.verify(t, 0, append(flags, "items", "--repair")...); report.Repaired != len(blanks) {
			t.Errorf("%s: the repair gave %+v", r.name, report)
		}
		r.compare(t, time.Now())
	}
}
