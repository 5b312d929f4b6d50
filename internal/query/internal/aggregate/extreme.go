package aggregate

import (
	"bytes"
	"context"
	"math"

	"github.com/gamay-db/gamay/internal/simd"
	"github.com/gamay-db/gamay/internal/vector"
)

var _ = register(Function{
	Name: "min", Aliases: []string{"minLong", "minString"}, Family: Basic, Params: []Param{single}, Elements: true, resolve: resolveExtreme(false),
	Doc:     "The least value, in its own type.",
	Example: Example{"min(customer)", `"Ann"`},
})

var _ = register(Function{
	Name: "max", Aliases: []string{"maxLong", "maxString"}, Family: Basic, Params: []Param{single}, Elements: true, resolve: resolveExtreme(true),
	Doc:     "The greatest value, in its own type. NaN is greater than any number.",
	Example: Example{"max(amount)", "40.0"},
})

var _ = register(Function{
	Name: "minMaxRange", Family: Basic, Params: []Param{double}, Elements: true,
	Doc:     "The greatest value less the least, as a DOUBLE.",
	Example: Example{"minMaxRange(qty)", "6.0"},
	resolve: func(s Spec) (Call, error) {
		return derive(vector.Double, func(results []*vector.Vector) (*vector.Vector, error) {
			for g, least := range results[1].Floats {
				results[0].Floats[g] -= least
			}
			return results[0], nil
		}, extremeOf(s.Args[0], true), extremeOf(s.Args[0], false)), nil
	},
})

func resolveExtreme(greatest bool) func(Spec) (Call, error) {
	return func(s Spec) (Call, error) { return extremeOf(s.Args[0], greatest), nil }
}

func extremeOf(t vector.Type, greatest bool) Call {
	call := Call{Result: t, StateTypes: []vector.Type{t}}
	if t.Class() == vector.TextClass {
		sign := -1
		if greatest {
			sign = 1
		}
		call.New = func() Accumulator { return &textExtreme{sign: sign, best: newSlots(t)} }
	} else {
		call.New = func() Accumulator { return newNumberExtreme(t, greatest) }
	}
	return call
}

// A numberExtreme always looks for the least of its ranks: integers that order as the values do, inverted for max.
type numberExtreme struct {
	typ    vector.Type
	invert int64 // all ones or none
	least  []int64
	seen   []bool
	// bars, for floats, has a value for each group that a row must beat to need ranking. It is NaN at first.
	bars    []float64
	ranks   ranker
	scratch vector.Vector
}

func newNumberExtreme(t vector.Type, greatest bool) *numberExtreme {
	e := &numberExtreme{typ: t}
	if greatest {
		e.invert = -1
	}
	return e
}

func (e *numberExtreme) Grow(groups int) {
	for len(e.least) < groups {
		e.least, e.seen = append(e.least, math.MaxInt64), append(e.seen, false)
	}
	for e.typ.Class() == vector.FloatClass && len(e.bars) < groups {
		e.bars = append(e.bars, math.NaN())
	}
}

func (e *numberExtreme) Update(rows Rows, args []*vector.Vector) {
	values := args[0].Flat(&e.scratch)
	if e.typ.Class() == vector.FloatClass {
		e.updateFloats(rows, values.Floats)
		return
	}
	ranks, least, invert := values.Ints, e.least, e.invert
	if group, sole := rows.soleGroup(); sole && len(ranks) > 0 {
		low, high := simd.MinMax(ranks)
		least[group], e.seen[group] = min(least[group], low^invert, high^invert), true
		return
	}
	for i, group := range rows.Groups[:len(ranks)] {
		if rank := ranks[i] ^ invert; rank <= least[group] {
			least[group], e.seen[group] = rank, true
		}
	}
}

// updateFloats ranks only the rows that may be a group's best. Merge, which ranks them all, is its plain twin.
func (e *numberExtreme) updateFloats(rows Rows, floats []float64) {
	sign := float64(1 | e.invert)
	for i := 0; ; i++ {
		if i = nextToBeat(e.bars, rows.Groups, floats, i, sign); i == len(floats) {
			return
		}
		group := rows.group(i)
		e.least[group], e.seen[group] = min(e.least[group], vector.FloatRank(floats[i])^e.invert), true
		e.bars[group] = sign * vector.FloatOfRank(e.least[group]^e.invert)
	}
}

// nextToBeat returns the first row, from one on, whose value times sign is not known to reach its group's bar.
//
//go:noinline
func nextToBeat(bars []float64, groups []uint32, floats []float64, row int, sign float64) int {
	i := uint(row)
	if groups == nil {
		for bar := bars[0]; i < uint(len(floats)) && sign*floats[i] >= bar; {
			i++
		}
		return int(i)
	}
	for groups = groups[:len(floats)]; i < uint(len(floats)) && sign*floats[i] >= bars[groups[i]]; {
		i++
	}
	return int(i)
}

func (e *numberExtreme) rank(values *vector.Vector) []int64 {
	if e.typ.Class() == vector.IntClass {
		return values.Ints
	}
	return e.ranks.of(values)
}

func (e *numberExtreme) Merge(rows Rows, state []*vector.Vector) {
	for i, rank := range e.rank(state[0]) {
		if group := rows.group(i); !state[0].IsNull(i) {
			e.least[group], e.seen[group] = min(e.least[group], rank^e.invert), true
		}
	}
}

func (e *numberExtreme) State() ([]*vector.Vector, error) { return resultAsState(e) }

func (e *numberExtreme) Finish(context.Context) (*vector.Vector, error) {
	out := vector.New(e.typ)
	for group, rank := range e.least {
		switch {
		case !e.seen[group]:
			out.AppendNull()
		case e.typ.Class() == vector.IntClass:
			out.AppendInt(rank ^ e.invert)
		default:
			out.AppendFloat(vector.FloatOfRank(rank ^ e.invert))
		}
	}
	return out, nil
}

func (e *numberExtreme) Size() int { return 9*cap(e.least) + 8*cap(e.bars) }

type textExtreme struct {
	sign int // of a comparison in which the better value comes first
	best slots
}

func (e *textExtreme) Grow(groups int) { e.best.grow(groups) }

func (e *textExtreme) Update(rows Rows, args []*vector.Vector) {
	for i := range rows.Count {
		e.offer(rows.group(i), args[0], i)
	}
}

func (e *textExtreme) Merge(rows Rows, state []*vector.Vector) {
	for i := range rows.Count {
		if !state[0].IsNull(i) {
			e.offer(rows.group(i), state[0], i)
		}
	}
}

func (e *textExtreme) offer(group uint32, v *vector.Vector, i int) {
	if place := e.best.places[group]; place == 0 || bytes.Compare(v.Bytes(i), e.best.values.Bytes(int(place-1))) == e.sign {
		e.best.set(group, v, i)
	}
}

func (e *textExtreme) State() ([]*vector.Vector, error) { return resultAsState(e) }

func (e *textExtreme) Finish(context.Context) (*vector.Vector, error) { return e.best.column(), nil }

func (e *textExtreme) Size() int { return e.best.size() }
