package join

import (
	"context"

	"github.com/gamay-db/gamay/internal/vector"
)

// A keyTable gives each distinct key of the build side a number.
type keyTable interface {
	// find writes the number of each row's key, or none.
	find(keys []*vector.Vector, numbers []uint32, s *scratch)
}

// An index finds the build rows that have a key.
type index struct {
	table keyTable // nil if there are no keys: every row then has number 0
	keys  int      // how many distinct ones

	// The rows of number n are members[starts[n]:starts[n+1]], in the order in which they came.
	starts  []uint32 // nil for 0, 1, 2 and so on: no key repeats
	members []uint32 // nil for 0, 1, 2 and so on
}

// newIndex indexes the rows that skip, which may be nil, does not mark. It also returns the number of each row.
func (t *Table) newIndex(ctx context.Context, keys []*vector.Vector, skip []bool) (x *index, numbers []uint32, err error) {
	rows := t.rows
	for _, skipped := range skip {
		rows -= int(bit(skipped))
	}
	if x = (&index{}); rows == 0 {
		return x, nil, nil
	}
	if len(keys) == 0 && skip == nil && t.node.Nearest == nil {
		if x.keys = 1; rows > 1 {
			x.starts = []uint32{0, uint32(rows)}
		}
		return x, nil, nil
	}
	if packing := packingOf(keys, skip); packing != nil {
		if err := t.hold(8 * t.rows); err != nil {
			return nil, nil, err
		}
		keys = []*vector.Vector{{Type: vector.Long, Ints: packing.pack(keys, nil, nil)}}
		x, numbers, err = t.newIndex(ctx, keys, skip)
		if err == nil {
			x.table = &packedTable{packing, x.table}
		}
		return x, numbers, err
	}
	ints, isInts := intsOf(keys, skip)
	if isInts {
		if x.table, x.keys, err = t.newDenseTable(ints, skip, rows); err != nil || x.table != nil && !t.needsRows() {
			return x, nil, err
		}
	}
	if err := t.hold(4 * (t.rows + 1)); err != nil {
		return nil, nil, err
	}
	numbers = make([]uint32, t.rows, t.rows+1)
	limit := t.rows // a hashed key's number is one of its rows
	switch dense, isDense := x.table.(*denseTable); {
	case len(keys) == 0:
		x.keys, limit = 1, 1
	case isDense:
		limit, err = x.keys, t.inStretches(ctx, func(from, to int) { dense.findInts(ints[from:to], numbers[from:to]) })
	case isInts:
		x.table, x.keys, err = t.newIntTable(ctx, ints, skip, rows, numbers)
	default:
		x.table, x.keys, err = t.newRowTable(ctx, keys, skip, rows, numbers)
	}
	if err != nil || !t.needsRows() {
		return x, nil, err
	}
	dropNulls(numbers, skip)
	return x, numbers, t.listMembers(ctx, x, numbers, limit, rows)
}

// intsOf returns the keys as integers, if they are one number and null is not among them.
func intsOf(keys []*vector.Vector, skip []bool) ([]int64, bool) {
	if len(keys) != 1 || keys[0].Type.Class() >= vector.TextClass || hasNullKey(keys[0], skip) {
		return nil, false
	}
	return new(scratch).intsOf(keys[0]), true
}

func hasNullKey(key *vector.Vector, skip []bool) bool {
	for row, null := range key.Nulls {
		if null && (skip == nil || !skip[row]) {
			return true
		}
	}
	return false
}

// listMembers sorts the rows by their numbers, which are below limit.
func (t *Table) listMembers(ctx context.Context, x *index, numbers []uint32, limit, rows int) error {
	_, isDense := x.table.(*denseTable)
	if x.keys == rows && x.table != nil && !isDense {
		return nil
	}
	if err := t.hold(4 * (t.rows + 1)); err != nil {
		return err
	}
	if x.members = make([]uint32, rows, t.rows+1); x.keys == rows {
		return t.inStretches(ctx, func(from, to int) {
			for row := from; row < to; row++ {
				if number := numbers[row]; number != none {
					x.members[number] = uint32(row)
				}
			}
		})
	}
	if err := t.hold(4 * limit); err != nil {
		return err
	}
	starts := make([]uint32, limit+2)
	for _, number := range numbers {
		if number != none {
			starts[number+2]++
		}
	}
	for n := 2; n < len(starts); n++ {
		starts[n] += starts[n-1]
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	for row, number := range numbers {
		if number != none {
			x.members[starts[number+1]] = uint32(row)
			starts[number+1]++
		}
	}
	x.starts = starts[:limit+1]
	return nil
}

// takeOrder makes an index give positions in place of rows, for columns that are stored in the order of its members.
// It returns nil if the rows stay where they are. It reuses the memory of the rows' numbers.
func (x *index) takeOrder(numbers []uint32) *order {
	if x.members == nil {
		return nil
	}
	o, moves := &order{positions: append(numbers, none), rows: x.members}, false
	if x.starts != nil { // else a row's number is its position already
		for position, row := range x.members {
			o.positions[row] = uint32(position)
		}
	}
	for row, position := range o.positions {
		if position == none {
			o.positions[row], o.rows = uint32(len(o.rows)), append(o.rows, uint32(row))
		}
		moves = moves || o.positions[row] != uint32(row)
	}
	if x.members = nil; !moves {
		return nil
	}
	return o
}

// span returns where the rows of a number are among the members.
func (x *index) span(number uint32) (from, to uint32) {
	if x.starts == nil {
		return number, number + 1
	}
	return x.starts[number], x.starts[number+1]
}

func (x *index) member(at uint32) uint32 {
	if x.members == nil {
		return at
	}
	return x.members[at]
}

func dropNulls(numbers []uint32, nulls []bool) {
	for i, null := range nulls {
		numbers[i] |= -uint32(bit(null))
	}
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
