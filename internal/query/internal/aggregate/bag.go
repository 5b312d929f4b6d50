package aggregate

import (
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
		b.owners = grow(b.owners, b.len()+rows.Count)
		copy(b.owners[b.len():], rows.Groups)
	}
	for i, column := range b.columns {
		reserve(column, rows.Count)
		column.AppendAll(columns[i])
		column.Nulls = nil
	}
}

// Merge copies each row's lists whole.
func (b *bag) Merge(rows Rows, state []*vector.Vector) {
	if offsets := state[0].Offsets; rows.Groups != nil {
		b.owners = grow(b.owners, b.len()+int(offsets[rows.Count]-offsets[0]))[:b.len()]
		for i, g := range rows.Groups[:rows.Count] {
			for range offsets[i+1] - offsets[i] {
				b.owners = append(b.owners, g)
			}
		}
	}
	for i, lists := range state {
		reserve(b.columns[i], int(lists.Offsets[rows.Count]-lists.Offsets[0]))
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

// reserve makes room for more numbers by doubling, which copies less than append's gentler growth.
func reserve(v *vector.Vector, rows int) {
	if n := v.Len(); v.Type.Class() == vector.IntClass {
		v.Ints = grow(v.Ints, n+rows)[:n]
	} else if v.Type.Class() == vector.FloatClass {
		v.Floats = grow(v.Floats, n+rows)[:n]
	}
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
	switch flat := values.Dict == nil && len(values.Nulls) == 0; {
	case flat && values.Type.Class() == vector.IntClass:
		lists.Elems = &vector.Vector{Type: values.Type, Ints: deal(values.Ints, rows.Groups, lists.Offsets)}
	case flat && values.Type.Class() == vector.FloatClass:
		lists.Elems = &vector.Vector{Type: values.Type, Floats: deal(values.Floats, rows.Groups, lists.Offsets)}
	case values.Dict != nil:
		lists.Elems = values.Dict.Take(deal(values.Codes, rows.Groups, lists.Offsets), new(vector.Vector))
	default:
		lists.Elems = values.Take(deal(sequence(rows.Count), rows.Groups, lists.Offsets), new(vector.Vector))
	}
	return lists
}

// deal returns the values with those of each group together, from that group's start.
func deal[T any](values []T, groups, starts []uint32) []T {
	next, dealt := slices.Clone(starts), make([]T, len(groups))
	for i, g := range groups {
		dealt[next[g]] = values[i]
		next[g]++
	}
	return dealt
}

// sequence returns the numbers below n.
func sequence(n int) []uint32 {
	places := make([]uint32, n)
	for i := range places {
		places[i] = uint32(i)
	}
	return places
}
