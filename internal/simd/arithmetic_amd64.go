package simd

func applyFast(op Operation, dst, xs, ys []float64) int {
	n := inEights(len(dst))
	if n == 0 {
		return 0
	}
	x, y, xStep, yStep := &xs[0], &ys[0], 32, 32
	xFour, yFour := [4]float64{*x, *x, *x, *x}, [4]float64{*y, *y, *y, *y}
	if len(xs) < len(dst) {
		x, xStep = &xFour[0], 0
	}
	if len(ys) < len(dst) {
		y, yStep = &yFour[0], 0
	}
	applyAVX2(op, &dst[0], x, y, xStep, yStep, n)
	return n
}

func roundFast(dst, values []float64, up bool) int {
	n := inEights(len(dst))
	if n > 0 {
		roundAVX2(&dst[0], &values[0], n, up)
	}
	return n
}

func sumSmallFast(values []int64, offset int64) (done int, sum, all int64) {
	if done = inEights(len(values)); done == 0 {
		return 0, 0, 0
	}
	var lanes [8]int64
	sumSmallAVX2(&values[0], done, offset, &lanes)
	return done, lanes[0] + lanes[1] + lanes[2] + lanes[3] - offset*int64(done), lanes[4] | lanes[5] | lanes[6] | lanes[7]
}

func translateFast(dst, codes []uint32, table *[32]uint8) (done int, all uint32) {
	if done = inEights(len(dst)); done == 0 {
		return 0, 0
	}
	return done, translateAVX2(&dst[0], &codes[0], done, table)
}

func tallyFast(cells [][Lanes]int64, groups []uint32) int {
	n := inEights(len(groups))
	if n > 0 {
		tallyUnrolled(&cells[0], len(cells)-1, &groups[0], n)
	}
	return n
}

func tallySumsFast(cells [][Lanes]int64, groups []uint32, values []int64, plus int64) int {
	n := inEights(len(groups))
	if n > 0 {
		tallySumsUnrolled(&cells[0], len(cells)-1, &groups[0], n, &values[0], plus)
	}
	return n
}

//go:noescape
func applyAVX2(op Operation, dst, xs, ys *float64, xStep, yStep, n int)

//go:noescape
func roundAVX2(dst, values *float64, n int, up bool)

//go:noescape
func sumSmallAVX2(values *int64, n int, offset int64, lanes *[8]int64)

//go:noescape
func translateAVX2(dst, codes *uint32, n int, table *[32]uint8) uint32

//go:noescape
func tallyUnrolled(cells *[Lanes]int64, last int, groups *uint32, n int)

//go:noescape
func tallySumsUnrolled(cells *[Lanes]int64, last int, groups *uint32, n int, values *int64, plus int64)
