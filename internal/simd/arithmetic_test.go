package simd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

// arithmeticResults runs each kernel of arithmetic.go on seeded input.
func arithmeticResults(seed uint64) (results []string) {
	r := rand.New(rand.NewPCG(seed, 9))
	n, odd := 1+r.IntN(70), []float64{0, math.Copysign(0, -1), math.NaN(), math.Inf(1), -0.5, 1e300, 5e-324}
	xs, ys, dst := make([]float64, n), make([]float64, n), make([]float64, n)
	ints, codes, ids := make([]int64, n), make([]uint32, n), make([]uint32, n)
	for i := range n {
		xs[i], ys[i], ints[i], codes[i] = 9*r.NormFloat64(), r.NormFloat64(), r.Int64N(1<<33)-1<<32, r.Uint32N(32)
	}
	xs[r.IntN(n)], ys[r.IntN(n)] = odd[r.IntN(len(odd))], odd[r.IntN(len(odd))]
	ints[r.IntN(n)] = []int64{1<<32 - 1, 1 << 32, -1 << 32, -1<<32 - 1, math.MaxInt64}[r.IntN(5)]
	for op := range Over + 1 {
		for _, operands := range [][2][]float64{{xs, ys}, {xs[:1], ys}, {xs, ys[:1]}} {
			Apply(op, dst, operands[0], operands[1])
			results = append(results, fmt.Sprint(dst))
		}
	}
	Round(dst, xs, seed%2 == 0)
	var table [32]uint8
	for i := range table {
		table[i] = uint8(r.IntN(100) + 128*(r.IntN(40)/39))
	}
	counts, sums := make([][Lanes]int64, 32), make([][Lanes]int64, 32)
	Tally(counts, codes)
	TallySums(sums, codes, ints, 1<<48)
	return append(results, fmt.Sprint(dst), fmt.Sprint(SumSmall(ints)), fmt.Sprint(Translate(ids, codes, &table), ids), fmt.Sprint(counts, sums))
}

func TestAggregationKernelsAgreeWithTheirTwins(t *testing.T) {
	available := useAVX2
	defer func() { useAVX2 = available }()
	for seed := range uint64(200) {
		useAVX2 = false
		want := arithmeticResults(seed)
		useAVX2 = available
		for i, got := range arithmeticResults(seed) {
			if got != want[i] {
				t.Fatalf("seed %d, result %d: got %s, want %s", seed, i, got, want[i])
			}
		}
	}
}
