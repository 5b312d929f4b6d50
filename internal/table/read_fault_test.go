package table

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/vfs"
)

// A readFault fails one of the calls that change nothing: an open, a read, a mapping or a listing.
type readFault struct {
	calls atomic.Int64
	met   atomic.Pointer[string] // the call that failed, as an error names it
}

func failRead(fs *vfs.Mem, at int64) *readFault {
	f := &readFault{}
	fs.SetReadHook(func(op vfs.Op, path string) error {
		if f.calls.Add(1) != at {
			return nil
		}
		f.met.Store(new(fmt.Sprintf("%s %s", op, path)))
		return syscall.EIO
	})
	return f
}

// wantNamed also refuses damage, for which a replica would give up its copy.
func (f *readFault) wantNamed(t *testing.T, err error) {
	t.Helper()
	if what := *f.met.Load(); !errors.Is(err, syscall.EIO) || !strings.Contains(err.Error(), what) || errors.As(err, new(*codec.DamageError)) {
		t.Fatalf("a failure to %s gave %v", what, err)
	}
}

// The wrecks have every kind of file, torn logs and orphans, so a start has something to remove and to cut.
func TestAFailedReadAtAStartIsNamedAndChangesNothing(t *testing.T) {
	w, fs := newWorkload(302, 10, 6), vfs.NewMem()
	w.steps[4].compact, w.steps[7].seal = true, true
	var current atomic.Pointer[Table]
	all := wrecks(fs, w.r, visibleIn(&current), func() { check(w.runAll(fs, &current)) })
	failed := map[string]bool{}
	for i := 0; i < len(all); i += 7 {
		for at := int64(1); ; at++ {
			c := all[i]
			c.fs = c.fs.Kill()
			fault := failRead(c.fs, at)
			var changed atomic.Bool
			c.fs.SetHook(func(vfs.Op, string) error {
				changed.Store(fault.met.Load() != nil)
				return nil
			})
			table, err := tryOpen(c.fs, w.definitionAt(len(w.steps)), w.limits)
			if err == nil { // what it reads from here on is for its checkpoints
				err = errors.Join(table.Close(), table.Err())
			} else if changed.Load() {
				t.Fatalf("%s: files were changed after %v", c.what, err)
			}
			if fault.met.Load() == nil {
				check(err)
				break
			}
			fault.wantNamed(t, err)
			equal(t, "open handles", c.fs.OpenHandles(), 0)
			c.fs.SetHook(nil)
			if err := w.survive(c, false); err != nil {
				t.Fatalf("after a failure to %s: %v", *fault.met.Load(), err)
			}
			failed[strings.Map(withoutDigits, *fault.met.Load())] = true
		}
	}
	for _, call := range []string{
		"list /data/t", "read /data/t/manifest", "read /data/t/committed", "map /data/t/.segment", "map /data/t/.log", "open /data/t/.log",
	} {
		equal(t, "failed to "+call, failed[call], true)
	}
}

func withoutDigits(r rune) rune {
	if r >= '0' && r <= '9' {
		return -1
	}
	return r
}

func TestAFailedReadInACheckpointOrAMergeIsNamedAndLosesNothing(t *testing.T) {
	w := newWorkload(301, 5, 6)
	w.steps[2].compact, w.steps[4].purge, w.purges = true, true, true
	for at := int64(1); ; at++ {
		fs := vfs.NewMem()
		fault := failRead(fs, at)
		var current atomic.Pointer[Table]
		err := w.runAll(fs, &current)
		if fault.met.Load() == nil {
			check(err)
			equal(t, "merged", mergesOf(current.Load()) > 0, true)
			return
		}
		fault.wantNamed(t, err)
		equal(t, "open handles", fs.OpenHandles(), 0)
		if err := w.survive(wreck{fs, "a failure to " + *fault.met.Load(), visibleIn(&current)(), true}, true); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAFailedReadOfAnImageIsNamedAndTheNextAttemptHasAll(t *testing.T) {
	fs, def, want := smallTable(t)
	image := must(copyImage(must(openTable(t, fs, def, defaultLimits).Image())))
	for at := int64(1); ; at++ {
		restored := image.Kill()
		fault := failRead(restored, at)
		_, err := CompleteImage(restored, testDir)
		if fault.met.Load() == nil {
			check(err)
			equal(t, "calls that failed", at > 3, true)
			return
		}
		fault.wantNamed(t, err)
		equal(t, "open handles", restored.OpenHandles(), 0)
		equal(t, "live rows", must(CompleteImage(restored, testDir)), int64(len(want)))
		equal(t, "rows", fmt.Sprint(must(readAll(restored, def))), fmt.Sprint(want))
	}
}

// Clients' connections can use up the process's descriptors for a moment, which must not stop a table for good.
func TestACommitOpensNoFileAndSyncsOnce(t *testing.T) {
	def, fs := pairs(flushAt(0)), vfs.NewMem()
	table := openTable(t, fs, def, defaultLimits)
	var calls []string
	fs.SetReadHook(func(vfs.Op, string) error { return syscall.EMFILE })
	fs.SetHook(func(op vfs.Op, path string) error {
		calls = append(calls, fmt.Sprint(op, " ", strings.TrimLeft(path[len(testDir):], "/0")))
		return nil
	})
	check(commit(table, span(def, 0, 1, "x")))
	equal(t, "calls", strings.Join(calls, ", "), "write .log, sync .log, write committed")
}

func TestACountWithBytesAfterItIsKeptUpAndHeeded(t *testing.T) {
	def, fs, d := pairs(flushAt(0)), vfs.NewMem(), directory{path: testDir}
	check(fs.MkdirAll(testDir))
	check(vfs.WriteAtomic(fs, d.committedPath(), make([]byte, 2*committedSize)))
	table, log := openTable(t, fs, def, defaultLimits), d.numbered(0, logSuffix)
	check(commit(table, span(def, 0, 1, "lost")))
	damaged := fs.Kill()
	check(vfs.WriteAtomic(damaged, log, nil))
	_, err := readAll(damaged, def)
	wantDamage(t, "a log without its last frame", err, log)
}
