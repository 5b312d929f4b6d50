package aggregate

import "golang.org/x/sys/cpu"

// useVectors is a variable so that tests can run the plain twins.
var useVectors = cpu.X86.HasAVX2

// twoSums is floatTotal.plus for eight totals, each of every eighth value. There are at least 8, in eights.
//
//go:noescape
func twoSums(floats []float64, sums, lost *[8]float64)

// exponents returns the greatest biased exponent, and one that no value but 0 lies below. There are at least 4, in fours.
//
//go:noescape
func exponents(floats []float64) (least, most int)

// splitAndAdd adds each value's parts, and 1, to its group's cell. There are at least 4, in fours.
//
//go:noescape
func splitAndAdd(cells [][laneCount]splitCell, groups []uint32, floats []float64, rounder float64)
