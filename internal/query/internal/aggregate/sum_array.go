package aggregate

import (
	"context"

	"github.com/gamay-db/gamay/internal/query/internal/group"
	"github.com/gamay-db/gamay/internal/vector"
)

var _ = register(Function{
	Name: "sumArrayLong", Family: Collections, Params: []Param{numbers(vector.Long)}, resolve: resolveSumArray,
	Doc:     "The totals of arrays, place by place, as LONGs.",
	Example: Example{"sumArrayLong(ARRAY[id, qty])", "[10,12]"},
})

var _ = register(Function{
	Name: "sumArrayDouble", Family: Collections, Params: []Param{numbers(vector.Double)}, resolve: resolveSumArray,
	Doc:     "The same as DOUBLEs.",
	Example: Example{"sumArrayDouble(ARRAY[amount, qty])", "[75.5,12.0]"},
})

func numbers(as vector.Type) Param {
	return Param{Name: "array", accepts: "an array of numbers", convert: func(t vector.Type) (vector.Type, bool) {
		return vector.ListOf(as), t.IsList() && isNumber(t.Elem())
	}}
}

func resolveSumArray(s Spec) (Call, error) {
	sum, err := resolveSum(false)(Spec{Args: []vector.Type{s.Args[0].Elem()}})
	call := Call{Result: s.Args[0], Copies: true, New: func() Accumulator { return &arraySum{sums: sum.New()} }}
	for _, t := range sum.StateTypes {
		call.StateTypes = append(call.StateTypes, vector.ListOf(t))
	}
	return call, err
}

// An arraySum makes a group of each group and place, for an ordinary sum. A group's places are met in rising order.
type arraySum struct {
	sums   Accumulator
	cells  group.Pairs
	groups int

	scratch        vector.Vector
	owners, places []uint32
}

func (a *arraySum) Grow(groups int) { a.groups = max(a.groups, groups) }

func (a *arraySum) Update(rows Rows, args []*vector.Vector) {
	a.spread(rows, []*vector.Vector{args[0].Flat(&a.scratch)}, a.sums.Update)
}

func (a *arraySum) Merge(rows Rows, state []*vector.Vector) { a.spread(rows, state, a.sums.Merge) }

func (a *arraySum) spread(rows Rows, columns []*vector.Vector, step func(Rows, []*vector.Vector)) {
	owners, places, longest, offsets := a.owners[:0], a.places[:0], uint32(0), columns[0].Offsets
	for i := range rows.Count {
		for place := range offsets[i+1] - offsets[i] {
			owners, places, longest = append(owners, rows.group(i)), append(places, place), max(longest, place+1)
		}
	}
	if a.owners, a.places = owners, places; len(owners) == 0 {
		return
	}
	a.cells.Number(owners, places, int(longest), owners)
	a.sums.Grow(a.cells.Len())
	elems := make([]*vector.Vector, len(columns))
	for i, lists := range columns {
		elems[i] = lists.Elems.Slice(int(lists.Offsets[0]), int(lists.Offsets[rows.Count]))
	}
	step(Rows{len(owners), owners}, elems)
}

// gather turns a column of the cells into each group's list.
func (a *arraySum) gather(column *vector.Vector) *vector.Vector {
	owners := make([]uint32, a.cells.Len())
	for cell := range owners {
		owners[cell], _ = a.cells.At(cell)
	}
	return byGroup(Rows{len(owners), owners}, a.groups, column)
}

func (a *arraySum) State() ([]*vector.Vector, error) {
	state, err := a.sums.State()
	for i, column := range state {
		state[i] = a.gather(column)
	}
	return state, err
}

func (a *arraySum) Finish(ctx context.Context) (*vector.Vector, error) {
	sums, err := a.sums.Finish(ctx)
	if err != nil {
		return nil, err
	}
	out := a.gather(sums)
	for g := range a.groups {
		if out.Offsets[g] == out.Offsets[g+1] {
			out.SetNull(g)
		}
	}
	return out, nil
}

func (a *arraySum) Size() int {
	return a.sums.Size() + a.cells.Size() + 4*(cap(a.owners)+cap(a.places))
}
