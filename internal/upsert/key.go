package upsert

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"

	"github.com/zeebo/xxh3"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/vector"
)

// A hasher turns keys into 64 bits. Its seed is random, since no hash is ever stored.
type hasher struct {
	seed uint64
	// exact is set for a key of one integer column, which is scrambled without loss: equal hashes are equal keys.
	exact bool
	// keep is all ones, but for tests that need collisions.
	keep uint64
}

// hash appends the hashes of rows from:to of the key columns.
func (h hasher) hash(dst []uint64, keys []*vector.Vector, from, to int) []uint64 {
	if h.exact {
		for i := from; i < to; i++ {
			v, at := keys[0].At(i)
			dst = append(dst, scramble(uint64(v.Ints[at])^h.seed))
		}
		return dst
	}
	var room [128]byte
	encoded := room[:0]
	for i := from; i < to; i++ {
		encoded = encoded[:0]
		for _, key := range keys {
			encoded = appendKeyPart(encoded, key, i)
		}
		dst = append(dst, scramble(xxh3.Hash(encoded)^h.seed)&h.keep)
	}
	return dst
}

// scramble is the finalizer of SplitMix64. Each of its steps can be undone.
func scramble(x uint64) uint64 {
	x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
	x = (x ^ x>>27) * 0x94D049BB133111EB
	return x ^ x>>31
}

// appendKeyPart encodes a value so that equal values give equal bytes, and ("a", "bc") differs from ("ab", "c").
func appendKeyPart(dst []byte, v *vector.Vector, i int) []byte {
	v, i = v.At(i)
	switch v.Type.Class() {
	case vector.IntClass:
		return binary.LittleEndian.AppendUint64(dst, uint64(v.Ints[i]))
	case vector.FloatClass:
		x := v.Floats[i]
		if x == 0 {
			x = 0 // not -0
		} else if math.IsNaN(x) {
			x = math.NaN()
		}
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(x))
	}
	text := v.Bytes(i)
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(text))), text...)
}

// compareCells orders row i of v and a row of c, scalars of one class. Null is lowest.
func compareCells(v *vector.Vector, i int, c *column.Chunk, row int) int {
	v, i = v.At(i)
	switch left, right := v.IsNull(i), c.IsNull(row); {
	case left && right:
		return 0
	case left:
		return -1
	case right:
		return 1
	}
	switch v.Type.Class() {
	case vector.IntClass:
		return cmp.Compare(v.Ints[i], c.Int(row))
	case vector.FloatClass:
		return vector.CompareFloats(v.Floats[i], c.Float(row))
	}
	return bytes.Compare(v.Bytes(i), c.Bytes(row))
}
