package join

import (
	"math"
	"math/bits"
	"slices"

	"github.com/gamay-db/gamay/internal/vector"
)

// A packing makes one integer of several: each is a digit, counted from its least value on the build side.
type packing []struct {
	least int64
	span  uint64
}

// packingOf returns nil unless the keys are several integers, null is not among them, and they fit 63 bits together.
func packingOf(keys []*vector.Vector, skip []bool) packing {
	if len(keys) < 2 {
		return nil
	}
	p, all := make(packing, len(keys)), uint64(1)
	for k, key := range keys {
		if key.Type.Class() != vector.IntClass || hasNullKey(key, skip) {
			return nil
		}
		least, most := boundsOf(key.Ints, skip)
		p[k].least, p[k].span = least, uint64(most-least)+1
		high, low := bits.Mul64(all, p[k].span)
		if all = low; high != 0 || all == 0 || all > math.MaxInt64 {
			return nil
		}
	}
	return p
}

// pack returns an integer for each row, in dst's memory. It is -1 where a digit is null or out of its span.
func (p packing) pack(keys []*vector.Vector, dst []int64, flat *vector.Vector) []int64 {
	dst = vector.Resize(dst, keys[0].Len())
	clear(dst)
	for k, key := range keys {
		key = key.Flat(flat)
		least, span := p[k].least, p[k].span
		for i, x := range key.Ints[:len(dst)] {
			digit := uint64(x - least)
			dst[i] = int64(uint64(dst[i])*span+digit) | dst[i]>>63 | -int64(bit(digit >= span))
		}
		if slices.Contains(key.Nulls, true) {
			for i, null := range key.Nulls {
				dst[i] |= -int64(bit(null))
			}
		}
	}
	return dst
}

// A packedTable serves several integer keys with a table of one.
type packedTable struct {
	packing packing
	ints    keyTable
}

func (t *packedTable) find(keys []*vector.Vector, numbers []uint32, s *scratch) {
	s.packed.Type, s.packed.Ints = vector.Long, t.packing.pack(keys, s.packed.Ints, &s.flat)
	t.ints.find([]*vector.Vector{&s.packed}, numbers, s)
}
