package window

import (
	"context"
	"math"

	"github.com/gamay-db/gamay/internal/vector"
)

// stacks slide an aggregate from which nothing can be taken out again, at a constant cost for each row.
// Rows middle:to are folded into back, and front[n] is the fold of the n rows before middle. When a frame begins
// past middle, all its rows are folded anew into front.
//
// The folders spell out their own loops: through a type parameter, each step would be a call.
type stacks[State int64 | floatTotal] struct {
	middle, to uint32
	front      []State
	back       State
}

// begin moves the first row forward. It returns how many rows before middle the caller must
// fold into front, after front[0].
func (s *stacks[State]) begin(from uint32, empty State) (refold uint32) {
	if from >= s.to {
		s.middle, s.to, s.back = from, from, empty
	} else if from > s.middle {
		s.middle, s.back, refold = s.to, empty, s.to-from
	}
	return refold
}

// A floatTotal also keeps what each addition rounded away, as the aggregate sum does, so that both give the same digits.
type floatTotal struct{ sum, lost float64 }

func (t floatTotal) plus(x, lost float64) floatTotal {
	sum := t.sum + x
	taken := sum - t.sum
	return floatTotal{sum, t.lost + lost + ((t.sum - (sum - taken)) + (x - taken))}
}

// floatSums is sum and avg of floating-point numbers. Subtracting the rows that leave a frame would lose small values
// to a large one that is long gone, and never recover from an infinity.
type floatSums struct {
	*scope
	average bool
	values  []float64
	parts   [3]stacks[floatTotal]
	totals  []floatTotal
}

func (f *floatSums) prepare(_ context.Context, args []*vector.Vector) (bool, error) {
	f.values = args[0].Floats
	for p := range f.parts {
		f.parts[p].to = 0
	}
	return true, nil
}

func (f *floatSums) fold(_ context.Context, frames []spans) error {
	f.totals = vector.Resize(f.totals, len(frames[0].from))
	clear(f.totals)
	for p, part := range frames {
		if err := f.slide(&f.parts[p], part, p > 0); err != nil {
			return err
		}
	}
	f.resizeOut(len(f.totals))
	for i, total := range f.totals {
		if !math.IsInf(total.sum, 0) { // else lost is NaN
			total.sum += total.lost
		}
		if rows := rowsIn(frames, i); rows == 0 {
			f.out.SetNull(i)
		} else if f.average {
			total.sum /= float64(rows)
		}
		f.out.Floats[i] = total.sum
	}
	return nil
}

func (f *floatSums) slide(s *stacks[floatTotal], part spans, adds bool) error {
	for i, from := range part.from {
		to := part.to[i]
		if refold := s.begin(from, floatTotal{}); refold > 0 {
			if err := f.hold(forFolding, 2*16*int(refold)); err != nil {
				return err
			}
			s.front = vector.Resize(s.front, int(refold)+1)
			s.front[0] = floatTotal{}
			for n := range refold {
				s.front[n+1] = s.front[n].plus(f.values[s.middle-1-n], 0)
			}
		}
		total := s.back
		for _, x := range f.values[s.to:to] {
			total = total.plus(x, 0)
		}
		if s.back, s.to = total, to; from < s.middle {
			front := s.front[s.middle-from]
			total = total.plus(front.sum, front.lost)
		}
		if adds {
			total = total.plus(f.totals[i].sum, f.totals[i].lost)
		}
		f.totals[i] = total
	}
	return nil
}

// extremes is min and max of numbers. It always looks for the least of its ranks, which are inverted for max.
type extremes struct {
	*scope
	greatest bool
	ranks    []int64
	parts    [3]stacks[int64]
	least    []int64
}

func (e *extremes) invert() int64 {
	if e.greatest {
		return -1
	}
	return 0
}

func (e *extremes) prepare(_ context.Context, args []*vector.Vector) (bool, error) {
	if err := e.hold(forFolding, 2*8*args[0].Len()); err != nil { // the ranks, and fronts of as many at most
		return false, err
	}
	e.ranks = vector.Resize(e.ranks, args[0].Len())
	for i, x := range args[0].Ints {
		e.ranks[i] = x ^ e.invert()
	}
	for i, x := range args[0].Floats {
		e.ranks[i] = vector.FloatRank(x) ^ e.invert()
	}
	for p := range e.parts {
		e.parts[p].to = 0
	}
	return true, nil
}

func (e *extremes) fold(_ context.Context, frames []spans) error {
	e.least = vector.Resize(e.least, len(frames[0].from))
	for i := range e.least {
		e.least[i] = math.MaxInt64
	}
	for p, part := range frames {
		e.slide(&e.parts[p], part)
	}
	e.resizeOut(len(e.least))
	for i, rank := range e.least {
		switch {
		case rowsIn(frames, i) == 0:
			e.out.SetNull(i)
		case len(e.out.Ints) > 0:
			e.out.Ints[i] = rank ^ e.invert()
		default:
			e.out.Floats[i] = vector.FloatOfRank(rank ^ e.invert())
		}
	}
	return nil
}

func (e *extremes) slide(s *stacks[int64], part spans) {
	for i, from := range part.from {
		to := part.to[i]
		if refold := s.begin(from, math.MaxInt64); refold > 0 {
			s.front = vector.Resize(s.front, int(refold)+1)
			s.front[0] = math.MaxInt64
			for n := range refold {
				s.front[n+1] = min(s.front[n], e.ranks[s.middle-1-n])
			}
		}
		least := s.back
		for _, rank := range e.ranks[s.to:to] {
			least = min(least, rank)
		}
		if s.back, s.to = least, to; from < s.middle {
			least = min(least, s.front[s.middle-from])
		}
		e.least[i] = min(e.least[i], least)
	}
}
