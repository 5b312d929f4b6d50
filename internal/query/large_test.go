package query

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/query/internal/exec"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/query/internal/scan"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
)

// series joins n copies of a form, in which ? counts from 1.
func series(n int, form, separator string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(form, "?", fmt.Sprint(i+1))
	}
	return strings.Join(items, separator)
}

func oneBlock(t *testing.T, rows int) *table.Snapshot {
	changes := make([]change, rows)
	for id := range changes {
		changes[id] = change{"id": fmt.Sprint(id), "small": "1"}
	}
	return load(t, changes, 0)
}

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func isOverLimit(err error) bool { return hasCode(err, sql.ResourceLimit) }

func TestQueriesFailBeforeTheyTakeFarMoreThanTheBudget(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	snapshot, engine := manyRows(t), NewEngine(4<<20, 1<<20)
	long := "'" + strings.Repeat("x", 100_000) + "'"
	for name, text := range map[string]string{
		"long constant":        "SELECT " + long + " FROM t",
		"sorted long constant": "SELECT " + long + ", id FROM t ORDER BY 1, 2",
		"long group key":       "SELECT " + long + ", id FROM t GROUP BY 1, 2",
		"long distinct value":  "SELECT id, count(DISTINCT " + long + ") FROM t GROUP BY id",
		"many bins":            "SELECT id, histogram(id, 0, 10000, 10000) FROM t GROUP BY id",
		"many bins in windows": "SELECT histogram(id, 0, 10000, 10000) OVER (PARTITION BY id) FROM t",
		"many bins in frames":  "SELECT histogram(id, 0, 10000, 10000) OVER (ORDER BY id ROWS 1 PRECEDING) FROM t",
		"long element":         "SELECT max(e) FROM t LEFT JOIN (VALUES (ARRAY[" + long + "])) v(l) ON true, UNNEST(l) u(e)",
		"long list":            "SELECT max(l) FROM t LEFT JOIN (VALUES (ARRAY[" + long + "])) v(l) ON true",
		"long list of numbers": "SELECT sumArrayLong(l) FROM t LEFT JOIN (VALUES (ARRAY[" + series(9000, "?", ",") + "])) v(l) ON true",
		"rows of no columns":   "SELECT count(*) FROM (SELECT 1 FROM t a, t b, t c LIMIT 400000000)",
		"select items":         "SELECT " + series(10_000, "id + ?", ",") + " FROM t",
		"group keys":           "SELECT count(*) FROM t GROUP BY " + series(10_000, "id + ?", ","),
		"aggregates":           "SELECT " + series(8000, "sum(id + ?)", ",") + " FROM t",
		"conditions":           "SELECT count(*) FROM t WHERE " + series(10_000, "id + ? > 0", " AND "),
	} {
		var err error
		s := parse(t, text)
		if bytes := allocatedBy(func() { _, err = answer(t.Context(), engine, s, snapshot) }); !isOverLimit(err) || bytes > 80<<20 {
			t.Errorf("%s: took %d MiB, and gave %v", name, bytes>>20, err)
		}
	}
	// The same width is no burden on one row.
	if rows, err := answer(t.Context(), engine, parse(t, "SELECT "+series(2000, "id + ?", ",")+" FROM t WHERE id = 7"), snapshot); len(rows) != 1 {
		t.Errorf("one wide row: %v", err)
	}
}

func TestAJoinDoesNotCopyALongValueForEachRow(t *testing.T) {
	snapshot, engine := manyRows(t), NewEngine(1<<30, 10)
	rows := "(SELECT id % 2 AS k, s FROM t LEFT JOIN (VALUES ('" + strings.Repeat("x", 100_000) + "')) v(s) ON true) a"
	for name, text := range map[string]string{
		"mark":    "SELECT count(*) FILTER (WHERE s NOT IN (SELECT note FROM t WHERE id < 9)) FROM " + rows,
		"nearest": "SELECT count(*) FROM " + rows + " ASOF JOIN (SELECT id % 2 AS k, note FROM t WHERE id < 9) b MATCH_CONDITION (s > note) ON a.k = b.k",
	} {
		var got []string
		var err error
		s := parse(t, text)
		if bytes := allocatedBy(func() { got, err = answer(t.Context(), engine, s, snapshot) }); fmt.Sprint(got) != "[9000 ]" || bytes > 20<<20 {
			t.Errorf("%s: took %d MiB, and gave %v, %v", name, bytes>>20, got, err)
		}
	}
}

func TestAScanKeepsOneFaultForEachRow(t *testing.T) {
	snapshot := oneBlock(t, 30_000)
	s := parse(t, "SELECT id FROM t WHERE "+series(30, "id % (id - id) + ? > 0", " AND "))
	p, err := NewEngine(1<<30, 10).bind(t.Context(), s, onlyTable{snapshot.Definition}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	optimized, err := plan.Optimize(t.Context(), p.root, nil)
	if err != nil {
		t.Fatal(err)
	}
	node := optimized.(*plan.Limit).Input.(*plan.Scan)
	held := func(blocks []scan.Block) uint64 {
		scanner := scan.NewScanner(node, new(scan.Cutoff))
		for _, block := range blocks {
			if scanner.Scan(t.Context(), block, func(*vector.Batch) error { return nil }) == nil {
				t.Error("no row failed")
			}
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		runtime.KeepAlive(scanner)
		return stats.HeapAlloc
	}
	if idle, used := held(nil), held(scan.Blocks(node, snapshot)); used > idle+14<<20 {
		t.Errorf("the scanner holds %d MiB", (used-idle)>>20)
	}
}

func TestAliasesAndStarsCannotMultiplyAQueryWithoutBound(t *testing.T) {
	def, engine := load(t, nil, 0).Definition, NewEngine(1<<30, 1<<20)
	long := "SELECT note = '" + strings.Repeat("x", 100_000) + "' AS a FROM t "
	for name, text := range map[string]string{
		"ORDER BY": long + "ORDER BY " + series(200, "NOT a", ","),
		"GROUP BY": long + "GROUP BY " + series(200, "a OR id = ?", ","),
		"HAVING":   long + "GROUP BY note HAVING " + series(200, "a", " AND "),
		"stars":    "SELECT " + series(200_000, "*", ",") + " FROM t",
	} {
		if _, err := engine.Plan(t.Context(), parse(t, text), onlyTable{def}, Options{}); !isOverLimit(err) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestBindingSortKeysIsLinear(t *testing.T) {
	def, engine := load(t, nil, 0).Definition, NewEngine(1<<30, 1<<20)
	cost := func(keys int) uint64 {
		s := parse(t, "SELECT id FROM t ORDER BY "+series(keys, "id + ?", ","))
		return allocatedBy(func() {
			if _, err := engine.Plan(t.Context(), s, onlyTable{def}, Options{}); err != nil {
				t.Fatal(err)
			}
		})
	}
	if few, many := cost(200), cost(2000); many > 20*few {
		t.Errorf("ten times the keys take %d times the memory", many/few)
	}
}

func TestBindingStopsWithItsContext(t *testing.T) {
	def, engine := load(t, nil, 0).Definition, NewEngine(1<<30, 1<<20)
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if _, err := engine.Plan(stopped, parse(t, "SELECT id FROM t"), onlyTable{def}, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestDeadlineStopsAFilterWithinABlock(t *testing.T) {
	const rows, conditions = 30_000, 2000
	snapshot := oneBlock(t, rows)
	s := parse(t, "SELECT id FROM t WHERE "+series(conditions, "CAST(id + ? AS STRING) <> ''", " AND "))
	p, err := NewEngine(1<<30, 1<<20).Plan(t.Context(), s, onlyTable{snapshot.Definition}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err = p.Run(ctx, func(ctx context.Context, f *Fragment) ([]*Part, error) {
		run := exec.Run{Account: f.account, Snapshots: map[string]*table.Snapshot{"t": snapshot}}
		_, err := run.Collect(ctx, f.roots[0])
		if run.Stats.ValuesInFilter >= rows*conditions {
			t.Error("the whole block was filtered")
		}
		return nil, err
	})
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestTheLargestRowLimitIsNoLimit(t *testing.T) {
	snapshot := load(t, []change{{"id": "1", "small": "1"}, {"id": "2", "small": "1"}}, 0)
	if rows, err := answer(t.Context(), NewEngine(1<<30, math.MaxInt64), parse(t, "SELECT id FROM t"), snapshot); len(rows) != 2 {
		t.Errorf("got %v, %v", rows, err)
	}
}
