package aggregate

import (
	"context"

	"github.com/gamay-db/gamay/internal/vector"
)

var _ = register(Function{
	Name: "anyValue", Family: Picks, Params: []Param{anything},
	resolve: func(s Spec) (Call, error) {
		if !s.Args[0].IsList() {
			return resolveExtreme(false)(s)
		}
		return Call{Result: s.Args[0], StateTypes: s.Args, New: func() Accumulator { return &anyList{values: vector.New(s.Args[0])} }}, nil
	},
})

type anyList struct {
	values *vector.Vector
	places []uint32 // plus 1
}

func (a *anyList) Grow(groups int) { a.places = grow(a.places, groups) }

func (a *anyList) Update(rows Rows, args []*vector.Vector) {
	for i := range rows.Count {
		if place := &a.places[rows.group(i)]; *place == 0 && !args[0].IsNull(i) {
			a.values.AppendRow(args[0], i)
			*place = uint32(a.values.Len())
		}
	}
}

func (a *anyList) Merge(rows Rows, state []*vector.Vector) { a.Update(rows, state) }

func (a *anyList) State() ([]*vector.Vector, error) { return resultAsState(a) }

func (a *anyList) Finish(context.Context) (*vector.Vector, error) {
	out := vector.New(a.values.Type)
	for _, place := range a.places {
		if place == 0 {
			out.AppendNull()
		} else {
			out.AppendRow(a.values, int(place-1))
		}
	}
	return out, nil
}

func (a *anyList) Size() int { return 4*cap(a.places) + a.values.Size() }
