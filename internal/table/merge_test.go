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

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vfs"
)

// slowFiles calls meanwhile, once, when it is asked for a segment's file.
type slowFiles struct {
	vfs.FS
	meanwhile *atomic.Pointer[func() error]
}

func (f slowFiles) Create(path string) (vfs.File, error) {
	if strings.HasSuffix(path, segmentSuffix) {
		if work := f.meanwhile.Swap(nil); work != nil {
			if err := (*work)(); err != nil {
				return nil, err
			}
		}
	}
	return f.FS.Create(path)
}

func find(s *Snapshot, id int) string {
	at, found, sure := s.Find([]*vector.Vector{vector.Of(vector.Long, scalar(vector.Long, id))}, 0)
	if !found {
		return map[bool]string{true: "none", false: "unsure"}[sure]
	}
	return must(scan(s))[at]
}

func rowsOf(s *Snapshot) string { return strings.Join(sortedRows(s), ",") }

// changes returns Debezium events of one partition for ids from:to, and moves its cursor past them.
func changes(def *schema.Definition, partition int32, offset, position, from, to int, text string) *Batch {
	b, at := span(def, from, to, text), upsert.Position{Known: true, Phase: 1, Low: uint64(position)}
	for i := range b.Versions {
		b.Versions[i] = upsert.Version{Origin: uint16(partition + 1), Offset: int64(offset + i), Event: true, Delete: text == "", Position: at}
	}
	b.Cursors = []Cursor{{Topic: "topic", Partition: partition, Next: int64(offset + to - from), Last: at}}
	return b
}

// The steps of a workload land between the copying of a merge's rows and its swap, and the table may crash at any time.
func TestWhatLandsDuringAMergeIsCarriedOver(t *testing.T) {
	for seed := range uint64(24) {
		w, mem := newWorkload(400+seed, 12, 12), vfs.NewMem()
		if w.limits.merge.rows = 1 << 20; seed%3 == 1 {
			w.sorted()
		}
		fs := slowFiles{mem, new(atomic.Pointer[func() error])}
		table := openTable(t, fs, w.def, w.limits)
		run := func(steps []step) error {
			for _, s := range steps {
				s.compact, s.wait = false, true
				if _, err := s.run(table); err != nil {
					return err
				}
			}
			return nil
		}
		for i := range w.steps[8:] {
			w.steps[8+i].stamp = "" // a rewrite would wait for the merge
		}
		w.states = modelOf(w.steps)
		check(run(w.steps[:8]))
		check(table.Seal(t.Context()))
		before, rest := must(table.Pin()), w.steps[8:]
		fs.meanwhile.Store(new(func() error { err := run(rest); rest = nil; return err }))
		var current atomic.Pointer[Table]
		current.Store(table)
		var all []wreck
		if compact := func() { check(table.Compact(t.Context())) }; seed < 3 {
			all = wrecks(mem, rand.New(rand.NewPCG(seed, 3)), visibleIn(&current), compact)
		} else {
			compact()
		}
		fs.meanwhile.Store(nil)
		check(run(rest))
		_, err := w.holds(table)
		err = errors.Join(err, w.verify(before))
		before.Release()
		for _, c := range append(all, wreck{fs: mem.Crash(nil), visible: len(w.steps)}) {
			err = errors.Join(err, w.survive(c, false))
		}
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func TestAnOldSnapshotKeepsItsFilesAndNeverMissesAKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		def, fs := pairs(flushAt(0)), vfs.NewMem()
		table := openTable(t, fs, def, defaultLimits)
		check(commit(table, changes(def, 0, 0, 1, 0, 2, "old")))
		check(commit(table, changes(def, 0, 2, 3, 2, 3, "old")))
		check(table.Seal(t.Context()))
		old := must(table.Pin())
		check(commit(table, &Batch{Truncate: &upsert.Position{Known: true, Phase: 1, Low: 2}}))
		check(table.Compact(t.Context()))
		for i := range 3 { // these would take the old blocks' numbers
			check(commit(table, changes(def, 0, 3+i, 4, 7, 9, "new")))
			check(table.Compact(t.Context()))
		}
		equal(t, "old rows", rowsOf(old), `0 "old",1 "old",2 "old"`)
		for id := range 9 {
			if got := find(old, id); got != "unsure" && (id > 2 || got != fmt.Sprintf(`%d "old"`, id)) {
				t.Fatalf("key %d is %s", id, got)
			}
		}
		equal(t, "keys now", look(table, func(s *Snapshot) string { return find(s, 0) + find(s, 2) + find(s, 8) }), `none2 "old"8 "new"`)
		old.Release()
		pass(time.Second)
		equal(t, "handles: the log, its count and one segment", fs.OpenHandles(), 3)
		equal(t, "files", len(dataFiles(fs)), 3)
	})
}

// footprint is all that could grow with a table's history.
func footprint(table *Table, fs *vfs.Mem) map[string]int {
	keys, bytes := table.IndexSize()
	sizes := map[string]int{"keys": keys, "index bytes": int(bytes), "handles": fs.OpenHandles()}
	for _, name := range must(fs.List(testDir)) {
		data, _ := fs.ReadFile(testDir + "/" + name)
		sizes["disk"] += len(data)
	}
	table.mu.Lock()
	defer table.mu.Unlock()
	sizes["block numbers"], sizes["segments"] = len(table.state.blocks), len(table.state.parts)
	return sizes
}

func TestEverythingLevelsOff(t *testing.T) {
	const rows = 300
	for name, round := range map[string]func(def *schema.Definition, n int) *Batch{
		"rewritten": func(def *schema.Definition, n int) *Batch { return changes(def, 0, n*rows, n, 0, rows, "x") },
		"truncated": func(def *schema.Definition, n int) *Batch {
			b := changes(def, 0, n*rows, n, n*rows, (n+1)*rows, "x")
			b.Truncate = &b.Cursors[0].Last
			return b
		},
		"expired": func(def *schema.Definition, n int) *Batch {
			b := changes(def, 0, n*rows, n, 0, rows, "x")
			b.Columns[0].Type = vector.Timestamp
			for i := range rows { // the key is the time
				b.Columns[0].Ints[i] = time.Now().UnixMicro() + int64(i)
			}
			return b
		},
		"deleted": func(def *schema.Definition, n int) *Batch {
			return changes(def, 0, n*rows, n, n/2*rows, (n/2+1)*rows, []string{"x", ""}[n%2])
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				def, fs, l := pairs(flushAt(100)), vfs.NewMem(), defaultLimits
				if l.merge.tick = 10 * time.Second; name == "expired" {
					def.Columns[0].Type, def.TimeColumn, def.Retention = vector.Timestamp, 0, 5*time.Minute
					def.Time = must(schema.Define(`{"schemaName":"t","dateTimeFieldSpecs":[{"name":"at","dataType":"TIMESTAMP","format":"TIMESTAMP","granularity":"1:SECONDS"}]}`,
						`{"tableName":"t","tableType":"REALTIME","segmentsConfig":{"timeColumnName":"at"}}`)).Time
				}
				table := openTable(t, fs, def, l)
				peaks := [2]map[string]int{{}, {}}
				for n := range 60 {
					check(commit(table, round(def, n)))
					if pass(time.Minute); name == "deleted" {
						pass(24 * time.Hour)
					}
					for what, size := range footprint(table, fs) {
						peaks[n/30][what] = max(peaks[n/30][what], size)
					}
				}
				for what, late := range peaks[1] {
					if early := peaks[0][what]; late > early+early/3 {
						t.Errorf("%s grew from %d to %d", what, early, late)
					}
				}
			})
		})
	}
}

func TestWhatATableMergesByItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		def := pairs(flushAt(2))
		table := openTable(t, vfs.NewMem(), def, defaultLimits)
		check(commit(table, span(def, 0, 18, "x")))
		pass(time.Hour)
		equal(t, "nine clean segments", look(table, shape), "2 2 2 2 2 2 2 2 2")
		check(commit(table, span(def, 18, 21, "x")))
		pass(2 * time.Second)
		equal(t, "ten", look(table, shape), "20 1*")
		check(commit(table, span(def, 0, 1, "y")))
		pass(20 * time.Second)
		equal(t, "a replaced row, at first", look(table, shape), "20 2")
		pass(20 * time.Second)
		equal(t, "and later", look(table, shape), "21")
		equal(t, "the last row", look(table, func(s *Snapshot) string { return must(scan(s))[Place{Row: 20}] }), `0 "y"`)
	})
}

func TestCompactingCompressesTheTextOfACleanSegment(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		def := pairs(flushAt(3000))
		table := openTable(t, vfs.NewMem(), def, defaultLimits)
		batch := span(def, 0, 3000, "x")
		texts := batch.Columns[1]
		texts.Reset(texts.Type)
		for i := range 3000 {
			texts.AppendText(fmt.Sprint("leave parcel ", i, " at the front desk"))
		}
		check(commit(table, batch))
		pass(time.Second)
		size := func(s *Snapshot) int64 { return s.Segments[0].Bytes }
		before, rows := look(table, size), look(table, sortedRows)
		check(table.Compact(t.Context()))
		equal(t, "halved", look(table, size) < before/2, true)
		equal(t, "rows", fmt.Sprint(look(table, sortedRows)), fmt.Sprint(rows))
	})
}

func TestAPauseRidsTheConsumingSegmentOfManyDeadRows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		def, fs := pairs(flushAt(0)), vfs.NewMem()
		table := openTable(t, fs, def, defaultLimits)
		for range 3 {
			check(commit(table, span(def, 0, 10_000, "x")))
		}
		pass(4 * time.Second)
		equal(t, "segments", look(table, shape), "10000")
		equal(t, "files", files(fs), "01.segment 05.log manifest")
		equal(t, "log", len(must(fs.ReadFile(table.dir.numbered(5, logSuffix)))), 0)
	})
}

func TestASteadyStreamOfUpdatesLeavesFewDeadRows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		def, l := pairs(flushAt(0)), defaultLimits
		l.merge.fewRows = 10
		table := openTable(t, vfs.NewMem(), def, l)
		for range 100 {
			check(commit(table, span(def, 0, 100, "x")))
			pass(time.Second)
			stored := 0
			for _, v := range table.shelf.latest().Segments {
				stored += v.rows
			}
			if stored > 1000 {
				t.Fatalf("%d rows are stored for 100 keys", stored)
			}
		}
	})
}

func TestMergingRestsWhileIngestCatchesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := &Table{limits: defaultLimits}
		p := &newMerger(table).pace
		rest := func(rows int64) time.Duration {
			p.resume()
			time.Sleep(200 * time.Millisecond)
			began, arrivals := time.Now(), make(chan struct{})
			defer close(arrivals)
			table.stored.Add(4 * rows)
			go func() {
				for {
					select {
					case <-arrivals:
						return
					case <-time.After(30 * time.Millisecond):
						table.stored.Add(rows)
					}
				}
			}()
			p.rest(t.Context())
			return time.Since(began)
		}
		equal(t, "rest while rows flow", rest(10), 200*time.Millisecond)
		equal(t, "rest while catching up", rest(30_000), 1800*time.Millisecond)
		table.urgent.Add(1)
		equal(t, "rest while someone waits", rest(30_000), 0)
	})
}

func TestALargeTableAnswersBeforeItsIndexIsLoaded(t *testing.T) {
	def, fs, l := pairs(flushAt(2)), vfs.NewMem(), defaultLimits
	table := openTable(t, fs, def, l)
	check(commit(table, span(def, 1000, 1002, "x")))
	check(table.Close())
	path := table.dir.numbered(0, segmentSuffix)
	data := must(fs.ReadFile(path))
	data[codec.HeaderSize+8] ^= 1 // in the keys
	check(vfs.WriteAtomic(fs, path, data))
	l.loadAtOnce = 0
	table = openTable(t, fs, def, l)
	equal(t, "rows", table.shelf.latest().Rows, 2)
	wantDamage(t, "a write", commit(table, span(def, 0, 1, "x")), path)
	equal(t, "lookup", look(table, func(s *Snapshot) string { return find(s, 1000) }), "unsure")
}

func TestAFailedMergeLeavesIngestRunningAndIsTriedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		def, fs := pairs(flushAt(2)), slowFiles{vfs.NewMem(), new(atomic.Pointer[func() error])}
		table := openTable(t, fs, def, defaultLimits)
		check(commit(table, span(def, 0, 20, "x")))
		check(table.Seal(t.Context()))
		fs.meanwhile.Store(new(func() error { return syscall.ENOSPC }))
		pass(10 * time.Second)
		equal(t, "activity", table.Activity(), Activity{Problem: syscall.ENOSPC.Error()})
		check(commit(table, span(def, 20, 21, "x")))
		pass(retryAfter)
		equal(t, "activity", table.Activity(), Activity{Merges: 1, Rows: 20})
	})
}

func TestAColumnThatIsDroppedDuringAMergeStaysDropped(t *testing.T) {
	def, fs := pairs(flushAt(0)), slowFiles{vfs.NewMem(), new(atomic.Pointer[func() error])}
	narrow := *def
	narrow.Columns = def.Columns[:1]
	table := openTable(t, fs, def, defaultLimits)
	check(commit(table, span(def, 0, 2, "secret")))
	check(commit(table, span(def, 1, 2, "secret")))
	check(table.Seal(t.Context()))
	fs.meanwhile.Store(new(func() error { return errors.Join(table.Redefine(&narrow), table.Redefine(def)) }))
	check(table.Compact(t.Context()))
	equal(t, "rows", look(table, rowsOf), "0 null,1 null")
	for _, name := range must(fs.List(testDir)) {
		equal(t, name+" has the dropped values", strings.Contains(string(must(fs.ReadFile(testDir+"/"+name))), "secret"), false)
	}
}

func TestMarkersLastUntilTheirHorizon(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		def, fs := pairs(flushAt(0)), vfs.NewMem()
		table := openTable(t, fs, def, defaultLimits)
		markers := func() (n int) {
			check(table.Compact(t.Context()))
			check(table.Close())
			table = openTable(t, fs, def, defaultLimits)
			for _, v := range look(table, func(s *Snapshot) []*SegmentView { return s.Segments }) {
				n += v.markers
			}
			return n
		}
		backfill := func(id int) int {
			b := span(def, id, id+1, "backfilled")
			b.Versions[0].Backfill = true
			check(commit(table, b))
			return b.Refused
		}
		pushed := changes(def, -1, 0, 50, 9, 10, "")
		pushed.Cursors = nil
		check(commit(table, pushed))
		check(commit(table, changes(def, 0, 0, 50, 1, 2, "")))
		pass(markerLife - time.Hour)
		check(commit(table, changes(def, 0, 1, 60, 2, 3, "")))
		check(commit(table, changes(def, 1, 0, 30, 1, 2, "late")))
		equal(t, "markers in the first week", markers(), 3)
		equal(t, "refused", backfill(1)+backfill(5), 0)
		pass(2 * time.Hour)
		check(commit(table, changes(def, 1, 1, 40, 1, 2, "late")))
		equal(t, "markers while a partition is behind", markers(), 3)
		check(commit(table, changes(def, 1, 2, 70, 3, 4, "x")))
		equal(t, "markers once it has passed", markers(), 2)
		equal(t, "refused for a key that may have been deleted", backfill(1), 1)
		equal(t, "refused for known keys", backfill(2)+backfill(3), 0)
		recent := span(def, 2, 5, "recent") // a key with a marker, a live one and an unknown one
		for i := range recent.Versions {
			recent.Versions[i] = upsert.Version{Backfill: true, Recent: true}
		}
		check(commit(table, recent))
		equal(t, "rows after a recent dump", look(table, rowsOf), `3 "x",4 "recent",5 "backfilled"`)
		pass(markerLife)
		check(commit(table, changes(def, 0, 2, 80, 3, 4, "x")))
		equal(t, "the pushed marker", markers(), 1)
		equal(t, "rows", look(table, rowsOf), `3 "x",4 "recent",5 "backfilled"`)
	})
}

func TestSmallSegmentsAreWrittenAgainOnlyAFewTimes(t *testing.T) {
	l, r := defaultMergeLimits, rand.New(rand.NewPCG(1, 1))
	var all []candidate
	var arrived, written, most int
	for range 5000 {
		rows := 1 + r.IntN(10_000)
		all, arrived = append(all, candidate{rows: rows, bytes: 40 * rows}), arrived+rows
		for next := l.choose(all, flowing); next.to > next.from; next = l.choose(all, flowing) {
			all = append(append(all[:next.from], candidate{rows: next.kept.rows, bytes: next.kept.bytes}), all[next.to:]...)
			written += next.kept.rows
		}
		most = max(most, len(all))
	}
	if written > 5*arrived || most > 40 {
		t.Fatalf("%d rows were written for %d, and there were up to %d segments", written, arrived, most)
	}
}
