package table

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vfs"
)

// refusing has the disk refuse some operations for lack of room, until the hook is taken off.
func refusing(fs *vfs.Mem, op vfs.Op, suffix string) {
	fs.SetHook(func(asked vfs.Op, path string) error {
		if asked == op && strings.HasSuffix(path, suffix) {
			return syscall.ENOSPC
		}
		return nil
	})
}

// runPatiently is runAll for a disk that is full at times: a step that is refused for that is only a pause.
func (w *workload) runPatiently(table *Table) error {
	for _, s := range w.steps {
		ticket, err := s.run(table)
		if vfs.IsFull(err) { // only what follows its batch can be
			err = table.AwaitRoom(table.life)
		}
		if err = errors.Join(err, table.AwaitVisible(table.life, ticket)); err != nil {
			return err
		}
	}
	return table.AwaitRoom(table.life)
}

func TestAFullDiskAtEveryOperationIsOnlyAPause(t *testing.T) {
	for seed := range uint64(2) {
		w := newWorkload(300+seed, 8, 6)
		if seed == 1 {
			w.purging().steps[7].purge = true
		}
		for failAt, reached := int64(1), true; reached; failAt++ {
			synctest.Test(t, func(t *testing.T) {
				fs, luck := vfs.NewMem(), rand.New(rand.NewPCG(seed, uint64(failAt)))
				table, lasts := openTable(t, fs, w.def, w.limits), 1+luck.Int64N(2)*luck.Int64N(6)
				var count atomic.Int64
				var meanwhile atomic.Pointer[wreck]
				fs.SetHook(func(op vfs.Op, path string) error {
					n := count.Add(1) - failAt
					if n == lasts { // as it begins to mend
						visible := stepsIn(table.shelf.latest())
						meanwhile.Store(&wreck{fs.Crash(luck), fmt.Sprintf("a power cut before %s %s", op, path), visible, false})
					}
					if n >= 0 && n < lasts {
						return []error{syscall.ENOSPC, syscall.EDQUOT}[failAt%2]
					}
					return nil
				})
				err := w.runPatiently(table)
				fs.SetHook(nil)
				reached = count.Load() >= failAt
				err = errors.Join(err, w.survive(wreck{fs.Crash(nil), "a power cut at the end", len(w.steps), false}, false), table.Close(), table.Err())
				if c := meanwhile.Load(); c != nil {
					err = errors.Join(err, w.survive(*c, false))
				}
				if err != nil || fs.OpenHandles() > 0 {
					t.Fatalf("seed %d, operation %d: %v, and %d open handles", seed, failAt, err, fs.OpenHandles())
				}
			})
		}
	}
}

// A second sync would succeed, and the frame would be gone after a power cut.
func TestAFrameWhoseSyncFoundNoRoomIsWrittenAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		def, fs := pairs(flushAt(0)), vfs.NewMem()
		table := openTable(t, fs, def, defaultLimits)
		refusing(fs, vfs.OpSync, logSuffix)
		ticket := must(table.Apply(t.Context(), span(def, 0, 1, "late")))
		pass(time.Hour)
		wantError(t, table.Full(), "the disk is full (sync /data/t/0000000000000000.log: no space left on device)")
		equal(t, "rows meanwhile", look(table, rowsOf), "")
		wantError(t, table.Compact(t.Context()), "the disk is full")
		fs.SetHook(nil)
		check(errors.Join(table.AwaitVisible(t.Context(), ticket), table.Full()))
		equal(t, "rows", strings.Join(must(readAll(fs.Crash(nil), def)), ","), `0 "late"`)
	})
}

func TestCloseWaitsForNoRoom(t *testing.T) {
	for _, c := range []struct {
		op            vfs.Op
		suffix, fault string
	}{
		{vfs.OpWrite, logSuffix, "its last changes are dropped"},
		{vfs.OpCreate, logSuffix, ""},
		{vfs.OpWrite, segmentSuffix, ""},
		{vfs.OpRename, vfs.TempSuffix, ""},
	} {
		def, fs := pairs(flushAt(0)), vfs.NewMem()
		table := openTable(t, fs, def, defaultLimits)
		check(commit(table, span(def, 0, 1, "kept")))
		refusing(fs, c.op, c.suffix)
		wantError(t, table.Seal(t.Context()), "the disk is full")
		if err := table.Close(); c.fault != "" {
			wantError(t, err, c.fault)
		} else {
			check(err)
		}
		equal(t, "open handles", fs.OpenHandles(), 0)
		equal(t, "rows", strings.Join(must(readAll(fs.Crash(nil), def)), ","), `0 "kept"`)
	}
}

// wasteful returns a table of eight sealed segments, each half dead, on a disk with room for a quarter of the live rows.
func wasteful(t *testing.T, l limits) *Table {
	const rows = 8000
	def, fs, r := pairs(flushAt(rows/8)), vfs.NewMem(), rand.New(rand.NewPCG(1, 1))
	table := openTable(t, fs, def, l)
	for id := range rows / 2 {
		for range 2 {
			must(table.Apply(t.Context(), span(def, id, id+1, fmt.Sprintf("%x%x", r.Uint64(), r.Uint64()))))
		}
	}
	check(table.Seal(t.Context()))
	fs.SetSize(1 << 30)
	used := 1<<30 - fs.Space("").Free
	fs.SetSize(4 * used)
	fs.Fill(used / 8)
	wantError(t, table.Full(), "the disk is full")
	return table
}

func TestCompactingInLittleRoomTakesASegmentAtATime(t *testing.T) {
	l := defaultLimits
	l.merge.tick = 0
	table := wasteful(t, l)
	check(errors.Join(table.Compact(t.Context()), table.Full()))
	equal(t, "segments", look(table, shape), strings.TrimSpace(strings.Repeat("500 ", 8)))
}

func TestATableOnAFullDiskMakesRoomUnasked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := wasteful(t, defaultLimits)
		pass(time.Minute)
		check(table.Full())
		equal(t, "rows", table.shelf.latest().Rows, 4000)
	})
}

func TestMergesGoOnOnceAReaderLetsGoOfTheRoomTheyNeed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := wasteful(t, defaultLimits)
		fs, reader := table.dir.fs.(*vfs.Mem), must(table.Pin())
		fs.SetHook(func(op vfs.Op, path string) error { // as a real disk does, on which the replaced file is still mapped
			if op == vfs.OpWrite && strings.HasSuffix(path, segmentSuffix) && table.Activity().Merges > 0 {
				return syscall.ENOSPC
			}
			return nil
		})
		pass(defaultLimits.merge.settled + 5*time.Second)
		wantError(t, table.Full(), "the disk is full")
		fs.SetHook(nil)
		reader.Release()
		pass(5 * time.Second)
		check(table.Full())
	})
}

func TestTheRoomThatIsKeptForASealIsUsedForIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		def, fs, r := pairs(flushAt(0)), vfs.NewMem(), rand.New(rand.NewPCG(1, 1))
		fs.SetSize(256 << 10)
		table := openTable(t, fs, def, defaultLimits)
		for id := 0; table.Full() == nil; id++ {
			b := span(def, 0, 0, "")
			for i := range 50 {
				b.Columns[0].AppendInt(int64(50*id + i))
				b.Columns[1].AppendText(fmt.Sprintf("%x%x", r.Uint64(), r.Uint64()))
				b.Versions = append(b.Versions, upsert.Version{})
			}
			check(commit(table, b))
		}
		pass(time.Second)
		check(table.Full())
		equal(t, "sealed", table.shelf.latest().Segments[0].Sealed, true)
	})
}

func TestARewriteWaitsForRoomAndLetsMergesMakeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := wasteful(t, defaultLimits)
		rewritten := must(table.Rewrite(t.Context(), table.Definition(), func(rows *vector.Batch) (*vector.Batch, error) {
			blank := span(table.Definition(), 0, rows.Rows, "").Columns[1]
			return &vector.Batch{Rows: rows.Rows, Columns: []*vector.Vector{rows.Columns[0], blank}}, nil
		}))
		equal(t, "rewritten", rewritten, 4000)
	})
}
