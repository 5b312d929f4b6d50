package pg

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestValuesAsJSON(t *testing.T) {
	types := map[uint32]typeRow{
		790: {Scale: 2}, 1: {Element: 23}, 2: {Element: 25}, 3: {Element: 603, Delimiter: ";"}, 4: {Base: 5}, 5: {Element: 6}, 6: {Base: 1700},
		7: {Element: 3802}, 8: {Element: 1}, 9: {Element: 17},
	}
	for _, c := range []struct {
		oid                uint32
		column, text, want string
	}{
		{16, "BOOLEAN", "f", "false"},
		{20, "LONG", "-9223372036854775808", "-9223372036854775808"},
		{701, "DOUBLE", "1e+100", "1e+100"},
		{701, "DOUBLE", "-Infinity", `"-Infinity"`},
		{1700, "BIG_DECIMAL", "NaN", `"NaN"`},
		{790, "BIG_DECIMAL", "-$1,234.50", "-1234.50"},
		{790, "BIG_DECIMAL", "(0,05 €)", "-0.05"},
		{17, "BYTES", `\x00ff`, `"00ff"`},
		{25, "STRING", "a\"\\\n", `"a\"\\\n"`},
		{25, "STRING", "", `""`},
		{114, "JSON", `{"a": 1}`, `"{\"a\": 1}"`},
		{1082, "TIMESTAMP", "2024-02-29", `"2024-02-29"`},
		{1184, "TIMESTAMP", "2024-02-29 01:02:03.5+00", `"2024-02-29T01:02:03.5Z"`},
		{1114, "TIMESTAMP", "-infinity", startOfTime},
		{1184, "TIMESTAMP", "0001-12-31 23:59:59.5+00 BC", "-62135596800500000e-3"},
		{1082, "TIMESTAMP", "10000-01-01", "253402300800000000e-3"},
		{1082, "TIMESTAMP", "5874897-12-31", `"5874897-12-31"`},
		{1, "INT_ARRAY", "{}", "[]"},
		{1, "INT_ARRAY", "[0:1][1:2]={{1,NULL},{3,4}}", "[[1,null],[3,4]]"},
		{2, "STRING_ARRAY", `{a,"NULL","","{,\"\\}"}`, `["a","NULL","","{,\"\\}"]`},
		{3, "STRING_ARRAY", "{(1,1),(0,0);(2,2),(0,0)}", `["(1,1),(0,0)","(2,2),(0,0)"]`},
		{4, "BIG_DECIMAL_ARRAY", "{1.50,NaN}", "[1.50,null]"},
		{7, "JSON", `{"{\"a\": 1}",2}`, `[{"a": 1},2]`},
		{8, "JSON", `{"{1,2}"}`, "[[1,2]]"},
		{9, "BYTES_ARRAY", `{"\\x01"}`, `["01"]`},
		{99999, "STRING", "[1,6)", `"[1,6)"`},
	} {
		typ := typeOf(c.oid, types)
		if got := string(typ.AppendJSON(nil, []byte(c.text))); got != c.want || typ.Column().String() != c.column {
			t.Errorf("%s gives %s %s; want %s %s", c.text, typ.Column(), got, c.column, c.want)
		}
	}
	if yen := (Type{kind: asMoney}); string(yen.AppendJSON(nil, []byte("￥1,200"))) != "1200" || string(yen.AppendJSON(nil, nil)) != "null" {
		t.Error("money without decimals is read wrongly")
	}
}

func TestFields(t *testing.T) {
	columns := []Column{{Name: "a b"}, {Name: "A_B"}, {Name: "a_b_2"}, {Name: "$docId"}, {Name: "__key"}, {Name: "größe"}}
	Complete(columns, nil)
	var fields []string
	for _, c := range columns {
		fields = append(fields, c.Field)
	}
	if want := []string{"a_b", "A_B_2", "a_b_2_2", "c$docId", "c__key", "größe"}; !slices.Equal(fields, want) {
		t.Errorf("got %q; want %q", fields, want)
	}
}

func TestOnlyAGivenPasswordIsUsedAndNoneIsShown(t *testing.T) {
	t.Setenv("PGPASSWORD", "ambient")
	for address, want := range map[Address]string{
		{URL: "postgres://u@h/d"}:                                      "",
		{URL: "postgres://u:p%40ss@h/d"}:                               "p@ss",
		{URL: "postgresql://h/d?user=u&password=p&options=-c%20a%3Db"}: "p",
		{URL: "postgres://u:old@h/d", Password: "new"}:                 "new",
	} {
		if config, err := address.config(); err != nil || config.Password != want || config.RuntimeParams["TimeZone"] != "UTC" {
			t.Errorf("%s gives %+v, %v", address.URL, config, err)
		}
	}
	for _, url := range []string{
		"mysql://u:hunter2@h", "postgres://u:hunter2@h:port/d", "postgres://:hunter2@h/d", "postgres://u:hunter2@/d", "postgres://u:hunter2@h/d?passfile=x",
		"postgres://u@h/d?sslpassword=hunter2&sslmode=what", "host=h password=hunter2",
	} {
		if _, err := (Address{URL: url}).config(); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %v", url, err)
		}
	}
}

func TestDrift(t *testing.T) {
	add := func(t *Table, c Column) { c.Number = 3; t.Columns = append(t.Columns, c) }
	for i, c := range []struct {
		want   string
		change func(*Table)
	}{
		{"", func(t *Table) { add(t, Column{Field: "c"}) }},
		{"", func(t *Table) { add(t, Column{Field: "unwanted", Backfilled: true}) }},
		{"", func(t *Table) { t.Columns = t.Columns[:1] }},
		{"", func(t *Table) { t.Columns[1].Version = "2" }},
		{"", func(t *Table) { t.Leaves[0].File++ }},
		{"", func(t *Table) { t.Leaves = append(t.Leaves, Leaf{OID: 2}) }},
		{"added with a default", func(t *Table) { add(t, Column{Field: "c", Backfilled: true}) }},
		{"added with a default", func(t *Table) { add(t, Column{Field: "c"}); t.Leaves[0].File++ }},
		{"added again", func(t *Table) { t.Columns = t.Columns[:1]; add(t, Column{Field: "b"}) }},
		{"renamed", func(t *Table) { t.Columns[1].Field = "c" }},
		{"values rewritten", func(t *Table) { t.Columns[1].Version = "2"; t.Leaves[0].File++ }},
		{"detached", func(t *Table) { t.Leaves = nil }},
		{"truncated", func(t *Table) { t.Partitioned = true; t.Leaves[0].File++ }},
	} {
		table := &Table{Columns: []Column{{Number: 1, Field: "a"}, {Number: 2, Field: "b"}}, Leaves: []Leaf{{OID: 1, File: 1}}}
		before := table.Shape(Shape{})
		c.change(table)
		got, attached := table.Drift(before, func(field string) bool { return field != "unwanted" })
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") || attached != nil {
			t.Errorf("case %d gives %q, %v; want %q", i, got, attached, c.want)
		}
	}
}

func TestEachMissingPrerequisiteHasARemedy(t *testing.T) {
	problems := fmt.Sprint(Server{Version: 13, WALLevel: "replica", Standby: true, Role: "app"}.Check())
	for _, remedy := range []string{"upgrade to 14", "the primary", "wal_level = logical", `ALTER ROLE "app" REPLICATION`, "max_replication_slots", "max_wal_senders"} {
		if !strings.Contains(problems, remedy) || strings.Contains(problems, "\n") { // which the command would print escaped
			t.Errorf("%q is not in one line of %s", remedy, problems)
		}
	}
	if err := (Server{Version: 14, WALLevel: "logical", Replicates: true, FreeSlots: 1, FreeSenders: 1}).Check(); err != nil {
		t.Error(err)
	}
}
