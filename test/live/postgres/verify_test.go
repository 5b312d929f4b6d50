package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gamay-db/gamay/test/internal/gamay"
)

// mirrored returns a rig that has copied all of its tables.
func mirrored(t *testing.T, statements ...string) *rig {
	r := newRig(t, statements...)
	r.mirror("public.*")
	return r
}

func (r *rig) verify(status int, args ...string) string {
	r.Helper()
	output, err := r.server().Verify(ctx, status, args...)
	r.check(err)
	return output
}

func (r *rig) verified(args ...string) gamay.Verified {
	r.Helper()
	report, err := r.server().Verified(ctx, args...)
	r.check(err)
	return report
}

func (r *rig) spoil(table string, messages ...string) {
	r.Helper()
	r.check(r.server().Spoil(ctx, table, messages...))
}

func deletion(key string) string { return `{"op":"d","before":` + key + `}` }

// keepWriting runs statements over and over, until the function that it returns is called.
func (r *rig) keepWriting(statements ...string) (stop func()) {
	writing, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for i := 0; writing.Err() == nil; i++ {
			if _, err := r.db.ExecContext(ctx, statements[i%len(statements)]); err != nil {
				r.Error(err)
				return
			}
			time.Sleep(5 * time.Millisecond) // leaves the processor to what is being tested
		}
	}()
	return func() { cancel(); <-done }
}

func TestVerifyAMillionRows(t *testing.T) {
	r := mirrored(t, `
		CREATE TABLE orders (id bigint PRIMARY KEY, status text, total numeric(10,2), placed timestamptz);
		INSERT INTO orders SELECT n, 'NEW', n / 100.0, timestamptz '2024-01-01' + n * interval '1 second' FROM generate_series(1, 1000000) n`)
	r.gives("SELECT count(*) FROM orders", "[[1000000]]")
	r.spoil("orders", `{"id":421,"status":"NEW","total":4.22,"placed":"2024-01-01 00:07:01"}`, deletion(`{"id":777777}`), `{"id":2000001}`)

	began := time.Now()
	r.says(r.verify(1, "orders"), "changed   id=421\n            total is 4.22 here, and 4.21 in the source\n",
		"missing   id=777777\n", "extra     id=2000001\n", "1000000 rows in 4 columns: 1 changed, 1 missing, 1 extra")
	t.Log("a million rows were verified in", time.Since(began))

	// The spoiled keys are odd. The key 2 is rewritten by every statement.
	const hot, even = "UPDATE orders SET total = total + 1 WHERE id = 2; ", "(SELECT 4 + 2 * (random() * 600000)::int)"
	defer r.keepWriting(
		hot+"UPDATE orders SET status = md5(random()::text) WHERE id = "+even,
		hot+"DELETE FROM orders WHERE id = "+even,
		hot+"INSERT INTO orders VALUES ("+even+", 'LATE') ON CONFLICT DO NOTHING")()
	const spoiled = "changed id=421; missing id=777777; extra id=2000001"
	if report := r.verified("orders", "--repair", "--patience", "3m"); report.Findings() != spoiled || report.Repaired != 3 || report.InFlight == 0 {
		t.Errorf("under writes, the repair gave %+v", report)
	}
	r.gives("SELECT id, total FROM orders WHERE id IN (421, 777777, 2000001) ORDER BY id", `[[421,"4.21"],[777777,"7777.77"]]`)
}

// typeSamples has values of each type, of which the first is never NULL to Gamay.
var typeSamples = [][]string{
	{"smallint", "-32768"}, {"integer", "2147483647"}, {"bigint", "-9223372036854775808"}, {"oid", "4294967295"}, {"boolean", "t", "f"},
	{"real", "0.1", "-0", "NaN", "-Infinity", "1e-45", "16777216"}, {"double precision", "0.1", "-0", "NaN", "Infinity", "5e-324", "1e23"},
	{"numeric", "1.500", "-0.000", "NaN", "1e40", "-1e-30", "1200"}, {"numeric(8,2)", "0.10"}, {"money", "-1234.50"},
	{"text", "", "null", `"quoted" \ back`, "tab\tline\n\b\f\r\x01\x7f", "葡萄 🍇\u2028", " padded "}, {"varchar(8)", "é"}, {"char(4)", "ab"}, {"name", "a"},
	{"bytea", `\x00ff`, `\x`}, {"uuid", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"}, {"mood", "so so"}, {"positive", "7"},
	{"date", "2024-02-29", "0044-03-15 BC", "infinity", "-infinity", "12000-01-01"},
	{"timestamp", "1969-12-31 23:59:59.999999", "infinity", "0001-01-01", "9999-12-31 23:59:59.000001"},
	{"timestamptz", "2024-01-01 00:00:00.5+05:30", "-infinity", "1800-01-01"},
	{"time", "24:00", "08:30:00.25"}, {"timetz", "08:30+02"}, {"interval", "1 year 2 months -3 days 00:00:04.5"},
	{"inet", "192.0.2.7"}, {"cidr", "2001:db8::/32"}, {"macaddr", "08:00:2b:01:02:03"}, {"bit(1)", "1"}, {"varbit", "0101"},
	{"int4range", "[1,5]", "empty"}, {"point", "(0.1,2)"}, {"tsvector", "a:1 b"}, {"xml", "<a>b</a>"}, {"pair", "(1,a)", "(,)", "(1,)"},
	{"jsonb", `{"bb": 1.50, "a": [1e3, null, "x, y: z\n"], "é": {}}`, "null", `"text"`, `"{}"`, "[]", "12345678901234567890.10"},
	{"json", ` { "b" : 1E-2, "a":"\u00e9\/", "b": -0 } `, "null", `"a  b"`},
	{"integer[]", "{1,NULL,-2}", "{}", "{NULL}", "[0:1]={5,6}"}, {"text[]", `{"a,b","","\"",NULL,"NULL"}`}, {"char(2)[]", "{a}"},
	{"float8[]", "{0.1,NaN,-0,Infinity}"}, {"real[]", "{0.1}"}, {"numeric[]", "{1.50,NaN}"}, {"boolean[]", "{t,f}"}, {"bytea[]", `{"\\x00","\\x"}`},
	{"timestamptz[]", "{2024-01-01 00:00:00.000001+01,infinity}"}, {"date[]", "{2024-02-29}"}, {"uuid[]", "{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}"},
	{"mood[]", `{"so so"}`}, {"positive[]", "{1,2}"}, {"integer[][]", "{{1,2},{3,NULL}}"}, {"jsonb[]", `{"{\"a\": 1}","2"}`},
}

func TestVerifyEveryType(t *testing.T) {
	const rows = 7 // the last is all NULL
	columns, inserts := "id int PRIMARY KEY", make([]string, rows)
	for i, samples := range typeSamples {
		columns += fmt.Sprintf(`, "c%d ""%s" %s`, i, strings.Trim(samples[0], "[]"), samples[0])
		for row := range inserts {
			if inserts[row] += ", "; row+1 < len(samples) {
				inserts[row] += "'" + strings.ReplaceAll(samples[row+1], "'", "''") + "'"
			} else {
				inserts[row] += "NULL"
			}
		}
	}
	statements := []string{"CREATE TYPE mood AS ENUM ('so so'); CREATE DOMAIN positive AS int CHECK (VALUE > 0); " +
		"CREATE TYPE pair AS (n int, s text); CREATE TABLE samples (" + columns + ");" +
		`CREATE TABLE escapes (id int PRIMARY KEY, doc json, twice int GENERATED ALWAYS AS (2 * id) STORED);
		 INSERT INTO escapes VALUES (1, '{"b": "\u0000", "a": "\ud83c\udf47"}')`}
	var blanks []string
	for row, values := range inserts {
		statements, blanks = append(statements, fmt.Sprintf("INSERT INTO samples VALUES (%d%s)", row, values)), append(blanks, fmt.Sprintf(`{"id":%d}`, row))
	}
	r := mirrored(t, statements...)
	if report := r.verified("samples"); report.SourceRows != rows || report.InFlight+len(report.NotCompared)+len(report.Notes) > 0 {
		t.Errorf("not all was settled by checksums: %+v", report)
	}
	r.says(r.verify(0, "escapes"), "1 of the rows were compared by their values", "not compared: public.escapes.twice: it is generated")

	const everything = "SELECT * FROM samples ORDER BY id"
	before, err := r.rows(everything)
	r.check(err)
	r.spoil("samples", blanks...)
	if report := r.verified("samples", "--repair"); report.Repaired != rows-1 || len(report.Keys[0].Columns) != len(typeSamples) {
		t.Errorf("blanking every column gave %+v", report)
	}
	r.gives(everything, before)
}

func TestVerifyEveryKindOfKey(t *testing.T) {
	kinds := []struct{ table, columns, values, extra string }{
		{"skewed", "a bigint", "CASE WHEN n % 50 = 1 THEN -9223372036854775807 + n - 2 ELSE n * n * n END", `{"a":9223372036854775807}`},
		{"collated", `a text COLLATE "en-x-icu"`, `(ARRAY['a', 'B', 'é', '_', '''\'])[n % 5 + 1] || n`, `{"a":"nul\u0000"}`},
		{"bytewise", `a varchar(9) COLLATE "C"`, `(ARRAY['a', 'B', 'é', '🍇', '''\'])[n % 5 + 1] || n`, `{"a":"longer than nine"}`},
		{"caseless", "a citext", "(ARRAY['a', 'B'])[n % 2 + 1] || n", `{"a":"A2"}`},
		{"padded", "a char(5)", "n", `{"a":"2"}`},
		{"uuids", "a uuid", "md5(n::text)::uuid", `{"a":"no uuid"}`},
		{"binaries", "a bytea", "sha256(n::text::bytea)", `{"a":""}`},
		{"composite", "a smallint, b timestamptz, c numeric", "n % 3, CASE WHEN n % 7 = 0 THEN 'infinity' ELSE timestamptz '1969-12-31 23:59:59.9999' + n % 11 * interval '20 us' END, n / -8.0",
			`{"a":100000,"b":0,"c":1}`},
		{"mixed", "a date, b level, c bool", "date '2024-01-01' + n / 4, (ARRAY['low', 'high'])[n % 2 + 1]::level, n % 4 > 1", `{"a":"2024-01-02 12:00:00","b":"low","c":true}`},
	}
	statements := []string{"CREATE EXTENSION IF NOT EXISTS citext; CREATE TYPE level AS ENUM ('low', 'high')"}
	keyOf := func(columns string) string { return "a, b, c"[:1+3*strings.Count(columns, ", ")] }
	for _, k := range kinds {
		statements = append(statements, fmt.Sprintf(`CREATE TABLE %s (n int, %s, PRIMARY KEY (%s));
			INSERT INTO %[1]s SELECT n, %[4]s FROM generate_series(1, 120) n`, k.table, k.columns, keyOf(k.columns), k.values))
	}
	statements = append(statements, `CREATE TABLE parted (a int PRIMARY KEY, n int) PARTITION BY HASH (a);
		CREATE TABLE part0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
		CREATE TABLE part1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
		INSERT INTO parted SELECT n, n FROM generate_series(1, 120) n`)
	kinds = append(kinds, struct{ table, columns, values, extra string }{table: "parted", columns: "a int", extra: `{"a":0}`})
	r := mirrored(t, statements...)
	for _, k := range kinds {
		stored := func(n int) string { // its key, as a message has it
			answer, err := r.server().Query(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE n = %d", keyOf(k.columns), k.table, n), "waitForSource=true")
			r.check(err)
			var members []string
			for i, name := range answer.DataSchema.ColumnNames {
				members = append(members, fmt.Sprintf("%q:%s", name, answer.Rows[0][i]))
			}
			return "{" + strings.Join(members, ",") + "}"
		}
		r.spoil(k.table, stored(33), deletion(stored(101)), k.extra)
		report := r.verified(k.table, "--repair", "--range-rows", "13", "--settle", "1ms")
		var found []string
		for _, f := range report.Keys {
			found = append(found, f.Kind)
		}
		if slices.Sort(found); strings.Join(found, " ") != "changed extra missing" || report.SourceRows != 120 || report.InFlight > 0 {
			t.Errorf("the repair of %s gave %+v", k.table, report)
		}
		r.gives("SELECT count(*), sum(n) FROM "+k.table, "[[120,7260]]")
	}
}

func TestVerifyIsNotMisledByHiddenRows(t *testing.T) {
	r := mirrored(t, `CREATE TABLE notes (id int PRIMARY KEY); INSERT INTO notes VALUES (1), (2);
		CREATE ROLE auditor LOGIN; GRANT SELECT ON notes TO auditor`)
	args := []string{"notes", "--repair", "--source", strings.Replace(r.url, "shop@", "auditor@", 1)}
	r.says(r.verify(0, args...), "2 rows in 1 column: equal")
	r.exec("ALTER TABLE notes ENABLE ROW LEVEL SECURITY")
	r.says(r.verify(4, args...), "row-level security")
	r.gives("SELECT count(*) FROM notes", "[[2]]")
}
