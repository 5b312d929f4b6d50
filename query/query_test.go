package query

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vector/vectortest"
	"github.com/gamay-db/gamay/internal/vfs"
	"github.com/gamay-db/gamay/query/internal/exec"
	"github.com/gamay-db/gamay/schema"
	"github.com/gamay-db/gamay/upsert"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const testSchema = `{"schemaName":"t","enableColumnBasedNullHandling":true,"primaryKeyColumns":["id"],"dimensionFieldSpecs":[
	{"name":"id","dataType":"LONG"},{"name":"small","dataType":"INT"},{"name":"wide","dataType":"LONG"},{"name":"price","dataType":"DOUBLE"},
	{"name":"ratio","dataType":"FLOAT"},{"name":"exact","dataType":"BIG_DECIMAL"},{"name":"kind","dataType":"STRING"},
	{"name":"note","dataType":"STRING"},{"name":"flag","dataType":"BOOLEAN"}]}`

// A change is a row of testSchema by column name. It is a delete if it has only an id.
type change map[string]string

func randomChange(r *rand.Rand, keys int) change {
	id := r.IntN(keys)
	c := change{"id": fmt.Sprint(id)}
	if r.IntN(8) == 0 {
		return c
	}
	c["small"], c["kind"] = fmt.Sprint(r.IntN(12)-2), vectortest.Pick(r, "new", "paid", "7", "12", "")
	for name, text := range map[string]string{
		"wide": fmt.Sprint(id*1000 + r.IntN(5000)), "price": fmt.Sprint(float64(r.IntN(400)) / 4), "ratio": fmt.Sprint(float64(r.IntN(9)) / 2),
		"exact": fmt.Sprintf("%de-2", r.IntN(900)-100), "note": fmt.Sprint("note ", r.IntN(keys)), "flag": fmt.Sprint(r.IntN(2)),
	} {
		if (id+len(text)+len(name))%7 != 0 {
			c[name] = text
		}
	}
	return c
}

// load returns a snapshot of a table that took the changes, in batches, and sealed at the given number of rows.
func load(t *testing.T, changes []change, sealRows int) *table.Snapshot {
	def, err := schema.Define(testSchema, `{"tableName":"t","tableType":"REALTIME","upsertConfig":{"mode":"FULL"}}`)
	if err != nil {
		t.Fatal(err)
	}
	def.Flush.Rows = sealRows
	stored, err := table.Open(vfs.NewMem(), "t", def, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	for some := range slices.Chunk(changes, 700) {
		batch := &table.Batch{Definition: def}
		for _, column := range def.Columns {
			v := vector.New(column.Type)
			for _, c := range some {
				if text, ok := c[column.Name]; !ok {
					v.AppendNull()
				} else if err := v.AppendParsed(text); err != nil {
					t.Fatal(err)
				}
			}
			batch.Columns = append(batch.Columns, v)
		}
		for _, c := range some {
			batch.Versions = append(batch.Versions, upsert.Version{Event: true, Delete: len(c) == 1})
		}
		ticket, err := stored.Apply(t.Context(), batch)
		if err = errors.Join(err, stored.AwaitVisible(t.Context(), ticket)); err != nil {
			t.Fatal(err)
		}
	}
	snapshot, err := stored.Pin()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { snapshot.Release(); _ = stored.Close() })
	return snapshot
}

func parse(t *testing.T, text string) *sql.Query {
	statement, err := sql.Parse(text, sql.Limits{})
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return statement.Command.(*sql.Query)
}

func rowsOf(batch *vector.Batch, columns int) []string {
	rows := make([]string, batch.Rows)
	for _, column := range batch.Columns[:columns] {
		for i, text := range vectortest.Texts(column) {
			rows[i] += text + " "
		}
	}
	return rows
}

// answer runs a query the way a broker does, with one server for each snapshot.
func answer(ctx context.Context, e *Engine, s *sql.Query, snapshots ...*table.Snapshot) (rows []string, err error) {
	p, err := e.Plan(ctx, s, onlyTable{snapshots[0].Definition}, Options{})
	if err != nil {
		return nil, err
	}
	result, err := p.Run(ctx, func(ctx context.Context, f *Fragment) (parts []*Part, err error) {
		for _, snapshot := range snapshots {
			part, err := f.Run(ctx, map[string]*table.Snapshot{"t": snapshot})
			if err != nil {
				return nil, err
			}
			parts = append(parts, part)
		}
		return parts, nil
	})
	if err != nil {
		return nil, err
	}
	defer result.Release()
	for _, batch := range result.Batches {
		rows = append(rows, rowsOf(batch, len(result.Names))...)
	}
	return rows, nil
}

// plainAnswer runs the plan as the binder made it: no pushed filter, index, pruning, bounded sort or broker.
func plainAnswer(ctx context.Context, e *Engine, s *sql.Query, snapshot *table.Snapshot) (rows []string, err error) {
	p, err := e.bind(ctx, s, onlyTable{snapshot.Definition}, Options{})
	if err != nil {
		return nil, err
	}
	run := exec.Run{Account: e.pool.Open(), Snapshots: map[string]*table.Snapshot{"t": snapshot}}
	defer run.Account.Close()
	pieces, err := run.Collect(ctx, p.root)
	for _, piece := range pieces {
		rows = append(rows, rowsOf(piece.Batch, len(p.names))...)
	}
	return rows, err
}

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
	answered := 0
	for range 300 {
		text := randomQuery(r, keys)
		want, wantErr := plainAnswer(t.Context(), engine, parse(t, text), plain)
		if failure, ok := errors.AsType[*sql.Error](wantErr); wantErr != nil && (!ok || failure.Code != sql.Runtime) {
			t.Fatalf("%s: %v", text, wantErr)
		}
		for name, snapshots := range arrangements {
			got, err := answer(t.Context(), engine, parse(t, text), snapshots...)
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

func manyRows(t *testing.T) *table.Snapshot {
	changes := make([]change, 9000)
	for id := range changes {
		changes[id] = change{"id": fmt.Sprint(id), "note": fmt.Sprint("a note of some length, number ", id)}
	}
	return load(t, changes, 1000)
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
