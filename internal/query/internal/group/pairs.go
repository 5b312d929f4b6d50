package group

import (
	"math/bits"

	"github.com/gamay-db/gamay/internal/vector"
)

// Pairs numbers the distinct pairs of two numbers. The zero value is empty.
type Pairs struct {
	// A pair's key is left<<shift | right, with shift as small as the rights allow, so that keys lie close together.
	ints  intTable
	shift int
	keys  []int64
}

// Len returns how many numbers were given out.
func (p *Pairs) Len() int { return len(p.ints.keys) }

// Size returns the bytes that the table holds.
func (p *Pairs) Size() int { return p.ints.size() }

// Number writes the number of each pair to ids, which may be left. Every right is below rights.
func (p *Pairs) Number(left, right []uint32, rights int, ids []uint32) {
	if shift := bits.Len(uint(rights)); shift > p.shift {
		for id := range p.ints.keys {
			l, r := p.At(id)
			p.ints.keys[id] = int64(l)<<shift | int64(r)
		}
		p.shift = shift
		p.ints.rebuild()
	}
	if t := &p.ints; t.slots == nil && t.isPlain() {
		done := lookUpPairs(t.places, t.base, p.shift, left, right, ids)
		if t.rows += done; done == len(left) {
			return
		}
		left, right, ids = left[done:], right[done:], ids[done:]
	}
	p.keys = vector.Resize(p.keys, len(left))
	keys, right, shift := p.keys, right[:len(left)], p.shift&63
	for i, l := range left[:len(keys)] {
		keys[i] = int64(l)<<shift | int64(right[i])
	}
	p.ints.number(keys, ids)
}

// lookUpPairs numbers pairs up to the first that is new, and returns how many those were.
//
//go:noinline
func lookUpPairs(places []uint32, base int64, shift int, left, right, ids []uint32) int {
	right, ids, factor := right[:len(left)], ids[:len(left)], int64(1)<<shift
	for i, l := range left {
		at := uint64(int64(l)*factor + int64(right[i]) - base)
		if at >= uint64(len(places)) || places[at] == 0 {
			return i
		}
		ids[i] = places[at] - 1
	}
	return len(left)
}

// At returns the pair that has a number.
func (p *Pairs) At(id int) (left, right uint32) {
	key := uint64(p.ints.keys[id])
	return uint32(key >> p.shift), uint32(key & (1<<p.shift - 1))
}
