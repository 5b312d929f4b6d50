package table

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/vfs"
)

// A reader that is far behind meets several merges at once, some of them of what the others made.
func TestChangesLeadFromOneSnapshotToAnyLaterOne(t *testing.T) {
	def, random := pairs(flushAt(16)), rand.New(rand.NewPCG(1, 1))
	impatient := defaultLimits
	impatient.merge.tick = time.Millisecond // a merge would wait for the old snapshot's reader
	table := openTable(t, vfs.NewMem(), def, impatient)
	old := must(table.Pin())
	for round := range 25 {
		for write := range 1 + random.IntN(8) {
			from := random.IntN(60)
			check(commit(table, span(def, from, from+1+random.IntN(20), strconv.Itoa(100*round+write))))
			if random.IntN(2) == 0 {
				check(table.Seal(t.Context()))
				check(table.Compact(t.Context()))
			}
		}
		next := must(table.Pin())
		d, leads := next.ChangesSince(old)
		rows := slices.Concat(sortedRows(old), rowsListed(next, d.Added))
		for _, row := range rowsListed(next, d.Removed) {
			at := slices.Index(rows, row)
			if at < 0 {
				t.Fatalf("round %d removes %s, which is not there", round, row)
			}
			rows = slices.Delete(rows, at, at+1)
		}
		if slices.Sort(rows); !leads || !slices.Equal(rows, sortedRows(next)) {
			t.Fatalf("round %d: got %v, want %v", round, rows, sortedRows(next))
		}
		held, _ := old.HeldBack()
		equal(t, "the old snapshot holds files back", held > 0, next.merges > old.merges)
		old.Release()
		old = next
	}
	defer old.Release()
	equal(t, "merges happened", old.merges > 10, true)
	other := must(openTable(t, vfs.NewMem(), def, defaultLimits).Pin())
	defer other.Release()
	_, leads := old.ChangesSince(other)
	equal(t, "a delta leads from another table", leads, false)
}

func rowsListed(s *Snapshot, all []Rows) []string {
	var blocks []BlockView
	for _, some := range all {
		hidden := some.Set.Clone()
		hidden.Flip(0, uint64(some.Block.Rows()))
		blocks = append(blocks, DerivedBlock(some.Block, hidden))
	}
	return sortedRows(Derived(s.Definition, blocks, nil))
}
