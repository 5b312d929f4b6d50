package table

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vfs"
)

var roomyHistory = HistoryLimits{Versions: 1000, Bytes: 1 << 20, Time: time.Hour}

func historyOf(table *Table, id int, limits HistoryLimits) string {
	return look(table, func(s *Snapshot) string {
		history := must(s.History(context.Background(), []*vector.Vector{vector.Of(vector.Long, scalar(vector.Long, id))}, limits))
		var lines []string
		for _, v := range history.Versions {
			lines = append(lines, fmt.Sprintf("%s %s %d:%d@%d", v.Standing, v.Row[1].Text(0), v.Origin, v.Offset, v.Position.Low))
		}
		if !history.Complete {
			lines = append(lines, "...")
		}
		return strings.Join(lines, ", ")
	})
}

func TestHistorySaysWhatBecameOfEachVersion(t *testing.T) {
	def, disk := pairs(flushAt(1000)), vfs.NewMem()
	table := openTable(t, disk, def, defaultLimits)
	check(commit(table, changes(def, 0, 100, 10, 0, 3, "a")))
	check(commit(table, changes(def, 0, 103, 20, 1, 3, "")))
	check(commit(table, changes(def, 0, 105, 30, 1, 2, "b")))
	check(commit(table, changes(def, 1, 7, 25, 1, 2, "c")))
	check(commit(table, changes(def, 1, 8, 26, 1, 2, "d")))
	const whole = "LATE d 2:8@26, LATE c 2:7@25, LIVE b 1:105@30, REPLACED  1:103@20, REPLACED a 1:101@10"
	equal(t, "a key that came back", historyOf(table, 1, roomyHistory), whole)
	equal(t, "a deleted key", historyOf(table, 2, roomyHistory), "DELETED  1:104@20, REPLACED a 1:102@10")
	equal(t, "an unknown key", historyOf(table, 3, roomyHistory), "")

	equal(t, "few", historyOf(table, 1, HistoryLimits{1, 1 << 20, time.Hour}), "LATE d 2:8@26, LIVE b 1:105@30, ...")
	equal(t, "just enough", historyOf(table, 1, HistoryLimits{5, 1 << 20, time.Hour}), whole)
	equal(t, "small", historyOf(table, 2, HistoryLimits{9, 1, time.Hour}), "DELETED  1:104@20, ...")
	equal(t, "out of time", historyOf(table, 1, HistoryLimits{9, 1 << 20, -1}), "LIVE b 1:105@30, ...")

	check(table.Close())
	table = openTable(t, disk, def, defaultLimits)
	equal(t, "after a restart", historyOf(table, 1, roomyHistory), whole)
	check(table.Seal(t.Context()))
	check(table.Compact(t.Context()))
	equal(t, "after a merge", historyOf(table, 1, roomyHistory), "LIVE b 1:105@30")
	check(commit(table, &Batch{Definition: def, Truncate: &upsert.Position{Known: true, Phase: 1, Low: 15}}))
	equal(t, "after a truncate", historyOf(table, 0, roomyHistory), "REMOVED a 1:100@10")
}

// Blocks are plain, encoded and sealed, and the keys lie so that bounds rule some of them out.
func TestHistoryFindsEveryVersionOfAnyKey(t *testing.T) {
	valueOf := func(typ vector.Type, n int) vector.Value {
		switch typ {
		case vector.Long:
			return vector.Value{Type: typ, Int: 1<<63 - 1 - int64(n)}
		case vector.Bool:
			return vector.BoolValue(n%2 == 1)
		case vector.Timestamp:
			return vector.Value{Type: typ, Int: int64(n*n*n) << 34}
		case vector.Double:
			return vector.Value{Type: typ, Float: float64(n) / 4}
		case vector.Decimal:
			return must(vector.Parse(typ, fmt.Sprint(20-n, ".25")))
		}
		return vector.Value{Type: typ, Text: fmt.Sprintf("%016d", n)}
	}
	for seed, types := range [][]vector.Type{
		{vector.Long}, {vector.String}, {vector.UUID}, {vector.Double}, {vector.Decimal}, {vector.String, vector.Long}, {vector.Bool, vector.Timestamp, vector.Bytes},
	} {
		def := &schema.Definition{Name: "t", TimeColumn: -1, Upsert: &schema.Upsert{DeleteColumn: -1, OutOfOrderColumn: -1}, Flush: flushAt(90)}
		for i, typ := range types {
			def.Columns, def.Key = append(def.Columns, schema.Column{Name: fmt.Sprint("k", i), Type: typ}), append(def.Key, i)
		}
		small := defaultLimits
		small.blockRows = 16
		table, random := openTable(t, vfs.NewMem(), def, small), rand.New(rand.NewPCG(uint64(seed), 0))
		check(table.beginMoving(t.Context())) // which holds merges off
		b, keys, offsets := &Batch{Definition: def, Columns: vector.NewBatch(types).Columns}, map[string][]*vector.Vector{}, map[string][]int64{}
		for offset := range int64(200) {
			var key []*vector.Vector
			var name string
			for i, typ := range types {
				key = append(key, vector.Of(typ, valueOf(typ, int(offset)/40+random.IntN(3))))
				b.Columns[i].AppendAll(key[i])
				name += key[i].Value(0).String() + ","
			}
			b.Versions = append(b.Versions, upsert.Version{Origin: 1, Offset: offset})
			keys[name], offsets[name] = key, slices.Insert(offsets[name], 0, offset)
		}
		check(commit(table, b))
		s := must(table.Pin())
		for name, key := range keys {
			var got []int64
			for i, v := range must(s.History(t.Context(), key, roomyHistory)).Versions {
				got = append(got, v.Offset)
				equal(t, name+" is live", v.Standing == Live, i == 0)
			}
			equal(t, name, fmt.Sprint(got), fmt.Sprint(offsets[name]))
		}
		s.Release()
		table.endMoving()
	}
}
