package table

import (
	"math/rand/v2"
	"testing"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vfs"
)

func TestTablesShareOneBoundOnTheirMemory(t *testing.T) {
	const rows, rounds = 100, 40
	l, def, r := defaultLimits, pairs(schema.Flush{}), rand.New(rand.NewPCG(1, 1))
	l.heap, l.merge.tick = &heap{limit: 100 << 10}, 0
	quiet := openTable(t, vfs.NewMem(), def, l)
	check(commit(quiet, span(def, 0, 1000, "large, and then left alone")))
	var tables []*Table
	for range 8 {
		tables = append(tables, openTable(t, vfs.NewMem(), def, l))
	}
	for round := range rounds {
		for _, at := range r.Perm(len(tables)) {
			check(commit(tables[at], span(def, round*rows, (round+1)*rows, "some text")))
			// The open blocks count twice, so this leaves no room for even one table to keep all of its own.
			if held := l.heap.consuming.Load(); held > 2*l.heap.limit {
				t.Fatalf("in round %d the tables hold %d bytes", round, held)
			}
		}
	}
	check(quiet.await(t.Context(), func() bool { return look(quiet, shape) == "1000" }))
	for _, table := range append(tables, quiet) {
		if table != quiet {
			equal(t, "rows", look(table, func(s *Snapshot) int64 { return s.Rows }), rows*rounds)
		}
		check(table.Close())
	}
	equal(t, "what closed tables hold", [3]int64{l.heap.consuming.Load(), l.heap.writing.Load(), l.heap.holders.Load()}, [3]int64{})
}
