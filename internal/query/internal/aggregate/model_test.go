package aggregate

import (
	"cmp"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vector/vectortest"
)

// A row is one row's arguments, and a model gives the result for a group's rows, of which there is at least one.
type (
	row   []vector.Value
	model func(s Spec, rows []row) vector.Value
)

func compareValues(a, b vector.Value) int {
	return cmp.Or(a.Compare(b), slices.CompareFunc(a.Elems, b.Elems, vector.Value.Compare))
}

func sortedValues(rows []row) (values []vector.Value) {
	for _, r := range rows {
		values = append(values, r[0])
	}
	slices.SortFunc(values, compareValues)
	return values
}

func inOrder(s Spec, rows []row) (values []vector.Value) {
	slices.SortStableFunc(rows, func(a, b row) int {
		for k, key := range s.Order {
			x, y := a[1+k], b[1+k]
			switch order := compareValues(x, y); {
			case x.Null != y.Null && x.Null == key.NullsFirst:
				return -1
			case x.Null != y.Null:
				return 1
			case order != 0 && key.Desc:
				return -order
			case order != 0:
				return order
			}
		}
		return min(len(s.Order), 1) * compareValues(a[0], b[0])
	})
	for _, r := range rows {
		values = append(values, r[0])
	}
	return values
}

func byKey(a, b row) int { return cmp.Or(compareValues(a[1], b[1]), compareValues(a[0], b[0])) }

func pinotPercentile(s Spec, rows []row) vector.Value {
	return sortedValues(rows)[min(len(rows)*int(s.Constants[0].Float)/100, len(rows)-1)]
}

func countDistinct(_ Spec, rows []row) vector.Value {
	return long(int64(len(slices.CompactFunc(sortedValues(rows), func(a, b vector.Value) bool { return a.Compare(b) == 0 }))))
}

var models = map[string]model{
	"percentile": pinotPercentile, "percentileTDigest": pinotPercentile, "distinctCountHLL": countDistinct,
	"argMin":   func(_ Spec, rows []row) vector.Value { return slices.MinFunc(rows, byKey)[0] },
	"argMax":   func(_ Spec, rows []row) vector.Value { return slices.MaxFunc(rows, byKey)[0] },
	"anyValue": func(s Spec, rows []row) vector.Value { return inOrder(s, rows)[0] },
	"arrayAgg": func(s Spec, rows []row) vector.Value { return vector.Value{Elems: inOrder(s, rows)} },
	"listAgg": func(s Spec, rows []row) vector.Value {
		var texts []string
		for _, x := range inOrder(s, rows) {
			texts = append(texts, x.Text)
		}
		return str(strings.Join(texts, ","))
	},
	"percentileDisc": func(s Spec, rows []row) vector.Value {
		values, place := sortedValues(rows), 0
		if s.Descending {
			slices.Reverse(values)
		}
		for 10*(place+1) < len(rows)*int(math.Round(10*s.Constants[0].Float)) {
			place++
		}
		return values[place]
	},
	"mode": func(s Spec, rows []row) (best vector.Value) {
		values, most, run := sortedValues(rows), 0, 0
		for i, x := range values {
			if run++; i > 0 && x.Compare(values[i-1]) != 0 {
				run = 1
			}
			if run > most || run == most && s.Descending {
				best, most = x, run
			}
		}
		return best
	},
	"bit_xor": func(_ Spec, rows []row) (x vector.Value) {
		for _, r := range rows {
			x.Int ^= r[0].Int
		}
		return x
	},
	"histogram": func(_ Spec, rows []row) vector.Value {
		bins := make([]vector.Value, 7)
		for _, r := range rows {
			if x := r[0].Float; x >= -50 && x <= 1000 {
				bins[min(6, int((x+50)/150))].Float++
			}
		}
		return vector.Value{Elems: bins}
	},
}

func (in input) members() [][]row {
	members := make([][]row, in.groups)
	for i, g := range in.owners {
		var r row
		for _, arg := range in.args {
			r = append(r, arg.Value(i))
		}
		members[g] = append(members[g], r)
	}
	return members
}

func (in input) results(t *testing.T, r *rand.Rand, call Call) *vector.Vector {
	results, err := in.merged(t, r, call, sequence(len(in.owners)), 2).Finish(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func TestResultsAgreeWithNaiveModels(t *testing.T) {
	for name, model := range models {
		r := rand.New(rand.NewPCG(uint64(len(name)), 2))
		for tried := 0; tried < 60; {
			s := randomSpec(r, Lookup(name))
			call, err := s.Resolve()
			if err != nil || s.Distinct || s.Args[0].IsList() && Lookup(name).Elements {
				continue
			}
			tried++
			in := randomInput(r, call, vectortest.Pick(r, 5, 60, 400))
			results := in.results(t, r, call)
			for g, rows := range in.members() {
				if got := results.Value(g); len(rows) > 0 && (got.Null || compareValues(got, model(s, rows)) != 0) {
					t.Fatalf("%+v of %v is %v, want %+v", s, rows, got, model(s, rows))
				}
			}
		}
	}
}

// moment returns the mean of the product of some arguments' distances from their means, computed exactly.
func moment(rows []row, args ...int) float64 {
	n, sum, means := big.NewRat(int64(len(rows)), 1), new(big.Rat), [2]big.Rat{}
	for _, r := range rows {
		for a, x := range r {
			means[a].Add(&means[a], new(big.Rat).Quo(exactly(x), n))
		}
	}
	for _, r := range rows {
		product := big.NewRat(1, 1)
		for _, a := range args {
			product.Mul(product, new(big.Rat).Sub(exactly(r[a]), &means[a]))
		}
		sum.Add(sum, product)
	}
	mean, _ := sum.Quo(sum, n).Float64()
	return mean
}

func TestStatisticsAreAccurateFarFromZero(t *testing.T) {
	const n = 50.0
	r := rand.New(rand.NewPCG(3, 3))
	for _, offset := range []float64{0, -1e6, 1.7e12} {
		pairs := numbersFrom(n, func(int) float64 { return offset + r.ExpFloat64() })
		pairs.args = append(pairs.args, numbersFrom(n, func(i int) float64 { return r.NormFloat64() - pairs.args[0].Floats[i] }).args...)
		rows := pairs.members()[0]
		yy, xx, xy := moment(rows, 0, 0), moment(rows, 1, 1), moment(rows, 0, 1)
		for name, want := range map[string]float64{
			"varPop": yy, "stdDevSamp": math.Sqrt(yy * n / (n - 1)), "covarSamp": xy * n / (n - 1),
			"corr": xy / math.Sqrt(xx*yy), "regrSlope": xy / xx,
			"skewness": moment(rows, 0, 0, 0) / math.Pow(yy, 1.5) * math.Sqrt(n*(n-1)) / (n - 2),
			"kurtosis": ((n+1)*(moment(rows, 0, 0, 0, 0)/(yy*yy)-3) + 6) * (n - 1) / ((n - 2) * (n - 3)),
		} {
			in := pairs
			in.args = in.args[:len(Lookup(name).Params)]
			call := mustResolve(Spec{Name: name, Args: slices.Repeat([]vector.Type{vector.Double}, len(in.args))})
			if got := in.results(t, r, call).Floats[0]; !(math.Abs(got/want-1) < 1e-14) {
				t.Errorf("%s around %g is %v, want %v", name, offset, got, want)
			}
		}
	}
}

func TestSketchesAreCloseSmallAndRepeatable(t *testing.T) {
	r, x := rand.New(rand.NewPCG(6, 6)), []vector.Type{vector.Double}
	for _, n := range []int{4096, 4097, 12_000, 150_000} {
		for _, value := range []func(int) float64{
			func(i int) float64 { return 1.7e12 + float64(i) },
			func(int) float64 { return math.Exp(2 * r.NormFloat64()) },
		} {
			in := numbersFrom(n, value)
			sorted := slices.Sorted(slices.Values(in.args[0].Floats))
			for _, s := range []Spec{{Name: "distinctCountHLL", Args: x}, {Name: "percentileTDigest", Args: x, Constants: []vector.Value{float(90)}}} {
				call := mustResolve(s)
				whole, got := in.merged(t, r, call, sequence(n), 0), in.results(t, r, call)
				if once := outcome(t, call, whole); once != got.Value(0).String() || whole.Size() > 100_000 {
					t.Errorf("%s of %d values: %s in one pass of %d bytes, but %s merged", s.Name, n, once, whole.Size(), got.Value(0))
				}
				estimate, want, tolerance := float64(got.Value(0).Int), float64(n), 0.025
				if got.Type == vector.Double {
					place, _ := slices.BinarySearch(sorted, got.Floats[0])
					estimate, want, tolerance = float64(place), 0.9*want, 0.001
				} else if n <= 4096 {
					tolerance = 0
				}
				if math.Abs(estimate/want-1) > tolerance {
					t.Errorf("%s of %d values: %v, want about %v", s.Name, n, estimate, want)
				}
			}
		}
	}
}
