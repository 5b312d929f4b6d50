package simd

import (
	"math"

	"golang.org/x/sys/cpu"
)

// Each function here gives the assembly the part of a kernel's input that it can take without leaving its buffers,
// and returns how much that was: words of a mask, or else values.

var useAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI2 && cpu.X86.HasFMA && cpu.X86.HasPOPCNT

func keepFloatsFast(mask []uint64, values []float64, least, most float64) int {
	words := min(len(mask), len(values)/wordBits)
	if !useAVX2 || words == 0 {
		return 0
	}
	keepFloatsAVX2(&mask[0], words, &values[0], least, most, -bit(math.IsNaN(most)))
	return words
}

func countFast(mask []uint64) (words, n int) {
	if words = len(mask) &^ 3; !useAVX2 || words == 0 {
		return 0, 0
	}
	return words, countPOPCNT(&mask[0], words)
}

func positionsFast(dst []uint32, mask []uint64, first int) bool {
	if useAVX2 {
		positionsAVX2(&dst[0], &mask[0], len(mask), first, &narrowPlaces)
	}
	return useAVX2
}

func selectClearFast(dst []bool, bitmap []byte, mask []uint64) (words, n int) {
	if words = min(len(mask), len(bitmap)/8); !useAVX2 || words == 0 {
		return 0, 0
	}
	return words, selectClearAVX2(&dst[0], &bitmap[0], &mask[0], words)
}

// inEights returns how many of n values the assembly takes.
func inEights(n int) int { return n &^ 7 & -int(bit(useAVX2)) }

func widenFast(dst []int64, values []uint32, base int64, step uint32) int {
	n := inEights(len(dst))
	if n > 0 {
		widenAVX2(&dst[0], &values[0], n, base, uint64(step))
	}
	return n
}

func stretchFast(values []int64, base int64, step uint32) int {
	n := inEights(len(values))
	if n > 0 {
		stretchAVX2(&values[0], n, base, uint64(step))
	}
	return n
}

func divideFast(dst []float64, values []uint32, base int64, step uint32, divisor float64) int {
	n := inEights(len(dst))
	if n > 0 {
		divideAVX2(&dst[0], &values[0], n, float64(base), float64(step), divisor, 1/divisor)
	}
	return n
}

func minMaxFast(values []int64) (done int, least, most int64) {
	if done = inEights(len(values)); done == 0 {
		return 1, values[0], values[0]
	}
	var lanes [16]int64
	minMaxAVX2(&values[0], done, &lanes)
	least, most = lanes[0], lanes[8]
	for i := range 8 {
		least, most = min(least, lanes[i]), max(most, lanes[8+i])
	}
	return done, least, most
}

func tiltFast(values []uint32, base uint32, first int, slope int64) int {
	n := inEights(len(values))
	if n > 0 { // a slope's whole part and its fraction each fit a lane
		var lanes [2][8]uint32
		whole, fraction := uint32(slope>>16), uint32(uint16(slope))
		for i := range 8 {
			lanes[0][i], lanes[1][i] = base+uint32(first+i)*whole, uint32(first+i)*fraction
		}
		tiltAVX2(&values[0], n, &lanes, 8*whole, 8*fraction)
	}
	return n
}

func markPairsFast(marks []uint64, data []byte, f *PairFilter) int {
	words := (len(data) - 1) / wordBits
	if !useAVX2 || words <= 0 {
		return 0
	}
	markPairsAVX2(&marks[0], &data[0], words, f)
	return words
}

func markEndsFast(marks []uint64, data []byte, first, last byte, gap int) int {
	words := (len(data) - gap) / wordBits
	if !useAVX2 || words <= 0 {
		return 0
	}
	markEndsAVX2(&marks[0], &data[0], words, gap, first, last)
	return words
}

//go:noescape
func keepFloatsAVX2(mask *uint64, words int, values *float64, least, most float64, open uint64)

//go:noescape
func countPOPCNT(mask *uint64, words int) int

//go:noescape
func positionsAVX2(dst *uint32, mask *uint64, words, first int, places *[256][8]uint32)

//go:noescape
func selectClearAVX2(dst *bool, bitmap *byte, mask *uint64, words int) int

//go:noescape
func widenAVX2(dst *int64, values *uint32, n int, base int64, step uint64)

//go:noescape
func stretchAVX2(values *int64, n int, base int64, step uint64)

//go:noescape
func divideAVX2(dst *float64, values *uint32, n int, base, step, divisor, reciprocal float64)

//go:noescape
func minMaxAVX2(values *int64, n int, lanes *[16]int64)

//go:noescape
func tiltAVX2(values *uint32, n int, lanes *[2][8]uint32, whole, fraction uint32)

//go:noescape
func markPairsAVX2(marks *uint64, data *byte, words int, f *PairFilter)

//go:noescape
func markEndsAVX2(marks *uint64, data *byte, words, gap int, first, last byte)
