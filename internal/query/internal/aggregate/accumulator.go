package aggregate

import (
	"context"
	"slices"

	"github.com/gamay-db/gamay/internal/vector"
)

// Rows are the input of one step.
type Rows struct {
	Count int
	// Groups has each row's group. It is nil when there is only group 0.
	Groups []uint32
}

func (r Rows) group(i int) uint32 {
	if r.Groups == nil {
		return 0
	}
	return r.Groups[i]
}

// An Accumulator computes one aggregate. It serves one goroutine, and borrows the vectors that it is given.
// It may take more rows after State or Finish, whose results are then no longer valid.
type Accumulator interface {
	// Grow makes room for groups up to the given count.
	Grow(groups int)
	// Update adds rows. args has the call's ArgTypes and may be dictionary-coded; the Required ones have no null.
	Update(rows Rows, args []*vector.Vector)
	// Merge adds rows of what State returned from another accumulator of the same call.
	Merge(rows Rows, state []*vector.Vector)
	// State returns the state as flat columns of the call's StateTypes, a row for each group.
	State() ([]*vector.Vector, error)
	// Finish returns each group's result, as a flat vector.
	Finish(ctx context.Context) (*vector.Vector, error)
	// Size returns the bytes held.
	Size() int
}

func grow[T any](s []T, n int) []T {
	if n > cap(s) {
		s = slices.Grow(s, max(n, 2*cap(s))-len(s)) // doubling copies less than append's gentler growth
	}
	return s[:max(n, len(s))]
}

// newColumns returns flat vectors of numbers with a zero in each of n rows.
func newColumns(types []vector.Type, n int) []*vector.Vector {
	columns := make([]*vector.Vector, len(types))
	for i, t := range types {
		if columns[i] = vector.New(t); t.Class() == vector.IntClass {
			columns[i].Ints = make([]int64, n)
		} else {
			columns[i].Floats = make([]float64, n)
		}
	}
	return columns
}

// resultAsState serves the functions whose result so far is all the state they have.
func resultAsState(a Accumulator) ([]*vector.Vector, error) {
	result, err := a.Finish(context.Background())
	return []*vector.Vector{result}, err
}

// held returns the bytes that a flat vector has allocated.
func held(v *vector.Vector) int {
	size := cap(v.Nulls) + 8*(cap(v.Ints)+cap(v.Floats)) + 4*cap(v.Offsets) + cap(v.Data)
	if v.Elems != nil {
		size += held(v.Elems)
	}
	return size
}
