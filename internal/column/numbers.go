package column

import (
	"math"
	"math/bits"
	"slices"
)

// integers are the kernels over packed values or codes. Choosing among the widths once per call
// leaves each a plain loop over the narrowest type.
type integers interface {
	at(row int) int64
	allBelow(n int) bool
	values64(scratch *[]int64, rows Rows) []int64
	codes(dst []uint32, rows Rows)
	keepRange(mask Mask, least, most int64)
	keepCodes(mask Mask, accepted []bool)
	keepMembers(mask Mask, least int64, members []uint64)
}

type packedInteger interface {
	uint8 | uint16 | uint32 | int64
}

// packed holds each value as its distance from base. The base of 64-bit values is 0.
type packed[T packedInteger] struct {
	values []T
	base   int64
}

func (p packed[T]) at(row int) int64 { return p.base + int64(p.values[row]) }

func (p packed[T]) allBelow(n int) bool {
	return len(p.values) == 0 || int64(slices.Max(p.values)) < int64(n)
}

func (p packed[T]) values64(scratch *[]int64, rows Rows) []int64 {
	return fetch(scratch, p.values, p.base, rows)
}

func (p packed[T]) codes(dst []uint32, rows Rows) { widen(dst, p.values, 0, rows) }

func (p packed[T]) keepRange(mask Mask, least, most int64) {
	if largest := int64(^T(0)); largest > 0 { // narrow: move the range to where the distances are
		if most < p.base || least > p.base && uint64(least-p.base) > uint64(largest) {
			clear(mask)
			return
		}
		least, most = max(least, p.base)-p.base, int64(min(uint64(most-p.base), uint64(largest)))
	}
	start, span := uint64(least), uint64(most-least)
	keep(mask, p.values, func(values *[wordBits]T) (word uint64) {
		for i := wordBits - 8; i >= 0; i -= 8 {
			v := (*[8]T)(values[i:])
			word = word<<4 | fourBits(uint64(v[4])-start <= span, uint64(v[5])-start <= span, uint64(v[6])-start <= span, uint64(v[7])-start <= span)
			word = word<<4 | fourBits(uint64(v[0])-start <= span, uint64(v[1])-start <= span, uint64(v[2])-start <= span, uint64(v[3])-start <= span)
		}
		return word
	})
}

func (p packed[T]) keepCodes(mask Mask, accepted []bool) {
	keep(mask, p.values, func(values *[wordBits]T) (word uint64) {
		for i := wordBits - 8; i >= 0; i -= 8 {
			v := (*[8]T)(values[i:])
			word = word<<4 | fourBits(accepted[v[4]], accepted[v[5]], accepted[v[6]], accepted[v[7]])
			word = word<<4 | fourBits(accepted[v[0]], accepted[v[1]], accepted[v[2]], accepted[v[3]])
		}
		return word
	})
}

// keepMembers tests only the wanted rows of a word that has few, since each test may miss the cache.
func (p packed[T]) keepMembers(mask Mask, least int64, members []uint64) {
	const fewBits = 24
	shift, last := uint64(p.base-least), uint64(len(members)-1)
	for w, wanted := range mask {
		var word uint64
		if values := p.values[w*wordBits:]; bits.OnesCount64(wanted) > fewBits && len(values) >= wordBits {
			word = memberBits((*[wordBits]T)(values), shift, members)
		} else {
			for rest := wanted; rest != 0; rest &= rest - 1 {
				at := uint64(values[bits.TrailingZeros64(rest)]) + shift
				word |= rest & -rest & -(members[atMost(at/wordBits, last)] >> (at % wordBits) & 1)
			}
		}
		mask[w] = wanted & word
	}
}

func memberBits[T packedInteger](values *[wordBits]T, shift uint64, members []uint64) (word uint64) {
	last := uint64(len(members) - 1)
	for i := wordBits - 1; i >= 0; i-- {
		at := uint64(values[i]) + shift
		word = word<<1 | bit(members[atMost(at/wordBits, last)]&(1<<(at%wordBits)) != 0)
	}
	return word
}

// atMost is min for numbers below 2^63. The compiler would branch, because the result is used to load.
func atMost(x, most uint64) uint64 { return most + (x-most)&uint64(int64(x-most)>>63) }

// floats are the kernels over 32-bit and 64-bit floats.
type floats interface {
	at(row int) float64
	values64(scratch *[]float64, rows Rows) []float64
	keepRange(mask Mask, least, most float64)
}

type ieee[T float32 | float64] []T

func (f ieee[T]) at(row int) float64 { return float64(f[row]) }

func (f ieee[T]) values64(scratch *[]float64, rows Rows) []float64 {
	return fetch(scratch, f, math.Copysign(0, -1), rows) // adding -0 changes no value, not even -0
}

func (f ieee[T]) keepRange(mask Mask, least, most float64) {
	keep(mask, f, func(values *[wordBits]T) uint64 {
		var below, within uint64
		for i := wordBits - 1; i >= 0; i-- {
			x := float64(values[i])
			below, within = below<<1|bit(x < least), within<<1|bit(x <= most)
		}
		if math.IsNaN(most) {
			return ^below
		}
		return within &^ below
	})
}

type number interface {
	packedInteger | float32 | float64
}

// fetch returns the rows widened to W: in place if they are a run that is wide already, else in scratch.
func fetch[W int64 | float64, T number](scratch *[]W, values []T, base W, rows Rows) []W {
	if wide, ok := any(values).([]W); ok && rows.picks == nil {
		return wide[rows.from : rows.from+rows.count : rows.from+rows.count]
	}
	*scratch = slices.Grow((*scratch)[:0], rows.count)[:rows.count]
	widen(*scratch, values, base, rows)
	return *scratch
}

func widen[W, T number](dst []W, values []T, base W, rows Rows) {
	if rows.picks == nil {
		for i, x := range values[rows.from:][:len(dst)] {
			dst[i] = base + W(x)
		}
		return
	}
	for i, row := range rows.picks[:len(dst)] {
		dst[i] = base + W(values[row])
	}
}

// keep narrows each word of the mask that still has rows to the bits that test returns for its 64 values.
func keep[T number](mask Mask, values []T, test func(*[wordBits]T) uint64) {
	whole := len(values) / wordBits
	for w, word := range mask[:whole] {
		if word != 0 {
			mask[w] = word & test((*[wordBits]T)(values[w*wordBits:]))
		}
	}
	if whole < len(mask) {
		var last [wordBits]T
		copy(last[:], values[whole*wordBits:])
		mask[whole] &= test(&last)
	}
}

// fourBits packs its arguments, lowest first. Its shape lets the compiler add them up without branches or shifts.
func fourBits(a, b, c, d bool) uint64 { return bit(a) + 2*bit(b) + 4*(bit(c)+2*bit(d)) }

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
