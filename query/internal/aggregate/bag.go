package aggregate

import (
	"context"
	"slices"

	"github.com/gamay-db/gamay/internal/vector"
)

// A bag keeps the rows of all groups together, in the order of their arrival. No value is null.
type bag struct {
	columns []*vector.Vector
	owners  []uint32 // each row's group; it stays nil while there is only group 0
	groups  int
}

func newBag(types ...vector.Type) bag { return bag{columns: vector.NewBatch(types).Columns} }

func (b *bag) Grow(groups int) { b.groups = max(b.groups, groups) }

func (b *bag) len() int { return b.columns[0].Len() }

func (b *bag) add(rows Rows, columns []*vector.Vector) {
	if rows.Groups != nil {
		b.owners = append(grow(b.owners, b.len()), rows.Groups[:rows.Count]...)
	}
	for i, column := range b.columns {
		column.AppendAll(columns[i])
		column.Nulls = nil
	}
}

// Merge copies each row's lists whole.
func (b *bag) Merge(rows Rows, state []*vector.Vector) {
	if offsets := state[0].Offsets; rows.Groups != nil {
		b.owners = grow(b.owners, b.len())
		for i, g := range rows.Groups[:rows.Count] {
			for range offsets[i+1] - offsets[i] {
				b.owners = append(b.owners, g)
			}
		}
	}
	for i, lists := range state {
		b.columns[i].AppendRange(lists.Elems, int(lists.Offsets[0]), int(lists.Offsets[rows.Count]))
	}
}

// State returns, for each column, every group's list. With only group 0 the lists share the bag's memory.
func (b *bag) State() ([]*vector.Vector, error) { return b.lists(), nil }

func (b *bag) lists() []*vector.Vector {
	if b.owners != nil {
		b.owners = grow(b.owners, b.len())
	}
	lists := make([]*vector.Vector, len(b.columns))
	for i, column := range b.columns {
		lists[i] = byGroup(Rows{b.len(), b.owners}, b.groups, column)
	}
	return lists
}

func (b *bag) Size() int {
	size := 4 * cap(b.owners)
	for _, column := range b.columns {
		size += held(column)
	}
	return size
}

// held returns the bytes that a flat vector has allocated.
func held(v *vector.Vector) int {
	size := cap(v.Nulls) + 8*(cap(v.Ints)+cap(v.Floats)) + 4*cap(v.Offsets) + cap(v.Data)
	if v.Elems != nil {
		size += held(v.Elems)
	}
	return size
}

// byGroup returns each group's values as a list, in their order. If rows has no groups, values must be flat and is shared.
func byGroup(rows Rows, groups int, values *vector.Vector) *vector.Vector {
	lists := &vector.Vector{Type: vector.ListOf(values.Type), Offsets: make([]uint32, groups+1), Elems: values}
	for _, g := range rows.Groups {
		lists.Offsets[g+1]++
	}
	if rows.Groups == nil && groups > 0 {
		lists.Offsets[1] = uint32(rows.Count)
	}
	for g := range groups {
		lists.Offsets[g+1] += lists.Offsets[g]
	}
	if rows.Groups == nil {
		return lists
	}
	next, places := slices.Clone(lists.Offsets), make([]uint32, rows.Count)
	for i, g := range rows.Groups {
		if places[next[g]] = uint32(i); values.Dict != nil {
			places[next[g]] = values.Codes[i]
		}
		next[g]++
	}
	if values.Dict != nil {
		values = values.Dict
	}
	lists.Elems = values.Take(places, new(vector.Vector))
	return lists
}

// A pacer looks at the deadline now and then during a long Finish.
type pacer struct {
	ctx     context.Context //nolint:containedctx // it lives for one call
	steps   int
	stopped error
}

// spend counts steps of a few nanoseconds each, and reports whether to go on.
func (p *pacer) spend(steps int) bool {
	if p.steps += steps; p.steps >= 1<<16 {
		p.steps, p.stopped = 0, context.Cause(p.ctx)
	}
	return p.stopped == nil
}

// sort orders places, unless the deadline passes.
func (p *pacer) sort(places []uint32, compare func(a, b int) int) {
	slices.SortFunc(places, func(a, b uint32) int {
		if !p.spend(1) {
			return 0 // among equals, the sort ends in linear time
		}
		return compare(int(a), int(b))
	})
}

// sequence returns the numbers below n.
func sequence(n int) []uint32 {
	places := make([]uint32, n)
	for i := range places {
		places[i] = uint32(i)
	}
	return places
}
