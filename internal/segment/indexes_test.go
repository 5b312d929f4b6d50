package segment

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/index"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

func TestAnIndexIsWrittenRecognisedAndChecked(t *testing.T) {
	c, values := &schema.Column{Name: "n", Type: vector.Long}, vector.New(vector.Long)
	for row := range int64(1000) {
		values.AppendInt(row * 7919 % 10007)
	}
	builder := NewBuilder(NewLayout([]Field{{Name: c.Name, Type: c.Type}}), nil)
	builder.Append(&vector.Batch{Rows: values.Len(), Columns: []*vector.Vector{values}})
	indexes := []schema.Index{
		{Column: "n", Type: c.Type, Kind: schema.BloomIndex}, {Column: "n", Type: c.Type, Kind: schema.InvertedIndex},
		{Column: "n", Type: c.Type, Kind: schema.RangeIndex}, {Column: "absent", Type: c.Type, Kind: schema.RangeIndex},
	}
	var file bytes.Buffer
	if _, err := Write(&file, []*Block{builder.View()}, indexes...); err != nil {
		t.Fatal(err)
	}
	read := func() *Block {
		blocks, err := Read("the file", file.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		return blocks[0]
	}
	b, finer := read(), slices.Clone(indexes)
	finer[0].FalsePositives = 0.001
	if !b.HasIndexes(indexes) || !b.HasIndexes(indexes[:2]) || b.HasIndexes(indexes[1:]) || b.HasIndexes(finer) || b.HasIndexes(nil) {
		t.Error("the block mistakes which indexes it has")
	}
	for _, stored := range b.indexes {
		if opened, err := b.Index(c, stored.form); err != nil || opened == (index.Opened{}) {
			t.Fatalf("form %d: %v", stored.form, err)
		}
		if opened, _ := b.Without([]string{"n"}).Index(c, stored.form); opened != (index.Opened{}) {
			t.Error("a void column has an index")
		}
	}
	for _, stored := range b.indexes {
		file.Bytes()[stored.offset+stored.size/2] ^= 4
		if _, err := read().Index(c, stored.form); err == nil || !strings.Contains(err.Error(), `an index of column "n" fails its checksum`) {
			t.Errorf("form %d: %v", stored.form, err)
		}
	}
}
