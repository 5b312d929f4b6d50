package aggregate

import (
	"math"
	"math/big"

	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

const (
	// exactBits hold any sum of 2^64 doubles, from the least bit of the smallest to the carry of the largest.
	exactBits = 1074 + 1024 + 64
	// tame is the magnitude below which no sum of 2^64 values overflows.
	tame = 1e280
)

// A liveFloatSum is exact: its result is the true sum of the rows that are there, rounded once. Two doubles hold the
// sums of ordinary columns, and whatever they would round away goes to the group's spill.
type liveFloatSum struct {
	average bool
	totals  []liveFloatTotal
	spills  map[uint32]*floatSpill
}

type liveFloatTotal struct {
	wide
	count int64
}

type floatSpill struct {
	rest               *big.Float
	nans, above, below int64 // the rows that are NaN, +Inf and -Inf
}

func (s *liveFloatSum) Grow(groups int) { s.totals = grow(s.totals, groups) }

func (s *liveFloatSum) Change(groups []uint32, weights []int64, args []*vector.Vector) {
	for i, group := range groups {
		x, weight, total := args[0].Floats[i], weights[i], &s.totals[group]
		switch total.count += weight; {
		case total.count == 0:
			*total = liveFloatTotal{}
			delete(s.spills, group)
		case !(math.Abs(x) < tame) || max(weight, -weight) > 1<<53:
			s.spill(group, x, weight)
		case weight == 1 || weight == -1:
			s.add(group, x*float64(weight))
		default:
			product := float64(x * float64(weight)) // the conversion keeps the compiler from fusing it
			s.add(group, product)
			s.add(group, math.FMA(x, float64(weight), -product))
		}
	}
}

func (s *liveFloatSum) add(group uint32, x float64) {
	total := &s.totals[group]
	upper := wideSum(total.high, x)
	lower := wideSum(total.low, upper.low)
	if total.wide = wideSum(upper.high, lower.high); lower.low != 0 {
		s.spill(group, lower.low, 1)
	}
}

func (s *liveFloatSum) spill(group uint32, x float64, weight int64) {
	spill := s.spills[group]
	if spill == nil {
		spill = &floatSpill{rest: exactFloat(0)}
		s.spills[group] = spill
	}
	switch {
	case math.IsNaN(x):
		spill.nans += weight
	case math.IsInf(x, 1):
		spill.above += weight
	case math.IsInf(x, -1):
		spill.below += weight
	default:
		product := exactFloat(x)
		spill.rest.Add(spill.rest, product.Mul(product, new(big.Float).SetInt64(weight)))
	}
}

func exactFloat(x float64) *big.Float { return new(big.Float).SetPrec(exactBits).SetFloat64(x) }

func (s *liveFloatSum) sum(group uint32) float64 {
	total, spill := s.totals[group], s.spills[group]
	switch {
	case spill == nil:
		return total.float()
	case spill.nans > 0 || spill.above > 0 && spill.below > 0:
		return math.NaN()
	case spill.above > 0:
		return math.Inf(1)
	case spill.below > 0:
		return math.Inf(-1)
	}
	exact := exactFloat(total.high)
	rounded, _ := exact.Add(exact.Add(exact, exactFloat(total.low)), spill.rest).Float64()
	return rounded
}

func (s *liveFloatSum) Results(groups []uint32, out *vector.Vector) []expr.Fault {
	for _, group := range groups {
		switch count := s.totals[group].count; {
		case count == 0:
			out.AppendNull()
		case s.average:
			out.AppendFloat(s.sum(group) / float64(count))
		default:
			out.AppendFloat(s.sum(group))
		}
	}
	return nil
}

func (s *liveFloatSum) Size() int { return 24*cap(s.totals) + (128+exactBits/8)*len(s.spills) }
