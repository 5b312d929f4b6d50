package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vector/vectortest"
	"github.com/gamay-db/gamay/internal/vfs"
)

// remains returns all bytes of a table's files, and all that their blocks decode to: the stored columns, void ones
// too, with whole dictionaries and bounds.
func remains(fs vfs.FS) (raw, decoded string) {
	var all, values strings.Builder
	for _, name := range must(fs.List(testDir)) {
		data := must(fs.ReadFile(testDir + "/" + name))
		all.Write(data)
		var blocks []*segment.Block
		if strings.HasSuffix(name, segmentSuffix) {
			blocks = must(segment.Read(name, data))
		} else if name == ManifestName {
			if m := must(readManifest(name, data)); m.consuming {
				blocks = m.segments[len(m.segments)-1].data()
			}
		}
		for _, b := range blocks {
			for _, f := range b.StoredFields() {
				c := &schema.Column{Name: f.Name, Type: f.Type}
				chunk := must(b.Column(c))
				fmt.Fprintln(&values, vectortest.Texts(must(chunk.Decode())), b.Stats(c))
				if dictionary := chunk.Dictionary(); dictionary != nil {
					fmt.Fprintln(&values, vectortest.Texts(dictionary))
				}
			}
		}
	}
	return all.String(), values.String()
}

// found returns those of some words that can be had from a table's files.
func found(fs vfs.FS, words ...string) string {
	raw, decoded := remains(fs)
	return strings.Join(slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !strings.Contains(raw+decoded, word) }), " ")
}

func purged(t *testing.T, table *Table, options PurgeOptions) Purged {
	t.Helper()
	result, err := table.Purge(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// forms has a column for each way in which text is stored, and every kind of index.
func forms() *schema.Definition {
	def := pairs(flushAt(0))
	def.Columns = append(def.Columns,
		schema.Column{Name: "repeating", Type: vector.String}, schema.Column{Name: "bulky", Type: vector.String},
		schema.Column{Name: "list", Type: vector.ListOf(vector.String)}, schema.Column{Name: "document", Type: vector.JSON},
		schema.Column{Name: "number", Type: vector.Long})
	def.Indexes = []schema.Index{
		{Column: "text", Type: vector.String, Kind: schema.RangeIndex}, {Column: "text", Type: vector.String, Kind: schema.BloomIndex},
		{Column: "repeating", Type: vector.String, Kind: schema.InvertedIndex}, {Column: "document", Type: vector.JSON, Kind: schema.JSONIndex},
	}
	return def
}

func formRows(def *schema.Definition, from, to int, word string, number int64) *Batch {
	b := span(def, from, to, "")
	b.Columns = b.Columns[:1]
	for _, c := range def.Columns[1:] {
		v := vector.New(c.Type)
		for id := from; id < to; id++ {
			text := word + "-" + c.Name
			switch c.Name {
			case "text":
				text = fmt.Sprint(text, " of the row ", id)
			case "bulky":
				text = fmt.Sprint(id, strings.Repeat(text, 20))
			case "document":
				text = fmt.Sprintf(`{%q:%d,"a":%[1]q}`, text, id)
			}
			v.AppendValue(vector.Value{Type: c.Type, Text: text, Int: number, Elems: []vector.Value{{Type: vector.String, Text: text}}})
		}
		b.Columns = append(b.Columns, v)
	}
	return b
}

func TestPurgeErasesTextInEveryStoredForm(t *testing.T) {
	def, fs := forms(), vfs.NewMem()
	table := openTable(t, fs, def, defaultLimits)
	check(commit(table, formRows(def, 0, 1500, "kept", 1)))
	check(commit(table, formRows(def, 1500, 1510, "zygote", 987654321)))
	check(table.Compact(t.Context()))
	secrets := []string{"zygote-text of the row 1505", "zygote-repeating", strings.Repeat("zygote-bulky", 20), "zygote-list", "zygote-document", "987654321"}
	equal(t, "found before", found(fs, secrets...), strings.Join(secrets, " "))
	if raw, _ := remains(fs); strings.Contains(raw, secrets[2]) || strings.Contains(raw, "kept-text of the row 1234") {
		t.Fatal("the text is not compressed, so this test does not show that decoding finds it")
	}

	check(commit(table, formRows(def, 1500, 1505, "kept", 1)))
	deletes := formRows(def, 1505, 1510, "zygote", 987654321) // with their whole before images
	for i := range deletes.Versions {
		deletes.Versions[i] = upsert.Version{Event: true, Delete: true}
	}
	check(commit(table, deletes))
	before := look(table, rowsOf)
	equal(t, "result", purged(t, table, PurgeOptions{}), Purged{Rows: 10, Markers: 5})
	for _, left := range []*vfs.Mem{fs, fs.Crash(nil)} {
		equal(t, "found after", found(left, "zyg", "gote", "987654321", "kept-text of the row 1234"), "kept-text of the row 1234")
	}
	equal(t, "rows", look(table, rowsOf), before)
	equal(t, "handles: the log, its count and the segments", fs.OpenHandles(), len(dataFiles(fs)))

	merges := table.Activity().Merges
	equal(t, "second result", purged(t, table, PurgeOptions{}), Purged{Markers: 5})
	equal(t, "merges of a second purge", table.Activity().Merges, merges)
}

func TestPurgeErasesWhereverADeadRowIs(t *testing.T) {
	def := pairs(flushAt(0))
	narrow := pairs(flushAt(0))
	narrow.Columns = narrow.Columns[:1]
	replace := func(table *Table) { check(commit(table, span(def, 0, 1, "new"))) }
	for name, kill := range map[string]func(*testing.T, *Table, *vfs.Mem) *Table{
		"the log": func(_ *testing.T, table *Table, _ *vfs.Mem) *Table { replace(table); return table },
		"the manifest": func(t *testing.T, table *Table, _ *vfs.Mem) *Table {
			replace(table)
			check(table.checkpointNow(t.Context()))
			return table
		},
		"a file that a merge has replaced": func(t *testing.T, table *Table, _ *vfs.Mem) *Table {
			check(table.Seal(t.Context()))
			check(commit(table, span(def, 0, 1, strings.Repeat("new", 1000)))) // so large that no checkpoint is due
			check(table.askMerger(t.Context(), func(ctx context.Context, m *merger) error { return m.merge(ctx, []uint64{0}, nil) }))
			return table
		},
		"a file that a failed merge has left": func(t *testing.T, table *Table, fs *vfs.Mem) *Table {
			check(table.Seal(t.Context()))
			check(vfs.WriteAtomic(fs, table.dir.numbered(1, segmentSuffix), must(fs.ReadFile(table.dir.numbered(0, segmentSuffix)))))
			table.mu.Lock()
			table.state.nextSequence++
			table.mu.Unlock()
			replace(table)
			return table
		},
		"a manifest that was never finished": func(_ *testing.T, table *Table, fs *vfs.Mem) *Table {
			check(vfs.WriteAtomic(fs, table.dir.manifestPath()+vfs.TempSuffix, []byte(strings.Repeat("secret", 1000))))
			replace(table)
			return table
		},
		"a row that lost": func(_ *testing.T, table *Table, _ *vfs.Mem) *Table {
			replace(table)
			late := span(def, 0, 1, "secret")
			late.Versions[0].Backfill = true
			check(commit(table, late))
			return table
		},
		"a truncated row": func(_ *testing.T, table *Table, _ *vfs.Mem) *Table {
			check(commit(table, &Batch{Truncate: &upsert.Position{}}))
			return table
		},
		"a rejection": func(_ *testing.T, table *Table, _ *vfs.Mem) *Table {
			replace(table)
			check(commit(table, &Batch{Rejections: []Rejection{{Key: []byte("secret"), Value: []byte("secret"), Reason: "secret"}}}))
			return table
		},
		"a row from before a reload": func(t *testing.T, table *Table, _ *vfs.Mem) *Table {
			must(table.Rewrite(t.Context(), def, func(*vector.Batch) (*vector.Batch, error) {
				return &vector.Batch{Rows: 1, Columns: span(def, 0, 1, "new").Columns}, nil
			}))
			return table
		},
		"a dropped column": func(_ *testing.T, table *Table, _ *vfs.Mem) *Table { check(table.Redefine(narrow)); return table },
		"a column that was dropped while the table was closed": func(t *testing.T, table *Table, fs *vfs.Mem) *Table {
			check(table.Close())
			return openTable(t, fs, narrow, table.limits)
		},
	} {
		t.Run(name, func(t *testing.T) {
			fs, limits := vfs.NewMem(), defaultLimits
			limits.merge.tick = 0
			table := openTable(t, fs, def, limits)
			check(commit(table, span(def, 0, 1, "secret")))
			table = kill(t, table, fs)
			before := look(table, func(s *Snapshot) string { return fmt.Sprint(rowsOf(s), s.Rejected) })
			equal(t, "found before", found(fs, "secret"), "secret")
			purged(t, table, PurgeOptions{})
			equal(t, "found after", found(fs, "secret")+found(fs.Crash(nil), "secret"), "")
			equal(t, "rows and rejected", look(table, func(s *Snapshot) string { return fmt.Sprint(rowsOf(s), s.Rejected) }), before)
		})
	}
}

func TestPurgeDoesNotWaitForRetentionsNextSweep(t *testing.T) {
	bubble(t, func(t *testing.T, fs *vfs.Mem) {
		columns := must(schema.ParseSchema([]byte(`{"schemaName":"t","dimensionFieldSpecs":[{"name":"text","dataType":"STRING"}],
			"dateTimeFieldSpecs":[{"name":"at","dataType":"LONG","format":"1:MILLISECONDS:EPOCH","granularity":"1:MILLISECONDS"}]}`)))
		def := must(schema.Resolve(columns, must(schema.ParseTable([]byte(`{"tableName":"t","tableType":"REALTIME",
			"segmentsConfig":{"timeColumnName":"at","retentionTimeUnit":"HOURS","retentionTimeValue":"1"}}`)))))
		table, b := openTable(t, fs, def, defaultLimits), &Batch{Definition: def}
		for _, c := range def.Columns {
			b.Columns = append(b.Columns, vector.Of(c.Type, vector.Value{Type: c.Type, Text: "secret", Int: time.Now().Add(time.Second - time.Hour).UnixMilli()}))
		}
		check(commit(table, b))
		pass(2 * time.Second)
		equal(t, "found before", found(fs, "secret"), "secret")
		equal(t, "result", purged(t, table, PurgeOptions{}), Purged{Rows: 1})
		equal(t, "found after", found(fs, "secret"), "")
	})
}

// named is a table whose key is text, and whose plain deletes compete by a rank.
func named() *schema.Definition {
	return &schema.Definition{
		Name: "t", Key: []int{0}, TimeColumn: -1, Upsert: &schema.Upsert{ComparisonColumns: []int{2}, DeleteColumn: 3, OutOfOrderColumn: -1},
		Columns: []schema.Column{
			{Name: "key", Type: vector.String}, {Name: "text", Type: vector.String}, {Name: "rank", Type: vector.String}, {Name: "gone", Type: vector.Bool},
		},
	}
}

func namedRow(def *schema.Definition, key, text, rank string, gone bool, v upsert.Version) *Batch {
	b := &Batch{Definition: def, Versions: []upsert.Version{v}}
	for _, text := range []string{key, text, rank} {
		b.Columns = append(b.Columns, vector.Of(vector.String, vector.Value{Type: vector.String, Text: text}))
	}
	b.Columns = append(b.Columns, vector.Of(vector.Bool, vector.BoolValue(gone)))
	return b
}

func event(origin uint16, position uint64, isDelete bool) upsert.Version {
	return upsert.Version{Origin: origin, Event: true, Delete: isDelete, Position: upsert.Position{Known: true, Phase: 1, Low: position}}
}

func TestPurgedMarkersKeepOnlyWhatHoldsOffOlderRows(t *testing.T) {
	def, fs := named(), vfs.NewMem()
	table := openTable(t, fs, def, defaultLimits)
	check(commit(table, namedRow(def, "key-a", "text-a", "rank-7", false, event(1, 20, true))))
	check(commit(table, namedRow(def, "key-b", "text-b", "rank-5", true, upsert.Version{})))
	check(commit(table, namedRow(def, "key-c", "text-c", "rank-3", false, event(1, 30, true))))
	words := strings.Fields("key-a text-a rank-7 key-b text-b rank-5 key-c text-c rank-3")
	equal(t, "found before", found(fs, words...), strings.Join(words, " "))
	moving := PurgeOptions{InTransit: func(*schema.Definition, []Cursor) KeyTest {
		return func(columns []*vector.Vector, row int) bool { return columns[0].Text(row) == "key-c" }
	}}
	equal(t, "result", purged(t, table, moving), Purged{Markers: 3, InTransit: 1})
	equal(t, "found with a key in transit", found(fs, words...), "key-a key-b rank-5 key-c text-c rank-3")
	equal(t, "result", purged(t, table, PurgeOptions{}), Purged{Markers: 3})
	equal(t, "found", found(fs, words...), "key-a key-b rank-5 key-c")

	for _, table := range []*Table{table, openTable(t, fs.Crash(nil), def, defaultLimits)} {
		check(commit(table, namedRow(def, "key-a", "replay", "rank-9", false, event(2, 19, false))))
		check(commit(table, namedRow(def, "key-a", "backfill", "rank-9", false, upsert.Version{Backfill: true})))
		check(commit(table, namedRow(def, "key-b", "late", "rank-4", false, upsert.Version{})))
		check(table.Compact(t.Context()))
		equal(t, "rows after older versions", look(table, rowsOf), "")
		check(commit(table, namedRow(def, "key-a", "again", "rank-0", false, event(2, 21, false))))
		check(commit(table, namedRow(def, "key-b", "again", "rank-6", false, upsert.Version{})))
		equal(t, "rows after newer ones", look(table, rowsOf), `"key-a" "again" "rank-0" false,"key-b" "again" "rank-6" false`)
	}

	moving.ForgetDeletes = true
	equal(t, "result", purged(t, table, moving), Purged{Rows: 2, Markers: 1, InTransit: 1})
	equal(t, "result", purged(t, table, PurgeOptions{ForgetDeletes: true}), Purged{})
	equal(t, "found once deletes are forgotten", found(fs, "key-a", "key-c"), "key-a")
	keys, _ := table.IndexSize()
	equal(t, "keys in the index", keys, 2)
	backfill := namedRow(def, "key-c", "backfill", "rank-9", false, upsert.Version{Backfill: true})
	check(commit(table, backfill))
	equal(t, "backfills refused", backfill.Refused, 1)
}

func TestPurgeWaitsForTheReadersOfOldFiles(t *testing.T) {
	bubble(t, func(t *testing.T, fs *vfs.Mem) {
		def := pairs(flushAt(0))
		table := openTable(t, fs, def, defaultLimits)
		check(commit(table, span(def, 0, 2, "old")))
		check(table.Seal(t.Context()))
		reader := must(table.Pin())
		check(commit(table, span(def, 0, 2, "new")))
		var done atomic.Bool
		go func() {
			must(table.Purge(t.Context(), PurgeOptions{}))
			equal(t, "handles: the log, its count and one segment", fs.OpenHandles(), 3)
			done.Store(true)
		}()
		pass(time.Second)
		check(commit(table, span(def, 5, 6, "ingest goes on")))
		equal(t, "done under a reader", done.Load(), false)
		equal(t, "the reader's rows", rowsOf(reader), `0 "old",1 "old"`)
		reader.Release()
		pass(2 * syncPace)
		equal(t, "done", done.Load(), true)
	})
}

func TestPurgeFailsIfADamagedSegmentKeepsDeadRows(t *testing.T) {
	def, fs := pairs(flushAt(2)), vfs.NewMem()
	table := openTable(t, fs, def, defaultLimits)
	check(commit(table, span(def, 0, 2, "secret")))
	check(commit(table, span(def, 0, 1, "new")))
	check(table.Close())
	path := table.dir.numbered(0, segmentSuffix)
	check(vfs.WriteAtomic(fs, path, bytes.Replace(must(fs.ReadFile(path)), []byte("secret"), []byte("Secret"), 1)))
	_, err := openTable(t, fs, def, defaultLimits).Purge(t.Context(), PurgeOptions{})
	wantError(t, err, path)
}

// Whatever stops a purge, the table is exact, and the next purge finishes the work.
func TestAPurgeThatIsCutShortAnywhereCanBeRepeated(t *testing.T) {
	def := pairs(flushAt(3))
	prepare := func() (*vfs.Mem, *Table) {
		fs := vfs.NewMem()
		table := openTable(t, fs, def, defaultLimits)
		check(commit(table, changes(def, 0, 0, 1, 0, 4, "secret")))
		deletes := changes(def, 0, 4, 2, 0, 2, "")
		deletes.Columns, deletes.Rejections = span(def, 0, 2, "secret").Columns, []Rejection{{Value: []byte("secret")}}
		check(commit(table, deletes))
		check(commit(table, changes(def, 0, 6, 3, 2, 4, "new")))
		return fs, table
	}
	finish := func(fs *vfs.Mem, what string) {
		table := must(tryOpen(fs, def, defaultLimits))
		defer table.Close()
		check(commit(table, changes(def, 1, 0, 1, 0, 4, "replayed")))
		equal(t, what+": rows", look(table, rowsOf), `2 "new",3 "new"`)
		purged(t, table, PurgeOptions{})
		equal(t, what+": found", found(fs, "secret"), "")
	}
	fs, table := prepare()
	all := wrecks(fs, rand.New(rand.NewPCG(1, 2)), func() int { return 0 }, func() { purged(t, table, PurgeOptions{}) })
	for _, c := range all {
		finish(c.fs, c.what)
	}
	for failAt := int64(1); ; failAt++ {
		fs, table := prepare()
		var count atomic.Int64
		fs.SetHook(func(vfs.Op, string) error {
			if count.Add(1) == failAt {
				return syscall.EIO
			}
			return nil
		})
		_, err := table.Purge(t.Context(), PurgeOptions{})
		if fs.SetHook(nil); count.Load() < failAt {
			check(err)
			break
		}
		equal(t, fmt.Sprint("failure ", failAt, " is reported"), errors.Is(err, syscall.EIO), true)
		_ = table.Close()
		finish(fs, fmt.Sprint("failure ", failAt))
	}
}

func TestPurgesChangeNoAnswerAndLeaveNoDeadRow(t *testing.T) {
	for seed := range uint64(16) {
		w, fs := newWorkload(500+seed, 24, 16).purging(), vfs.NewMem()
		if seed%3 == 0 {
			w.eager().sorted()
		}
		table := openTable(t, fs, w.def, w.limits)
		for i, s := range w.steps {
			s.wait = true
			must(s.run(table))
			if latest := table.shelf.latest(); s.purge {
				equal(t, "rejections", len(latest.Rejections), 0)
				for _, v := range latest.Segments {
					dead, _ := v.Dead()
					equal(t, "dead rows", dead, 0)
				}
				if i%2 == 0 {
					check(table.Close())
					table = openTable(t, fs, s.def, w.limits)
				}
			}
			if _, err := w.holds(table); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
		}
		check(table.Close())
	}
}

// Buffers are used again, so a byte that an encoding left as it was would be an erased row's.
func TestAChunkTakesNothingFromTheMemoryItIsEncodedIn(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 600 {
		v := vectortest.Random(r, vectortest.Pick(r, vectortest.Types...), vectortest.Pick(r, 1, 1+r.IntN(70), 1+r.IntN(3000)))
		effort := vectortest.Pick(r, column.Quick, column.Keyed, column.Compact, column.Thorough)
		clean := column.Encode(nil, v, effort)
		if used := bytes.Repeat([]byte{0xFF}, len(clean)+4096); !bytes.Equal(column.Encode(used[:0], v, effort), clean) {
			t.Fatalf("%d rows of %s at effort %d keep old bytes", v.Len(), v.Type, effort)
		}
	}
}
