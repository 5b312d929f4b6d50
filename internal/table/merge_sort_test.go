package table

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vfs"
)

func sortedByText(flush schema.Flush) *schema.Definition {
	def := pairs(flush)
	def.Indexes = []schema.Index{{Column: def.Columns[1].Name, Type: def.Columns[1].Type, Kind: schema.SortedIndex}}
	return def
}

func lacksIndexes(s *Snapshot) bool {
	return slices.ContainsFunc(s.Segments, func(v *SegmentView) bool { return v.Sealed && v.unindexed(s.Definition) })
}

func TestANewSortedColumnOrdersOldSegmentsOnceAndKeepsTheirKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		def := pairs(flushAt(6))
		table := openTable(t, vfs.NewMem(), def, defaultLimits)
		for i, text := range []string{"c", "a", "b"} {
			check(commit(table, span(def, 2*i, 2*i+2, text)))
		}
		pass(time.Hour)
		def = sortedByText(flushAt(6))
		check(table.Redefine(def))
		pass(2 * time.Second)
		var inOrder []string
		for row := range 6 {
			inOrder = append(inOrder, look(table, func(s *Snapshot) string { return must(scan(s))[Place{Row: row}] }))
		}
		equal(t, "rows", fmt.Sprint(inOrder), `[2 "a" 3 "a" 4 "b" 5 "b" 0 "c" 1 "c"]`)
		pass(time.Hour)
		equal(t, "merges", table.Activity().Merges, 1)
		check(commit(table, span(def, 1, 3, "d")))
		equal(t, "after updates", look(table, rowsOf), `0 "c",1 "d",2 "d",3 "a",4 "b",5 "b"`)
	})
}

func TestSegmentsSealedWhileCatchingUpGetTheirIndexesAfterwards(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const rows = 30_000
		def := sortedByText(flushAt(rows))
		table := openTable(t, vfs.NewMem(), def, defaultLimits)
		for i := range 4 {
			check(commit(table, span(def, i*rows, (i+1)*rows, "x")))
			pass(200 * time.Millisecond)
			equal(t, fmt.Sprint("indexes are put off after batch ", i), look(table, lacksIndexes), i == 3)
		}
		pass(5 * time.Second)
		equal(t, "and later", look(table, lacksIndexes), false)
	})
}
