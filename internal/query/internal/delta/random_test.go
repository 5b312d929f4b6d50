package delta_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gamay-db/gamay/internal/service"
)

var (
	seeds     = flag.Int("seeds", 3, "how many seeds TestRandomViewsEqualTheirQueries tries")
	firstSeed = flag.Uint64("seed", 1, "the first of them")
)

const (
	randomViews   = 12
	randomBatches = 30
	randomIDs     = 24
	randomColumns = "id INT, k INT, g STRING, n LONG, x DOUBLE, d BIG_DECIMAL, tags INT[], twin LONG"
)

// A world is three tables that change at random: one that follows Debezium through Kafka, one that merges PARTIAL
// pushes, and one that only appends.
type world struct {
	*site
	random   *rand.Rand
	producer *kgo.Client
	kafka    string
	lsn      int
	factor   int // of the column twin, which a reload computes again
	extra    string
	views    []string // their queries
}

func TestRandomViewsEqualTheirQueries(t *testing.T) {
	var withRows, withErrors int
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed ", *firstSeed+seed), func(t *testing.T) {
			w := newWorld(t, *firstSeed+seed)
			for batch := range randomBatches {
				for len(w.views) < min(randomViews, 6+batch) { // some start on empty tables, and some are built
					w.views = append(w.views, "")
					w.makeView(len(w.views) - 1)
				}
				for range 1 + w.random.IntN(3) {
					w.change()
					w.disturb()
				}
				for i := range w.views {
					if rows, failed := w.compare(i); failed {
						withErrors++
					} else if rows > 0 {
						withRows++
					}
				}
			}
		})
	}
	t.Logf("%d comparisons had rows, and %d an error", withRows, withErrors)
	if !t.Failed() && (withRows < *seeds*randomViews*randomBatches/3 || *seeds > 2 && withErrors == 0) {
		t.Error("too few comparisons had rows, or an error, to mean much")
	}
}

func newWorld(t *testing.T, seed uint64) *world {
	cluster := must(kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "events")))
	t.Cleanup(cluster.Close)
	w := &world{site: start(t, 0), random: rand.New(rand.NewPCG(seed, 0)), kafka: cluster.ListenAddrs()[0], factor: 2}
	w.producer = must(kgo.NewClient(kgo.SeedBrokers(w.kafka), kgo.DefaultProduceTopic("events"), kgo.ProducerLinger(0)))
	t.Cleanup(w.producer.Close)
	w.defineAll()
	return w
}

func (w *world) defineAll() {
	transforms := fmt.Sprintf(`"transformConfigs":[{"columnName":"twin","transformFunction":"id * %d"}]`, w.factor)
	w.define("streamed", randomColumns+w.extra, upserts+`,"ingestionConfig":{`+transforms+`,"streamIngestionConfig":{"streamConfigMaps":[{
		"streamType":"kafka","stream.kafka.topic.name":"events","stream.kafka.broker.list":"`+w.kafka+`"}]}}`)
	w.define("partial", randomColumns+w.extra, `,"upsertConfig":{"mode":"PARTIAL","partialUpsertStrategies":{"n":"INCREMENT"}},"ingestionConfig":{`+transforms+`}`)
	w.define("appended", randomColumns+w.extra, `,"ingestionConfig":{`+transforms+`}`)
}

func (w *world) pick(choices ...string) string { return choices[w.random.IntN(len(choices))] }

func (w *world) anyTable() string { return w.pick("streamed", "streamed", "partial", "appended") }

func (w *world) oneIn(n int) bool { return w.random.IntN(n) == 0 }

func (w *world) row(id int) string {
	orNull := func(value any) string {
		if w.oneIn(6) {
			return "null"
		}
		return fmt.Sprint(value)
	}
	x := fmt.Sprint(float64(w.random.IntN(80)-40) / 4) // sums of quarters are exact in a query too
	if w.oneIn(25) {
		x = w.pick(`"NaN"`, `"Infinity"`, `"-Infinity"`, "-0.0")
	}
	return fmt.Sprintf(`{"id":%d,"k":%s,"g":%s,"n":%s,"x":%s,"d":%s,"tags":%s}`, id, orNull(w.random.IntN(10)),
		orNull(w.pick(`""`, `"a"`, `"b"`, `"a longer name"`, `"a longer name yet"`)), orNull(w.random.IntN(60)-20), orNull(x),
		orNull(w.pick(`"19.99"`, `"-0.005"`, `"0"`, `"1200"`, `"7e25"`, `"-123456789012345678901234.5"`)), w.pick("null", "[1]", "[2,1,2]"))
}

func (w *world) change() {
	table := w.anyTable()
	var pushed []string
	var records []*kgo.Record
	for range 1 + w.random.IntN(12) {
		id := w.random.IntN(randomIDs)
		w.lsn += 10
		message, key := event("u", "null", w.row(id), w.lsn), fmt.Appendf(nil, `{"id":%d}`, id)
		switch {
		case table == "streamed" && w.oneIn(100):
			message, key = event("t", "null", "null", w.lsn), nil
		case table != "appended" && w.oneIn(4):
			message = event("d", string(key), "null", w.lsn)
		}
		pushed, records = append(pushed, message), append(records, &kgo.Record{Key: key, Value: []byte(message)})
	}
	if table == "streamed" {
		w.check(w.producer.ProduceSync(w.Context(), records...).FirstErr())
	} else {
		w.push(table, pushed...)
	}
}

// disturb often does something that is not a change of rows.
func (w *world) disturb() {
	ctx, table := w.Context(), w.anyTable()
	switch w.random.IntN(30) {
	case 0, 1, 2, 3:
		w.check(w.table(table).Seal(ctx))
	case 4, 5, 6:
		w.check(w.table(table).Seal(ctx))
		w.check(w.table(table).Compact(ctx))
	case 7:
		must(w.table(table).Purge(ctx, false))
	case 8:
		w.kill()
	case 9:
		w.check(w.server.StartRebuild(ctx, "streamed", true))
		w.await(func() bool { return w.table("streamed").RebuildStatus(ctx).State != service.RebuildRunning })
	case 10:
		w.factor++
		w.defineAll()
		job := must(w.server.StartReload(ctx, table))
		w.await(func() bool { return !must(w.server.Reload(ctx, job.ID)).Ended.IsZero() })
	case 11:
		w.extra = w.pick("", ", extra INT")
		w.defineAll()
	case 12, 13:
		w.makeView(w.random.IntN(len(w.views)))
	}
}

func (w *world) makeView(i int) {
	w.views[i] = w.query()
	w.run(fmt.Sprintf("CREATE OR REPLACE MATERIALIZED VIEW v%d AS %s", i, w.views[i]))
}

// query names its first column c0.
func (w *world) query() string {
	tables := 1 + w.random.IntN(3)
	// Each @ becomes one of so many tables, and each # the last of them.
	fill := func(text string, tables int) string {
		for strings.Contains(text, "@") {
			text = strings.Replace(text, "@", fmt.Sprintf("t%d.", w.random.IntN(tables)), 1)
		}
		return strings.ReplaceAll(text, "#", fmt.Sprintf("t%d.", tables))
	}
	source := func(i int) string {
		table := w.anyTable()
		if w.oneIn(6) {
			table = "(SELECT id, k, coalesce(g, 'none') AS g, n + 1 AS n, x, d, tags, twin FROM " + table + " WHERE id % 5 > 0)"
		}
		return fmt.Sprintf("%s t%d", table, i)
	}
	from := " FROM " + source(0)
	for i := 1; i < tables; i++ {
		on := w.pick("#id = @k", "#k = @id", "#id = @id", "#k = @k AND #g = @g", "#twin = @id + 2", "#k IS NOT DISTINCT FROM @id", "#x = @x")
		on += w.pick("", "", "", " AND #n > @n", " AND #n > 0", " AND @g <> 'a'")
		from += w.pick(" JOIN ", " LEFT JOIN ") + source(i) + " ON " + fill(on, i)
	}
	from += w.pick("", "", "", " WHERE @n > 0", " WHERE @g IN ('a', 'b') OR @k < 4", " WHERE @k IS NULL", " WHERE @id < 20 AND @x IS NOT NULL", " WHERE @n + @n < 30")
	some := func(least, most int, choices ...string) (items []string) {
		for range least + w.random.IntN(most-least+1) {
			items = append(items, fill(w.pick(choices...), tables))
		}
		return items
	}
	selected := func(items []string) string {
		items = slices.Clone(items)
		for i := range items {
			items[i] += fmt.Sprint(" AS c", i)
		}
		return strings.Join(items, ", ")
	}
	keys := []string{"@k", "@id", "@g", "@n % 3", "@d", "upper(@g)", "@k > 4", "@twin"}
	switch w.random.IntN(8) {
	case 0, 1:
		return fill("SELECT "+selected(append(some(1, 1, keys...), some(0, 3, append(keys, "@x", "@tags", "@x * @n", "100 % (@n - 37)")...)...))+from, tables)
	case 2:
		return fill("SELECT DISTINCT "+selected(some(1, 2, keys...))+from, tables)
	}
	by := some(0, 2, keys...)
	calls := some(1, 4, "count(*)", "count(@n)", "sum(@n)", "sum(@x)", "sum(@d)", "avg(@n)", "avg(@x)", "avg(@d)", "min(@n)", "max(@n)", "min(@x)",
		"max(@x)", "min(@g)", "max(@g)", "max(@d)", "count(DISTINCT @k)", "count(DISTINCT @g)", "count(DISTINCT @k, @g)", "sum(DISTINCT @n)",
		"distinctCount(@x)", "countIf(@n > @k)", "sum(@n) FILTER (WHERE @g = 'a')", "coalesce(sum(@twin), 0) + count(*)", "array_agg(@n ORDER BY @id)",
		"array_agg(DISTINCT @g)", "json_agg(@g ORDER BY @n DESC)", "json_objectagg(@g, @d)", "listagg(@g, '|') WITHIN GROUP (ORDER BY @k)",
		"array_agg(DISTINCT @tags)", "sumArrayLong(@tags)", "json_arrayagg(json_object('id': @id, 'tags': @tags) ORDER BY @k)")
	if w.oneIn(6) {
		calls = append(calls, some(1, 1, "sum(100 % (@n - 37))", "100 % (count(*) - 4)", "sum(CASE WHEN @n > 30 THEN 9223372036854775807 ELSE @n END)",
			"sumArrayLong(ARRAY[CASE WHEN @n > 30 THEN 9223372036854775807 ELSE 0 END])")...)
	}
	if by != nil {
		from += " GROUP BY " + strings.Join(by, ", ")
	}
	from += w.pick("", "", "", " HAVING count(*) > 1", " HAVING sum(@n) > 5", " HAVING max(@k) % 2 = 0")
	if w.oneIn(5) && by != nil {
		by = by[1:] // so that rows of the answer may repeat
	}
	return fill("SELECT "+selected(append(by, calls...))+from, tables)
}

// compare reads a view whole, by a value of its first column, and in a join.
func (w *world) compare(i int) (rows int, failed bool) {
	w.Helper()
	view := fmt.Sprint("v", i)
	options := "waitForSource=true" // once is enough
	ask := func(sql, source string) ([]string, string) {
		rows, failure := w.askWith(fmt.Sprintf(sql, source), options)
		options = ""
		for i := range rows { // which of two equal zeros stands for both is up to chance
			rows[i] = strings.NewReplacer("-0.0,", "0.0,", "-0.0]", "0.0]").Replace(rows[i])
		}
		slices.Sort(rows)
		return rows, failure
	}
	readings := []string{"SELECT * FROM %s v"}
	switch def := must(w.server.Materialized(view)); {
	case def.Columns[0].Type.IsInteger():
		readings = append(readings, "SELECT * FROM %s v WHERE c0 = "+fmt.Sprint(w.random.IntN(10)), "SELECT v.c0, p.id FROM partial p JOIN %s v ON v.c0 = p.k")
	case def.Key != nil:
		readings = append(readings, "SELECT count(*), count(c0), count(DISTINCT c0) FROM %s v")
	}
	for n, sql := range readings {
		got, failure := ask(sql, view)
		want, wantFailure := ask(sql, "("+w.views[i]+")")
		if (failure == "") != (wantFailure == "") || !slices.Equal(got, want) ||
			failure != "" && !strings.Contains(failure, "zero") && !strings.Contains(failure, "does not fit a LONG") {
			w.Fatalf("%s\nover %s\n got %v %s\nwant %v %s", sql, w.views[i], got, failure, want, wantFailure)
		}
		if failure != "" {
			return 0, true
		} else if n == 0 {
			rows = len(got)
		}
	}
	return rows, false
}
