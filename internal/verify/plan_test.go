package verify

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/pg"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/verify/compare"
)

// planFor plans a table with the key id against a source of id, qty, born and photo.
func planFor(t *testing.T, columns, config string) (*plan, error) {
	t.Helper()
	var fields []string
	for column := range strings.SplitSeq(columns, ", ") {
		name, dataType, _ := strings.Cut(column, " ")
		fields = append(fields, fmt.Sprintf(`{"name":%q,"dataType":%q}`, name, dataType))
	}
	if !strings.Contains(config, "upsertConfig") {
		config += `,"upsertConfig":{"mode":"FULL"}`
	}
	def, err := schema.Define(`{"schemaName":"t","enableColumnBasedNullHandling":true,"primaryKeyColumns":["id"],"dimensionFieldSpecs":[`+strings.Join(fields, ",")+`]}`,
		`{"tableName":"t","tableType":"REALTIME"`+config+`}`)
	if err != nil {
		t.Fatal(err)
	}
	o := &origin{Table: &pg.Table{Name: pg.Name{Schema: "public", Table: "t"}}, types: map[int16]sourceType{}, uniques: [][]int16{{0}}}
	for i, column := range [][2]string{{"id", "int4"}, {"qty", "int4"}, {"born", "date"}, {"photo", "bytea"}} {
		o.Columns = append(o.Columns, pg.Column{Name: column[0], Field: column[0], Number: int16(i)})
		o.types[int16(i)] = sourceType{Name: column[1], Declared: column[1]}
	}
	return newPlan(def, o)
}

func transform(column, expression string) string {
	return fmt.Sprintf(`,"ingestionConfig":{"transformConfigs":[{"columnName":%q,"transformFunction":%q}]}`, column, expression)
}

func TestWhatIsLeftOutAndWhatCannotBeRepaired(t *testing.T) {
	const all = "id INT, qty INT, born TIMESTAMP, photo BYTES"
	for _, c := range []struct{ columns, config, skipped, refusal string }{
		{all, "", "", ""},
		{"id INT, id2 INT, QTY LONG", "", "id2 public.t.born public.t.photo", ""},
		{all, transform("qty", "jsonPath(payload, '$.after.qty')"), "", ""},
		{all, transform("qty", "jsonPath(payload, '$.qty')"), "", "flattened"},
		{all, transform("qty", "jsonPathLong(payload, '$.after.qty')"), "qty public.t.qty", "reads payload"},
		{all + ", n LONG", transform("n", "qty + jsonPath(after, '$.id')"), "n", ""},
		{all, transform("qty", "jsonPathString(payload, '$.after.qty')"), "", ""},
		{all + ", n LONG", transform("n", "jsonPathLong(payload, '$.source.ts_ms')"), "n", ""},
		{all + ", n LONG", transform("n", "fromEpochDays(born)"), "n", "reads born"},
		{all + ", whole JSON", transform("whole", "jsonPath(payload, '$.after')"), "whole", "reads payload"},
		{all + ", days INT", transform("days", "born"), "", "as different types"},
		{"id INT, qty INT, born DOUBLE, photo BYTES", "", "born", "no rule for date as DOUBLE"},
		{all, `,"upsertConfig":{"mode":"PARTIAL"}`, "", "PARTIAL"},
		{all, `,"upsertConfig":{"mode":"FULL","comparisonColumns":["qty"]}`, "", "comparisonColumns"},
	} {
		p, err := planFor(t, c.columns, c.config)
		if err != nil {
			t.Fatal(err)
		}
		skipped := strings.ReplaceAll(list(p.skipped, func(s Skipped) string { return s.Column }), ",", "")
		if err := p.checkRepair(); skipped != c.skipped || (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%s%s: left out %q, and a repair gives %v; want %q and %q", c.columns, c.config, skipped, err, c.skipped, c.refusal)
		}
	}
}

func TestAKeyThatIsNotTheSourcesIsRefused(t *testing.T) {
	for config, want := range map[string]string{transform("id", "qty + 1"): "a transform computes it", transform("id", "qty"): "neither the primary key"} {
		if _, err := planFor(t, "id INT", config); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives %v; want %q", config, err, want)
		}
	}
}

func TestFindingTheSource(t *testing.T) {
	names := []pg.Name{{Schema: "public", Table: "orders"}, {Schema: "old", Table: "orders"}, {Schema: "public", Table: "items"}}
	for _, c := range []struct{ topic, named, want string }{
		{"shop.old.orders", "", "old.orders"}, {"changes", "", "public.items"}, {"orders", "", "both"},
		{"shop.old.items", "", "no table old.items"}, {"orders", "old.orders", "old.orders"},
	} {
		found, err := findSource(&schema.Definition{Name: "items", Stream: &schema.Stream{Topic: c.topic}}, c.named, names)
		if got := fmt.Sprint(found, err); !strings.Contains(got, c.want) {
			t.Errorf("topic %s gives %s; want %s", c.topic, got, c.want)
		}
	}
}

type pushedTo struct {
	Table
	reached upsert.Position
	lines   string
}

func (p *pushedTo) Reached(context.Context) (upsert.Position, error) { return p.reached, nil }

func (p *pushedTo) Push(_ context.Context, lines []byte) (int64, error) {
	p.lines = string(lines)
	return 0, nil
}

// A change that arrives while the source is read may be newer than the rows, so the repair must rank below it.
func TestARepairTakesItsPositionBeforeItReads(t *testing.T) {
	p, _ := planFor(t, "id INT, qty INT", "")
	table := &pushedTo{}
	read := func(context.Context, []compare.Key) ([]compare.Row, error) {
		table.reached.High = 900
		return []compare.Row{{Digest: compare.Digest{Key: `["1"]`}, Values: []*string{new("1"), nil}}}, nil
	}
	keys := []compare.Key{`["1"]`, `["2"]`}
	if _, err := p.mend(t.Context(), read, table, keys); err == nil || table.lines != "" {
		t.Errorf("a table without a position took %q", table.lines)
	}
	table.reached = upsert.Position{Phase: 1, High: 500, Low: 7, Known: true}
	_, err := p.mend(t.Context(), read, table, keys)
	if err != nil || strings.Count(table.lines, `[\"500\",\"8\"]`) != 2 ||
		!strings.Contains(table.lines, `"op":"u","after":{"id":1,"qty":null}`) || !strings.Contains(table.lines, `"op":"d","before":{"id":2}`) {
		t.Errorf("pushed %s (%v)", table.lines, err)
	}
}

func TestLongValuesAreShownWhereTheyPart(t *testing.T) {
	same := strings.Repeat("é", 500)
	a, b := excerpts(same+"x"+same, same)
	if a != "..."+same[:20]+"x"+same[:60]+"..." || b != "..."+same[:20] {
		t.Errorf("they are %s and %s", a, b)
	}
}
