package table

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vfs"
)

// badDisk maps segment files into pages that a test can alter or make unreadable.
type badDisk struct {
	vfs.FS
	mapped *sync.Map    // by path
	spoil  func([]byte) // if set, is done to each
}

type pages []byte

func (p pages) Bytes() []byte { return p }
func (p pages) Close() error  { return unix.Munmap(p) }

func (d badDisk) Map(path string) (vfs.Mapping, error) {
	if !strings.HasSuffix(path, segmentSuffix) {
		return d.FS.Map(path)
	}
	file := must(d.ReadFile(path))
	data := must(unix.Mmap(-1, 0, len(file), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE))
	copy(data, file)
	if d.mapped.Store(path, data); d.spoil != nil {
		d.spoil(data)
	}
	return pages(data), nil
}

// losePages spares the header and the footer.
func losePages(data []byte) {
	page := os.Getpagesize()
	check(unix.Mprotect(data[page:len(data)/page*page-page], unix.PROT_NONE))
}

// scattered returns rows whose keys, which are times too, take several pages of any size.
func scattered(def *schema.Definition, from, to int, text string) *Batch {
	b := span(def, from, to, text)
	b.Columns[0].Type = def.Columns[0].Type
	for i, id := range b.Columns[0].Ints {
		b.Columns[0].Ints[i] = 1e15 + id*id*id%(1e14+31)
	}
	return b
}

func manyRows() int { return os.Getpagesize() * 3 / 4 }

func TestAMergeSetsADamagedSegmentAside(t *testing.T) {
	for name, spoil := range map[string]func([]byte){
		"a bit that flips after its check": func(data []byte) { data[bytes.Index(data, []byte("first"))] ^= 1 },
		"an unreadable page":               losePages,
	} {
		for _, asked := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", compacted: ", asked), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					n := 2 * manyRows()
					def, disk := pairs(flushAt(n)), badDisk{FS: vfs.NewMem(), mapped: new(sync.Map)}
					table := openTable(t, disk, def, defaultLimits)
					check(commit(table, scattered(def, 0, 2*n, "first")))
					check(table.Seal(t.Context()))
					equal(t, "rows", len(look(table, sortedRows)), 2*n)
					check(commit(table, scattered(def, n/2, n+n/2, "second")))
					check(table.Seal(t.Context()))
					path := table.dir.numbered(0, segmentSuffix)
					data, _ := disk.mapped.Load(path)
					if spoil(data.([]byte)); asked {
						wantDamage(t, "Compact", table.Compact(t.Context()), path)
					} else {
						pass(5 * time.Minute)
					}
					equal(t, "the status names the file", strings.Contains(table.Activity().Problem, path), true)
					segments := table.shelf.latest().Segments
					equal(t, "the first segment", segments[0].sequence, 0)
					equal(t, "dead rows in the next", segments[1].rows-segments[1].live, 0)

					check(commit(table, scattered(def, 0, n/2, "third")))
					pass(retryDamagedAfter + time.Minute)
					equal(t, "the problem once its rows are dead", table.Activity().Problem, "")
					equal(t, "rows", len(look(table, sortedRows)), 2*n)
				})
			})
		}
	}
}

func TestAnUnreadablePageEndsNoProcess(t *testing.T) {
	n, disk := 4*manyRows(), badDisk{FS: vfs.NewMem(), mapped: new(sync.Map)}
	def := pairs(flushAt(n))
	def.Columns[0].Type, def.TimeColumn = vector.Timestamp, 0
	def.Time = must(schema.Define(`{"schemaName":"t","dateTimeFieldSpecs":[{"name":"at","dataType":"TIMESTAMP","format":"TIMESTAMP","granularity":"1:SECONDS"}]}`,
		`{"tableName":"t","tableType":"REALTIME","segmentsConfig":{"timeColumnName":"at"}}`)).Time
	table := openTable(t, disk, def, defaultLimits)
	check(commit(table, scattered(def, 0, n, "x")))
	check(table.Seal(t.Context()))
	data, _ := disk.mapped.Load(table.dir.numbered(0, segmentSuffix))
	equal(t, "rows", len(look(table, sortedRows)), n)
	losePages(data.([]byte))

	named := "file " + table.dir.numbered(0, segmentSuffix) + " is damaged"
	contained := func(work func() error) (err error) { // as ingest and reloads do
		defer bug.Contain(&err)
		return work()
	}
	wantError(t, contained(func() error {
		_, _, err := table.Lookup(def, scattered(def, 0, n, "").Columns[:1])
		return err
	}), named)
	wantError(t, contained(func() error {
		_, err := table.Rewrite(t.Context(), def, func(*vector.Batch) (*vector.Batch, error) { return nil, io.EOF })
		return err
	}), named)
	expiring := *def
	expiring.Retention = time.Hour
	check(table.Redefine(&expiring))
	check(commit(table, &Batch{Definition: def, Columns: scattered(def, 0, 0, "").Columns})) // a commit sweeps
	equal(t, "rows that retention cannot read", table.shelf.latest().Rows, int64(n))
	check(table.Redefine(def))
	wantError(t, contained(func() error { return commit(table, scattered(def, 0, n, "y")) }), named)
	wantError(t, table.Err(), "stopped writing: "+named)
	check(table.Close())

	loseFooter := func(data []byte) { check(unix.Mprotect(data, unix.PROT_NONE)) }
	for _, disk.spoil = range []func([]byte){losePages, loseFooter} {
		_, err := tryOpen(disk, def, defaultLimits)
		wantError(t, err, named)
	}
}

type panickingFile struct{ vfs.File }

func (panickingFile) Write([]byte) (int, error) { panic("a bug") }

type buggyWrites struct{ vfs.FS }

func (b buggyWrites) Create(path string) (vfs.File, error) {
	file, err := b.FS.Create(path)
	if strings.HasSuffix(path, "1"+segmentSuffix) {
		file = panickingFile{file}
	}
	return file, err
}

func TestAPanicWhileAMergeWritesFailsOnlyTheMerge(t *testing.T) {
	def := pairs(flushAt(0))
	table := openTable(t, buggyWrites{vfs.NewMem()}, def, defaultLimits)
	check(commit(table, span(def, 0, 2, "old")))
	check(commit(table, span(def, 1, 2, "new")))
	wantError(t, table.Compact(t.Context()), "a bug")
	check(table.Compact(t.Context()))
	equal(t, "rows", look(table, rowsOf), `0 "old",1 "new"`)
}
