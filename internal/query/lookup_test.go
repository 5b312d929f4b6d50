package query

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector/vectortest"
	"github.com/gamay-db/gamay/internal/vfs"
)

const lookupKeys = 60

func uuidOf(n int) string { return fmt.Sprintf("0000000a-0000-4000-8000-%012x", n) }

// keyedBy returns a table with the columns of testSchema, a UUID, a list, and one whose name looks qualified.
func keyedBy(t *testing.T, r *rand.Rand, key []string) cluster {
	text := strings.NewReplacer(`["id"]`, `["`+strings.Join(key, `","`)+`"]`, `{"name":"flag"`,
		`{"name":"uid","dataType":"UUID"},{"name":"tags","dataType":"INT","singleValueField":false},{"name":"t.wide","dataType":"INT"},{"name":"flag"`).Replace(testSchema)
	def, err := schema.Define(text, `{"tableName":"t","tableType":"REALTIME","upsertConfig":{"mode":"FULL"}}`)
	if err != nil {
		t.Fatal(err)
	}
	def.Flush.Rows = 70
	stored, err := table.Open(vfs.NewMem(), "t", def, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = stored.Close() })
	for range 5 {
		var changes []change
		for range 40 {
			c := randomChange(r, lookupKeys)
			if len(c) > 1 {
				c["uid"], c["t.wide"] = uuidOf(r.IntN(lookupKeys)), "5"
			}
			if !slices.ContainsFunc(key, func(name string) bool { _, has := c[name]; return !has }) {
				changes = append(changes, c)
			}
		}
		if err := apply(t.Context(), testTable{stored, def}, changes); err != nil {
			t.Fatal(err)
		}
	}
	snapshot, err := stored.Pin()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(snapshot.Release)
	return clusterOf(snapshot)
}

// randomLookup returns a lookup, or something that nearly is one.
func randomLookup(r *rand.Rand, key []string) string {
	rarely := func(usual string, others ...string) string {
		if r.IntN(12) > 0 {
			return usual
		}
		return vectortest.Pick(r, others...)
	}
	var items, conditions []string
	for range 1 + r.IntN(4) {
		item := vectortest.Pick(r, "*", "id", "NOTE", "price AS id", "kind", "exact", "flag", "ratio", "uid", "tags", "small", "wide")
		items = append(items, rarely(item, "t.*", "t.wide", "t.note", "x.note", "x.*", "nothing", "$segmentName", "id + 1", "count(*)"))
	}
	for _, name := range key {
		n := r.IntN(lookupKeys)
		value := map[string]string{
			"id": fmt.Sprint(n), "small": fmt.Sprint(n%12 - 2), "kind": vectortest.Pick(r, "'new'", "'7'", "''"), "uid": "'" + uuidOf(n) + "'",
		}[name]
		value = rarely(value, "NULL", "7", "'7'", "7.0", "7.5", "4294967297", "TRUE", "'x'", strings.ToUpper(value), "small")
		name = rarely(name, "t."+name, "x."+name, strings.ToUpper(name), "wide")
		conditions = append(conditions, rarely(name+" = "+value, value+" = "+name, name+" > "+value, "TRUE", name+" = "+value+" AND "+name+" = 3"))
	}
	return fmt.Sprintf("SELECT %s%s FROM t%s WHERE %s%s", rarely("", "DISTINCT "), strings.Join(items, ", "), rarely("", " x", " x(small)"),
		strings.Join(conditions, rarely(" AND ", " OR ")), rarely("", " LIMIT 0", " LIMIT 1", " OFFSET 1", " ORDER BY 9", " GROUP BY ()", " HAVING FALSE"))
}

func describeResult(result *Result, err error) string {
	if err != nil {
		return err.Error()
	}
	defer result.Release()
	var rows []string
	for _, batch := range result.Batches {
		rows = append(rows, rowsOf(batch, len(result.Names))...)
	}
	s := result.Stats
	return fmt.Sprintf("%v %v %v %v", result.Names, result.Types, rows, []int64{result.Rows, s.Rows, s.TableRows, s.Sealed.Queried, s.Sealed.Matched, s.Consuming.Queried, s.Consuming.Matched})
}

func TestALookupAnswersAsItsPlanDoes(t *testing.T) {
	for _, key := range [][]string{{"id"}, {"small"}, {"kind"}, {"uid"}, {"kind", "small"}} {
		r, e := rand.New(rand.NewPCG(5, 5)), NewEngine(1<<30, 1000)
		c, found := keyedBy(t, r, key), 0
		for range 1000 {
			text := randomLookup(r, key)
			options := Options{MultiStage: r.IntN(2) == 0, NullsAsDefault: r.IntN(3) == 0, Deletes: r.IntN(20) == 0}
			direct, err := e.lookUp(t.Context(), parse(t, text), c, options, c.scatter)
			if direct == nil && err == nil {
				continue
			}
			got := describeResult(direct, err)
			p, err := e.Plan(t.Context(), parse(t, text), c, options)
			if err != nil {
				t.Fatalf("%s gave %s, but its plan %v", text, got, err)
			}
			if want := describeResult(p.Run(t.Context(), c.scatter)); got != want {
				t.Fatalf("%s with %+v:\n got %s\nwant %s", text, options, got, want)
			}
			found += int(direct.Rows)
		}
		if found < 200 || e.pool.Used() != 0 {
			t.Errorf("key %v: lookups found %d rows, and %d bytes are still charged", key, found, e.pool.Used())
		}
	}
}

func TestALookupInAnOldSnapshotFindsTheRowOfThatTime(t *testing.T) {
	stored := openTable(t, "t", `,"upsertConfig":{"mode":"FULL"}`, 100)
	if err := apply(t.Context(), stored, []change{{"id": "1", "small": "1"}}); err != nil {
		t.Fatal(err)
	}
	old, err := stored.Pin()
	if err != nil {
		t.Fatal(err)
	}
	defer old.Release()
	if err := apply(t.Context(), stored, []change{{"id": "1", "small": "2"}}); err != nil {
		t.Fatal(err)
	}
	c := clusterOf(old)
	result, err := NewEngine(1<<20, 10).Answer(t.Context(), parse(t, "SELECT small FROM t WHERE id = 1"), c, Options{}, c.scatter)
	if err != nil || result.Rows != 1 || result.Batches[0].Columns[0].Ints[0] != 1 {
		t.Fatal(describeResult(result, err))
	}
}
