package group

import "math/bits"

// A grid gives evenly spaced keys, such as the starts of days, the places 0, 1, 2 and so on. Different keys have
// different places, and those of keys off the grid lie far beyond any array. Together with the lanes of its
// sums, it took totals by day from 14 ns a row to 7.
type grid struct {
	// No two keys differ in only their last shift bits: see Splitter.
	shift int
	base  int64
	// The stride is an odd number times 2^twos. Multiplying by that number's inverse, modulo 2^64, divides by it.
	twos    int
	inverse uint64
}

func newGrid(shift int, base int64, stride uint64) grid {
	twos := bits.TrailingZeros64(stride)
	odd := stride >> twos
	inverse := odd
	for range 5 { // Newton's method doubles the right bits, from 3
		inverse *= 2 - odd*inverse
	}
	return grid{shift, base, twos, inverse}
}

func (g grid) place(key int64) uint64 {
	return bits.RotateLeft64(uint64(key>>(g.shift&63)-g.base)*g.inverse, -g.twos)
}

func gcd(a, b uint64) uint64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// isPlain reports whether a key's place is its distance from the base.
func (g grid) isPlain() bool { return g.shift == 0 && g.twos == 0 && g.inverse == 1 }
