package aggregate

import (
	"context"
	"errors"
	"math/big"
	"math/bits"

	"github.com/gamay-db/gamay/internal/simd"
	"github.com/gamay-db/gamay/internal/vector"
)

var (
	intSumState = []vector.Type{vector.Long, vector.Long, vector.Long}

	errSumOverflow = errors.New("the sum does not fit a LONG; cast the argument to BIG_DECIMAL or DOUBLE")
)

// An intTotal has 128 bits, so only the final total can overflow, never one on the way to it.
type intTotal struct {
	low         uint64
	high, count int64
}

func (t intTotal) plus(low uint64, high, count int64) intTotal {
	sum, carry := bits.Add64(t.low, low, 0)
	upper, _ := bits.Add64(uint64(t.high), uint64(high), carry)
	return intTotal{sum, int64(upper), t.count + count}
}

func (t intTotal) fitsLong() bool { return t.high == int64(t.low)>>63 }

func (t intTotal) average() float64 {
	if t.fitsLong() {
		return float64(int64(t.low)) / float64(t.count)
	}
	sum := big.NewInt(t.high)
	average, _ := new(big.Rat).SetFrac(sum.Add(sum.Lsh(sum, 64), new(big.Int).SetUint64(t.low)), big.NewInt(t.count)).Float64()
	return average
}

type intSum struct {
	result  vector.Type // DOUBLE for an average
	totals  []intTotal
	lanes   lanes[int64] // the count times laneRow, plus the sum
	scratch vector.Vector
}

func (s *intSum) Grow(groups int) { s.totals = grow(s.totals, groups) }

func (s *intSum) Update(rows Rows, args []*vector.Vector) {
	totals, ints := s.totals, args[0].Flat(&s.scratch).Ints
	group, sole := rows.soleGroup()
	if sole || len(totals) <= mostLaneGroups {
		if sum, small := simd.SumSmall(ints); small && sole {
			totals[group] = totals[group].plus(uint64(sum), sum>>63, int64(len(ints)))
			return
		} else if small && s.lanes.admit(rows, len(totals), s.settle) {
			simd.TallySums(s.lanes.cells, rows.Groups[:len(ints)], ints, laneRow)
			return
		}
	}
	if sole {
		total := totals[group]
		for _, x := range ints {
			total = total.plus(uint64(x), x>>63, 0)
		}
		totals[group] = total.plus(0, 0, int64(len(ints)))
		return
	}
	for i, group := range rows.Groups[:len(ints)] {
		totals[group] = totals[group].plus(uint64(ints[i]), ints[i]>>63, 1)
	}
}

// laneRow lies above any sum of a lane's small values, so one addition keeps both the sum and the count.
const laneRow = 1 << 48

func (s *intSum) settle() {
	s.lanes.drain(func(group int, cell int64) {
		count := (cell + laneRow/2) / laneRow
		sum := cell - count*laneRow
		s.totals[group] = s.totals[group].plus(uint64(sum), sum>>63, count)
	})
}

func (s *intSum) Merge(rows Rows, state []*vector.Vector) {
	for i, low := range state[0].Ints {
		total := &s.totals[rows.group(i)]
		*total = total.plus(uint64(low), state[1].Ints[i], state[2].Ints[i])
	}
}

func (s *intSum) State() ([]*vector.Vector, error) {
	s.settle()
	state := newColumns(intSumState, len(s.totals))
	for i, total := range s.totals {
		state[0].Ints[i], state[1].Ints[i], state[2].Ints[i] = int64(total.low), total.high, total.count
	}
	return state, nil
}

func (s *intSum) Finish(context.Context) (*vector.Vector, error) {
	s.settle()
	out := newColumns([]vector.Type{s.result}, len(s.totals))[0]
	for i, total := range s.totals {
		switch {
		case total.count == 0:
			out.SetNull(i)
		case s.result == vector.Double:
			out.Floats[i] = total.average()
		case total.fitsLong():
			out.Ints[i] = int64(total.low)
		default:
			return nil, errSumOverflow
		}
	}
	return out, nil
}

func (s *intSum) Size() int { return 24*cap(s.totals) + s.lanes.size() }
