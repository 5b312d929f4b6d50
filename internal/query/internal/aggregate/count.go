package aggregate

import (
	"context"

	"github.com/gamay-db/gamay/internal/simd"
	"github.com/gamay-db/gamay/internal/vector"
)

// Count is the only function that takes * for its argument, or several arguments after DISTINCT.
var Count = register(Function{
	Name: "count", Family: Basic, Params: []Param{anything}, Elements: true, resolve: resolveCount,
	Doc:     "The number of rows in which x is not null. `count(*)` counts all rows, `count(DISTINCT a, b)` the combinations without a null, and `count(DISTINCT (a, b))` all combinations.",
	Example: Example{"count(coupon)", "2"},
})

var _ = register(Function{
	Name: "countIf", Family: Basic, Params: []Param{condition},
	Doc:     "The number of rows in which the condition is true.",
	Example: Example{"countIf(qty > 1)", "3"},
	resolve: func(s Spec) (Call, error) {
		sum, err := resolveSum(false)(s)
		return derive(vector.Long, func(results []*vector.Vector) (*vector.Vector, error) {
			return &vector.Vector{Type: vector.Long, Ints: results[0].Ints}, nil // a null sum holds 0
		}, sum), err
	},
})

func resolveCount(Spec) (Call, error) {
	return Call{Result: vector.Long, StateTypes: []vector.Type{vector.Long}, New: func() Accumulator { return &counter{} }}, nil
}

type counter struct {
	counts []int64
	lanes  lanes[int64]
}

func (c *counter) Grow(groups int) { c.counts = grow(c.counts, groups) }

func (c *counter) Update(rows Rows, _ []*vector.Vector) {
	counts := c.counts
	if group, sole := rows.soleGroup(); sole {
		counts[group] += int64(rows.Count)
		return
	} else if c.lanes.admit(rows, len(counts), c.settle) {
		simd.Tally(c.lanes.cells, rows.Groups)
		return
	}
	for _, group := range rows.Groups {
		counts[group]++
	}
}

func (c *counter) settle() { c.lanes.drain(func(group int, count int64) { c.counts[group] += count }) }

func (c *counter) Merge(rows Rows, state []*vector.Vector) {
	for i, count := range state[0].Ints {
		c.counts[rows.group(i)] += count
	}
}

func (c *counter) State() ([]*vector.Vector, error) { return resultAsState(c) }

func (c *counter) Finish(context.Context) (*vector.Vector, error) {
	c.settle()
	return &vector.Vector{Type: vector.Long, Ints: c.counts}, nil
}

func (c *counter) Size() int { return 8*cap(c.counts) + c.lanes.size() }
