package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vfs"
)

// smallTable leaves a closed table with a sealed segment, rows inside the manifest and frames in the log.
func smallTable(t *testing.T) (*vfs.Mem, *schema.Definition, []string) {
	def, fs := pairs(flushAt(4)), vfs.NewMem()
	table := openTable(t, fs, def, defaultLimits)
	check(commit(table, span(def, 0, 5, "first")))
	check(table.Close())
	table = openTable(t, fs, def, defaultLimits)
	check(commit(table, span(def, 1, 2, "second")))
	check(commit(table, span(def, 9, 10, "third")))
	rows := look(table, sortedRows)
	check(table.Close())
	equal(t, "files", files(fs), "00.segment 01.log manifest")
	return fs, def, rows
}

// readAll returns the rows of a table, or the first error of opening and reading it.
func readAll(fs vfs.FS, def *schema.Definition) ([]string, error) {
	table, err := tryOpen(fs, def, defaultLimits)
	if err != nil {
		return nil, err
	}
	defer table.Close()
	s := must(table.Pin())
	defer s.Release()
	if _, err := scan(s); err != nil {
		return nil, err
	}
	return sortedRows(s), nil
}

func wantDamage(t *testing.T, what string, err error, path string) {
	t.Helper()
	if damage := (*codec.DamageError)(nil); !errors.As(err, &damage) || damage.Path != path {
		t.Fatalf("%s: got %v, want damage in %s", what, err, path)
	}
}

func TestAFlippedBitIsNamedOrHarmless(t *testing.T) {
	fs, def, want := smallTable(t)
	for _, name := range dataFiles(fs) {
		path := filepath.Join(testDir, name)
		data, named := must(fs.ReadFile(path)), 0
		for at := range data {
			damaged, flipped := fs.Kill(), slices.Clone(data)
			flipped[at] ^= 1 << (at % 8)
			check(vfs.WriteAtomic(damaged, path, flipped))
			// Harmless are hidden columns that nothing has asked for.
			if got, err := readAll(damaged, def); err != nil {
				wantDamage(t, fmt.Sprint("byte ", at), err, path)
				named++
			} else if !slices.Equal(got, want) {
				t.Fatalf("byte %d of %s: got %v, want %v", at, name, got, want)
			}
			equal(t, "open handles", damaged.OpenHandles(), 0)
		}
		if named < len(data)/2 {
			t.Errorf("%s: only %d of %d flips were noticed", name, named, len(data))
		}
	}
}

func TestMissingAndShortFilesAreNamedAndNothingIsRemoved(t *testing.T) {
	fs, def, _ := smallTable(t)
	for _, name := range dataFiles(fs) {
		path, damaged := filepath.Join(testDir, name), fs.Kill()
		check(damaged.Remove(path))
		before := files(damaged)
		_, err := readAll(damaged, def)
		wantDamage(t, "missing", err, path)
		equal(t, "files", files(damaged), before)
		data := must(fs.ReadFile(path))
		for _, size := range []int{0, 10, 20, len(data) / 2, len(data) - 1} {
			check(vfs.WriteAtomic(damaged, path, data[:size]))
			_, err := readAll(damaged, def)
			wantDamage(t, fmt.Sprint("cut to ", size), err, path)
		}
	}
}

func TestTheLastFrameOfAKilledServerIsNotTakenForTorn(t *testing.T) {
	def, fs := pairs(flushAt(0)), vfs.NewMem()
	table := openTable(t, fs, def, defaultLimits)
	path := table.dir.numbered(0, logSuffix)
	check(commit(table, span(def, 0, 1, "kept")))
	first := len(must(fs.ReadFile(path)))
	check(commit(table, span(def, 1, 2, "lost")))
	data := must(fs.ReadFile(path))
	for at := first; at < len(data); at += 3 {
		flipped := slices.Clone(data)
		flipped[at] ^= 1 << (at % 8)
		for _, spoilt := range [][]byte{flipped, data[:at]} {
			damaged := fs.Kill()
			check(vfs.WriteAtomic(damaged, path, spoilt))
			_, err := readAll(damaged, def)
			wantDamage(t, fmt.Sprint("byte ", at), err, path)
			wantError(t, err, "remove "+table.dir.committedPath())
			check(damaged.Remove(table.dir.committedPath()))
			equal(t, "what is left", strings.Join(must(readAll(damaged, def)), ","), `0 "kept"`)
		}
	}
}

func TestTheLossOfTheNewestLogIsNamed(t *testing.T) {
	def, fs := pairs(flushAt(0)), vfs.NewMem()
	table := openTable(t, fs, def, defaultLimits)
	check(commit(table, span(def, 0, 1, "kept")))
	d, before := table.dir, fs.Kill()
	check(table.checkpointNow(t.Context()))
	check(commit(table, span(def, 1, 2, "lost")))
	check(vfs.WriteAtomic(before, d.committedPath(), must(fs.ReadFile(d.committedPath())))) // as if the checkpoint had not ended
	_, err := readAll(before, def)
	wantError(t, err, d.numbered(1, logSuffix)+" is missing")
}

func TestALogThatEndsBeforeTheNextBeginsIsDamage(t *testing.T) {
	def, fs := pairs(flushAt(0)), vfs.NewMem()
	table := openTable(t, fs, def, defaultLimits)
	first := table.dir.numbered(0, logSuffix)
	check(commit(table, span(def, 0, 1, "x")))
	oneFrame := len(must(fs.ReadFile(first)))
	fs.SetHook(func(_ vfs.Op, path string) error {
		if strings.HasSuffix(path, segmentSuffix) {
			return errors.New("no room")
		}
		return nil
	})
	wantError(t, table.Seal(t.Context()), "no room")
	check(table.Close())
	equal(t, "files", files(fs), "00.log 02.log manifest")
	for _, size := range []int{0, oneFrame, oneFrame + 8} {
		damaged := fs.Kill()
		check(vfs.WriteAtomic(damaged, first, must(fs.ReadFile(first))[:size]))
		_, err := readAll(damaged, def)
		wantDamage(t, fmt.Sprint("cut to ", size), err, first)
	}
}

func TestANewerFormatIsRefusedByName(t *testing.T) {
	fs, def, _ := smallTable(t)
	for _, name := range []string{ManifestName, "0000000000000000" + segmentSuffix} {
		path, newer := filepath.Join(testDir, name), fs.Kill()
		data := must(fs.ReadFile(path))
		binary.LittleEndian.PutUint32(data[8:], codec.Version+1)
		binary.LittleEndian.PutUint32(data[12:], codec.Checksum(data[:12]))
		check(vfs.WriteAtomic(newer, path, data))
		_, err := readAll(newer, def)
		wantError(t, err, fmt.Sprintf("file %s has format version %d", path, codec.Version+1))
	}
	d := directory{path: testDir}
	path, m := d.numbered(1, logSuffix), must(readManifest("", must(fs.ReadFile(d.manifestPath()))))
	data := must(fs.ReadFile(path))
	binary.LittleEndian.PutUint32(data[frameVersionAt:], codec.Version+1)
	binary.LittleEndian.PutUint32(data[frameHeaderSumAt:], headerSum(data, m.salt, 0))
	check(vfs.WriteAtomic(fs, path, data))
	_, err := readAll(fs, def)
	wantError(t, err, fmt.Sprintf("file %s has format version %d", path, codec.Version+1))
}

// A checksum catches accidents; this is for records that pass it and still make no sense.
func TestSenselessRecordsAreDamageNotPanics(t *testing.T) {
	def := pairs(flushAt(3))
	table := &Table{limits: defaultLimits, layout: must(layoutOf(def)), state: &state{}, pending: newFrame(nil), index: upsert.NewIndex(def)}
	table.definition.Store(def)
	table.state.index = table.index
	for range 2 {
		b := span(def, 0, 2, "x")
		_, _, err := table.addNewRows(must(table.conform(b)), b)
		check(err)
	}
	check(table.truncate(upsert.Position{Known: true, Low: 1}))
	table.voidColumns([]string{"text"})
	table.pending.countUnresolved(1)
	table.pending.reject(1, []Rejection{{Reason: "no"}})
	table.pending.advance([]Cursor{{Topic: "topic"}})
	refused := 0
	for at := frameHeaderSize; at < len(table.pending.data); at++ {
		for _, x := range []byte{0, 1, 5, 6, 0x7F, 0xFF} {
			data, s := slices.Clone(table.pending.data), &state{encoder: encoder{atOnce: 9}}
			data[at] = x
			if err := (&replayer{state: s}).replay(codec.NewReader("log", data, frameHeaderSize, len(data))); err != nil {
				wantDamage(t, fmt.Sprint("byte ", at), err, "log")
				refused++
			} else {
				new(viewer).snapshot("t", s.cut())
			}
		}
	}
	equal(t, "some were refused", refused > 0, true)
}

func TestSenselessBitmapsAreDamageNotPanics(t *testing.T) {
	for name, data := range map[string]string{
		"a run container without runs": "\x3B\x30\x00\x00\x01\x00\x00\x00\x00\x00\x00",
		"rows out of order":            "\x3A\x30\x00\x00\x01\x00\x00\x00\x00\x00\x01\x00\x10\x00\x00\x00\x09\x00\x01\x00",
	} {
		check(roaring.New().UnmarshalBinary([]byte(data)))
		stored := codec.AppendBytes(nil, data)
		r := codec.NewReader("log", stored, 0, len(stored))
		readBitmap(r, 3)
		wantDamage(t, name, r.Err(), "log")
	}
}

func TestASoundFileInAnothersPlaceIsNamed(t *testing.T) {
	def, fs := pairs(flushAt(4)), vfs.NewMem()
	table := openTable(t, fs, def, defaultLimits)
	check(commit(table, span(def, 0, 8, "x")))
	check(table.Close())
	first, second := table.dir.numbered(0, segmentSuffix), table.dir.numbered(1, segmentSuffix)
	equal(t, "size", len(must(fs.ReadFile(first))), len(must(fs.ReadFile(second))))
	check(vfs.WriteAtomic(fs, first, must(fs.ReadFile(second))))
	_, err := readAll(fs, def)
	wantDamage(t, "a copy of its neighbour", err, first)
}

// The rest of the page in which a mapped file is cut reads as zeros, without a fault.
func TestAFileThatIsCutAfterItsChecksIsNamed(t *testing.T) {
	def, disk := pairs(flushAt(0)), badDisk{FS: vfs.NewMem(), mapped: new(sync.Map)}
	def.Key = []int{1}
	table := openTable(t, disk, def, defaultLimits)
	keyed := func(keys ...string) *Batch {
		b := span(def, 0, len(keys), "")
		b.Columns[1] = vector.New(vector.String)
		for _, key := range keys {
			b.Columns[1].AppendText(key)
		}
		return b
	}
	check(commit(table, keyed("first", "second")))
	check(table.Seal(t.Context()))
	check(commit(table, keyed("first")))
	equal(t, "rows", len(look(table, sortedRows)), 2)
	path := table.dir.numbered(0, segmentSuffix)
	mapped, _ := disk.mapped.Load(path)
	_, rest, _ := bytes.Cut(mapped.([]byte), []byte("first"))
	clear(rest)
	wantDamage(t, "a scan", look(table, func(s *Snapshot) error { _, err := scan(s); return err }), path)
	wantDamage(t, "the status", look(table, (*Snapshot).Damage), path)
	wantDamage(t, "an upsert", commit(table, keyed("second")), path)
}
