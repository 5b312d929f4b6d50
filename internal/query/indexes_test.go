package query

import (
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vector/vectortest"
	"github.com/gamay-db/gamay/internal/vfs"
)

const indexedSchema = `{"schemaName":"t","enableColumnBasedNullHandling":true,"primaryKeyColumns":["id"],"dimensionFieldSpecs":[
	{"name":"id","dataType":"LONG"},{"name":"rising","dataType":"LONG"},{"name":"customer","dataType":"INT"},{"name":"price","dataType":"DOUBLE"},
	{"name":"exact","dataType":"BIG_DECIMAL"},{"name":"kind","dataType":"STRING"},{"name":"note","dataType":"STRING"},
	{"name":"tags","dataType":"STRING","singleValueField":false},{"name":"sizes","dataType":"INT","singleValueField":false},
	{"name":"doc","dataType":"STRING"}]}`

var indexedColumns = []string{"rising", "customer", "price", "exact", "kind", "note", "tags", "sizes"}

// randomText returns a value or an element of a column, from few values that are common and many that are rare.
func randomText(r *rand.Rand, name string, row int) string {
	n := r.IntN(1 + r.IntN(1<<r.IntN(14)))
	switch name {
	case "rising":
		return fmt.Sprint(row / 3 * 5)
	case "customer", "sizes":
		return fmt.Sprint(n*7 - 20)
	case "price", "exact":
		if name == "price" && r.IntN(50) == 0 {
			return vectortest.Pick(r, "NaN", "-0.0", "Infinity")
		}
		return fmt.Sprint(float64(n-4) / 4)
	case "note":
		return fmt.Sprint("note ", r.IntN(3), " of the long kind ", r.IntN(3000))
	}
	return fmt.Sprint("k", n%400)
}

func indexedDefinition(t testing.TB, indexes string) *schema.Definition {
	def, err := schema.Define(indexedSchema, `{"tableName":"t","tableType":"REALTIME","upsertConfig":{"mode":"FULL"},"tableIndexConfig":{`+indexes+`}}`)
	if err != nil {
		t.Fatal(err)
	}
	def.Flush.Rows = 2500
	return def
}

// loadIndexed returns a table with two sealed segments and a consuming one, all with dead rows and nulls.
func loadIndexed(t testing.TB, r *rand.Rand, indexes string, document func(*rand.Rand) string) *table.Table {
	def := indexedDefinition(t, indexes)
	stored, err := table.Open(vfs.NewMem(), "t", def, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = stored.Close() })
	for _, rows := range [][2]int{{0, 5000}, {5000, 5600}} {
		batch := &table.Batch{Definition: def, Versions: slices.Repeat([]upsert.Version{{Event: true}}, rows[1]-rows[0])}
		for _, c := range def.Columns {
			v := vector.New(c.Type)
			for row := rows[0]; row < rows[1]; row++ {
				switch {
				case c.Name == "id":
					v.AppendInt(int64(min(row, r.IntN(8*row+1))))
				case c.Name != "rising" && r.IntN(12) == 0:
					v.AppendNull()
				case c.Name == "doc":
					v.AppendText(document(r))
				case c.Type.IsList():
					for range r.IntN(4) {
						err = errors.Join(err, v.Elems.AppendParsed(randomText(r, c.Name, row)))
					}
					v.EndList()
				default:
					err = errors.Join(err, v.AppendParsed(randomText(r, c.Name, row)))
				}
			}
			batch.Columns = append(batch.Columns, v)
		}
		ticket, applyErr := stored.Apply(t.Context(), batch)
		if err = errors.Join(err, applyErr, stored.AwaitVisible(t.Context(), ticket)); err == nil && rows[0] == 0 {
			err = stored.Seal(t.Context())
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return stored
}

func pin(t testing.TB, stored *table.Table) cluster {
	snapshot, err := stored.Pin()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(snapshot.Release)
	return clusterOf(snapshot)
}

func emptyDocument(*rand.Rand) string { return "{}" }

func randomIndexes(r *rand.Rand) string {
	some := func() string {
		names := slices.DeleteFunc(slices.Clone(indexedColumns), func(string) bool { return r.IntN(3) == 0 })
		return strings.ReplaceAll(fmt.Sprintf("%q", names), " ", ",")
	}
	return fmt.Sprintf(`"invertedIndexColumns":%s,"rangeIndexColumns":%s,"bloomFilterColumns":%s,"sortedColumn":[%q]`,
		some(), some(), some(), vectortest.Pick(r, indexedColumns[:6]...))
}

func randomIndexedCondition(r *rand.Rand) string {
	name := vectortest.Pick(r, indexedColumns...)
	value := func() string { return "'" + randomText(r, name, r.IntN(6000)) + "'" }
	comparison := func() string {
		return name + vectortest.Pick(r, " = ", " = ", " < ", " <= ", " > ", " >= ", " <> ") + value()
	}
	switch r.IntN(8) {
	case 0:
		return fmt.Sprintf("%s %sIN (%s, %s, %s)", name, vectortest.Pick(r, "", "", "NOT "), value(), value(), value())
	case 1:
		return fmt.Sprintf("%s BETWEEN %s AND %s", name, value(), value())
	case 2:
		return fmt.Sprintf("(%s OR %s AND %s)", comparison(), comparison(), comparison())
	case 3:
		if name != "tags" && name != "sizes" {
			return fmt.Sprintf("%s IN (SELECT %s FROM t WHERE id %% 900 = %d)", name, name, r.IntN(900))
		}
	}
	return comparison()
}

// sameAnswers holds a query to the plan as it was bound, whose scan has no predicates and extracts nothing.
// It reports whether the query had an answer.
func (c cluster) sameAnswers(t *testing.T, e *Engine, text string) bool {
	t.Helper()
	query := parse(t, text)
	want, wantErr := c.plainAnswer(t.Context(), e, query)
	slices.Sort(want)
	check := func(got []string, err error) {
		if slices.Sort(got); (err == nil) != (wantErr == nil) || err == nil && !slices.Equal(got, want) {
			t.Fatalf("%s:\n got %d rows %.300s, %v\nwant %d rows %.300s, %v", text, len(got), fmt.Sprint(got), err, len(want), fmt.Sprint(want), wantErr)
		}
	}
	check(c.answer(t.Context(), e, query))
	if len(text)%3 == 0 { // a third is enough to try the ways in which a scan travels
		check(newServers(t, map[string][]*table.Snapshot{"t": {c.servers[0]["t"]}}).answer(e, text))
	}
	return wantErr == nil
}

func TestIndexesChangeNoAnswer(t *testing.T) {
	engine := NewEngine(1<<30, 1<<20)
	for seed := range uint64(4) {
		r := rand.New(rand.NewPCG(seed, 5))
		stored := loadIndexed(t, r, randomIndexes(r), emptyDocument)
		for range 2 {
			c := pin(t, stored)
			for range 100 {
				text := "SELECT count(*), sum(id) FROM t WHERE " + randomIndexedCondition(r)
				if r.IntN(3) == 0 {
					text += " AND " + randomIndexedCondition(r)
				}
				if !c.sameAnswers(t, engine, text) {
					t.Fatalf("%s fails", text)
				}
			}
			const everything = "SELECT * FROM t"
			before, _ := c.answer(t.Context(), engine, parse(t, everything))
			if err := stored.Compact(t.Context()); err != nil {
				t.Fatal(err)
			}
			after, _ := pin(t, stored).answer(t.Context(), engine, parse(t, everything))
			if slices.Sort(before); len(before) == 0 || !slices.Equal(before, slices.Sorted(slices.Values(after))) {
				t.Fatalf("seed %d: sorting changed the rows", seed)
			}
		}
	}
}

func (c cluster) valuesInFilter(t *testing.T, condition string) (values int64) {
	t.Helper()
	p, err := NewEngine(1<<30, 1<<20).Plan(t.Context(), parse(t, "SELECT count(*) FROM t WHERE "+condition), c, Options{})
	if err != nil {
		t.Fatal(err)
	}
	result, err := p.Run(t.Context(), c.scatter)
	if err != nil {
		t.Fatal(err)
	}
	defer result.Release()
	return result.Stats.ValuesInFilter
}

func TestOldSegmentsGetTheIndexesOfANewConfigAndUseThem(t *testing.T) {
	stored := loadIndexed(t, rand.New(rand.NewPCG(1, 5)), "", func(r *rand.Rand) string { return randomDocument(r, false) })
	for _, c := range []struct{ indexes, condition string }{
		{`"invertedIndexColumns":["customer"]`, "customer IN (680, 687)"},
		{`"invertedIndexColumns":["tags"]`, "tags = 'k1'"},
		{`"rangeIndexColumns":["price"]`, "price BETWEEN 100 AND 120"},
		{`"bloomFilterColumns":["note"]`, "note = 'note 1 of another kind'"},
		{`"jsonIndexColumns":["doc"]`, `JSON_MATCH(doc, '"$.items[*].sku" = ''b''')`},
		{`"sortedColumn":["note"]`, "note > 'note 1'"},
	} {
		var values [2]int64
		for i, indexes := range []string{"", c.indexes} {
			def := indexedDefinition(t, indexes)
			if err := errors.Join(stored.Redefine(def), stored.Compact(t.Context())); err != nil {
				t.Fatal(err)
			}
			merges := stored.Activity().Merges
			if err := stored.Compact(t.Context()); err != nil || stored.Activity().Merges != merges {
				t.Fatalf("%s: a second compaction found work: %v", indexes, err)
			}
			values[i] = pin(t, stored).valuesInFilter(t, c.condition)
		}
		if values[0] < 4000 || values[1] > values[0]/10 {
			t.Errorf("%s scans %d values, and with %s %d", c.condition, values[0], c.indexes, values[1])
		}
	}
}
