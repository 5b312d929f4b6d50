package simd

import (
	"math"
	"math/bits"
)

// KeepRange keeps the rows whose value is from least to least+span, counted modulo 2^64.
// Below a width of 64, both ends must fit the width.
func (p Packed) KeepRange(mask []uint64, least, span uint64) {
	keep := p.Max()
	for w := keepRangeFast(p, mask, least, span); w < len(mask); w++ {
		var word uint64
		for rest := mask[w]; rest != 0; rest &= rest - 1 {
			x := p.load(uint(w*wordBits+bits.TrailingZeros64(rest))*p.Width) & keep
			word |= rest & -rest & -bit(x-least <= span)
		}
		mask[w] = word
	}
}

// KeepMembers keeps the rows whose value plus shift, modulo 2^64, is the place of a set bit in members.
// The last word of members is 0.
func (p Packed) KeepMembers(mask []uint64, shift uint64, members []uint64) {
	keep, last := p.Max(), uint64(len(members)-1)
	for w := keepMembersFast(p, mask, shift, members); w < len(mask); w++ {
		var word uint64
		for rest := mask[w]; rest != 0; rest &= rest - 1 {
			at := p.load(uint(w*wordBits+bits.TrailingZeros64(rest))*p.Width)&keep + shift
			word |= rest & -rest & -(members[atMost(at/wordBits, last)] >> (at % wordBits) & 1)
		}
		mask[w] = word
	}
}

// KeepFloats keeps the rows from least, a number, to most inclusive. NaN is the greatest value, as in SQL.
func KeepFloats[T float32 | float64](mask []uint64, values []T, least, most float64) {
	done, open := 0, math.IsNaN(most)
	if wide, ok := any(values).([]float64); ok {
		done = keepFloatsFast(mask, wide, least, most)
	}
	for w := done; w < len(mask); w++ {
		var word uint64
		for rest := mask[w]; rest != 0; rest &= rest - 1 {
			x := float64(values[w*wordBits+bits.TrailingZeros64(rest)])
			word |= rest & -rest & -((bit(x <= most) | bit(open)) &^ bit(x < least))
		}
		mask[w] = word
	}
}

// atMost is min for numbers below 2^63. The compiler would branch, because the result is used to load.
func atMost(x, most uint64) uint64 { return most + (x-most)&uint64(int64(x-most)>>63) }

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
