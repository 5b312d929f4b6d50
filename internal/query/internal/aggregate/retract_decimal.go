package aggregate

import (
	"github.com/shopspring/decimal"

	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// A liveDecimalSum keeps what amounts of money need of a decimalTotal without its pointer, and the rest in a map.
type liveDecimalSum struct {
	average    bool
	totals     []smallTotal
	large      map[uint32]decimal.Decimal
	largeBytes int
}

type smallTotal struct {
	small, count int64
	exponent     int
}

func newLiveDecimalSum(average bool) *liveDecimalSum {
	return &liveDecimalSum{average: average, large: map[uint32]decimal.Decimal{}}
}

func (s *liveDecimalSum) Grow(groups int) { s.totals = grow(s.totals, groups) }

func (s *liveDecimalSum) Change(groups []uint32, weights []int64, args []*vector.Vector) {
	for i, group := range groups {
		before, stored, weight := s.totals[group], args[0].Bytes(i), weights[i]
		total := decimalTotal{small: before.small, exponent: before.exponent, count: before.count + weight}
		if total.count == 0 {
			s.totals[group] = smallTotal{}
			s.setLarge(group, decimal.Decimal{})
			continue
		}
		x, exponent, small := vector.SmallDecimal(stored)
		if small = small && max(x, -x) < smallLimit/max(weight, -weight); !total.addSmall(x*weight, exponent, small) {
			total.large = total.large.Add(vector.DecodeDecimal(stored).Mul(decimal.NewFromInt(weight)))
		}
		if s.totals[group] = (smallTotal{total.small, total.count, total.exponent}); total.large != (decimal.Decimal{}) {
			s.setLarge(group, s.large[group].Add(total.large))
		}
	}
}

func (s *liveDecimalSum) setLarge(group uint32, large decimal.Decimal) {
	size := func(d decimal.Decimal) int { return 96 + d.NumDigits()/2 }
	if old, found := s.large[group]; found {
		s.largeBytes -= size(old)
		delete(s.large, group)
	}
	if large != (decimal.Decimal{}) && !large.IsZero() {
		s.large[group], s.largeBytes = large, s.largeBytes+size(large)
	}
}

func (s *liveDecimalSum) Results(groups []uint32, out *vector.Vector) (faults []expr.Fault) {
	for i, group := range groups {
		if s.totals[group].count == 0 {
			out.AppendNull()
		} else if data, err := s.appendResult(out.Data, group); err != nil {
			out.AppendNull()
			faults = append(faults, expr.Fault{Row: i, Err: err})
		} else {
			out.Data = data
			out.EndText()
		}
	}
	return faults
}

func (s *liveDecimalSum) appendResult(dst []byte, group uint32) (result []byte, err error) {
	total := s.totals[group]
	if large, found := s.large[group]; found {
		result, err = vector.EncodeDecimal(dst, large.Add(decimal.New(total.small, int32(total.exponent))))
	} else {
		magnitude := uint64(max(total.small, -total.small))
		result, err = vector.AppendWideDecimal(dst, vector.WideDecimal{Low: magnitude, Exponent: total.exponent, Negative: total.small < 0})
	}
	if err != nil || !s.average {
		return result, err
	}
	return appendAverage(dst, result[len(dst):], total.count)
}

func (s *liveDecimalSum) Size() int { return 24*cap(s.totals) + s.largeBytes }
