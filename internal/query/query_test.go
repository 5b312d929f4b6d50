package query

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector/vectortest"
)

func randomCondition(r *rand.Rand, keys, depth int) string {
	if depth > 0 && r.IntN(2) == 0 {
		form := vectortest.Pick(r, "%s AND %s", "%s AND %s", "(%s OR %s)", "NOT (%s AND %s)")
		return fmt.Sprintf(form, randomCondition(r, keys, depth-1), randomCondition(r, keys, depth-1))
	}
	op, id := vectortest.Pick(r, "=", "<>", "<", "<=", ">", ">="), r.IntN(keys)
	return vectortest.Pick(r,
		fmt.Sprintf("id %s %d", op, id), fmt.Sprintf("id IN (%d, %d, -1)", id, r.IntN(keys)),
		fmt.Sprintf("small %s %s", op, vectortest.Pick(r, "3", "-2", "9", "2.5", "9223372036854775807", "-9223372036854775808")),
		fmt.Sprintf("wide BETWEEN %d AND %d", id*1000, id*1500), fmt.Sprintf("price %s %d.25", op, r.IntN(110)), "ratio "+op+" 1.5",
		"exact "+op+" 3.5", "kind "+op+" 'paid'", "kind NOT IN ('new', '')", "note "+op+" 'note 5'", "note LIKE '%1_'", "flag",
		vectortest.Pick(r, "price", "note", "kind", "wide")+vectortest.Pick(r, " IS NULL", " IS NOT NULL"),
		"small * 10 "+op+" price", "upper(kind) = 'NEW'", "(CAST(kind AS INT) > 8 AND kind LIKE '1%')", "CAST(kind AS INT) > 8", "1 = 1")
}

// randomQuery returns a query whose ORDER BY leaves no ties.
func randomQuery(r *rand.Rand, keys int) string {
	column := func() string {
		return vectortest.Pick(r, "id", "small", "wide", "price", "ratio", "exact", "kind", "note", "flag", "small % 3", "length(kind)")
	}
	direction := func() string { return vectortest.Pick(r, "", " DESC", " NULLS FIRST", " DESC NULLS LAST") }
	from := " FROM t" + vectortest.Pick(r, "", " WHERE "+randomCondition(r, keys, 2), " WHERE "+randomCondition(r, keys, 2))
	limit := vectortest.Pick(r, "", " LIMIT 1", " LIMIT 20", " LIMIT 300 OFFSET 7")
	number := vectortest.Pick(r, "small", "wide", "price", "exact")
	calls := fmt.Sprintf("count(*), sum(%s), avg(%[1]s), min(%s), max(%s) FILTER (WHERE flag), count(DISTINCT %s)", number, column(), column(), column())
	return vectortest.Pick(r,
		fmt.Sprintf("SELECT *%s ORDER BY %s%s, id%s", from, column(), direction(), limit),
		fmt.Sprintf("SELECT DISTINCT %s, %s%s ORDER BY 1%s, 2%s", column(), column(), from, direction(), limit),
		fmt.Sprintf("SELECT %s%s", calls, from),
		fmt.Sprintf("SELECT %s, %s%s GROUP BY 1 HAVING count(*) > %d ORDER BY 3%s, 1%s", column(), calls, from, r.IntN(2), direction(), limit),
		fmt.Sprintf("SELECT %s, %s, %s%s GROUP BY 1, 2 ORDER BY 1%s, 2%s", column(), column(), calls, from, direction(), limit))
}

func TestAnswersDoNotDependOnPlanOrArrangement(t *testing.T) {
	const keys = 2500
	r, engine := rand.New(rand.NewPCG(6, 6)), NewEngine(1<<30, 1<<20)
	var changes, final []change
	var shards [2][]change
	latest := map[string]change{}
	for range 2 * keys {
		c := randomChange(r, keys)
		shard := c["id"][len(c["id"])-1] % 2
		changes, shards[shard], latest[c["id"]] = append(changes, c), append(shards[shard], c), c
	}
	for id := range keys {
		if c := latest[fmt.Sprint(id)]; len(c) > 1 {
			final = append(final, c)
		}
	}
	plain := load(t, final, 0)
	arrangements := map[string][]*table.Snapshot{
		"consuming":     {load(t, changes, 0)},
		"mixed":         {load(t, changes, 1100)},
		"sorted by key": {load(t, final, 300)},
		"two servers":   {load(t, shards[0], 900), load(t, shards[1], 70)},
	}
	remote := newServers(t, map[string][]*table.Snapshot{"t": loadShards(t, "t", upserts, changes, 500, 3)})
	arrangements["three shards"] = nil
	answered := 0
	for range 300 {
		text := randomQuery(r, keys)
		want, wantErr := clusterOf(plain).plainAnswer(t.Context(), engine, parse(t, text))
		if wantErr != nil && !hasCode(wantErr, sql.Runtime) {
			t.Fatalf("%s: %v", text, wantErr)
		}
		for name, snapshots := range arrangements {
			var got []string
			var err error
			if snapshots == nil {
				got, err = remote.answer(engine, text)
			} else {
				got, err = answer(t.Context(), engine, parse(t, text), snapshots...)
			}
			// A LIMIT may spare the rows that fail.
			if (err != nil) != (wantErr != nil) && (err != nil || !strings.Contains(text, "LIMIT")) || wantErr == nil && !slices.Equal(got, want) {
				t.Fatalf("%s, %s:\ngot  %.400v (%v)\nwant %.400v (%v)", text, name, fmt.Sprint(got), err, fmt.Sprint(want), wantErr)
			}
		}
		answered += min(len(want), 1)
	}
	if answered < 200 || engine.pool.Used() != 0 {
		t.Errorf("%d queries had rows, and %d bytes are still charged", answered, engine.pool.Used())
	}
}

func TestPagesCoverALookupJoinOnce(t *testing.T) {
	changes := make([]change, 300)
	for id := range changes {
		changes[id] = change{"id": fmt.Sprint(id), "wide": fmt.Sprint(id * 37 % 400), "small": "1"}
	}
	c, engine := clusterOf(load(t, changes, 100)), NewEngine(1<<30, 1<<20)
	c.statistics = map[string]*Statistics{"t": Measure(c.servers[0]["t"])}
	for _, text := range []string{
		"SELECT a.id, b.id FROM t a LEFT JOIN t b ON b.id = a.wide",
		"SELECT a.id, b.id, c.id FROM t a LEFT JOIN t b ON b.id = a.wide LEFT JOIN t c ON c.id = b.wide",
		"SELECT id, (SELECT count(*) FROM t b WHERE b.wide = a.id), EXISTS (SELECT 1 FROM t b WHERE b.id = a.wide) FROM t a",
	} {
		want, err := c.plainAnswer(t.Context(), engine, parse(t, text))
		var got []string
		for offset := 0; offset <= len(changes) && err == nil; offset += 40 {
			var page []string
			page, err = c.answer(t.Context(), engine, parse(t, fmt.Sprintf("%s LIMIT 40 OFFSET %d", text, offset)))
			got = append(got, page...)
		}
		if slices.Sort(want); err != nil || !slices.Equal(slices.Sorted(slices.Values(got)), want) {
			t.Errorf("%s: got %.200s, %v", text, fmt.Sprint(got), err)
		}
	}
}

func TestPagesWithoutOrderCoverTheTableOnce(t *testing.T) {
	snapshot, engine := manyRows(t), NewEngine(1<<30, 1<<20)
	for offset := 0; offset < 4500; offset += 700 {
		rows, err := answer(t.Context(), engine, parse(t, fmt.Sprintf("SELECT id / 2 FROM t WHERE id %% 2 = 0 LIMIT 700 OFFSET %d", offset)), snapshot)
		if err != nil || len(rows) != min(700, 4500-offset) {
			t.Fatalf("%d rows at %d: %v", len(rows), offset, err)
		}
		for i, row := range rows {
			if row != fmt.Sprintf("%d.0 ", offset+i) {
				t.Fatalf("row %d is %s", offset+i, row)
			}
		}
	}
}
