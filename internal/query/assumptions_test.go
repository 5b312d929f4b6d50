package query

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/table"
)

// A table can be dropped and made again between the planning of a query and its scan.
func TestAPlanRunsOnlyOnTheKeyThatItReliesOn(t *testing.T) {
	changes := []change{{"id": "1", "wide": "2"}, {"id": "2", "wide": "2"}}
	keyed, unkeyed := load(t, changes, 0), loadAs(t, "t", "", changes, 0)
	byWide := *keyed.Definition
	for place, column := range byWide.Columns {
		if column.Name == "wide" {
			byWide.Key = []int{place}
		}
	}
	query := parse(t, "SELECT count(*) FROM t a LEFT JOIN t b ON a.wide = b.wide")
	for name, c := range map[string]struct {
		planned onlyTable
		now     *table.Snapshot
		fails   bool
	}{
		"another key": {onlyTable{&byWide}, keyed, true},
		"no key":      {onlyTable{keyed.Definition}, unkeyed, true},
		"a new key":   {onlyTable{unkeyed.Definition}, keyed, false},
		"the same":    {onlyTable{keyed.Definition}, load(t, changes, 0), false},
	} {
		p, err := NewEngine(1<<30, 10).Plan(t.Context(), query, c.planned, Options{})
		if err != nil {
			t.Fatal(err)
		}
		rows, err := clusterOf(c.now).run(t.Context(), p)
		if c.fails != strings.Contains(fmt.Sprint(err), "primary key of table t changed") || !c.fails && fmt.Sprint(rows) != "[4 ]" {
			t.Errorf("%s: got %v, %v", name, rows, err)
		}
	}
}

// factsAndOthers returns tables t and u, with statistics that make t far larger than it is.
func factsAndOthers(t *testing.T, facts, others []change) cluster {
	tables := map[string]*table.Snapshot{"t": load(t, facts, 500), "u": loadAs(t, "u", `,"upsertConfig":{"mode":"FULL"}`, others, 0)}
	large := &Statistics{Rows: 1 << 20, Columns: Measure(tables["t"]).Columns}
	return cluster{[]map[string]*table.Snapshot{tables}, map[string]*Statistics{"t": large, "u": Measure(tables["u"])}}
}

func TestATotalOverflowsOnlyInAGroupThatWasAskedFor(t *testing.T) {
	most := fmt.Sprint(int64(math.MaxInt64))
	c := factsAndOthers(t,
		[]change{{"id": "1", "small": "1", "wide": "5"}, {"id": "2", "small": "2", "wide": most}, {"id": "3", "small": "2", "wide": most}},
		[]change{{"id": "1", "small": "2"}, {"id": "3", "small": "1"}})
	engine := NewEngine(1<<30, 10)
	for on, want := range map[string]string{"u.id": "[1 5 ]", "u.small": ""} {
		// The NULL-safe join has no run-time filter to drop the stray rows.
		text := "SELECT u.id, sum(t.wide) FROM t JOIN u ON t.small IS NOT DISTINCT FROM " + on + " GROUP BY 1"
		p, err := engine.Plan(t.Context(), parse(t, text), c, Options{})
		if err != nil || !strings.Contains(p.String(), "by [t.small]") {
			t.Fatalf("%s: the sum did not move: %v\n%s", text, err, p)
		}
		rows, err := c.run(t.Context(), p)
		if want == "" && !hasCode(err, sql.Runtime) || want != "" && fmt.Sprint(rows) != want || engine.pool.Used() != 0 {
			t.Errorf("%s: got %v, %v", text, rows, err)
		}
	}
}

func TestStatesThatPassThroughAJoinGiveTheSameAnswer(t *testing.T) {
	r, engine := rand.New(rand.NewPCG(9, 9)), NewEngine(1<<30, 1<<20)
	var facts, others []change
	for i := range 3000 {
		if facts = append(facts, randomChange(r, 2000)); i < 30 {
			others = append(others, randomChange(r, 14))
		}
	}
	c := factsAndOthers(t, facts, others)
	const calls = "count(*), count(t.note), sum(t.wide), avg(t.price), sum(t.exact), min(t.note), max(t.ratio) FILTER (WHERE t.flag)"
	for _, from := range []string{
		"t JOIN u ON t.small = u.id", "t LEFT JOIN u ON t.small = u.id", "u JOIN t ON t.small = u.small",
		"t JOIN (VALUES (1, 'a', 1), (2, 'a', 2), (2, 'b', 2), (3, 'c', 3), (4, 'c', 4), (5, 'c', 4)) u(id, kind, small) ON t.small = u.id",
	} {
		for _, keys := range []string{"u.kind", "upper(u.kind), t.flag", "u.small, length(t.kind)"} {
			query := parse(t, fmt.Sprintf("SELECT %s, %s FROM %s GROUP BY %[1]s", keys, calls, from))
			want, wantErr := c.plainAnswer(t.Context(), engine, query)
			p, err := engine.Plan(t.Context(), query, c, Options{})
			if err != nil || wantErr != nil {
				t.Fatal(err, wantErr)
			}
			_, belowJoin, _ := strings.Cut(p.String(), " join ")
			got, err := c.run(t.Context(), p)
			slices.Sort(want)
			if slices.Sort(got); err != nil || len(got) == 0 || !slices.Equal(got, want) || !strings.Contains(belowJoin, "partial aggregate") {
				t.Errorf("%s\ngot  %q, %v\nwant %q", p, got, err, want)
			}
		}
	}
}
