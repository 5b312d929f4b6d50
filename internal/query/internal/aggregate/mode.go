package aggregate

import (
	"context"
	"strings"

	"github.com/gamay-db/gamay/internal/query/internal/group"
	"github.com/gamay-db/gamay/internal/vector"
)

var _ = register(Function{
	Name: "mode", Family: Percentiles, Params: []Param{single}, Constants: []Constant{{"ties", vector.String, true}}, WithinGroup: true,
	Doc:     "The most frequent value. Of several it is the least, or with 'MAX' the greatest, or with 'AVG' their mean as a DOUBLE.",
	Example: Example{"mode(customer, 'MAX')", `"Bob"`},
	resolve: resolveMode,
})

func resolveMode(s Spec) (Call, error) {
	t := s.Args[0]
	ties := extremeOf(t, s.Descending)
	if len(s.Constants) > 0 {
		switch rule := strings.ToUpper(s.Constants[0].Text); {
		case rule == "MIN" || rule == "MAX":
			ties = extremeOf(t, rule == "MAX")
		case rule == "AVG" && isNumber(t):
			t, s.Args[0] = vector.Double, vector.Double
			ties, _ = resolveSum(true)(s) // it cannot fail
		default:
			return Call{}, blame(1, "mode settles ties by 'MIN', 'MAX' or, for numbers, 'AVG'")
		}
	}
	return Call{Result: ties.Result, StateTypes: []vector.Type{vector.ListOf(t), vector.ListOf(vector.Long)}, New: func() Accumulator {
		return &mode{distinct: distinct{typ: t, values: group.NewValues(t)}, ties: ties}
	}}, nil
}

// A mode counts how often each of a group's distinct values occurs. Its state is their list, and that of the counts.
type mode struct {
	distinct
	ties   Call    // makes the result of the most frequent values
	counts []int64 // by member
}

// number returns the member that each row is.
func (m *mode) number(rows Rows, args []*vector.Vector) []uint32 {
	m.distinct.Update(rows, args)
	m.counts = grow(m.counts, m.len())
	return m.ids
}

func (m *mode) Update(rows Rows, args []*vector.Vector) {
	for _, member := range m.number(rows, args) {
		m.counts[member]++
	}
}

func (m *mode) Merge(rows Rows, state []*vector.Vector) {
	m.lists.spread(rows, state, func(rows Rows, columns []*vector.Vector) {
		for i, member := range m.number(rows, columns) {
			m.counts[member] += columns[1].Ints[i]
		}
	})
}

func (m *mode) State() ([]*vector.Vector, error) {
	rows, values := m.members()
	counts := &vector.Vector{Type: vector.Long, Ints: m.counts}
	return []*vector.Vector{byGroup(rows, m.groups, values), byGroup(rows, m.groups, counts)}, nil
}

func (m *mode) Finish(ctx context.Context) (*vector.Vector, error) {
	rows, values := m.members()
	most := make([]int64, m.groups)
	for member, count := range m.counts {
		most[rows.group(member)] = max(most[rows.group(member)], count)
	}
	var winners, owners []uint32
	for member, count := range m.counts {
		if g := rows.group(member); count == most[g] {
			winners, owners = append(winners, uint32(member)), append(owners, g)
		}
	}
	ties := m.ties.New()
	if ties.Grow(m.groups); len(winners) > 0 {
		ties.Update(Rows{len(winners), owners}, []*vector.Vector{values.Take(winners, new(vector.Vector))})
	}
	return ties.Finish(ctx)
}

func (m *mode) Size() int { return m.distinct.Size() + 8*cap(m.counts) }
