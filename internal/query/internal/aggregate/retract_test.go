package aggregate

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gamay-db/gamay/internal/vector"
)

// churn adds and takes back weighted values at random, and holds the sum to exact arithmetic after each step.
func churn(t *testing.T, typ vector.Type, next func(*rand.Rand) vector.Value, check func(got vector.Value, want *big.Rat) bool) {
	call := mustResolve(Spec{Name: "sum", Args: []vector.Type{typ}})
	random, sum := rand.New(rand.NewPCG(1, 1)), NewRetractor(call)
	sum.Grow(1)
	type row struct {
		value  vector.Value
		weight int64
	}
	var rows []row
	want := new(big.Rat)
	for step := range 3000 {
		r := row{next(random), []int64{1, 1, 1, 3, 1 << 40}[random.IntN(5)]}
		if len(rows) > random.IntN(12) {
			at := random.IntN(len(rows))
			r = row{rows[at].value, -rows[at].weight}
			rows = slices.Delete(rows, at, at+1)
		} else {
			rows = append(rows, r)
		}
		sum.Change([]uint32{0}, []int64{r.weight}, []*vector.Vector{vector.Of(typ, r.value)})
		want.Add(want, new(big.Rat).Mul(ratOf(r.value), big.NewRat(r.weight, 1)))
		out := vector.New(call.Result)
		sum.Results([]uint32{0}, out)
		if got := out.Value(0); len(rows) == 0 && !got.Null || len(rows) > 0 && !check(got, want) {
			t.Fatalf("step %d: got %s, want %s", step, got, want.FloatString(20))
		}
	}
}

func ratOf(x vector.Value) *big.Rat {
	if x.Type == vector.Double {
		return new(big.Rat).SetFloat64(x.Float)
	}
	exact, _ := new(big.Rat).SetString(x.String())
	return exact
}

func TestAFloatSumThatRetractsIsRoundedOnce(t *testing.T) {
	for _, spread := range []int{1, 120, 2090} {
		churn(t, vector.Double, func(r *rand.Rand) vector.Value {
			return vector.Value{Type: vector.Double, Float: math.Ldexp(2*r.Float64()-1, min(r.IntN(spread)-spread/2, 1024))}
		}, func(got vector.Value, want *big.Rat) bool {
			rounded, _ := want.Float64()
			return !got.Null && got.Float == rounded
		})
	}
}

func TestAnIntegerSumThatRetractsComesBackFromOverflow(t *testing.T) {
	churn(t, vector.Long, func(r *rand.Rand) vector.Value {
		return vector.Value{Type: vector.Long, Int: int64(r.Uint64()) >> r.IntN(64)}
	}, func(got vector.Value, want *big.Rat) bool {
		return got.Null == !want.Num().IsInt64() && (got.Null || got.Int == want.Num().Int64())
	})
}

func TestADecimalSumThatRetractsIsExact(t *testing.T) {
	churn(t, vector.Decimal, func(r *rand.Rand) vector.Value {
		texts := []string{"19.99", "-0.001", "0", "1e30", "-999999999999999999", "0.1234567890123456789012345", "5000"}
		value, _ := vector.Parse(vector.Decimal, texts[r.IntN(len(texts))])
		return value
	}, func(got vector.Value, want *big.Rat) bool { return !got.Null && ratOf(got).Cmp(want) == 0 })
}

func TestAFloatSumForgetsNaNAndInfinities(t *testing.T) {
	sum, inf, nan := NewRetractor(mustResolve(Spec{Name: "sum", Args: []vector.Type{vector.Double}})), math.Inf(1), math.NaN()
	sum.Grow(1)
	for _, step := range []struct {
		x      float64
		weight int64
		want   float64
	}{{0.1, 1, 0.1}, {inf, 1, inf}, {-inf, 1, nan}, {inf, -1, -inf}, {nan, 2, nan}, {-inf, -1, nan}, {nan, -2, 0.1}, {1e308, 2, inf}, {1e308, -2, 0.1}} {
		sum.Change([]uint32{0}, []int64{step.weight}, []*vector.Vector{{Type: vector.Double, Floats: []float64{step.x}}})
		out := vector.New(vector.Double)
		if sum.Results([]uint32{0}, out); vector.CompareFloats(out.Floats[0], step.want) != 0 {
			t.Errorf("%+v: got %v", step, out.Floats[0])
		}
	}
}
