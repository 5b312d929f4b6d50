package table

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vfs"
)

func rowsIn(table *Table) string { return strings.Join(look(table, sortedRows), ",") }

// batchOf returns rows of plain events, with their values as text and "" for null.
func batchOf(def *schema.Definition, rows ...[]string) *Batch {
	b := &Batch{Definition: def, Versions: make([]upsert.Version, len(rows))}
	for place, c := range def.Columns {
		v := vector.New(c.Type)
		for _, row := range rows {
			if row[place] == "" {
				v.AppendNull()
			} else {
				check(v.AppendParsed(row[place]))
			}
		}
		b.Columns = append(b.Columns, v)
	}
	return b
}

func partial(c schema.Column, strategy schema.Strategy) *schema.Definition {
	def := pairs(flushAt(0))
	def.Columns[1], def.Upsert.Strategies = c, []schema.Strategy{schema.Overwrite, strategy}
	return def
}

func TestASumIsExactOrRejected(t *testing.T) {
	for _, c := range []struct {
		typ        vector.Type
		a, b, want string
		rejected   int
	}{
		{vector.Long, fmt.Sprint(math.MaxInt64 - 1), "1", fmt.Sprint(math.MaxInt64), 0},
		{vector.Long, fmt.Sprint(math.MaxInt64), "1", fmt.Sprint(math.MaxInt64), 1},
		{vector.Long, fmt.Sprint(math.MinInt64), "-1", fmt.Sprint(math.MinInt64), 1},
		{vector.Int, "-2147483648", "-1", "-2147483648", 1},
		{vector.Int, "5", "0", "5", 0},
		{vector.Float, "16777216", "1", "16777216", 0},
		{vector.Float, "3e38", "3e38", "3e38", 1},
		{vector.Double, "1e308", "1e308", "1e308", 1},
		{vector.Decimal, "0.1", "99999999999999999999.2", "99999999999999999999.3", 0},
	} {
		def := partial(schema.Column{Name: "n", Type: c.typ, Nullable: true}, schema.Increment)
		table, b := openTable(t, vfs.NewMem(), def, defaultLimits), batchOf(def, []string{"1", c.a}, []string{"1", c.b})
		check(commit(table, b))
		want := "1 " + string(vector.Of(c.typ, must(vector.Parse(c.typ, c.want))).FormatJSON(nil, 0))
		equal(t, fmt.Sprint(c.typ, c.a, " + ", c.b), fmt.Sprint(rowsIn(table), "; ", b.Refused), fmt.Sprint(want, "; ", c.rejected))
		if c.typ == vector.Int && c.rejected > 0 {
			r := look(table, func(s *Snapshot) Rejection { return s.Rejections[0] })
			equal(t, "rejection", string(r.Value)+" "+r.Reason, `{"id":1,"n":-1} column "n": INCREMENT of -2147483648 by -1 overflows INT`)
		}
	}
}

func TestADefaultMergesAsMissing(t *testing.T) {
	def := partial(schema.Column{Name: "n", Type: vector.Long, Default: scalar(vector.Long, -9)}, schema.Increment)
	table := openTable(t, vfs.NewMem(), def, defaultLimits)
	for _, c := range [][2]string{{"", "1 -9"}, {"2", "1 2"}, {"", "1 2"}, {"3", "1 5"}} {
		check(commit(table, batchOf(def, []string{"1", c[0]})))
		equal(t, "after "+c[0], rowsIn(table), c[1])
	}
}

func TestSmallUpdatesOfALargeCompressedValue(t *testing.T) {
	def, fs, l := partial(schema.Column{Name: "text", Type: vector.String, Nullable: true}, schema.Overwrite), vfs.NewMem(), defaultLimits
	l.blockBytes = 8 << 20
	table, large := openTable(t, fs, def, l), strings.Repeat("large ", 200_000)
	check(commit(table, batchOf(def, []string{"0", large + "0"}, []string{"1", large}, []string{"2", large + "2"})))
	check(table.Seal(t.Context()))
	check(commit(table, batchOf(def, slices.Repeat([][]string{{"1", ""}}, 20)...)))
	rows, _, err := table.Lookup(def, []*vector.Vector{vector.Of(vector.Long, scalar(vector.Long, 2), scalar(vector.Long, 1))})
	check(err)
	equal(t, "the values are whole", rows.Columns[1].Text(0) == large+"2" && rows.Columns[1].Text(1) == large, true)
	equal(t, "blocks that the merged rows take", look(table, func(s *Snapshot) int { return len(s.Segments[1].Blocks) }), 2)
}

func TestWhatSkipUpsertSees(t *testing.T) {
	def := pairs(flushAt(0))
	def.Columns[1] = schema.Column{Name: "late", Type: vector.Bool, Nullable: true}
	def.Upsert.OutOfOrderColumn = 1
	b := batchOf(def, []string{"0", ""}, []string{"1", ""}, []string{"1", ""}, []string{"1", ""}, []string{"2", ""})
	for i, low := range []uint64{1, 5, 7, 6, 8} {
		b.Versions[i] = upsert.Version{Origin: uint16(i), Event: true, Delete: i == 4, Position: upsert.Position{Known: true, Low: low}}
	}
	b.Truncate = &upsert.Position{Known: true, Low: 2}
	table := openTable(t, vfs.NewMem(), def, defaultLimits)
	check(commit(table, b))
	equal(t, "skipped rows, and those marked as late", look(table, func(s *Snapshot) string {
		v := &s.Segments[0].Blocks[0]
		return fmt.Sprint(v.Stored(false, false), v.Stored(true, false), v.Stored(false, true), v.Stored(true, true), must(must(v.Column(&def.Columns[1])).Decode()).Ints)
	}), "{0,1,3,4} {0,1,3} {0,4} {0} [0 0 0 1 0]")

	def = pairs(flushAt(0))
	def.TimeColumn, def.Upsert.DropOutOfOrder = 1, true
	table = openTable(t, vfs.NewMem(), def, defaultLimits)
	check(commit(table, batchOf(def, []string{"1", "b"}, []string{"1", "a"})))
	equal(t, "rows stored when losers are dropped", look(table, shape), "1*")
}

func retained(days int, mode string) *schema.Definition {
	return must(schema.Define(
		`{"schemaName":"t","enableColumnBasedNullHandling":true,"primaryKeyColumns":["id"],"columnOrder":["id","at"],
		"dimensionFieldSpecs":[{"name":"id","dataType":"LONG"}],
		"dateTimeFieldSpecs":[{"name":"at","dataType":"LONG","format":"1:HOURS:EPOCH","granularity":"1:HOURS"}]}`,
		fmt.Sprintf(`{"tableName":"t","tableType":"REALTIME"%s,
		"segmentsConfig":{"timeColumnName":"at","retentionTimeUnit":"DAYS","retentionTimeValue":"%d"}}`, mode, days)))
}

func aged(id, hours int) []string {
	return []string{fmt.Sprint(id), fmt.Sprint(time.Now().Unix()/3600 - int64(hours))}
}

func idsIn(table *Table) (ids string) {
	for _, row := range look(table, sortedRows) {
		ids += strings.Fields(row)[0]
	}
	return ids
}

func TestRowsExpireOnArrivalInTimeAndAtOpen(t *testing.T) {
	for _, mode := range []string{``, `,"upsertConfig":{"mode":"FULL"}`, `,"upsertConfig":{"mode":"PARTIAL"}`, `,"dedupConfig":{}`} {
		bubble(t, func(t *testing.T, fs *vfs.Mem) {
			def, l := retained(2, mode), defaultLimits
			l.blockRows = 4
			table := openTable(t, fs, def, l)
			check(commit(table, batchOf(def, aged(1, 49), aged(2, 47), aged(3, 40), []string{"4", ""}, []string{"5", "0"}, aged(6, 30), aged(7, 0))))
			equal(t, mode+" on arrival", idsIn(table), "234567")
			pass(2*time.Hour + sweepEvery)
			equal(t, mode+" two hours later", idsIn(table), "34567")
			check(commit(table, batchOf(def, aged(1, 0), aged(2, 0))))
			equal(t, mode+" with expired keys written again", idsIn(table), "1234567")
			check(table.Close())
			pass(10 * time.Hour)
			table = openTable(t, fs, def, l)
			equal(t, mode+" at open", idsIn(table), "124567")
			check(table.Redefine(retained(1, mode)))
			pass(time.Second)
			equal(t, mode+" under a shorter period", idsIn(table), "12457")
			equal(t, mode+" under a longer one, after a crash", idsIn(openTable(t, fs.Crash(nil), retained(9, mode), l)), "12457")
		})
	}
}

func TestAnExpiredUpdateTakesItsKeyAndAMarkerNeverExpires(t *testing.T) {
	bubble(t, func(t *testing.T, fs *vfs.Mem) {
		def := retained(1, `,"upsertConfig":{"mode":"FULL"}`)
		table := openTable(t, fs, def, defaultLimits)
		event := func(row []string, origin uint16, low uint64, deletes bool) {
			b := batchOf(def, row)
			b.Versions[0] = upsert.Version{Origin: origin, Event: true, Delete: deletes, Position: upsert.Position{Known: true, Low: low}}
			check(commit(table, b))
		}
		event(aged(1, 0), 1, 1, false)
		event(aged(1, 99), 1, 2, false)
		event(aged(2, 99), 1, 9, true)
		pass(time.Hour)
		event(aged(2, 0), 2, 8, false)
		equal(t, "rows", idsIn(table), "")
	})
}

func TestASweepLetsGoOfTheLockBetweenSlices(t *testing.T) {
	bubble(t, func(t *testing.T, fs *vfs.Mem) {
		def := retained(9, "")
		table, b := openTable(t, fs, def, defaultLimits), batchOf(def, slices.Repeat([][]string{aged(1, 48)}, sweepRows)...)
		check(commit(table, b))
		check(commit(table, b))
		pass(time.Second)
		check(table.Redefine(retained(1, "")))
		for _, want := range []int64{sweepRows, 0} {
			pass(syncPace * 2 / 3)
			equal(t, "rows", look(table, func(s *Snapshot) int64 { return s.Rows }), want)
		}
	})
}

func TestRewriteLeavesARowThatWasReplacedMeanwhile(t *testing.T) {
	def := pairs(flushAt(0))
	table := openTable(t, vfs.NewMem(), def, defaultLimits)
	check(commit(table, span(def, 0, 3, "old")))
	rewrite := func(rows ...[]string) (int64, error) {
		return table.Rewrite(t.Context(), def, func(*vector.Batch) (*vector.Batch, error) {
			return &vector.Batch{Rows: len(rows), Columns: batchOf(def, rows...).Columns}, commit(table, span(def, 1, 2, "streamed"))
		})
	}
	equal(t, "rewritten", must(rewrite([]string{"0", "new"}, []string{"1", "new"}, []string{"2", "old"})), 1)
	_, err := rewrite([]string{"7", "x"}, []string{"1", "x"}, []string{"0", "x"})
	wantError(t, err, `key column "id" would change from 2 to 7`)
	equal(t, "rows", rowsIn(table), `0 "new",1 "streamed",2 "old"`)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = table.Rewrite(ctx, def, nil)
	equal(t, "is canceled", errors.Is(err, context.Canceled), true)
}

func TestAColumnThatIsAddedAgainStartsEmpty(t *testing.T) {
	wide, narrow := pairs(flushAt(2)), pairs(flushAt(2))
	narrow.Columns = narrow.Columns[:1]
	for _, droppedWhileClosed := range []bool{false, true} {
		fs := vfs.NewMem()
		table := openTable(t, fs, wide, defaultLimits)
		check(commit(table, span(wide, 0, 3, "old")))
		if droppedWhileClosed {
			check(table.Close())
			table = openTable(t, fs, narrow, defaultLimits)
		}
		check(table.Redefine(narrow))
		check(table.Redefine(wide))
		equal(t, "rows at once", rowsIn(table), "0 null,1 null,2 null")
		check(commit(table, span(wide, 3, 4, "new")))
		for _, then := range []func() error{func() error { return nil }, func() error { return table.Seal(t.Context()) }} {
			check(then())
			for _, table := range []*Table{table, openTable(t, fs.Crash(nil), wide, defaultLimits)} {
				equal(t, "rows", rowsIn(table), `0 null,1 null,2 null,3 "new"`)
			}
		}
	}
}

func TestARewriteWaitsForTheVersionsThatReplacedItsRows(t *testing.T) {
	def, fs, unstuck := pairs(schema.Flush{}), vfs.NewMem(), make(chan struct{})
	table := openTable(t, fs, def, defaultLimits)
	check(commit(table, span(def, 0, 1, "old")))
	fs.SetHook(func(vfs.Op, string) error { <-unstuck; return nil })
	defer close(unstuck)
	must(table.Apply(t.Context(), span(def, 0, 1, "new")))

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := table.Rewrite(ctx, def, func(rows *vector.Batch) (*vector.Batch, error) { return rows, nil })
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("it returned %v while queries saw %v", err, look(table, sortedRows))
	}
}
