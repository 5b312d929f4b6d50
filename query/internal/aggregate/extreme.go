package aggregate

import (
	"context"
	"math"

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
		call.New = func() Accumulator { return &textExtreme{typ: t, greatest: greatest} }
	} else {
		call.New = func() Accumulator { return newNumberExtreme(t, greatest) }
	}
	return call
}

// A numberExtreme always looks for the least of its ranks: integers that order as the values do, inverted for max.
type numberExtreme struct {
	typ     vector.Type
	invert  int64 // all ones or none
	least   []int64
	seen    []bool
	ranks   []int64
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
}

func (e *numberExtreme) Update(rows Rows, args []*vector.Vector) {
	ranks, least, invert := e.rank(args[0].Flat(&e.scratch)), e.least, e.invert
	if rows.Groups == nil {
		best := least[0]
		for _, rank := range ranks {
			best = min(best, rank^invert)
		}
		least[0], e.seen[0] = best, e.seen[0] || len(ranks) > 0
		return
	}
	for i, group := range rows.Groups[:len(ranks)] {
		if rank := ranks[i] ^ invert; rank <= least[group] {
			least[group], e.seen[group] = rank, true
		}
	}
}

func (e *numberExtreme) rank(values *vector.Vector) []int64 {
	if e.typ.Class() == vector.IntClass {
		return values.Ints
	}
	e.ranks = vector.Resize(e.ranks, len(values.Floats))
	for i, x := range values.Floats[:len(e.ranks)] {
		e.ranks[i] = vector.FloatRank(x)
	}
	return e.ranks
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

func (e *numberExtreme) Size() int { return 9 * cap(e.least) }

type textExtreme struct {
	typ      vector.Type
	greatest bool
	best     [][]byte // nil until the group has a value
	bytes    int
}

func (e *textExtreme) Grow(groups int) { e.best = grow(e.best, groups) }

func (e *textExtreme) Update(rows Rows, args []*vector.Vector) {
	for i := range rows.Count {
		e.offer(rows.group(i), args[0].Bytes(i))
	}
}

func (e *textExtreme) Merge(rows Rows, state []*vector.Vector) {
	for i := range rows.Count {
		if !state[0].IsNull(i) {
			e.offer(rows.group(i), state[0].Bytes(i))
		}
	}
}

func (e *textExtreme) offer(group uint32, value []byte) {
	best := e.best[group]
	if best == nil {
		best = []byte{}
	} else if e.greatest && string(value) <= string(best) || !e.greatest && string(value) >= string(best) {
		return
	}
	e.best[group] = append(best[:0], value...)
	e.bytes += cap(e.best[group]) - cap(best)
}

func (e *textExtreme) State() ([]*vector.Vector, error) { return resultAsState(e) }

func (e *textExtreme) Finish(context.Context) (*vector.Vector, error) {
	out := vector.New(e.typ)
	for _, best := range e.best {
		if best == nil {
			out.AppendNull()
		} else {
			out.AppendBytes(best)
		}
	}
	return out, nil
}

func (e *textExtreme) Size() int { return 24*cap(e.best) + e.bytes }
