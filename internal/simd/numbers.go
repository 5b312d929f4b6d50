package simd

// Widen sets dst to base + step × each value, modulo 2^64.
func Widen(dst []int64, values []uint32, base int64, step uint32) {
	values = values[:len(dst)]
	for i := widenFast(dst, values, base, step); i < len(dst); i++ {
		dst[i] = base + int64(values[i])*int64(step)
	}
}

// Stretch replaces each value with base + step × the value, modulo 2^64.
func Stretch(values []int64, base int64, step uint32) {
	for i := stretchFast(values, base, step); i < len(values); i++ {
		values[i] = base + values[i]*int64(step)
	}
}

// Tilt adds base + (row × slope >> 16) to each value, modulo 2^32. The rows count from first, and are at most 65,536.
func Tilt(values []uint32, base uint32, first int, slope int64) {
	for i := tiltFast(values, base, first, slope); i < len(values); i++ {
		values[i] += base + uint32(int64(first+i)*slope>>16)
	}
}

// Divide sets dst to (base + step × each value) / divisor, correctly rounded. The dividends and base are below 2^52
// in size, and divisor is a whole number from 1 to 10^22.
func Divide(dst []float64, values []uint32, base int64, step uint32, divisor float64) {
	values = values[:len(dst)]
	for i := divideFast(dst, values, base, step, divisor); i < len(dst); i++ {
		dst[i] = float64(base+int64(values[i])*int64(step)) / divisor
	}
}

// MinMax returns the least and the greatest of some values, of which there is at least one.
func MinMax(values []int64) (least, most int64) {
	done, least, most := minMaxFast(values)
	for _, x := range values[done:] {
		least, most = min(least, x), max(most, x)
	}
	return least, most
}
