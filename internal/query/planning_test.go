package query

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/table"
)

// nested wraps a query n times in a form, in which ? stands for it.
func nested(n int, form, query string) string {
	for range n {
		query = strings.Replace(form, "?", query, 1)
	}
	return query
}

func chain(n int, form string) (text string) {
	for i := range n {
		text += fmt.Sprintf(form, i, i+1)
	}
	return text
}

// hugeQueries gives, for a size, queries that could each make some rewrite take time or memory beyond all bounds.
func hugeQueries(n int) map[string]string {
	return map[string]string{
		"chain of joins":  "SELECT t0.note FROM t t0" + chain(n, " JOIN t t%[2]d ON t%[1]d.wide = t%[2]d.id") + " WHERE t0.small = 1",
		"one key":         "SELECT t0.note FROM t t0" + chain(n, " JOIN t t%[2]d ON t%[1]d.id = t%[2]d.id") + " WHERE t0.id = 1",
		"star":            "SELECT t0.id, count(*) FROM t t0" + series(n, " JOIN t t? ON t0.wide + ? = t?.id", "") + " GROUP BY 1",
		"left joins":      "SELECT " + series(n, "t?.note", ",") + " FROM t t0" + series(n, " LEFT JOIN t t? ON t0.wide = t?.id", "") + " LIMIT 5",
		"subqueries":      "SELECT id FROM t WHERE " + series(n, "id IN (SELECT wide FROM t WHERE small = ?)", " AND "),
		"unions":          "SELECT * FROM (" + series(n, "SELECT id + ? AS id FROM t", " UNION ALL ") + ") WHERE id > 7 ORDER BY id LIMIT 3",
		"doubling column": "SELECT * FROM (" + nested(n/2, "SELECT id + id AS id FROM (?)", "SELECT id FROM t") + ") WHERE id > 0",
		"doubling CTE": "WITH s0 AS (SELECT id FROM t)" + chain(n/2, ", s%[2]d AS (SELECT a.id FROM s%[1]d a JOIN s%[1]d b ON a.id = b.id)") +
			fmt.Sprintf(" SELECT 1 FROM t LEFT JOIN s%d s ON s.id = t.id", n/2),
		"ors": "SELECT 1 FROM t a, t b WHERE " + series(10*n, "a.id = b.id AND a.small = ? AND b.wide > ?", " OR "),
	}
}

func TestOptimizingHugeQueriesStaysCheap(t *testing.T) {
	snapshot, engine := oneBlock(t, 10), NewEngine(1<<30, 1<<20)
	statistics := Measure(snapshot)
	cost := func(text string) uint64 {
		p, err := engine.bind(t.Context(), parse(t, text), clusterOf(snapshot), Options{})
		if err != nil {
			t.Fatalf("%.200s: %v", text, err)
		}
		return allocatedBy(func() {
			optimized, err := plan.Optimize(t.Context(), p.root, func(string) *Statistics { return statistics })
			if err != nil {
				t.Fatal(err)
			}
			plan.Explain(optimized)
		})
	}
	small := hugeQueries(25)
	for name, text := range hugeQueries(100) {
		few, many := cost(small[name]), cost(text)
		t.Logf("%s: %d KiB, then %d KiB", name, few>>10, many>>10)
		if many > 16*few || many > 16<<20 {
			t.Errorf("%s: %d KiB, and %d KiB at four times the size", name, few>>10, many>>10)
		}
	}
}

func TestHugeQueriesRun(t *testing.T) {
	snapshot, engine := oneBlock(t, 10), NewEngine(1<<30, 1<<20)
	for name, text := range hugeQueries(100) {
		if _, err := answer(t.Context(), engine, parse(t, text), snapshot); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// stoppingCatalog cancels a query when it first asks for statistics.
type stoppingCatalog struct {
	cluster
	stop context.CancelFunc
}

func (c stoppingCatalog) Statistics(context.Context, string) *Statistics {
	c.stop()
	return nil
}

func TestOptimizingStopsWithItsContext(t *testing.T) {
	c := stoppingCatalog{cluster: clusterOf(oneBlock(t, 10))}
	for name, text := range hugeQueries(10) {
		var ctx context.Context
		ctx, c.stop = context.WithCancel(t.Context())
		_, err := NewEngine(1<<30, 10).Plan(ctx, parse(t, text), c, Options{})
		if asked := ctx.Err() != nil; asked != errors.Is(err, context.Canceled) || asked == (name == "unions" || name == "doubling column") {
			t.Errorf("%s: got %v; asked for statistics: %v", name, err, asked)
		}
		c.stop()
	}
}

func BenchmarkPlanning(b *testing.B) {
	snapshot := load(b, []change{{"id": "1", "small": "1"}}, 0)
	c, engine := cluster{[]map[string]*table.Snapshot{{"t": snapshot}}, map[string]*Statistics{"t": Measure(snapshot)}}, NewEngine(1<<30, 1<<20)
	for name, text := range map[string]string{
		"one table":  "SELECT kind, sum(price) FROM t WHERE small > 3 AND wide < 9 GROUP BY kind ORDER BY 2 LIMIT 10",
		"one join":   "SELECT a.note, b.price FROM t a JOIN t b ON a.id = b.wide WHERE a.id = 7",
		"100 tables": hugeQueries(99)["one key"],
	} {
		p, err := engine.bind(b.Context(), parse(b, text), c, Options{})
		if err != nil {
			b.Fatal(err)
		}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := plan.Optimize(b.Context(), p.root, func(string) *Statistics { return c.statistics["t"] }); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
