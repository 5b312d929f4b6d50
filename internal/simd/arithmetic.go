package simd

import "math"

// An Operation is one on two doubles.
type Operation int

// The operations, in the order that the assembly knows.
const (
	Plus Operation = iota
	Minus
	Times
	Over
)

// Apply sets each of dst to the operation's result for xs and ys. One that is shorter than dst is a constant.
func Apply(op Operation, dst, xs, ys []float64) {
	xMask, yMask := -int(bit(len(xs) >= len(dst))), -int(bit(len(ys) >= len(dst)))
	i := applyFast(op, dst, xs, ys)
	switch op {
	case Plus:
		for ; i < len(dst); i++ {
			dst[i] = xs[i&xMask] + ys[i&yMask]
		}
	case Minus:
		for ; i < len(dst); i++ {
			dst[i] = xs[i&xMask] - ys[i&yMask]
		}
	case Times:
		for ; i < len(dst); i++ {
			dst[i] = xs[i&xMask] * ys[i&yMask]
		}
	case Over:
		for ; i < len(dst); i++ {
			dst[i] = xs[i&xMask] / ys[i&yMask]
		}
	}
}

// Round sets dst to the values rounded to whole numbers, up or down.
// With Apply and the tallies, it took a count by floor(x / 100) from 15 ns a row to 3.5.
func Round(dst, values []float64, up bool) {
	values = values[:len(dst)]
	for i := roundFast(dst, values, up); i < len(dst); i++ {
		if up {
			dst[i] = math.Ceil(values[i])
		} else {
			dst[i] = math.Floor(values[i])
		}
	}
}

// SumSmall returns the total, and reports whether it is right for sure: every value has at most 33 bits.
func SumSmall(values []int64) (sum int64, small bool) {
	const half = 1 << 32
	done, sum, all := sumSmallFast(values, half)
	for _, x := range values[done:] {
		sum, all = sum+x, all|(x+half)
	}
	return sum, uint64(all) < 2*half && len(values) < 1<<30
}

// Translate sets dst to the table's entry for each code, all of which are below 32. It returns the entries' OR.
func Translate(dst, codes []uint32, table *[32]uint8) uint32 {
	codes = codes[:len(dst)]
	done, all := translateFast(dst, codes, table)
	for i := done; i < len(dst); i++ {
		dst[i] = uint32(table[codes[i]%32])
		all |= dst[i]
	}
	return all
}

// Lanes is how many cells each group has in Tally and TallySums.
const Lanes = 4

// Tally adds 1 to a cell of each row's group, taking the lanes in turn. The groups of cells are a power of two.
func Tally(cells [][Lanes]int64, groups []uint32) {
	for i := tallyFast(cells, groups); i < len(groups); i++ {
		cells[groups[i]][i%Lanes]++
	}
}

// TallySums is Tally that adds each row's value plus a constant.
func TallySums(cells [][Lanes]int64, groups []uint32, values []int64, plus int64) {
	values = values[:len(groups)]
	for i := tallySumsFast(cells, groups, values, plus); i < len(groups); i++ {
		cells[groups[i]][i%Lanes] += values[i] + plus
	}
}
