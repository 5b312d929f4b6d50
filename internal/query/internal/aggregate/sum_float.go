package aggregate

import (
	"context"
	"math"

	"github.com/gamay-db/gamay/internal/vector"
)

var floatSumState = []vector.Type{vector.Double, vector.Double, vector.Long}

// A floatTotal also keeps what each addition rounded away (Knuth's two-sum), which doubles its precision.
// Cores take blocks in no fixed order, and without this the last digits of a sum would change from run to run.
type floatTotal struct {
	sum, lost float64
	count     int64
}

func (t floatTotal) plus(x float64, count int64) floatTotal {
	sum := t.sum + x
	taken := sum - t.sum
	return floatTotal{sum, t.lost + ((t.sum - (sum - taken)) + (x - taken)), t.count + count}
}

func (t floatTotal) value() float64 {
	if math.IsInf(t.sum, 0) { // lost is NaN by now
		return t.sum
	}
	return t.sum + t.lost
}

type floatSum struct {
	average bool
	totals  []floatTotal
	split   splitSums
	scratch vector.Vector
}

func (s *floatSum) Grow(groups int) { s.totals = grow(s.totals, groups) }

func (s *floatSum) Update(rows Rows, args []*vector.Vector) {
	totals, floats := s.totals, args[0].Flat(&s.scratch).Floats
	if group, sole := rows.soleGroup(); sole {
		total, done := addInVectors(totals[group], floats)
		for _, x := range floats[done:] {
			total = total.plus(x, 0)
		}
		totals[group] = total.plus(0, int64(len(floats)))
		return
	}
	done := s.split.add(totals, rows, floats)
	floats = floats[done:]
	for i, group := range rows.Groups[done:][:len(floats)] {
		totals[group] = totals[group].plus(floats[i], 1)
	}
}

func (s *floatSum) Merge(rows Rows, state []*vector.Vector) {
	for i, sum := range state[0].Floats {
		total := &s.totals[rows.group(i)]
		*total = total.plus(sum, state[2].Ints[i])
		total.lost += state[1].Floats[i]
	}
}

func (s *floatSum) State() ([]*vector.Vector, error) {
	s.split.settle(s.totals)
	state := newColumns(floatSumState, len(s.totals))
	for i, total := range s.totals {
		state[0].Floats[i], state[1].Floats[i], state[2].Ints[i] = total.sum, total.lost, total.count
	}
	return state, nil
}

func (s *floatSum) Finish(context.Context) (*vector.Vector, error) {
	s.split.settle(s.totals)
	out := newColumns([]vector.Type{vector.Double}, len(s.totals))[0]
	for i, total := range s.totals {
		switch {
		case total.count == 0:
			out.SetNull(i)
		case s.average:
			out.Floats[i] = total.value() / float64(total.count)
		default:
			out.Floats[i] = total.value()
		}
	}
	return out, nil
}

func (s *floatSum) Size() int { return 24*cap(s.totals) + s.split.size() }
