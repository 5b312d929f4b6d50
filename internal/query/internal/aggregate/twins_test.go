package aggregate

import (
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vector/vectortest"
)

// longInput has enough rows for lanes, bitmaps and samples to be used. Groups come at random or in runs.
func longInput(r *rand.Rand, t vector.Type, value func(v *vector.Vector, row int)) input {
	in := input{args: []*vector.Vector{vector.New(t)}, groups: vectortest.Pick(r, 1, 2, 5, 300, 1500)}
	rows, sorted := vectortest.Pick(r, 5000, 80_000), r.IntN(4) == 0
	for row := range rows {
		group := min(r.IntN(in.groups), r.IntN(in.groups))
		if value(in.args[0], row); sorted {
			group = row * in.groups / rows
		}
		in.owners = append(in.owners, uint32(group))
	}
	return in
}

// streamed feeds two accumulators batches in turn, growing them as groups appear, and merges them.
func (in input) streamed(t *testing.T, r *rand.Rand, call Call) *vector.Vector {
	parts, all := []Accumulator{call.New(), call.New()}, call.New()
	for from := 0; from < len(in.owners); {
		to := min(len(in.owners), from+vectortest.Pick(r, 1+r.IntN(vector.BatchRows), vector.BatchRows))
		part := parts[r.IntN(8)/7]
		part.Grow(int(slices.Max(in.owners[from:to])) + 1)
		part.Update(in.rows(in.owners[from:to]), []*vector.Vector{in.args[0].Slice(from, to)})
		from = to
	}
	all.Grow(in.groups)
	for _, part := range parts {
		part.Grow(in.groups)
		state, err := part.State()
		if err != nil {
			t.Fatal(err)
		}
		all.Merge(in.rows(sequence(in.groups)), state)
	}
	results, err := all.Finish(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func byOwner[T any](in input, values []T) [][]T {
	groups := make([][]T, in.groups)
	for row, group := range in.owners {
		groups[group] = append(groups[group], values[row])
	}
	return groups
}

func TestFloatSumsAreRoundedOnce(t *testing.T) {
	defer func(was bool) { useVectors = was }(useVectors)
	available := useVectors
	for seed := range uint64(24) {
		r := rand.New(rand.NewPCG(seed, 6))
		scale, spread, drift, signed := vectortest.Pick(r, 0, 0, -300, 900, -1040), vectortest.Pick(r, 1, 20, 27, 32), r.IntN(2), r.IntN(2)
		in := longInput(r, vector.Double, func(v *vector.Vector, row int) {
			x := math.Ldexp(1+r.Float64(), scale+r.IntN(spread)+drift*row/20_000)
			v.AppendFloat(x * float64(1-r.IntN(1+2*signed)))
		})
		var want []float64
		for _, values := range byOwner(in, in.args[0].Floats) {
			sum, term := new(big.Float).SetPrec(200), new(big.Float)
			for _, x := range values {
				sum.Add(sum, term.SetFloat64(x))
			}
			rounded, _ := sum.Float64()
			want = append(want, rounded)
		}
		for _, useVectors = range []bool{available, false} {
			if got := in.streamed(t, r, mustResolve(Spec{Name: "sum", Args: []vector.Type{vector.Double}})); !slices.Equal(got.Floats, want) {
				t.Errorf("seed %d, vectors %v: the sums differ", seed, useVectors)
			}
		}
	}
}

func TestInfinitiesAndNaNsStayInTheirGroups(t *testing.T) {
	odd := map[int]float64{3000: math.Inf(1), 7001: math.NaN(), 9002: math.Inf(-1), 9006: math.Inf(1)}
	in := numbersFrom(12_000, func(row int) float64 { return 1 + odd[row] })
	call, r := mustResolve(Spec{Name: "avg", Args: []vector.Type{vector.Double}}), rand.New(rand.NewPCG(1, 1))
	in.groups = 4
	for row := range in.owners {
		in.owners[row] = uint32(row % 4)
	}
	if got := in.streamed(t, r, call).Floats; !math.IsInf(got[0], 1) || !math.IsNaN(got[1]) || !math.IsNaN(got[2]) || got[3] != 1 {
		t.Errorf("got %v", got)
	}
	if got := numbersFrom(5000, func(row int) float64 { return 1 + odd[row] }).streamed(t, r, call).Floats[0]; !math.IsInf(got, 1) {
		t.Errorf("got %v without groups", got)
	}
}

func TestIntegerAggregatesAgreeWithLoops(t *testing.T) {
	long := []vector.Type{vector.Long}
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 7))
		least, span := vectortest.Pick[int64](r, 0, -1<<32, 1<<32-50, -500, 1<<44), vectortest.Pick[int64](r, 1, 50, 40_000, 1<<32)
		step, strays, fraction := vectortest.Pick[int64](r, 0, 0, 1, -3), r.IntN(3) == 0, vectortest.Pick(r, 0, 0.5, 0.99, 1)
		in := longInput(r, vector.Long, func(v *vector.Vector, row int) {
			if v.AppendInt(least + r.Int64N(span) + step*int64(row)); strays && r.IntN(5000) == 0 {
				v.Ints[row] = r.Int64N(1<<50) - 1<<49
			}
		})
		counts, sums := in.streamed(t, r, mustResolve(Spec{Name: "count", Args: long})), in.streamed(t, r, mustResolve(Spec{Name: "sum", Args: long}))
		distincts := in.streamed(t, r, mustResolve(Spec{Name: "distinctCount", Args: long}))
		picks := in.streamed(t, r, mustResolve(Spec{Name: "percentileDisc", Args: long, Constants: []vector.Value{float(fraction)}}))
		for g, values := range byOwner(in, in.args[0].Ints) {
			want := [4]int64{int64(len(values))}
			for _, x := range values {
				want[1] += x
			}
			if slices.Sort(values); len(values) > 0 {
				want[2] = values[int(discretePlace(float64(len(values)), fraction))]
			}
			want[3] = int64(len(slices.Compact(values)))
			if got := [4]int64{counts.Ints[g], sums.Ints[g], picks.Ints[g], distincts.Ints[g]}; got != want {
				t.Fatalf("seed %d, group %d: count, sum, percentile and distinct count are %v, want %v", seed, g, got, want)
			}
		}
	}
}

func TestCloseIntegersTakeABitEach(t *testing.T) {
	const values = 200_000
	for _, first := range []int64{0, math.MinInt64, math.MaxInt64 - values + 1} {
		a := mustResolve(Spec{Name: "distinctCount", Args: []vector.Type{vector.Long}}).New()
		a.Grow(1)
		for some := range slices.Chunk(sequence(values), vector.BatchRows) {
			v := vector.New(vector.Long)
			for _, i := range some {
				v.AppendInt(first + int64(i)*7919%values)
			}
			a.Update(Rows{Count: len(some)}, []*vector.Vector{v})
		}
		if counts, _ := a.Finish(t.Context()); counts.Ints[0] != values || a.Size() > values/4 {
			t.Errorf("from %d: counted %d in %d bytes", first, counts.Ints[0], a.Size())
		}
	}
}

func TestAHugeDistinctStateIsMergedInSteps(t *testing.T) {
	const values = 3 * stepValues
	call, stop := mustResolve(Spec{Name: "distinctCount", Args: []vector.Type{vector.Long}}), errors.New("time is up")
	part, v, rows := call.New(), vector.New(vector.Long), Rows{Count: values}
	for i := range int64(values) {
		v.AppendInt(i << 20)
		rows.Groups = append(rows.Groups, uint32(min(i, 2)))
	}
	part.Grow(3)
	part.Update(rows, []*vector.Vector{v})
	state, _ := part.State()
	for _, failure := range []error{nil, stop} {
		all := call.New()
		all.Grow(3)
		err := call.MergeInSteps(all, Rows{3, sequence(3)}, state, func() error { return failure })
		want := []int64{1, 1, values - 2}
		if failure != nil {
			want[2] = stepValues - 2
		}
		if counts, _ := all.Finish(t.Context()); !errors.Is(err, failure) || !slices.Equal(counts.Ints, want) {
			t.Errorf("got %v and %v, want %v and %v", counts.Ints, err, want, failure)
		}
	}
}
