package table

import (
	"fmt"
	"sync"
	"testing"

	"github.com/gamay-db/gamay/internal/vfs"
)

func TestRandomWorkloadsMatchAPlainMap(t *testing.T) {
	for seed := range uint64(64) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w, fs := newWorkload(seed, 30, 24), vfs.NewMem()
			if seed%3 > 0 {
				w.eager()
			}
			if seed%5 < 2 {
				w.sorted()
			}
			table := openTable(t, fs, w.def, w.limits)
			for i, s := range w.steps {
				ticket := must(s.run(table))
				switch {
				case w.r.IntN(6) == 0 || i == len(w.steps)-1:
					check(table.Close())
					equal(t, "open handles", fs.OpenHandles(), 0)
					table = openTable(t, fs, s.def, w.limits)
				case w.r.IntN(4) == 0:
					check(table.AwaitVisible(t.Context(), ticket))
				default:
					continue
				}
				done, err := w.holds(table)
				if err != nil {
					t.Fatal(err)
				}
				equal(t, "steps held", done, i+1)
			}
			if keys, _ := table.IndexSize(); isKeyed(w.def) {
				equal(t, "keys in the index", keys, len(w.states[len(w.steps)].latest))
			}
			check(table.Compact(t.Context()))
			for _, v := range table.shelf.latest().Segments {
				equal(t, "a compacted segment is due for another merge", v.unindexed(table.Definition()) || v.stale, false)
			}
		})
	}
}

// Each snapshot must be exactly some prefix of the steps, so no key is there twice, missing or half updated.
func TestReadersSeeWholeStatesWhileTheTableIsWritten(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w, fs := newWorkload(100+seed, 80, 16).eager(), vfs.NewMem()
			table := openTable(t, fs, w.def, w.limits)
			var readers sync.WaitGroup
			turns := make(chan struct{})
			for range 2 {
				readers.Go(func() {
					seen := 0
					for range turns {
						s, err := table.Pin()
						if err != nil {
							continue
						}
						if err := w.verify(s); err != nil {
							t.Error(err)
						} else if stepsIn(s) < seen {
							t.Errorf("a snapshot of %d steps came after one of %d", stepsIn(s), seen)
						}
						seen = stepsIn(s)
						s.Release()
					}
				})
			}
			for i, s := range w.steps {
				if must(s.run(table)); i%3 == 0 {
					turns <- struct{}{}
				}
			}
			check(table.Close())
			close(turns)
			readers.Wait()
			equal(t, "open handles", fs.OpenHandles(), 0)
		})
	}
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	def := pairs(flushAt(70))
	table := openTable(t, vfs.NewMem(), def, defaultLimits)
	var writers sync.WaitGroup
	for writer := range 4 {
		writers.Go(func() {
			for i := range 20 {
				from := 100*writer + 4*i // each batch replaces the last key of the one before
				check(commit(table, span(def, from, from+5, "x")))
			}
		})
	}
	writers.Wait()
	equal(t, "rows", len(look(table, sortedRows)), 4*81)
}
