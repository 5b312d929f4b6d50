package table

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/vfs"
)

// Each operation is done by one of the table's goroutines, so this has each of them panic, in many places.
func TestAPanicAtEveryOperationEndsNoProcess(t *testing.T) {
	w := newWorkload(301, 8, 6).eager()
	for failAt := int64(1); ; failAt++ {
		fs := vfs.NewMem()
		var count atomic.Int64
		fs.SetHook(func(vfs.Op, string) error {
			if count.Add(1) == failAt {
				panic("a bug")
			}
			return nil
		})
		var current atomic.Pointer[Table]
		err := w.runAll(fs, &current)
		if fs.SetHook(nil); count.Load() < failAt {
			check(err)
			return
		}
		if err != nil { // else it was in the file of a merge that nobody had asked for
			wantError(t, err, "internal error: a bug")
		}
		check(w.survive(wreck{fs.Crash(nil), fmt.Sprint("a panic at operation ", failAt), visibleIn(&current)(), false}, false))
	}
}

func TestAPanicOverTheStateStopsWritesAndLeavesTheRowsAndTheLock(t *testing.T) {
	for name, spoil := range map[string]func(*Table){
		"a commit": func(t *Table) { t.state.touched = append(t.state.touched, nil) },
		"a merge":  func(t *Table) { t.state.parts[0].sequence = 99 },
		"an encoder": func(t *Table) {
			result := make(chan encoded, 1)
			result <- encodeAside((*segment.Block)(nil))
			t.state.encodings = append(t.state.encodings, encoding{t.state.parts[0].blocks[0], result})
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				def, fs := pairs(flushAt(0)), vfs.NewMem()
				table := openTable(t, fs, def, defaultLimits)
				check(errors.Join(commit(table, span(def, 0, 1, "old")), commit(table, span(def, 0, 1, "kept")), table.Seal(t.Context())))
				check(table.underLock(func() { spoil(table) }))
				pass(2 * time.Minute)
				wantError(t, table.Err(), "stopped writing: internal error")
				wantError(t, commit(table, span(def, 1, 2, "refused")), "internal error")
				equal(t, "rows", look(table, rowsOf), `0 "kept"`)
				check(table.Close())
				equal(t, "open handles", fs.OpenHandles(), 0)
			})
		})
	}
}
