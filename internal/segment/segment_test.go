package segment

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vector/vectortest"
)

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func randomRows(r *rand.Rand, types []vector.Type, rows int) (*Layout, *vector.Batch) {
	var fields []Field
	batch := &vector.Batch{Rows: rows}
	for _, t := range types {
		fields, batch.Columns = append(fields, Field{Name: t.String(), Type: t}), append(batch.Columns, vectortest.Random(r, t, rows))
	}
	return NewLayout(fields), batch
}

func blockOf(layout *Layout, rows *vector.Batch) *Block {
	b := NewBuilder(layout, nil)
	b.Append(rows)
	return b.View()
}

func fileOf(blocks ...*Block) []byte {
	var file bytes.Buffer
	if size := must(Write(&file, blocks)); size != int64(file.Len()) {
		panic("wrong size")
	}
	return file.Bytes()
}

func wantRows(t *testing.T, b *Block, rows *vector.Batch) {
	t.Helper()
	for _, want := range rows.Columns {
		c := &schema.Column{Name: want.Type.String(), Type: want.Type}
		chunk := must(b.Column(c))
		if !slices.Equal(vectortest.Texts(must(chunk.Decode())), vectortest.Texts(want)) || chunk != must(b.Column(c)) {
			t.Fatalf("column %s differs", c.Name)
		}
		if got, want := b.Stats(c), column.StatsOf(want); got.Nulls != want.Nulls || got.Bounded && fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("column %s: got %v, want %v", c.Name, got, want)
		}
	}
}

func TestABlockReadsTheSameInEveryForm(t *testing.T) {
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 0))
		var blocks []*Block
		var batches []*vector.Batch
		for _, types := range [][]vector.Type{vectortest.Types[:4], vectortest.Types, vectortest.Types} {
			layout, rows := randomRows(r, types, 2+r.IntN(300))
			half := rows.Slice(0, rows.Rows/2)
			builder := must(Reopen(blockOf(layout, half).Encode()))
			early := builder.View()
			builder.Append(rows.Slice(half.Rows, rows.Rows))
			wantRows(t, early, half)
			wantRows(t, builder.View(), rows)
			wantRows(t, builder.View().Encode(), rows)
			next := NewBuilder(layout, builder)
			next.Append(half)
			wantRows(t, next.View(), half)
			blocks, batches = append(blocks, builder.View()), append(batches, rows)
		}
		read := must(Read("f", fileOf(blocks...)))
		for i, rows := range batches {
			wantRows(t, read[i], rows)
		}
	}
}

func TestAColumnThatABlockPredates(t *testing.T) {
	b := blockOf(randomRows(rand.New(rand.NewPCG(1, 0)), []vector.Type{vector.Long}, 2)).Encode()
	for want, c := range map[string]*schema.Column{
		"[null null] 2 false": {Name: "new", Type: vector.Long, Nullable: true, Default: vector.Value{Int: 7}},
		"[7 7] 0 true":        {Name: "new", Type: vector.Long, Default: vector.Value{Int: 7}},
		"[8 8] 0 true":        {Name: "new", Type: vector.Long, Default: vector.Value{Int: 8}},
		`["x" "x"] 0 true`:    {Name: "LONG", Type: vector.String, Default: vector.Value{Text: "x"}},
	} {
		chunk, stats := must(b.Column(c)), b.Stats(c)
		if got := fmt.Sprint(vectortest.Texts(must(chunk.Decode())), stats.Nulls, stats.Bounded); got != want || chunk != must(b.Column(c)) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestKeyedReadsSingleRowsOfCompressedText(t *testing.T) {
	v := vector.New(vector.String)
	for i := range 100 {
		v.AppendText(fmt.Sprint(i, strings.Repeat("-", 4000)))
	}
	b := blockOf(NewLayout([]Field{{Name: "s", Type: vector.String}}), &vector.Batch{Rows: 100, Columns: []*vector.Vector{v}}).Encode()
	if got := must(b.Keyed(&schema.Column{Name: "s", Type: vector.String})).Bytes(42); b.Size() > v.Size()/10 || !bytes.Equal(got, v.Bytes(42)) {
		t.Fatalf("%d bytes; row 42 starts %q", b.Size(), got[:4])
	}
}

func openAll(data []byte) error {
	blocks, err := Read("f", data)
	for _, b := range blocks {
		for i := range b.chunks {
			if _, failed := b.open(i); failed != nil {
				err = failed
			}
		}
	}
	return err
}

func TestEveryByteOfAFileIsChecked(t *testing.T) {
	file := fileOf(blockOf(randomRows(rand.New(rand.NewPCG(1, 0)), vectortest.Types, 5)))
	for at := range file {
		flipped := bytes.Clone(file)
		flipped[at] ^= 1 << (at % 8)
		for _, data := range [][]byte{flipped, file[:at]} {
			if damage := (*codec.DamageError)(nil); !errors.As(openAll(data), &damage) || damage.Path != "f" {
				t.Fatalf("byte %d: got %v", at, openAll(data))
			}
		}
	}
	file[codec.HeaderSize] ^= 1
	b := must(Read("f", file))[0]
	if _, err := b.open(0); err == nil || err.Error() != `file f is damaged at offset 16: column "BOOLEAN" fails its checksum` {
		t.Fatal(err)
	}
	must(b.open(1))
}
