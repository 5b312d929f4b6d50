package postgres

import (
	"fmt"
	"strings"
	"testing"
)

func TestTypesAreTheSameInSnapshotAndStream(t *testing.T) {
	cases := []struct{ typ, literal, want string }{
		{"bool", "true", "true"}, {"smallint", "-32768", "-32768"}, {"int", "2147483647", "2147483647"},
		{"bigint", "-9223372036854775808", "-9223372036854775808"}, {"oid", "4294967295", "4294967295"},
		{"real", "1.1", "1.1"}, {"float8", "0.30000000000000004", "0.30000000000000004"}, {"float8", "NaN", "null"}, {"float8", "-Infinity", `"-Infinity"`},
		{"numeric", "123456789012345678901234567890.123456789", `"123456789012345678901234567890.123456789"`}, {"numeric", "NaN", "null"},
		{"numeric(8,2)", "-0.05", `"-0.05"`}, {"money", "-1234567.89", `"-1234567.89"`}, {"price", "19.99", `"19.99"`},
		{"text", "a \"b\" \\ \t é 🍷", `"a \"b\" \\ \t é 🍷"`}, {"text", "", `""`}, {"text", "__debezium_unavailable_value", `"__debezium_unavailable_value"`},
		{"char(3)", "a", `"a  "`}, {"mood", "so so", `"so so"`}, {"uuid", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11", `"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"`},
		{"bytea", `\x00ff5c`, `"00ff5c"`}, {"bytea", "", `""`}, {"jsonb", `{"a": [1, null]}`, `"{\"a\":[1,null]}"`}, {"json", `"text"`, `"\"text\""`},
		{"date", "2024-02-29", `"2024-02-29 00:00:00.0"`}, {"timestamp", "1969-12-31 23:59:59.123456", `"1969-12-31 23:59:59.123456"`},
		{"timestamptz", "2024-06-01 12:00+05:30", `"2024-06-01 06:30:00.0"`},
		{"time", "23:59:59.5", `"23:59:59.5"`}, {"timetz", "12:00+02", `"12:00:00+02"`}, {"interval", "1 year 2 days -00:00:01.5", `"P1Y2DT-1.5S"`},
		{"int4range", "[1,5]", `"[1,6)"`}, {"tstzrange", "[2024-01-01 00:00Z,)", `"[\"2024-01-01 00:00:00+00\",)"`},
		{"inet", "10.0.0.1/8", `"10.0.0.1/8"`}, {"macaddr", "08002b010203", `"08:00:2b:01:02:03"`}, {"varbit", "1010", `"1010"`}, {"point", "(1,2)", `"(1,2)"`},
		{"int[]", "[0:2]={1,NULL,3}", "[1,3]"}, {"text[]", `{"a,b","NULL","","q\"\\"}`, `["a,b","NULL","","q\"\\"]`}, {"mood[]", `{"so so"}`, `["so so"]`},
		{"price[]", "{1.50}", `["1.5"]`}, {"bool[]", "{t,f}", "[true,false]"}, {"bytea[]", `{"\\x01"}`, `["01"]`}, {"date[]", "{2024-01-02}", `["2024-01-02 00:00:00.0"]`},
		{"int[][]", "{{1,NULL},{3,4}}", `"[[1,null],[3,4]]"`}, {"jsonb[]", `{"{\"a\": 1}"}`, `"[{\"a\":1}]"`}, {"box[]", "{(1,1),(0,0);(2,2),(0,0)}", `["(1,1),(0,0)","(2,2),(0,0)"]`},
	}
	var columns, literals []string
	for i, c := range cases {
		columns, literals = append(columns, fmt.Sprintf("c%d %s", i, c.typ)), append(literals, "'"+c.literal+"'")
	}
	insert := func(id int) string {
		return fmt.Sprintf(`INSERT INTO every VALUES (%d, %s); INSERT INTO every (id) VALUES (-%[1]d);
			INSERT INTO far VALUES (%[1]d, 'infinity', '-infinity', '0044-03-15 12:00 BC', '12024-01-01')`, id, strings.Join(literals, ", "))
	}
	r := newRig(t, "CREATE TYPE mood AS ENUM ('so so'); CREATE DOMAIN price AS numeric(6,2)",
		"CREATE TABLE every (id int PRIMARY KEY, "+strings.Join(columns, ", ")+")",
		"CREATE TABLE far (id int PRIMARY KEY, a timestamptz, b date, c timestamp, d date)", insert(1))
	for _, setting := range []string{
		"DateStyle = 'SQL, DMY'", "TimeZone = 'Asia/Kathmandu'", "IntervalStyle = sql_standard", "bytea_output = escape", "extra_float_digits = -3",
		"client_encoding = LATIN1", "default_transaction_read_only = on", "statement_timeout = 1",
	} {
		r.exec("ALTER DATABASE " + strings.ToLower(t.Name()) + " SET " + setting) // for new sessions, and so not for the test's
	}
	r.mirror("*")
	r.exec(insert(2))
	r.gives("SELECT count(*) FROM every", "[[4]]")
	for i, c := range cases {
		got, err := r.rows(fmt.Sprintf("SELECT c%d FROM every ORDER BY id", i))
		if want := fmt.Sprintf("[[null],[null],[%s],[%[1]s]]", c.want); got != want || err != nil {
			t.Errorf("%s %s gives %s, %v; want %s", c.typ, c.literal, got, err, want)
		}
	}
	r.gives("SELECT count(*), min(a) > max(d), max(b) < min(c), min(CAST(c AS BIGINT)), min(CAST(d AS BIGINT)) FROM far",
		"[[2,true,true,"+r.ask("SELECT (extract(epoch FROM c) * 1000)::int8 || ',' || (extract(epoch FROM d) * 1000)::int8 FROM far LIMIT 1")+"]]")

	r.exec("INSERT INTO every (id, c9) VALUES (3, 'Infinity')")
	r.gives("SELECT count(*) FROM every", "[[4]]")
	rejected, err := r.server().Get(ctx, "/tables/every/rejected")
	r.says(fmt.Sprint(string(rejected), err), `"total":1`, "public.every", "c9")
}

func TestUnchangedLargeValuesFollowTheirRows(t *testing.T) {
	r := newRig(t, `CREATE TABLE docs (id text, part int, n int, body text, raw bytea, doc jsonb, list int[], PRIMARY KEY (id, part));
		ALTER TABLE docs ALTER id SET STORAGE EXTERNAL, ALTER body SET STORAGE EXTERNAL, ALTER raw SET STORAGE EXTERNAL, ALTER doc SET STORAGE EXTERNAL, ALTER list SET STORAGE EXTERNAL`,
		`INSERT INTO docs SELECT id, 1, 0, repeat('é', 9000), decode(repeat('ab', 9000), 'hex'), jsonb_build_object('a', repeat('x', 9000)), array_fill(7, '{3000}')
		FROM unnest(ARRAY['a', 'b', repeat('k', 2200)]) id`,
		"CREATE TABLE whole (LIKE docs INCLUDING ALL); ALTER TABLE whole REPLICA IDENTITY FULL; INSERT INTO whole TABLE docs")
	r.mirror("*")
	for _, table := range []string{"docs", "whole"} {
		r.exec("UPDATE "+table+" SET n = 1", "UPDATE "+table+" SET part = 2; UPDATE "+table+" SET part = 3; UPDATE "+table+" SET part = 1, n = 2 WHERE id <> 'b'")
		const large = ",9000,18000,9000,3000]"
		r.gives("SELECT length(id), part, n, length(body), length(bytesToHex(raw)), length(jsonExtractScalar(doc, '$.a', 'STRING')), arrayLength(list) FROM "+table+" ORDER BY id",
			"[[1,1,2"+large+",[1,3,1"+large+",[2200,1,2"+large+"]")
	}
	r.exec("TRUNCATE docs, whole; INSERT INTO docs VALUES ('new', 1)")
	r.gives("SELECT id FROM docs UNION ALL SELECT id FROM whole", `[["new"]]`)
}

func TestOddNames(t *testing.T) {
	r := newRig(t, `CREATE SCHEMA "O'dd ""s"""; CREATE TABLE "O'dd ""s"""."My Table" ("the id" int PRIMARY KEY, "A" int, a int, "q""'\" int, op text, source text, "$docId" int,
		secret text, twice int GENERATED ALWAYS AS (a * 2) STORED)`, `INSERT INTO "O'dd ""s"""."My Table" VALUES (1, 2, 3, 4, 'd', 's', 5, 'hidden')`)
	r.says(r.mirror("*.*", "--exclude-columns", "secret"), "so it is the_id", "generated columns, so there is no twice")
	r.exec(`INSERT INTO "O'dd ""s"""."My Table" VALUES (2, 2, 3, 4, 't', NULL, 5, 'hidden')`)
	r.gives("SELECT * FROM My_Table ORDER BY the_id", `[[1,2,3,4,"d","s",5],[2,2,3,4,"t",null,5]]`)
	r.exec(`ALTER TABLE "O'dd ""s"""."My Table" DROP op, DROP source; UPDATE "O'dd ""s"""."My Table" SET a = 0`)
	r.gives("SELECT count(op), count(source), sum(a_2) FROM My_Table", "[[0,0,0]]")
}
