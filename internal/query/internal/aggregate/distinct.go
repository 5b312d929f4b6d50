package aggregate

import (
	"context"
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/group"
	"github.com/gamay-db/gamay/internal/vector"
)

var _ = register(Function{
	Name: "distinctCount", Aliases: []string{"distinctCountBitmap", "distinctCountOffHeap", "segmentPartitionedDistinctCount"},
	Family: Distincts, Params: []Param{single}, Distinct: true, Elements: true, resolve: resolveCount,
	Doc:     "The exact number of distinct values, as `count(DISTINCT x)`.",
	Example: Example{"distinctCount(qty)", "3"},
})

var _ = register(Function{
	Name: "distinctSum", Family: Distincts, Params: []Param{number}, Distinct: true, Elements: true, resolve: resolveSum(false),
	Doc:     "The same as `sum(DISTINCT x)`.",
	Example: Example{"distinctSum(qty)", "10"},
})

var _ = register(Function{
	Name: "distinctAvg", Family: Distincts, Params: []Param{number}, Distinct: true, Elements: true, resolve: resolveSum(true),
	Doc:     "The same as `avg(DISTINCT x)`.",
	Example: Example{"distinctAvg(qty * 3)", "10.0"},
})

// overDistinct returns a call that gives inner each of a group's values once: as its argument, a scalar, and as each
// key of its order.
func overDistinct(inner Call, keys int) Call {
	t := inner.ArgTypes[0]
	hashed := func() *distinct { return &distinct{inner: inner, keys: keys, typ: t, values: group.NewValues(t)} }
	call := Call{
		ArgTypes: []vector.Type{t}, Required: 1, Result: inner.Result, StateTypes: []vector.Type{vector.ListOf(t)},
		New: func() Accumulator { return hashed() }, divisible: true,
	}
	if _, counts := inner.New().(*counter); counts && t.Class() == vector.IntClass {
		call.StateTypes = append(call.StateTypes, vector.ListOf(vector.Long))
		call.New = func() Accumulator { return &distinctInts{rest: hashed(), newRest: hashed} }
	} else if counts {
		inner.Spec = Spec{Name: "count", Args: inner.ArgTypes}
		call.OfDistinct = &inner
	}
	return call
}

// A distinct accumulator's state is each group's list of values.
type distinct struct {
	inner  Call
	keys   int
	typ    vector.Type
	groups int
	values *group.Values
	// pairs holds each group with each of its values. It is not needed, and stays empty, when there is only group 0.
	pairs group.Pairs
	// pairText is the bytes of text in all the pairs, which State copies for each.
	pairText int

	ids   []uint32
	lists spreader
}

func (d *distinct) Grow(groups int) { d.groups = max(d.groups, groups) }

func (d *distinct) Update(rows Rows, args []*vector.Vector) {
	d.ids = vector.Resize(d.ids, rows.Count)
	d.values.Number(args[0], d.ids)
	if rows.Groups == nil {
		return
	}
	known := d.pairs.Len()
	d.pairs.Number(rows.Groups, d.ids, d.values.Len(), d.ids)
	if d.typ.Class() == vector.TextClass {
		for texts := d.values.Vector(); known < d.pairs.Len(); known++ {
			_, value := d.pairs.At(known)
			d.pairText += len(texts.Bytes(int(value)))
		}
	}
}

func (d *distinct) Merge(rows Rows, state []*vector.Vector) {
	d.lists.spread(rows, state, d.Update)
}

// len returns the number of members.
func (d *distinct) len() int { return max(d.values.Len(), d.pairs.Len()) }

// members returns every value of every group.
func (d *distinct) members() (Rows, *vector.Vector) {
	if d.pairs.Len() == 0 {
		return Rows{Count: d.values.Len()}, d.values.Vector()
	}
	rows := Rows{Count: d.pairs.Len(), Groups: make([]uint32, d.pairs.Len())}
	values := &vector.Vector{Type: d.typ, Dict: d.values.Vector(), Codes: make([]uint32, rows.Count)}
	for i := range rows.Count {
		rows.Groups[i], values.Codes[i] = d.pairs.At(i)
	}
	return rows, values
}

func (d *distinct) State() ([]*vector.Vector, error) {
	rows, values := d.members()
	return []*vector.Vector{byGroup(rows, d.groups, values)}, nil
}

func (d *distinct) Finish(ctx context.Context) (*vector.Vector, error) {
	inner := d.inner.New()
	inner.Grow(d.groups)
	if rows, values := d.members(); rows.Count > 0 {
		inner.Update(rows, slices.Repeat([]*vector.Vector{values}, 1+d.keys))
	}
	return inner.Finish(ctx)
}

func (d *distinct) Size() int { return d.values.Size() + d.pairs.Size() + d.pairText }

// overTuples returns a call that gives inner, which takes BYTES, one value for all of a row's arguments.
func overTuples(inner Call, s Spec) Call {
	call, args := inner, s.Args
	call.OfDistinct = nil
	call.ArgTypes, call.Required, call.Copies = args, len(args), true
	if s.Row {
		call.Required = 0
	}
	call.New = func() Accumulator { return &tuples{inner.New(), keyWriter{order: make([]OrderKey, len(args))}} }
	return call
}

type tuples struct {
	Accumulator
	keys keyWriter
}

func (t *tuples) Update(rows Rows, args []*vector.Vector) {
	t.Accumulator.Update(rows, []*vector.Vector{t.keys.write(rows.Count, args)})
}
