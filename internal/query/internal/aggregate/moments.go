package aggregate

import (
	"context"
	"slices"

	"github.com/gamay-db/gamay/internal/vector"
)

// A summary is what the statistics know of a group: wide sums of powers and products of each value's distance from a
// pivot, which is the first value seen. Measuring from a value of the group avoids the cancellation that ruins plain
// sums of squares. The extra width keeps rounding errors, which do depend on the order of the rows, out of the result.
type summary []wide

// The places in a summary. The first holds the count, and the second the pivots of x and y. Then come the sums:
// of x, x², x³ and x⁴ as far as they are needed, or for two arguments those below.
const (
	sumX = iota + 2
	sumXX
	sumY
	sumYY
	sumXY

	pairWidth = sumXY + 1
)

func (s summary) count() float64 { return s[0].high }

// power returns the sum of the k-th powers of x.
func (s summary) power(k int) wide {
	if k == 0 {
		return s[0]
	}
	return s[sumX+k-1]
}

// shifted returns the sum of (scale·x + by)^k, by the binomial theorem.
func (s summary) shifted(k int, scale float64, by wide) wide {
	sum, factor, binomial := wide{}, wide{high: 1}, 1.0
	for j := k; j >= 0; j-- {
		term := s.power(j).times(factor).scaled(binomial)
		for range j {
			term = term.scaled(scale)
		}
		sum, factor, binomial = sum.plus(term), factor.times(by), binomial*float64(j)/float64(k-j+1)
	}
	return sum
}

// central returns the sum of (x - mean)^k, times n^k. Without a division it is exact for small integers.
func (s summary) central(k int) wide { return s.shifted(k, s.count(), wide{}.minus(s[sumX])) }

// comoment returns the sum of products of two arguments' distances from their means, times n.
func (s summary) comoment(product, a, b int) wide {
	return s[product].scaled(s.count()).minus(s[a].times(s[b]))
}

// merge adds another summary, moved to this one's pivots.
func (s summary) merge(other summary) {
	if other.count() == 0 {
		return
	} else if s.count() == 0 {
		copy(s, other)
		return
	}
	dx, dy, n := wideSum(other[1].high, -s[1].high), wideSum(other[1].low, -s[1].low), other.count()
	s[0].high += n
	if len(s) < pairWidth {
		for k := 1; k <= len(s)-sumX; k++ {
			s[sumX+k-1] = s.power(k).plus(other.shifted(k, 1, dx))
		}
		return
	}
	product := func(ab, a, b int, da, db wide) {
		s[ab] = s[ab].plus(other[ab]).plus(other[a].times(db)).plus(other[b].times(da)).plus(da.times(db).scaled(n))
	}
	product(sumXX, sumX, sumX, dx, dx)
	product(sumYY, sumY, sumY, dy, dy)
	product(sumXY, sumX, sumY, dx, dy)
	s[sumX], s[sumY] = s[sumX].plus(other[sumX]).plus(dx.scaled(n)), s[sumY].plus(other[sumY]).plus(dy.scaled(n))
}

// A statistic computes a result from a group of one row or more, and reports whether there is one.
type statistic func(summary) (float64, bool)

// ofPowers resolves a statistic of one argument that needs its powers up to the given one.
func ofPowers(highest int, result statistic) func(Spec) (Call, error) {
	return resolveMoments(sumX+highest, result)
}

// ofPairs resolves a statistic of two arguments, which SQL writes as (y, x).
func ofPairs(result statistic) func(Spec) (Call, error) { return resolveMoments(pairWidth, result) }

func resolveMoments(width int, result statistic) func(Spec) (Call, error) {
	return func(Spec) (Call, error) {
		types := slices.Repeat([]vector.Type{vector.Double}, 2*width)
		return Call{Result: vector.Double, StateTypes: types, New: func() Accumulator {
			return &moments{width: width, stateTypes: types, result: result}
		}}, nil
	}
}

type moments struct {
	width      int
	stateTypes []vector.Type
	result     statistic
	cells      []wide // each group's summary
	scratch    [2]vector.Vector
}

func (m *moments) Grow(groups int) { m.cells = grow(m.cells, groups*m.width) }

func (m *moments) of(group int) summary { return m.cells[group*m.width:][:m.width] }

func (m *moments) Update(rows Rows, args []*vector.Vector) {
	if m.width == pairWidth {
		m.updatePairs(rows, args[0].Flat(&m.scratch[0]).Floats, args[1].Flat(&m.scratch[1]).Floats)
		return
	}
	for i, x := range args[0].Flat(&m.scratch[0]).Floats {
		s := m.of(int(rows.group(i)))
		if s[0].high++; s[0].high == 1 {
			s[1].high = x
		}
		distance := wideSum(x, -s[1].high)
		s[sumX].accumulate(distance)
		for k, power := sumXX, distance; k < len(s); k++ {
			power = power.times(distance)
			s[k].accumulate(power)
		}
	}
}

func (m *moments) updatePairs(rows Rows, ys, xs []float64) {
	for i, x := range xs {
		s := m.of(int(rows.group(i)))[:pairWidth]
		if s[0].high++; s[0].high == 1 {
			s[1] = wide{x, ys[i]}
		}
		dx, dy := wideSum(x, -s[1].high), wideSum(ys[i], -s[1].low)
		s[sumX].accumulate(dx)
		s[sumY].accumulate(dy)
		s[sumXX].accumulate(dx.times(dx))
		s[sumYY].accumulate(dy.times(dy))
		s[sumXY].accumulate(dx.times(dy))
	}
}

func (m *moments) Merge(rows Rows, state []*vector.Vector) {
	other := make(summary, m.width)
	for i := range rows.Count {
		for k := range other {
			other[k] = wide{state[2*k].Floats[i], state[2*k+1].Floats[i]}
		}
		m.of(int(rows.group(i))).merge(other)
	}
}

func (m *moments) State() ([]*vector.Vector, error) {
	groups := len(m.cells) / m.width
	state := newColumns(m.stateTypes, groups)
	for g := range groups {
		for k, cell := range m.of(g) {
			state[2*k].Floats[g], state[2*k+1].Floats[g] = cell.high, cell.low
		}
	}
	return state, nil
}

func (m *moments) Finish(context.Context) (*vector.Vector, error) {
	out := newColumns([]vector.Type{vector.Double}, len(m.cells)/m.width)[0]
	for g := range out.Floats {
		defined := m.of(g).count() > 0
		if defined {
			out.Floats[g], defined = m.result(m.of(g))
		}
		if !defined {
			out.SetNull(g)
		}
	}
	return out, nil
}

func (m *moments) Size() int { return 16 * cap(m.cells) }
