package aggregate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gamay-db/gamay/internal/vector"
)

// BenchmarkAggregates times a million doubles through Update, State, Merge and Finish.
func BenchmarkAggregates(b *testing.B) {
	const rows = 1 << 20
	r := rand.New(rand.NewPCG(1, 2))
	in := numbersFrom(rows, func(int) float64 { return r.ExpFloat64() })
	for _, groups := range []int{1, 100, 100_000} {
		in.groups = groups
		for i := range in.owners {
			in.owners[i] = uint32(r.IntN(groups))
		}
		for _, name := range []string{"sum", "varPop", "corr", "argMax", "median", "percentileTDigest99", "distinctCountHLL", "arrayAgg"} {
			call := mustResolve(Spec{Name: name, Args: slices.Repeat([]vector.Type{vector.Double}, len(Lookup(name).Params))})
			b.Run(fmt.Sprintf("%s/groups=%d", name, groups), func(b *testing.B) {
				for b.Loop() {
					part, final := call.New(), call.New()
					part.Grow(groups)
					final.Grow(groups)
					for from := 0; from < rows; from += vector.BatchRows {
						x := in.args[0].Slice(from, from+vector.BatchRows)
						part.Update(in.rows(in.owners[from:from+vector.BatchRows]), []*vector.Vector{x, x}[:len(call.ArgTypes)])
					}
					state, _ := part.State()
					final.Merge(in.rows(sequence(groups)), state)
					if _, err := final.Finish(b.Context()); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/rows, "ns/row")
			})
		}
	}
}
