package query

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/sql"
)

func TestLimitsFailTheQueryAndFreeItsMemory(t *testing.T) {
	snapshot, engine := manyRows(t), NewEngine(200<<10, 5000)
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if _, err := answer(stopped, engine, parse(t, "SELECT count(*) FROM t"), snapshot); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled query gave %v", err)
	}
	for text, want := range map[string]string{
		"SELECT note, count(*) FROM t GROUP BY note LIMIT 1":         "out of memory while grouping",
		"SELECT count(DISTINCT note) FROM t":                         "out of memory while grouping",
		"SELECT note FROM t ORDER BY note LIMIT 4000":                "out of memory while sorting",
		"SELECT note, upper(note) FROM t LIMIT 4000":                 "out of memory while collecting rows",
		"SELECT id FROM t":                                           "more than the limit of 5000 rows",
		"SELECT id FROM t WHERE id < 5000":                           "",
		"SELECT id FROM t WHERE id < 9 ORDER BY id LIMIT 2147483647": "",
	} {
		_, err := answer(t.Context(), engine, parse(t, text), snapshot)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) || engine.pool.Used() != 0 {
			t.Errorf("%s: got %v with %d bytes still charged, want %q", text, err, engine.pool.Used(), want)
		}
	}
}

func TestEveryOperatorThatKeepsRowsChargesThem(t *testing.T) {
	snapshot, engine := manyRows(t), NewEngine(200<<10, 5000)
	for text, want := range map[string]string{
		"SELECT count(*) FROM t a JOIN t b ON a.note = b.note":                                                          "joining",
		"SELECT max(a.note || b.note) FROM t a FULL JOIN t b ON a.id = b.id":                                            "joining",
		"SELECT count(*) FROM t WHERE note NOT IN (SELECT note FROM t)":                                                 "joining",
		"SELECT max(n) FROM (SELECT rank() OVER (ORDER BY note) AS n FROM t)":                                           "window",
		"SELECT max(n) FROM (SELECT lag(note) OVER (PARTITION BY id % 9 ORDER BY id) AS n FROM t)":                      "window",
		"SELECT count(*) FROM (SELECT note FROM t INTERSECT SELECT note FROM t)":                                        "",
		"SELECT count(*) FROM (SELECT note, id FROM t GROUP BY CUBE (note, id))":                                        "grouping",
		"SELECT max(note) FROM (SELECT note FROM t ORDER BY note LIMIT 8000)":                                           "sorting",
		"WITH s AS (SELECT note, rand() AS r FROM t) SELECT max(note) FROM s WHERE r < 1 UNION SELECT min(note) FROM s": "collecting rows",
	} {
		_, err := answer(t.Context(), engine, parse(t, text), snapshot)
		if !hasCode(err, sql.ResourceLimit) || !strings.Contains(err.Error(), "out of memory") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
		if used := engine.pool.Used(); used != 0 {
			t.Fatalf("%s: %d bytes are still charged", text, used)
		}
	}
}

// Each of these would run for hours.
func TestTheDeadlineStopsEveryOperator(t *testing.T) {
	snapshot, engine := manyRows(t), NewEngine(1<<30, 5000)
	const endless = "t a, t b, t c"
	for _, text := range []string{
		"SELECT sum(a.id + b.id + c.id) FROM " + endless,
		"SELECT count(*) FROM " + endless + " WHERE a.id + b.id + c.id < 0",
		"SELECT sum(a.id + b.id + c.id) FROM t a JOIN t b ON a.id % 2 = b.id % 2 LEFT JOIN t c ON b.id % 2 = c.id % 2",
		"SELECT count(*) FROM t a, t b WHERE NOT EXISTS (SELECT 1 FROM t c WHERE a.id + b.id + c.id < 0)",
		"SELECT a.id + b.id + c.id FROM " + endless + " ORDER BY 1 LIMIT 1",
		"SELECT (a.id + b.id + c.id) % 7, count(*) FROM " + endless + " GROUP BY 1",
		"SELECT max(n) FROM (SELECT rank() OVER (ORDER BY a.id + b.id + c.id) AS n FROM " + endless + ")",
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		_, err := answer(ctx, engine, parse(t, text), snapshot)
		if cancel(); !errors.Is(err, context.DeadlineExceeded) || engine.pool.Used() != 0 {
			t.Errorf("%s: got %v with %d bytes still charged", text, err, engine.pool.Used())
		}
	}
}
