package segment

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vector/vectortest"
)

// readResealed reads a file as if each of its checksums were right, so that the readers behind them meet its bytes.
func readResealed(file []byte) ([]*Block, error) {
	file = bytes.Clone(file) // aligned
	if end := len(file) - trailerSize; end >= codec.HeaderSize {
		copy(file, codec.Header(magic))
		start := max(0, end-int(binary.LittleEndian.Uint32(file[end:])))
		binary.LittleEndian.PutUint32(file[end+4:], codec.Checksum(file[start:end]))
	}
	blocks, err := Read("f", file)
	for _, b := range blocks {
		for i := range b.chunks {
			b.chunks[i].checksum = codec.Checksum(b.chunks[i].data)
		}
		for _, x := range b.indexes {
			x.checksum = codec.Checksum(file[x.offset:][:x.size])
		}
	}
	return blocks, err
}

func indexedFile() []byte {
	batch := vector.NewBatch([]vector.Type{vector.Long, vector.JSON})
	for ; batch.Rows < 512; batch.Rows++ {
		batch.Columns[0].AppendInt(int64(batch.Rows * 7919 % 2003))
		batch.Columns[1].AppendText(fmt.Sprintf(`{"a":[%d],"b":"%0100d"}`, batch.Rows%2, batch.Rows%9))
	}
	var file bytes.Buffer
	must(Write(&file, []*Block{blockOf(NewLayout([]Field{{Name: "n", Type: vector.Long}, {Name: "doc", Type: vector.JSON}}), batch)},
		schema.Index{Column: "n", Type: vector.Long, Kind: schema.RangeIndex}, schema.Index{Column: "n", Type: vector.Long, Kind: schema.BloomIndex},
		schema.Index{Column: "doc", Type: vector.JSON, Kind: schema.JSONIndex}))
	return file.Bytes()
}

// A file is either named as damaged, or its rows can be read, and survive being written again as a merge would.
func FuzzSegment(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 0))
	for i := range vectortest.Types {
		first, second := blockOf(randomRows(r, vectortest.Types[i:i+1], 40)), blockOf(randomRows(r, vectortest.Types[i/2:i/2+2], 3))
		f.Add(fileOf(first, first, second))
	}
	f.Add(indexedFile())
	f.Fuzz(func(t *testing.T, file []byte) {
		blocks, err := readResealed(file)
		for i := 0; err == nil && i < len(blocks); i++ {
			if err = blocks[i].Verify(); err == nil {
				wantTheSameRowsAgain(t, blocks[i])
			}
		}
		if damage, named := errors.AsType[*codec.DamageError](err); err != nil && (!named || damage.Path != "f") {
			t.Fatal(err)
		}
	})
}

func wantTheSameRowsAgain(t *testing.T, b *Block) {
	read, err := Reopen(b)
	if err != nil {
		return // a page is decompressed only now
	}
	again, err := Reopen(must(Read("again", fileOf(read.View().EncodeThoroughly())))[0])
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range read.batch.Columns {
		got := again.batch.Columns[i]
		for row := range b.rows {
			if got.IsNull(row) != want.IsNull(row) || !got.IsNull(row) && vector.Compare(got, row, want, row) != 0 {
				t.Fatalf("row %d of column %d has changed", row, i)
			}
		}
	}
}
