package aggregate

import (
	"context"
	"math"
	"slices"

	"github.com/gamay-db/gamay/internal/vector"
)

var (
	percent  = Constant{Name: "percent", Type: vector.Double}
	fraction = Constant{Name: "fraction", Type: vector.Double}
)

var _ = register(Function{
	Name: "percentile", Family: Percentiles, Params: oneNumber, Constants: []Constant{percent}, Elements: true,
	resolve: resolvePercentile(100, pinotPlace),
	Doc:     "Of n sorted values, the one at place floor(n × percent / 100), counting from 0, as a DOUBLE. `percentile95(x)` is `percentile(x, 95)`.",
	Example: Example{"percentile(amount, 50)", "20.0"},
})

var _ = register(Function{
	Name: "percentileCont", Aliases: []string{"quantileCont"}, Family: Percentiles, Params: oneNumber, Constants: []Constant{fraction}, WithinGroup: true,
	resolve: resolvePercentile(1, continuousPlace),
	Doc:     "The value at a fraction of the way through the sorted values, interpolated, as a DOUBLE.",
	Example: Example{"percentile_cont(0.25) WITHIN GROUP (ORDER BY qty)", "1.75"},
})

var _ = register(Function{
	Name: "percentileDisc", Aliases: []string{"quantileDisc"}, Family: Percentiles, Params: []Param{single}, Constants: []Constant{fraction}, WithinGroup: true,
	resolve: resolvePercentile(1, discretePlace),
	Doc:     "The first of the sorted values, of any type, at which the fraction is reached.",
	Example: Example{"percentile_disc(0.25) WITHIN GROUP (ORDER BY qty DESC)", "7"},
})

var _ = register(Function{
	Name: "median", Family: Percentiles, Params: oneNumber,
	Doc:     "The middle value, or the mean of the two in the middle, as a DOUBLE.",
	Example: Example{"median(amount)", "15.25"},
	resolve: func(s Spec) (Call, error) {
		s.Constants = []vector.Value{{Type: vector.Double, Float: 0.5}}
		return resolvePercentile(1, continuousPlace)(s)
	},
})

// A placeRule returns where a percentile lies among n sorted values, from 0 to n-1.
type placeRule func(n, p float64) float64

func pinotPlace(n, percent float64) float64 { return min(n-1, math.Floor(n*percent/100)) }

func continuousPlace(n, fraction float64) float64 { return (n - 1) * fraction }

func discretePlace(n, fraction float64) float64 {
	place := math.Ceil(n * fraction)
	if (place-1)/n >= fraction { // 100 × 0.07 is a little more than 7
		place--
	}
	return max(0, place-1)
}

func checkPercentile(s Spec, most float64) (float64, error) {
	if p := s.Constants[0].Float; p >= 0 && p <= most {
		return p, nil
	}
	return 0, blame(1, "%s takes a number from 0 to %v, not %s", s.Name, most, s.Constants[0])
}

func resolvePercentile(most float64, rule placeRule) func(Spec) (Call, error) {
	return func(s Spec) (Call, error) {
		p, err := checkPercentile(s, most)
		t, kept := s.Args[0], s.Args[0]
		if t.Class() == vector.FloatClass {
			kept = vector.Long
		}
		place := func(n int) float64 {
			if s.Descending {
				return float64(n-1) - rule(float64(n), p)
			}
			return rule(float64(n), p)
		}
		return Call{Result: t, Copies: true, StateTypes: []vector.Type{vector.ListOf(kept)}, New: func() Accumulator {
			if t.Class() < vector.TextClass {
				return &piledPercentile{percentile: percentile{bag: newBag(kept), result: t, place: place}}
			}
			return &percentile{bag: newBag(kept), result: t, place: place}
		}}, err
	}
}

// A percentile keeps every value, floats as their ranks.
type percentile struct {
	bag
	result vector.Type
	place  func(n int) float64
	ranks  ranker
}

func (p *percentile) Update(rows Rows, args []*vector.Vector) {
	if p.result.Class() == vector.FloatClass {
		args = []*vector.Vector{{Type: vector.Long, Ints: p.ranks.of(args[0])}}
	}
	p.add(rows, args)
}

func (p *percentile) Finish(ctx context.Context) (*vector.Vector, error) {
	lists, pace, out := p.lists()[0], pacer{ctx: ctx}, vector.New(p.result)
	for g := 0; g < p.groups && pace.spend(1); g++ {
		from, to := int(lists.Offsets[g]), int(lists.Offsets[g+1])
		if from == to {
			out.AppendNull()
			continue
		}
		whole, part := math.Modf(p.place(to - from))
		if p.result.Class() < vector.TextClass {
			p.appendNumber(out, &pace, lists.Elems.Ints[from:to], int(whole), part)
			continue
		}
		texts, places := lists.Elems, sequence(to-from)
		pace.sort(places, func(a, b int) int { return vector.Compare(texts, from+a, texts, from+b) })
		out.AppendRow(texts, from+int(places[int(whole)]))
	}
	return out, pace.stopped
}

// appendNumber appends what lies part of the way from the value that sorts to a place to the next. It reorders them.
func (p *percentile) appendNumber(out *vector.Vector, pace *pacer, values []int64, at int, part float64) {
	if p.result.Class() == vector.IntClass {
		out.AppendInt(pace.nth(values, at))
		return
	}
	x := vector.FloatOfRank(pace.nth(values, at))
	if part > 0 {
		x = interpolate(x, vector.FloatOfRank(slices.Min(values[at+1:])), part)
	}
	out.AppendFloat(x)
}

func interpolate(low, high, part float64) float64 {
	if span := high - low; span-span == 0 {
		return low + float64(part*span)
	}
	return low*(1-part) + high*part // an infinity, or a span that overflows
}
