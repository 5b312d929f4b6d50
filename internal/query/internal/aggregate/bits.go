package aggregate

import (
	"context"

	"github.com/gamay-db/gamay/internal/vector"
)

var _ = register(Function{
	Name: "boolAnd", Aliases: []string{"every"}, Family: Logic, Params: []Param{condition}, resolve: resolveExtreme(false),
	Doc:     "Whether the condition is true in every row.",
	Example: Example{"bool_and(qty > 1)", "false"},
})

var _ = register(Function{
	Name: "boolOr", Family: Logic, Params: []Param{condition}, resolve: resolveExtreme(true),
	Doc:     "Whether the condition is true in some row.",
	Example: Example{"bool_or(qty > 1)", "true"},
})

var _ = register(Function{
	Name: "bit_and", Family: Logic, Params: []Param{whole}, AlsoScalar: true, resolve: resolveBits(func(a, b int64) int64 { return a & b }),
	Doc:     "The bits that are set in every value.",
	Example: Example{"bit_and(qty + 8)", "8"},
})

var _ = register(Function{
	Name: "bit_or", Family: Logic, Params: []Param{whole}, AlsoScalar: true, resolve: resolveBits(func(a, b int64) int64 { return a | b }),
	Doc:     "The bits that are set in some value.",
	Example: Example{"bit_or(qty)", "7"},
})

var _ = register(Function{
	Name: "bit_xor", Family: Logic, Params: []Param{whole}, AlsoScalar: true, resolve: resolveBits(func(a, b int64) int64 { return a ^ b }),
	Doc:     "The bits that are set in an odd number of values.",
	Example: Example{"bit_xor(qty)", "6"},
})

func resolveBits(combine func(a, b int64) int64) func(Spec) (Call, error) {
	return func(s Spec) (Call, error) {
		t := s.Args[0]
		return Call{Result: t, StateTypes: []vector.Type{t}, New: func() Accumulator { return &bitFold{typ: t, combine: combine} }}, nil
	}
}

type bitFold struct {
	typ     vector.Type
	combine func(a, b int64) int64
	bits    []int64
	seen    []bool
	scratch vector.Vector
}

func (f *bitFold) Grow(groups int) { f.bits, f.seen = grow(f.bits, groups), grow(f.seen, groups) }

func (f *bitFold) Update(rows Rows, args []*vector.Vector) {
	values := args[0].Flat(&f.scratch)
	for i, x := range values.Ints {
		switch g := rows.group(i); {
		case values.IsNull(i):
		case f.seen[g]:
			f.bits[g] = f.combine(f.bits[g], x)
		default:
			f.bits[g], f.seen[g] = x, true
		}
	}
}

func (f *bitFold) Merge(rows Rows, state []*vector.Vector) { f.Update(rows, state) }

func (f *bitFold) State() ([]*vector.Vector, error) { return resultAsState(f) }

func (f *bitFold) Finish(context.Context) (*vector.Vector, error) {
	out := &vector.Vector{Type: f.typ, Ints: f.bits}
	for g, seen := range f.seen {
		if !seen {
			out.SetNull(g)
		}
	}
	return out, nil
}

func (f *bitFold) Size() int { return 9 * cap(f.bits) }
