package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vfs"
)

func flushAt(rows int) schema.Flush { return schema.Flush{Rows: rows} }

// bubble runs a test on a clock that moves only when every goroutine waits.
func bubble(t *testing.T, test func(t *testing.T, fs *vfs.Mem)) {
	synctest.Test(t, func(t *testing.T) { test(t, vfs.NewMem()) })
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// dataFiles leaves out the count of frames, which holds no data and comes with the first commit.
func dataFiles(fs vfs.FS) []string {
	return slices.DeleteFunc(must(fs.List(testDir)), func(name string) bool { return name == committedName })
}

func files(fs vfs.FS) string {
	return strings.ReplaceAll(strings.Join(dataFiles(fs), " "), "00000000000000", "")
}

func TestTheRowThresholdIsExactInsideABatch(t *testing.T) {
	bubble(t, func(t *testing.T, fs *vfs.Mem) {
		def := pairs(flushAt(10))
		table := openTable(t, fs, def, defaultLimits)
		check(commit(table, span(def, 0, 25, "x")))
		pass(time.Second)
		equal(t, "segments", look(table, shape), "10 10 5*")
		equal(t, "files", files(fs), "00.segment 01.log 01.segment manifest")
		equal(t, "name", look(table, func(s *Snapshot) string { return s.Segments[2].Name }), "t__0__2__20000101T0000Z")

		check(table.Redefine(pairs(flushAt(4))))
		pass(time.Second)
		equal(t, "segments under a lower threshold", look(table, shape), "10 10 5")
		check(table.Seal(t.Context()))
		equal(t, "segments after sealing nothing", look(table, shape), "10 10 5")
	})
}

func TestTheSizeThresholdClosesAtTheRowThatCrossesIt(t *testing.T) {
	def := pairs(schema.Flush{Bytes: 10_000})
	table := openTable(t, vfs.NewMem(), def, defaultLimits)
	check(commit(table, span(def, 0, 9, strings.Repeat("x", 3000))))
	check(table.Seal(t.Context()))
	equal(t, "segments", look(table, shape), "4 4 1")
}

func TestTheAgeThresholdCountsFromTheFirstRowAcrossARestart(t *testing.T) {
	bubble(t, func(t *testing.T, fs *vfs.Mem) {
		def := pairs(schema.Flush{Age: time.Hour})
		table := openTable(t, fs, def, defaultLimits)
		pass(90 * time.Minute)
		equal(t, "segments of an empty table", look(table, shape), "")
		check(commit(table, span(def, 0, 1, "x")))
		pass(40 * time.Minute)
		check(commit(table, span(def, 1, 2, "x")))
		check(table.Close())
		table = openTable(t, fs, def, defaultLimits)
		pass(20*time.Minute - time.Second)
		equal(t, "segments just before the hour", look(table, shape), "2*")
		pass(time.Second)
		equal(t, "segments on the hour", look(table, shape), "2")
	})
}

func TestFullBlocksAndUpdatesAcrossThem(t *testing.T) {
	def, dir := pairs(flushAt(0)), t.TempDir()
	table := must(Open(vfs.OS, dir, def, nil))
	const rows = 2*column.MaxRows + 10
	check(commit(table, span(def, 0, rows, "old")))
	check(commit(table, span(def, column.MaxRows-1, column.MaxRows+1, "new")))
	for _, seal := range []bool{false, true, false} {
		if seal {
			check(table.Seal(t.Context()))
		}
		check(table.Close())
		table = must(Open(vfs.OS, dir, def, nil))
		<-table.loaded
		s := must(table.Pin())
		var blocks []string
		for _, b := range s.Segments[0].Blocks {
			blocks = append(blocks, fmt.Sprint(b.Live, "/", b.Rows()))
		}
		equal(t, "blocks", strings.Join(blocks, " "), "65535/65536 65535/65536 12/12")
		at, found, sure := s.Find([]*vector.Vector{vector.Of(vector.Long, scalar(vector.Long, column.MaxRows))}, 0)
		equal(t, "find", fmt.Sprint(at, found, sure), "{0 2 11} true true")
		s.Release()
	}
	check(table.Close())
}

func TestATombstoneAfterItsDeleteStoresNothing(t *testing.T) {
	def := pairs(flushAt(0))
	table := openTable(t, vfs.NewMem(), def, defaultLimits)
	event := func(v upsert.Version, low uint64) {
		b := span(def, 7, 8, "x")
		v.Event, v.Position = true, upsert.Position{Known: true, Low: low}
		b.Versions[0] = v
		check(commit(table, b))
	}
	event(upsert.Version{Origin: 1, Delete: true}, 10)
	check(table.Seal(t.Context()))
	event(upsert.Version{Origin: 1, Delete: true, Tombstone: true}, 30)
	equal(t, "segments", look(table, shape), "1")
	event(upsert.Version{Origin: 2}, 9)
	equal(t, "rows after an insert from before the delete", len(look(table, sortedRows)), 0)
	event(upsert.Version{Origin: 2}, 20)
	equal(t, "rows after an insert from after it", len(look(table, sortedRows)), 1)
}

func TestASnapshotOutlivesUpdatesSealsAndClose(t *testing.T) {
	def, fs := pairs(flushAt(0)), vfs.NewMem()
	table := openTable(t, fs, def, defaultLimits)
	for _, from := range []int{0, 3} {
		check(commit(table, span(def, from, from+3, "old")))
		check(table.Seal(t.Context()))
	}
	check(commit(table, span(def, 3, 4, "mid")))
	old := must(table.Pin())
	want := sortedRows(old)
	check(commit(table, span(def, 3, 9, "new")))
	check(table.Seal(t.Context()))
	equal(t, "an untouched segment's view is shared", look(table, func(s *Snapshot) bool { return s.Segments[0] == old.Segments[0] }), true)

	ids := []*vector.Vector{vector.Of(vector.Long, scalar(vector.Long, 1), scalar(vector.Long, 4), scalar(vector.Long, 99), vector.NullValue(vector.Long))}
	for i, want := range []string{"{0 0 1} true true", "{1 0 1} true true", "{0 0 0} false true", "{0 0 0} false true"} {
		equal(t, fmt.Sprint("find ", ids[0].Value(i)), fmt.Sprint(old.Find(ids, i)), want)
	}
	check(table.Close())
	if got := sortedRows(old); !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
	old.Release()
	old.Release()
	equal(t, "open handles", fs.OpenHandles(), 0)
	_, errPin := table.Pin()
	for _, err := range []error{errPin, commit(table, span(def, 0, 1, "x")), table.Seal(t.Context()), table.Redefine(def), table.AwaitVisible(t.Context(), 99)} {
		equal(t, "is ErrClosed", errors.Is(err, ErrClosed), true)
	}
}

func TestSyncsArePacedUnlessSomeoneWaits(t *testing.T) {
	bubble(t, func(t *testing.T, fs *vfs.Mem) {
		def := pairs(flushAt(0))
		table := openTable(t, fs, def, defaultLimits)
		var syncs atomic.Int64
		fs.SetHook(func(op vfs.Op, _ string) error {
			if op == vfs.OpSync {
				syncs.Add(1)
			}
			return nil
		})
		for i := range 95 {
			must(table.Apply(t.Context(), span(def, i, i+1, "x")))
			if synctest.Wait(); i == 0 {
				equal(t, "syncs right after an idle table's first batch", syncs.Load(), 1)
			}
			pass(time.Millisecond)
		}
		equal(t, "syncs in 95 ms", syncs.Load(), 10)
		syncsOfABacklog := func(millis int) int64 {
			before := syncs.Load()
			for i := range millis {
				table.NoteBacklog(true)
				must(table.Apply(t.Context(), span(def, i%200, i%200+1, "y")))
				pass(time.Millisecond)
			}
			return syncs.Load() - before
		}
		equal(t, "syncs in the first second of a backlog", syncsOfABacklog(1000), 100)
		syncsOfABacklog(50)
		equal(t, "syncs in 200 ms of a long backlog", syncsOfABacklog(200), 2)
		start := time.Now()
		check(commit(table, span(def, 0, 1, "x")))
		must(table.Apply(t.Context(), &Batch{Cursors: []Cursor{{Partition: 2, Next: 5}}}))
		check(table.AwaitCursors(t.Context(), map[int32]int64{1: 0, 2: 5}))
		equal(t, "time spent waiting", time.Since(start), 0)

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		equal(t, "waiting for more", table.AwaitCursors(ctx, map[int32]int64{2: 6}), context.DeadlineExceeded)
	})
}

func TestApplyBlocksWhileTheDiskIsBehind(t *testing.T) {
	for name, c := range map[string]struct {
		stuck  string
		flush  int
		narrow func(*limits)
	}{
		"log":             {logSuffix, 0, func(l *limits) { l.pendingBytes = 5000 }},
		"closed segments": {segmentSuffix, 1, func(l *limits) { l.unsealedCount = 4 }},
		"closed bytes":    {segmentSuffix, 1, func(l *limits) { l.unsealedBytes = 5000 }},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(t *testing.T, fs *vfs.Mem) {
				def, l, disk := pairs(flushAt(c.flush)), defaultLimits, make(chan struct{})
				c.narrow(&l)
				table := openTable(t, fs, def, l)
				fs.SetHook(func(op vfs.Op, path string) error {
					if op == vfs.OpSync && strings.HasSuffix(path, c.stuck) {
						<-disk
					}
					return nil
				})
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				taken := 0
				for ; taken < 100; taken++ {
					if _, err := table.Apply(ctx, span(def, taken, taken+1, strings.Repeat("x", 1000))); err != nil {
						break
					}
				}
				close(disk)
				if taken > 12 {
					t.Fatalf("%d batches were taken", taken)
				}
				check(commit(table, span(def, 100, 101, "x")))
				equal(t, "rows", len(look(table, sortedRows)), taken+1)
			})
		})
	}
}

func TestRejectionsAreClippedBoundedAndDoNotGrowTheLog(t *testing.T) {
	bubble(t, func(t *testing.T, fs *vfs.Mem) {
		def, l := pairs(flushAt(0)), defaultLimits
		l.logBytes = 100 << 10
		table := openTable(t, fs, def, l)
		check(commit(table, span(def, 0, 3, "x")))
		long := strings.Repeat("€", 10_000)
		for i := range 130 {
			check(commit(table, &Batch{Rejections: []Rejection{{Offset: int64(i), Key: []byte(long), Value: []byte(long), Reason: long}}}))
			synctest.Wait()
		}
		logs := must(table.dir.list(logSuffix))
		if size := len(must(fs.ReadFile(table.dir.numbered(logs[0], logSuffix)))); len(logs) > 1 || size > l.logBytes {
			t.Fatalf("there are %d logs, the first of %d bytes", len(logs), size)
		}
		s := must(openTable(t, fs.Crash(nil), def, l).Pin())
		defer s.Release()
		equal(t, "segments", shape(s), "3*")
		equal(t, "total, kept and first", fmt.Sprint(s.Rejected, len(s.Rejections), s.Rejections[0].Offset), "130 100 30")
		r := s.Rejections[99]
		equal(t, "sizes", fmt.Sprint(r.Size, len(r.Value), len(r.Key)), "30000 8190 2046")
		equal(t, "whole characters", utf8.Valid(r.Value) && bytes.HasPrefix([]byte(long), r.Value) && strings.HasSuffix(r.Reason, "€…"), true)
	})
}

func TestABadBatchIsRefusedAndLeavesNoTrace(t *testing.T) {
	def := pairs(flushAt(0))
	table := openTable(t, vfs.NewMem(), def, defaultLimits)
	for want, spoil := range map[string]func(*Batch){
		"do not match its definition":       func(b *Batch) { b.Columns = b.Columns[:1] },
		"2 rows of STRING":                  func(b *Batch) { b.Columns[1] = b.Columns[0] },
		`"text" is not a flat vector of 2 `: func(b *Batch) { b.Columns[1].AppendNull() },
		"2 rows and 0 versions":             func(b *Batch) { b.Versions = nil },
		`key column "id" holds a null`:      func(b *Batch) { b.Columns[0].SetNull(1) },
	} {
		b := span(def, 0, 2, "x")
		b.Cursors = []Cursor{{Next: 1}}
		spoil(b)
		wantError(t, commit(table, b), want)
	}
	check(commit(table, &Batch{}))
	equal(t, "segments and cursors", look(table, shape)+fmt.Sprint(table.Cursors()), "[]")
}

func TestABatchMayHaveAColumnThatWasDroppedSince(t *testing.T) {
	wide, narrow := pairs(flushAt(0)), pairs(flushAt(0))
	narrow.Columns = narrow.Columns[:1]
	table := openTable(t, vfs.NewMem(), wide, defaultLimits)
	check(commit(table, span(wide, 0, 2, "x")))
	check(table.Redefine(narrow))
	check(commit(table, span(wide, 1, 3, "y")))
	equal(t, "rows", strings.Join(look(table, sortedRows), ","), "0,1,2")
}

func TestAQuietTableTouchesNoFile(t *testing.T) {
	bubble(t, func(t *testing.T, fs *vfs.Mem) {
		def, l := pairs(flushAt(1)), defaultLimits
		l.logBytes = 1
		check(commit(openTable(t, fs, def, l), span(def, 0, 1, "x")))
		pass(time.Second)
		fs.SetHook(func(op vfs.Op, path string) error {
			t.Errorf("%s %s", op, path)
			return nil
		})
		pass(time.Hour)
		fs.SetHook(nil)
	})
}

func TestTheKeyCannotChange(t *testing.T) {
	fs := vfs.NewMem()
	table := openTable(t, fs, pairs(flushAt(0)), defaultLimits)
	rekeyed, plain, clashing := pairs(flushAt(0)), pairs(flushAt(0)), pairs(flushAt(0))
	rekeyed.Key, plain.Upsert, clashing.Columns[1].Name = []int{1}, nil, "$version.low"
	wantError(t, table.Redefine(rekeyed), `stored with upserts by ["id LONG"], which cannot change to upserts by ["text STRING"]`)
	wantError(t, table.Redefine(clashing), `"$version.low" is taken`)
	check(table.Close())
	_, err := tryOpen(fs, plain, defaultLimits)
	wantError(t, err, "cannot change to no upserts")
}
