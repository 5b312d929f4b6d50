package aggregate

import (
	"slices"

	"github.com/gamay-db/gamay/internal/vector"
)

// Merging returns the call whose arguments are the state columns of another, and which gives that one's result.
// States can so pass through a join like any columns. One that comes twice counts twice, as its rows would have.
func Merging(of Call) Call {
	return Call{
		Spec: Spec{Name: "merge", Args: of.StateTypes, Of: &of.Spec}, ArgTypes: of.StateTypes, Result: of.Result, StateTypes: of.StateTypes,
		Copies: slices.ContainsFunc(of.StateTypes, func(t vector.Type) bool { return t.Class() >= vector.TextClass }),
		New: func() Accumulator {
			return &merging{of.New(), make([]*vector.Vector, len(of.StateTypes)), make([]vector.Vector, len(of.StateTypes))}
		},
	}
}

type merging struct {
	Accumulator
	state   []*vector.Vector
	scratch []vector.Vector
}

func (m *merging) Update(rows Rows, args []*vector.Vector) {
	for i, arg := range args {
		m.state[i] = arg.Flat(&m.scratch[i])
	}
	m.Merge(rows, m.state)
}
