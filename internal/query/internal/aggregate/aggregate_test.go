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

func exactly(x vector.Value) *big.Rat {
	switch x.Type.Class() {
	case vector.IntClass:
		return big.NewRat(x.Int, 1)
	case vector.FloatClass:
		return new(big.Rat).SetFloat64(x.Float)
	default:
		return vector.DecodeDecimal([]byte(x.Text)).Rat()
	}
}

// agrees holds a result to the function's definition, worked out on a list of values in exact arithmetic.
func agrees(name string, values []vector.Value, got vector.Value) bool {
	switch {
	case name == "count":
		return got.Int == int64(len(values))
	case len(values) == 0 || got.Null:
		return got.Null && len(values) == 0
	case name == "min":
		return got.Compare(slices.MinFunc(values, vector.Value.Compare)) == 0
	case name == "max":
		return got.Compare(slices.MaxFunc(values, vector.Value.Compare)) == 0
	}
	want := exactSum(values)
	if name == "sum" {
		return want.Cmp(exactly(got)) == 0
	}
	average, _ := want.Quo(want, big.NewRat(int64(len(values)), 1)).Float64()
	result, _ := exactly(got).Float64()
	return math.Abs(result-average) <= 1e-15*math.Abs(average)
}

func exactSum(values []vector.Value) *big.Rat {
	sum := new(big.Rat)
	for _, x := range values {
		sum.Add(sum, exactly(x))
	}
	return sum
}

// runSplit feeds random values to three accumulators and merges them. It returns the values of each group too.
func runSplit(t *testing.T, r *rand.Rand, call Call, typ vector.Type, groups int) (Accumulator, [][]vector.Value) {
	final, members := call.New(), make([][]vector.Value, groups)
	final.Grow(groups)
	for range 3 {
		part, values, rows := call.New(), vector.New(typ), Rows{}
		source := vectortest.Random(r, typ, r.IntN(60))
		for i := range source.Len() {
			if g := r.IntN(groups); !source.IsNull(i) {
				values.AppendRow(source, i)
				members[g], rows.Groups, rows.Count = append(members[g], source.Value(i)), append(rows.Groups, uint32(g)), rows.Count+1
			}
		}
		if r.IntN(2) == 0 {
			values = vectortest.Coded(r, values)
		}
		all := Rows{Count: groups}
		for g := range groups {
			all.Groups = append(all.Groups, uint32(g))
		}
		if groups == 1 {
			rows.Groups, all.Groups = nil, nil
		}
		if part.Grow(groups); rows.Count > 0 {
			part.Update(rows, []*vector.Vector{values})
		}
		state, err := part.State()
		if err != nil {
			t.Fatal(err)
		}
		final.Merge(all, state)
	}
	return final, members
}

func TestMergedStatesAgreeWithTheDefinitions(t *testing.T) {
	for seed := range uint64(1500) {
		r := rand.New(rand.NewPCG(seed, 4))
		name, typ := vectortest.Pick(r, "count", "sum", "avg", "min", "max"), vectortest.Pick(r, vectortest.Types...)
		distinct := r.IntN(2) == 0
		call, err := Spec{Name: name, Args: []vector.Type{typ}, Distinct: distinct}.Resolve()
		if err != nil || typ.IsList() && name != "count" {
			continue
		}
		final, members := runSplit(t, r, call, typ, vectortest.Pick(r, 1, 5, 40))
		overflows := false
		for g := range members {
			if distinct {
				slices.SortFunc(members[g], vector.Value.Compare)
				members[g] = slices.CompactFunc(members[g], func(a, b vector.Value) bool { return a.Compare(b) == 0 })
			}
			overflows = overflows || name == "sum" && call.Result == vector.Long && !exactSum(members[g]).Num().IsInt64()
		}
		results, err := final.Finish(t.Context())
		if overflows != errors.Is(err, errSumOverflow) || !overflows && (err != nil || results.Type != call.Result) {
			t.Fatalf("seed %d: %s(%s) overflows: %v, but got %v", seed, name, typ, overflows, err)
		}
		for g, values := range members {
			if !overflows && !agrees(name, values, results.Value(g)) {
				t.Fatalf("seed %d: %s(%v), distinct %v, gave %s", seed, name, values, distinct, results.Value(g))
			}
		}
	}
}

func sumOf(t *testing.T, values *vector.Vector) vector.Value {
	call := mustResolve(Spec{Name: "sum", Args: []vector.Type{values.Type}})
	a := call.New()
	a.Grow(1)
	a.Update(Rows{Count: values.Len()}, []*vector.Vector{values})
	result, err := a.Finish(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result.Value(0)
}

func TestSumsDoNotDependOnOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	prices, decimals := vector.New(vector.Double), vector.New(vector.Decimal)
	var priceValues, decimalValues []vector.Value
	for i := range 5000 {
		prices.AppendFloat(float64(r.IntN(100_000)-20_000) / 100)
		if err := decimals.AppendParsed(vectortest.Pick(r, "19.99", "-0.000001", "999999999999999999", "5e17", "1e40", "0", "-7")); err != nil {
			t.Fatal(err)
		}
		priceValues, decimalValues = append(priceValues, prices.Value(i)), append(decimalValues, decimals.Value(i))
	}
	want, _ := exactSum(priceValues).Float64()
	for range 5 {
		r.Shuffle(prices.Len(), func(i, j int) { prices.Floats[i], prices.Floats[j] = prices.Floats[j], prices.Floats[i] })
		if got := sumOf(t, prices).Float; got != want {
			t.Errorf("doubles add up to %v, want %v", got, want)
		}
	}
	if got := sumOf(t, decimals); !agrees("sum", decimalValues, got) {
		t.Errorf("decimals add up to %s", got)
	}
	if got := sumOf(t, &vector.Vector{Type: vector.Long, Ints: []int64{math.MaxInt64, math.MaxInt64, -math.MaxInt64}}); got.Int != math.MaxInt64 {
		t.Errorf("a sum that overflows only on the way gave %s", got)
	}
}
