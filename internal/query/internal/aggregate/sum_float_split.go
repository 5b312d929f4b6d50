package aggregate

import "math"

const (
	// highBits is how many bits of a value, from the scale's top, go into its high part: with laneRows that makes 53.
	highBits = 40
	// splitRange is by how much an exponent may lie below the top for the low parts to add up exactly too.
	splitRange = 28
	// These tops keep all parts and sums clear of the subnormal numbers and of infinity.
	leastTop, greatestTop = 100, 2000
)

type splitCell struct{ high, low, count, _ float64 }

// splitSums add doubles of similar size to a few groups without any rounding. Each is cut at a fixed binary place
// into two parts, which leave room for laneRows of their kind in a double. So a row costs one vector addition, where
// the plain twin, floatTotal.plus, has seven in a chain.
type splitSums struct {
	lanes[splitCell]
	top int // no value in the lanes has a greater biased exponent
}

// add takes the first rows, or none, and returns how many.
func (s *splitSums) add(totals []floatTotal, rows Rows, floats []float64) int {
	if floats = floats[:len(floats)&^(laneCount-1)]; !useVectors || len(totals) > mostLaneGroups || len(floats) == 0 {
		return 0
	}
	least, most := exponents(floats)
	if most > s.top || least < s.top-splitRange || s.top == 0 {
		top := max(most+2, leastTop) // with room for larger values to come
		if top > greatestTop || least < top-splitRange {
			return 0
		}
		s.settle(totals)
		s.top = top
	}
	if !s.admit(rows, len(totals), func() { s.settle(totals) }) {
		return 0
	}
	// Adding this and taking it away again rounds a value to its high part.
	rounder := math.Ldexp(1.5, s.top-1022-highBits+52)
	splitAndAdd(s.cells, rows.Groups[:len(floats)], floats, rounder)
	return len(floats)
}

func (s *splitSums) settle(totals []floatTotal) {
	s.drain(func(group int, cell splitCell) {
		totals[group] = totals[group].plus(cell.high, int64(cell.count)).plus(cell.low, 0)
	})
}

// addInVectors adds the first values, or none, in eight totals side by side. It returns how many, and counts none.
func addInVectors(total floatTotal, floats []float64) (floatTotal, int) {
	var sums, lost [8]float64
	if !useVectors || len(floats) < 8*len(sums) {
		return total, 0
	}
	floats = floats[:len(floats)&^(len(sums)-1)]
	twoSums(floats, &sums, &lost)
	after := total
	for i, sum := range sums {
		after = after.plus(sum, 0)
		after.lost += lost[i]
	}
	if math.IsNaN(after.lost) && !math.IsNaN(total.lost) { // whether huge values overflow depends on their order
		return total, 0
	}
	return after, len(floats)
}
