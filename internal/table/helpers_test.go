package table

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vector/vectortest"
	"github.com/gamay-db/gamay/internal/vfs"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const testDir = "/data/t"

func must[T any](x T, err error) T {
	check(err)
	return x
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func tryOpen(fs vfs.FS, def *schema.Definition, l limits) (*Table, error) {
	return open(directory{fs: fs, path: testDir}, def, 0, nil, l)
}

func openTable(t testing.TB, fs vfs.FS, def *schema.Definition, l limits) *Table {
	t.Helper()
	table, err := tryOpen(fs, def, l)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = table.Close() })
	return table
}

// commit applies a batch and waits until it is visible.
func commit(table *Table, b *Batch) error {
	ticket, err := table.Apply(context.Background(), b)
	if err != nil {
		return err
	}
	return table.AwaitVisible(context.Background(), ticket)
}

// pairs defines an upsert table of an id and a text.
func pairs(flush schema.Flush) *schema.Definition {
	return &schema.Definition{
		Name:    "t",
		Columns: []schema.Column{{Name: "id", Type: vector.Long}, {Name: "text", Type: vector.String, Nullable: true}},
		Key:     []int{0}, TimeColumn: -1, Upsert: &schema.Upsert{DeleteColumn: -1, OutOfOrderColumn: -1}, Flush: flush,
	}
}

// span returns the rows of pairs with ids from:to.
func span(def *schema.Definition, from, to int, text string) *Batch {
	b := &Batch{Definition: def, Columns: []*vector.Vector{vector.New(vector.Long), vector.New(vector.String)}}
	for id := from; id < to; id++ {
		b.Columns[0].AppendInt(int64(id))
		b.Columns[1].AppendText(text)
		b.Versions = append(b.Versions, upsert.Version{})
	}
	return b
}

// scan returns each live row as text, by its place.
func scan(s *Snapshot) (map[Place]string, error) {
	rows := map[Place]string{}
	for i, view := range s.Segments {
		for j, block := range view.Blocks {
			cells := make([][]string, block.Rows())
			for c := range s.Definition.Columns {
				chunk, err := block.Column(&s.Definition.Columns[c])
				if err != nil {
					return nil, err
				}
				for row, text := range vectortest.Texts(must(chunk.Decode())) {
					cells[row] = append(cells[row], text)
				}
			}
			before := len(rows)
			for row := range cells {
				if block.Hidden == nil || !block.Hidden.ContainsInt(row) {
					rows[Place{i, j, row}] = strings.Join(cells[row], " ")
				}
			}
			if len(rows)-before != block.Live {
				return nil, fmt.Errorf("%s: block %d has %d live rows and claims %d", view.Name, j, len(rows)-before, block.Live)
			}
		}
	}
	if len(rows) != int(s.Rows) {
		return nil, fmt.Errorf("the snapshot has %d live rows and claims %d", len(rows), s.Rows)
	}
	return rows, nil
}

func sortedRows(s *Snapshot) (rows []string) {
	for _, row := range must(scan(s)) {
		rows = append(rows, row)
	}
	slices.Sort(rows)
	return rows
}

// look returns what see makes of the latest snapshot.
func look[T any](table *Table, see func(*Snapshot) T) T {
	s := must(table.Pin())
	defer s.Release()
	return see(s)
}

// shape returns the rows that each segment stores, a star marking one that is not sealed.
func shape(s *Snapshot) string {
	var segments []string
	for _, view := range s.Segments {
		rows := 0
		for _, block := range view.Blocks {
			rows += block.Rows()
		}
		segments = append(segments, fmt.Sprint(rows, map[bool]string{false: "*"}[view.Sealed]))
	}
	return strings.Join(segments, " ")
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one that says %q", err, text)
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
