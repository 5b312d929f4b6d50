package table

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/gamay-db/gamay/internal/vfs"
)

// A wreck is a file system as a crash left it, and the steps that a reader had seen by then.
type wreck struct {
	fs       *vfs.Mem
	what     string
	visible  int
	unsynced bool // the machine stayed up, so not all that can be read is durable
}

// wrecks runs work, and returns what each kind of crash would have left before each operation, and at the end.
func wrecks(fs *vfs.Mem, luck *rand.Rand, visible func() int, work func()) []wreck {
	var mu sync.Mutex
	var all []wreck
	record := func(op vfs.Op, path string) error {
		mu.Lock()
		defer mu.Unlock()
		seen, before := visible(), fmt.Sprintf(" before %s %s", op, path)
		all = append(all,
			wreck{fs.Crash(nil), "power cut" + before, seen, false},
			wreck{fs.Crash(luck), "torn power cut" + before, seen, false},
			wreck{fs.Kill(), "kill" + before, seen, true})
		return nil
	}
	fs.SetHook(record)
	work()
	fs.SetHook(nil)
	_ = record("nothing", "more")
	return all
}

// survive checks that a table opens with a prefix of the steps, no shorter than what was visible, and keeps that
// prefix through a power cut. If asked to, it then goes on to the end.
func (w *workload) survive(c wreck, goOn bool) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", c.what, err)
		}
	}()
	table, err := tryOpen(c.fs, w.definitionAt(len(w.steps)), w.limits)
	if err != nil {
		return err
	}
	defer table.Close()
	cut := c.fs.Crash(nil)
	done, err := w.holds(table)
	if err != nil {
		return err
	} else if done < c.visible {
		return fmt.Errorf("%d steps are left of %d that were visible", done, c.visible)
	}
	if c.unsynced {
		if err := w.survive(wreck{fs: cut, what: "a power cut right after the start", visible: done}, false); err != nil {
			return err
		}
	}
	if !goOn {
		return nil
	}
	for _, s := range w.steps[done:] {
		s.def, s.wait = table.Definition(), false
		if _, err := s.run(table); err != nil {
			return err
		}
	}
	if err := table.Close(); err != nil {
		return err
	}
	return w.survive(wreck{c.fs.Crash(nil), "going on", len(w.steps), false}, false)
}

// runAll runs the steps until one fails. It leaves the table in current, for visibleIn.
func (w *workload) runAll(fs vfs.FS, current *atomic.Pointer[Table]) error {
	table, err := tryOpen(fs, w.def, w.limits)
	if err != nil {
		return err
	}
	current.Store(table)
	for _, s := range w.steps {
		if _, err = s.run(table); err != nil {
			break
		}
	}
	if err != nil { // the table has stopped, and has to go on answering
		s := must(table.Pin())
		check(w.verify(s))
		s.Release()
	}
	return errors.Join(err, table.Close(), table.Err())
}

func visibleIn(current *atomic.Pointer[Table]) func() int {
	return func() int {
		if table := current.Load(); table != nil {
			return stepsIn(table.shelf.latest())
		}
		return 0
	}
}

func TestACrashAtEveryOperationLeavesAPrefix(t *testing.T) {
	total := 0
	for seed := range uint64(7) {
		w, fs := newWorkload(200+seed, 10, 6), vfs.NewMem()
		if seed%2 == 0 {
			w.eager()
		}
		if seed >= 5 {
			w.purging().steps[9].purge = true
		}
		luck := rand.New(rand.NewPCG(seed, 2))
		var current atomic.Pointer[Table]
		all := wrecks(fs, luck, visibleIn(&current), func() { check(w.runAll(fs, &current)) })
		equal(t, "steps visible at the end", all[len(all)-1].visible, len(w.steps))
		for i, c := range all {
			var again []wreck
			if i%23 == 0 { // crash during the recovery too
				second := c.fs.Kill()
				again = wrecks(second, luck, func() int { return c.visible }, func() {
					// Under an earlier definition, a merge would rightly take the added columns for dropped ones.
					check(must(tryOpen(second, w.definitionAt(len(w.steps)), w.limits)).Close())
				})
			}
			if err := w.survive(c, i%4 == 0); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			for _, second := range again {
				if err := w.survive(second, false); err != nil {
					t.Fatalf("seed %d: %s, then %v", seed, c.what, err)
				}
			}
			total += 1 + len(again)
		}
	}
	t.Logf("%d crashes", total)
}

func TestAnErrorAtEveryOperationStopsWritesAndLosesNothing(t *testing.T) {
	for seed := range uint64(3) {
		w := newWorkload(300+seed, 10, 6)
		if seed == 1 {
			w.purging().steps[9].purge = true
		}
		for failAt := int64(1); ; failAt++ {
			fs := vfs.NewMem()
			var count atomic.Int64
			var failed atomic.Value
			fs.SetHook(func(op vfs.Op, path string) error {
				if count.Add(1) != failAt {
					return nil
				}
				failed.Store(fmt.Sprintf("seed %d: a failure of %s %s", seed, op, path))
				return syscall.EIO
			})
			var current atomic.Pointer[Table]
			err := w.runAll(fs, &current)
			fs.SetHook(nil)
			what, ok := failed.Load().(string)
			if !ok {
				check(err)
				break
			}
			if !errors.Is(err, syscall.EIO) {
				t.Fatalf("%s gave %v", what, err)
			}
			equal(t, what+": open handles", fs.OpenHandles(), 0)
			visible := visibleIn(&current)()
			// The second is a restart without a reboot, which still reads what a failed sync gave up.
			for _, left := range []*vfs.Mem{fs.Crash(nil), fs} {
				if err := w.survive(wreck{left, what, visible, left == fs}, true); err != nil {
					t.Fatal(err)
				}
			}
		}
	}
}

func TestAFailedSyncIsNotRetried(t *testing.T) {
	def, fs := pairs(flushAt(0)), vfs.NewMem()
	table := openTable(t, fs, def, defaultLimits)
	check(commit(table, span(def, 0, 1, "kept")))
	var operations atomic.Int64
	fs.SetHook(func(op vfs.Op, _ string) error {
		if operations.Add(1); op == vfs.OpSync {
			return syscall.EIO
		}
		return nil
	})
	wantError(t, commit(table, span(def, 0, 1, "lost")), "table t stopped writing: sync /data/t/0000000000000000.log: input/output error")
	for _, err := range []error{
		table.Err(), commit(table, span(def, 1, 2, "refused")), table.Seal(context.Background()),
		table.AwaitCursors(context.Background(), map[int32]int64{0: 1}),
	} {
		equal(t, "is the fault", errors.Is(err, syscall.EIO), true)
	}
	equal(t, "rows", strings.Join(look(table, sortedRows), ","), `0 "kept"`)
	check(table.Close())
	equal(t, "operations", operations.Load(), 2)
}

// Once a log is no longer the newest, anything after its last frame would be damage.
func TestATornFrameIsCutOffBeforeTheLogGoesOn(t *testing.T) {
	def, fs := pairs(flushAt(0)), vfs.NewMem()
	table := openTable(t, fs, def, defaultLimits)
	check(commit(table, span(def, 0, 1, "kept")))
	check(commit(table, span(def, 1, 2, strings.Repeat("torn", 1000))))
	path, torn := table.dir.numbered(0, logSuffix), fs.Crash(nil)
	check(vfs.WriteAtomic(torn, path, must(fs.ReadFile(path))[:3000]))

	table = openTable(t, failingSeals{torn}, def, defaultLimits)
	wantError(t, table.Seal(t.Context()), "no sealing")
	equal(t, "files", files(torn), "00.log 02.log manifest")
	equal(t, "rows", strings.Join(must(readAll(torn.Crash(nil), def)), ","), `0 "kept"`)
}
