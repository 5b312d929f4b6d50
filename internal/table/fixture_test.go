package table

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vfs"
	"github.com/gamay-db/gamay/schema"
	"github.com/gamay-db/gamay/upsert"
)

var rewriteFixture = flag.Bool("rewrite-fixture", false, "write the fixture of the current format version; never for a released one")

func fixtureDefinition(added bool) *schema.Definition {
	def := &schema.Definition{
		Name: "fixture", Key: []int{0, 1}, TimeColumn: -1, Upsert: &schema.Upsert{DeleteColumn: -1, OutOfOrderColumn: -1}, Flush: flushAt(40),
		Columns: []schema.Column{{Name: "region", Type: vector.String}, {Name: "id", Type: vector.Long}},
	}
	for _, t := range []vector.Type{
		vector.Bool, vector.Int, vector.Timestamp, vector.Float, vector.Double, vector.Decimal,
		vector.String, vector.JSON, vector.Bytes, vector.UUID, vector.ListOf(vector.Int), vector.ListOf(vector.String),
	} {
		def.Columns = append(def.Columns, schema.Column{Name: strings.ToLower(t.String()), Type: t, Nullable: true})
	}
	if added {
		def.Columns = append(def.Columns, schema.Column{Name: "added", Type: vector.Long, Default: scalar(vector.Long, -1)})
	}
	return def
}

func fixtureValue(t vector.Type, n int) vector.Value {
	x := vector.Value{Type: t, Int: int64(n * n * n), Float: float64(n) / 4}
	switch t {
	case vector.Bool:
		x.Int %= 2
	case vector.Timestamp:
		x.Int <<= 34
	case vector.Decimal:
		x.Text = string(must(vector.ParseDecimal(nil, fmt.Sprint(20-n, ".25"))))
	case vector.JSON: // bulky in the first batch, so that it is compressed
		x.Text = fmt.Sprintf(`{"n":%d,"pad":"%s"}`, n, strings.Repeat("-", 4000*max(0, 1-n/35)))
	case vector.String, vector.Bytes, vector.UUID:
		x.Text = fmt.Sprintf("%016d", n)
	default:
		for i := 0; t.IsList() && i < n%3; i++ {
			x.Elems = append(x.Elems, fixtureValue(t.Elem(), n+i))
		}
	}
	return x
}

// fixtureBatch returns events for ids from:to, each at its own position. Those from deletesFrom on are deletes.
func fixtureBatch(def *schema.Definition, origin uint16, position uint64, from, to, deletesFrom int) *Batch {
	b := &Batch{Definition: def, Cursors: []Cursor{{
		Topic: "topic", TopicID: [16]byte{1, 2}, Partition: int32(origin - 1), Next: int64(position),
		Last: upsert.Position{Known: true, Epoch: 1, Phase: 1, High: 2, Low: position}, Millis: 1_700_000_000_000, State: []byte("state"),
	}}}
	for i, c := range def.Columns {
		v := vector.New(c.Type)
		for id := from; id < to; id++ {
			switch {
			case i == 0:
				v.AppendText([]string{"east", "west"}[id%2])
			case i == 1:
				v.AppendInt(int64(id))
			case c.Nullable && (id+i)%7 == 0:
				v.AppendNull()
			default:
				v.AppendValue(fixtureValue(c.Type, id+int(position)))
			}
		}
		b.Columns = append(b.Columns, v)
	}
	for id := from; id < to; id++ {
		b.Versions = append(b.Versions, upsert.Version{Origin: origin, Offset: int64(id), Event: true, Delete: id >= deletesFrom, Position: b.Cursors[0].Last})
	}
	b.Rejections = []Rejection{{Topic: "topic", Offset: int64(position), Key: []byte("k"), Value: []byte("{"), Reason: "not JSON", At: time.Unix(1_700_000_000, 0)}}
	return b
}

// fixtureTruncate returns two rows, and a truncate between them.
func fixtureTruncate(def *schema.Definition, id int, position uint64) *Batch {
	b := fixtureBatch(def, 1, position, id, id+2, 99)
	b.Versions[1].Position.Low = 8
	b.Truncate, b.Unresolved = new(b.Versions[0].Position), 1
	b.Truncate.Low++
	return b
}

// writeFixture leaves a sealed segment, a consuming one inside the manifest, and a log with every kind of record.
func writeFixture(dir string) {
	narrow, wide := fixtureDefinition(false), fixtureDefinition(true)
	table := must(Open(vfs.OS, dir, wide, nil))
	check(commit(table, fixtureTruncate(wide, 90, 1)))
	check(table.Redefine(narrow))
	check(commit(table, fixtureBatch(narrow, 1, 10, 0, 43, 38)))
	check(table.Close())
	table = must(Open(failingSeals{vfs.OS}, dir, wide, nil))
	check(commit(table, fixtureTruncate(wide, 92, 3)))
	check(table.Redefine(narrow))
	check(table.Redefine(wide))
	check(commit(table, fixtureBatch(wide, 2, 20, 36, 39, 99)))
	check(commit(table, fixtureBatch(wide, 2, 30, 0, 2, 1)))
	check(commit(table, fixtureBatch(wide, 2, 40, 50, 85, 52))) // fills the segment, and begins the next
	if err := errors.Join(table.Close(), table.Err()); err == nil {
		panic("the full segment was sealed")
	}
}

// failingSeals keeps a closed segment in the log, as a crash would.
type failingSeals struct{ vfs.FS }

func (f failingSeals) Create(path string) (vfs.File, error) {
	if strings.HasSuffix(path, segmentSuffix) {
		return nil, errors.New("no sealing")
	}
	return f.FS.Create(path)
}

// describeFixture opens a copy of a folder, offers it old versions of all keys, and returns what it then holds.
func describeFixture(t *testing.T, folder string) string {
	dir, def := t.TempDir(), fixtureDefinition(true)
	check(os.CopyFS(dir, os.DirFS(folder)))
	table := must(Open(vfs.OS, dir, def, nil))
	defer table.Close()
	check(commit(table, fixtureBatch(def, 3, 5, 0, 43, 99)))  // all must lose, to the stored positions and markers
	check(commit(table, fixtureBatch(def, 3, 3, 95, 96, 99))) // and this is below the floor
	return look(table, func(s *Snapshot) string {
		lines := append(sortedRows(s), fmt.Sprint(s.Cursors), fmt.Sprint(s.Rejected, s.Rejections, s.Unresolved))
		return strings.ReplaceAll(strings.Join(lines, "\n"), strings.Repeat("-", 4000), "...") + "\n"
	})
}

func TestEveryFormatVersionOpens(t *testing.T) {
	if *rewriteFixture {
		folder := fmt.Sprint("testdata/v", codec.Version)
		check(os.RemoveAll(folder))
		writeFixture(folder)
		check(os.WriteFile(folder+".txt", []byte(describeFixture(t, folder)), 0o644))
	}
	for version := 1; version <= codec.Version; version++ {
		folder := fmt.Sprint("testdata/v", version)
		equal(t, folder, describeFixture(t, folder), string(must(os.ReadFile(folder+".txt"))))
	}
}
