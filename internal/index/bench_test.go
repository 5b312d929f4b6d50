package index

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

func randomNumbers() *vector.Vector {
	r := rand.New(rand.NewPCG(3, 3))
	return fill(vector.Long, column.MaxRows, func(int) string { return fmt.Sprint(r.IntN(1 << 20)) })
}

// BenchmarkRange sets a lookup beside the scan that it replaces, up to where it declines: see breakEven.
func BenchmarkRange(b *testing.B) {
	chunk, _, opened := build(b, schema.Index{Kind: schema.RangeIndex}, randomNumbers())
	var mask column.Mask
	var finder Finder
	for _, rows := range []int64{0, 256} {
		least, most := vector.Value{Type: vector.Long, Int: 5000}, vector.Value{Type: vector.Long, Int: 5000 + 16*rows}
		b.Run(fmt.Sprint("index/", rows), func(b *testing.B) {
			for b.Loop() {
				mask = column.NewMask(mask, chunk.Rows())
				if kept, _ := finder.Keep(mask, opened.Runs, []Interval{{Least: least, Most: most}}, func() (*column.Chunk, error) { return chunk, nil }); !kept {
					b.Skip("declined")
				}
			}
		})
	}
	b.Run("scan", func(b *testing.B) {
		for b.Loop() {
			mask = column.NewMask(mask, chunk.Rows())
			chunk.KeepInts(mask, 5000, 6000)
		}
	})
}

func BenchmarkBuild(b *testing.B) {
	for kind, v := range map[schema.IndexKind]*vector.Vector{
		schema.RangeIndex: randomNumbers(), schema.BloomIndex: randomNumbers(), schema.JSONIndex: documents(column.MaxRows),
	} {
		x := schema.Index{Kind: kind}
		chunk, _, _ := build(b, x, v)
		b.Run(string(kind), func(b *testing.B) {
			for b.Loop() {
				if _, err := Build(&x, chunk, v.FlatSize()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
