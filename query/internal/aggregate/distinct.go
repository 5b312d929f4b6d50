package aggregate

import (
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/query/internal/group"
)

// Distinct returns a call that gives inner each of a group's values once. The argument is of a scalar type.
func Distinct(inner Call, argument vector.Type) Call {
	return Call{
		Result:     inner.Result,
		StateTypes: []vector.Type{vector.ListOf(argument)},
		New:        func() Accumulator { return &distinct{inner: inner, typ: argument, values: group.NewValues(argument)} },
	}
}

// A distinct accumulator's state is each group's list of values.
type distinct struct {
	inner  Call
	typ    vector.Type
	groups int
	values *group.Values
	// pairs holds each group with each of its values. It is not needed, and stays empty, when there is only group 0.
	pairs group.Pairs
	// pairText is the bytes of text in all the pairs, which State copies for each.
	pairText int

	ids, owners []uint32
}

func (d *distinct) Grow(groups int) { d.groups = max(d.groups, groups) }

func (d *distinct) Update(rows Rows, values *vector.Vector) {
	d.ids = vector.Resize(d.ids, rows.Count)
	d.values.Number(values, d.ids)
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
	lists, list := state[0], 0
	for from, end := int(lists.Offsets[0]), int(lists.Offsets[rows.Count]); from < end; from += vector.BatchRows {
		step := Rows{Count: min(vector.BatchRows, end-from)}
		if rows.Groups != nil {
			d.owners = vector.Resize(d.owners, step.Count)
			for i := range d.owners {
				for int(lists.Offsets[list+1]) <= from+i {
					list++
				}
				d.owners[i] = rows.Groups[list]
			}
			step.Groups = d.owners
		}
		d.Update(step, lists.Elems.Slice(from, from+step.Count))
	}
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

func (d *distinct) Finish() (*vector.Vector, error) {
	inner := d.inner.New()
	inner.Grow(d.groups)
	if rows, values := d.members(); rows.Count > 0 {
		inner.Update(rows, values)
	}
	return inner.Finish()
}

func (d *distinct) Size() int { return d.values.Size() + d.pairs.Size() + d.pairText }
