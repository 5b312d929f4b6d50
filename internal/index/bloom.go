package index

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

const (
	// Pinot's default is 0.05, but its filters cover a segment, and a table has many more blocks than segments.
	defaultFalsePositives = 0.01
	leastFalsePositives   = 1e-6
	mostProbes            = 32

	// fewDistinct values are scanned as single bytes, or ruled out by their dictionary.
	fewDistinct = 256
)

// A Bloom filter tells that a block lacks a value.
type Bloom struct {
	probes int
	bits   []byte
}

func falsePositives(x *schema.Index) float64 {
	if x.FalsePositives == 0 {
		return defaultFalsePositives
	}
	return max(x.FalsePositives, leastFalsePositives)
}

// Hash returns what a Bloom filter knows a single value by.
func Hash(x vector.Value) uint64 { return hashAt(vector.Of(x.Type, x), 0) }

func hashAt(v *vector.Vector, row int) uint64 {
	var number [8]byte
	switch v, row = v.At(row); v.Type.Class() {
	case vector.IntClass:
		binary.LittleEndian.PutUint64(number[:], uint64(v.Ints[row]))
	case vector.FloatClass:
		x := v.Floats[row] + 0 // -0 is 0
		if math.IsNaN(x) {
			x = math.Inf(1)
		}
		binary.LittleEndian.PutUint64(number[:], math.Float64bits(x))
	default:
		return xxh3.Hash(v.Bytes(row))
	}
	return xxh3.Hash(number[:])
}

func buildBloom(v *vector.Vector, share float64) []byte {
	values, _ := elementsOf(v)
	if values.Dict != nil {
		values = values.Dict
	}
	hashes := make([]ranked, 0, values.Len())
	for i := range values.Len() {
		if !values.IsNull(i) {
			hashes = append(hashes, ranked{rank: hashAt(values, i)})
		}
	}
	sortByRank(hashes)
	hashes = slices.Compact(hashes)
	if v.Len() < fewestRows || len(hashes) == 0 || !v.Type.IsList() && (len(hashes) <= fewDistinct || isDense(values, len(hashes))) {
		return nil
	}
	probes := math.Ceil(-math.Log2(share))
	b := Bloom{probes: int(probes), bits: make([]byte, 8*int(math.Ceil(float64(len(hashes))*probes/math.Ln2/64)))}
	for _, h := range hashes {
		for probe := range b.probes {
			at := b.place(h.rank, probe)
			b.bits[at/8] |= 1 << (at % 8)
		}
	}
	return appendBuffer(codec.AppendUint(nil, b.probes), b.bits)
}

// isDense reports whether integers fill half of the span between their bounds, which then prune nearly as well.
func isDense(flat *vector.Vector, distinct int) bool {
	if flat.Type.Class() != vector.IntClass {
		return false
	}
	least, most := int64(math.MaxInt64), int64(math.MinInt64)
	for i, x := range flat.Ints {
		if !flat.IsNull(i) {
			least, most = min(least, x), max(most, x)
		}
	}
	return uint64(most-least) < 2*uint64(distinct)
}

func openBloom(r *codec.Reader) *Bloom {
	b := &Bloom{probes: r.UpTo(mostProbes), bits: readBuffer(r)}
	if len(b.bits) == 0 {
		r.Fail("a bloom filter is empty")
	}
	return b
}

func (b *Bloom) place(hash uint64, probe int) uint64 {
	return uint64(uint32(hash)+uint32(probe)*uint32(hash>>32)) * uint64(8*len(b.bits)) >> 32
}

// MayHave reports whether the block can have a value with this Hash.
func (b *Bloom) MayHave(hash uint64) bool {
	for probe := range b.probes {
		if at := b.place(hash, probe); b.bits[at/8]&(1<<(at%8)) == 0 {
			return false
		}
	}
	return true
}
