package aggregate

import (
	"context"
	"slices"

	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/query/internal/group"
)

// overDistinct returns a call that gives inner each of a group's values once: as its argument, a scalar, and as each
// key of its order.
func overDistinct(inner Call, keys int) Call {
	t := inner.ArgTypes[0]
	return Call{
		ArgTypes: []vector.Type{t}, Required: 1, Result: inner.Result, StateTypes: []vector.Type{vector.ListOf(t)},
		New: func() Accumulator { return &distinct{inner: inner, keys: keys, typ: t, values: group.NewValues(t)} },
	}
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
	lists := &vector.Vector{Type: vector.ListOf(d.typ), Offsets: make([]uint32, d.groups+1), Elems: values}
	for i := range rows.Count {
		lists.Offsets[rows.group(i)+1]++
	}
	for g := range d.groups {
		lists.Offsets[g+1] += lists.Offsets[g]
	}
	if rows.Groups != nil {
		next, codes := append([]uint32(nil), lists.Offsets...), make([]uint32, rows.Count)
		for i, g := range rows.Groups {
			codes[next[g]] = values.Codes[i]
			next[g]++
		}
		lists.Elems = values.Dict.Take(codes, new(vector.Vector))
	}
	return []*vector.Vector{lists}, nil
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
