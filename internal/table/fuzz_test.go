package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vfs"
)

// eventful returns a batch that leaves every kind of thing: rows, a marker, a rejection, a cursor and a floor.
func eventful(def *schema.Definition, from, to int, position uint64) *Batch {
	b, at := span(def, from, to, "text"), upsert.Position{Known: true, Low: position}
	for i := range b.Versions {
		b.Versions[i] = upsert.Version{Origin: 1, Offset: int64(i), Event: true, Delete: i == 1, Position: at}
	}
	b.Versions[0].Position.Low = 1
	b.Cursors = []Cursor{{Topic: "topic", Next: int64(position), Last: at, State: []byte("s")}}
	b.Rejections, b.Unresolved = []Rejection{{Value: []byte("{"), Reason: "no", At: time.Unix(1, 0)}}, 1
	b.Truncate = &upsert.Position{Known: true, Low: position / 5}
	return b
}

// checkpointed returns the files of a table with two sealed segments, a consuming one in the manifest, and an empty log.
func checkpointed(f *testing.F) (*vfs.Mem, *schema.Definition, *manifest) {
	def, fs := pairs(flushAt(4)), vfs.NewMem()
	table := openTable(f, fs, def, defaultLimits)
	check(commit(table, eventful(def, 0, 10, 10)))
	check(table.checkpointNow(f.Context()))
	defer table.Close()
	return fs.Kill(), def, must(readManifest("", must(fs.ReadFile(table.dir.manifestPath()))))
}

// The records are given in two frames with good checksums, and are followed by a tail that has none.
func FuzzLog(f *testing.F) {
	base, def, m := checkpointed(f)
	records := func(write func(*frame)) []byte {
		seed := newFrame(nil)
		write(&seed)
		return seed.data[frameHeaderSize:]
	}
	applied := openTable(f, base.Kill(), def, defaultLimits)
	path := applied.dir.numbered(m.firstFrame, logSuffix)
	check(applied.Close())
	rows := must(applied.conform(span(def, 20, 22, "new")))
	f.Add(records(func(f *frame) {
		f.appendRows(rows)
		f.change([]upsert.Change{{Place: upsert.Place{Block: 2, Row: 3}, Kind: upsert.Mark}, {Place: upsert.Place{Row: 1}, Kind: upsert.Unmark}})
		f.record(endBlockRecord)
		f.voidColumn("text")
		f.record(endSegmentRecord)
	}), records(func(f *frame) {
		f.beginSegment(3, time.Unix(1, 0))
		f.beginBlock(3, applied.layout)
		f.appendRows(rows)
	}), []byte(frameMagic))
	f.Add(records(func(f *frame) {
		f.remove(1, roaring.BitmapOf(0, 2))
		f.setFloor(upsert.Position{Known: true, Low: 3})
		f.reject(2, m.rejections)
		f.advance(m.cursors)
		f.countUnresolved(1)
		f.passMilestone(milestone{at: time.Unix(1, 0), cursors: m.cursors})
	}), records(func(f *frame) { f.replace(&replacement{sources: []uint64{0}}) }), []byte{})
	merged := m.segments[1]
	merged.sequence, merged.blocks = 7, slices.Clone(merged.blocks)
	merged.blocks[0].number = 5
	check(vfs.WriteAtomic(base, applied.dir.numbered(7, segmentSuffix), must(base.ReadFile(applied.dir.numbered(1, segmentSuffix)))))
	f.Add(records(func(f *frame) { f.replace(&replacement{sources: []uint64{0, 1}, merged: &merged, forgot: true}) }), []byte{}, make([]byte, 40))

	f.Fuzz(func(t *testing.T, first, second, tail []byte) {
		fs := base.Kill()
		w := &logWriter{dir: directory{fs: fs, path: testDir}, salt: m.salt, next: m.firstFrame, file: must(fs.Create(path))}
		for _, records := range [][]byte{first, second} {
			check(w.write(&frame{data: append(make([]byte, frameHeaderSize), records...)}))
		}
		must(w.file.Write(tail))
		check(w.close())
		wantDamageOrASoundTable(t, fs, def)
	})
}

// The manifest is given with good checksums, but for those of its consuming segment's chunks.
func FuzzManifest(f *testing.F) {
	base, def, m := checkpointed(f)
	m.salt = 1
	for range 2 {
		var file bytes.Buffer
		check(m.write(&file))
		f.Add(file.Bytes()[codec.HeaderSize : file.Len()-4])
		m.segments, m.consuming, m.blockOpen = m.closed(), false, false
		m.segments[1].blocks[0].void = []string{"text"}
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		data := append(codec.Header(manifestMagic), body...)
		data = binary.LittleEndian.AppendUint32(data, codec.Checksum(data))
		fs, d := base.Kill(), directory{path: testDir}
		check(vfs.WriteAtomic(fs, d.manifestPath(), data))
		wantDamageOrASoundTable(t, fs, def)
	})
}

// wantDamageOrASoundTable wants that whatever opens keeps its rows through a restart and a merge, and takes a write.
func wantDamageOrASoundTable(t *testing.T, fs *vfs.Mem, def *schema.Definition) {
	defer func() { equal(t, "open handles", fs.OpenHandles(), 0) }()
	want, err := readAll(fs, def)
	if panicked, ok := errors.AsType[*bug.Error](err); ok {
		t.Fatalf("%v\n%s", err, panicked.Stack)
	} else if _, named := errors.AsType[*codec.DamageError](err); named {
		return
	} else if err != nil {
		wantError(t, err, "which cannot change to upserts")
		return
	}
	table := must(tryOpen(fs, def, defaultLimits))
	defer table.Close()
	if err := table.Compact(t.Context()); err != nil {
		wantDamage(t, "Compact", err, table.dir.manifestPath()) // in a column that nothing had read
		return
	}
	if got := must(readAll(fs.Kill(), def)); !slices.Equal(got, want) {
		t.Fatalf("got %q after a merge and a restart, want %q", got, want)
	}
	check(commit(table, eventful(def, 0, 30, 1<<40)))
	look(table, sortedRows)
}
