package segment

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/index"
	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/schema"
)

var rewriteFixture = flag.Bool("rewrite-fixture", false, "write testdata/v1-indexes.segment again; never after the format is released")

func TestStoredIndexesStayReadable(t *testing.T) {
	const path, rows = "testdata/v1-indexes.segment", 600
	n, doc := &schema.Column{Name: "n", Type: vector.Long}, &schema.Column{Name: "doc", Type: vector.JSON}
	number := func(row int) vector.Value { return vector.Value{Type: n.Type, Int: int64(row * 7919 % 10007)} }
	indexes := []schema.Index{
		{Column: "doc", Type: doc.Type, Kind: schema.JSONIndex},
		{Column: "n", Type: n.Type, Kind: schema.BloomIndex}, {Column: "n", Type: n.Type, Kind: schema.RangeIndex},
	}
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	if *rewriteFixture {
		batch := vector.NewBatch([]vector.Type{n.Type, doc.Type})
		for ; batch.Rows < rows; batch.Rows++ {
			batch.Columns[0].AppendValue(number(batch.Rows))
			batch.Columns[1].AppendText(fmt.Sprintf(`{"id":%d,"tags":["t%d","t%d"]}`, batch.Rows, batch.Rows%3, batch.Rows%5))
		}
		builder := NewBuilder(NewLayout([]Field{{Name: n.Name, Type: n.Type}, {Name: doc.Name, Type: doc.Type}}), nil)
		builder.Append(batch)
		var file bytes.Buffer
		_, err := Write(&file, []*Block{builder.View()}, indexes...)
		must(err)
		must(os.WriteFile(path, file.Bytes(), 0o600))
	}
	data, err := os.ReadFile(path)
	must(err)
	blocks, err := Read(path, data)
	must(err)
	b := blocks[0]
	open := func(c *schema.Column, form index.Form) index.Opened {
		opened, err := b.Index(c, form)
		must(err)
		return opened
	}
	for row := range rows {
		mask := column.NewMask(nil, rows)
		_, err := new(index.Finder).Keep(mask, open(n, index.RunsForm).Runs, []index.Interval{index.Point(number(row))},
			func() (*column.Chunk, error) { return b.Column(n) })
		if must(err); mask.Count() != 1 || !mask.Has(row) || !open(n, index.BloomForm).Bloom.MayHave(index.Hash(number(row))) {
			t.Fatalf("row %d is not found", row)
		}
	}
	pattern, _ := jsonpath.ParsePattern("$.tags[*]")
	match, mask := index.NewMatch(&jsonpath.Filter{Op: jsonpath.Among, Path: pattern, Texts: map[string]bool{"t4": true}}), column.NewMask(nil, rows)
	must(match.Keep(mask, []*index.Path{open(doc, index.DocumentsForm).Documents.Path(index.Key(pattern))}))
	if mask.Count() != rows/5 || !mask.Has(9) || !b.HasIndexes(indexes) {
		t.Errorf("%d rows match", mask.Count())
	}
}
