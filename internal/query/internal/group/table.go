package group

import "github.com/gamay-db/gamay/internal/vector"

// A Table numbers the distinct rows of one or more columns.
type Table struct {
	columns  []*Values
	pairs    []Pairs // pairs[i] joins the number of the first i+1 columns with that of the next
	ids, own []uint32
	// packed, if set, serves in place of the columns and pairs, until it meets a key that it cannot take.
	packed *packedTable
}

// NewTable returns an empty table for keys of the given types.
func NewTable(types []vector.Type) *Table {
	t := &Table{pairs: make([]Pairs, len(types)-1)}
	for _, typ := range types {
		t.columns = append(t.columns, NewValues(typ))
	}
	return t
}

// Number returns the number of each row, lent until the next call.
func (t *Table) Number(keys []*vector.Vector) []uint32 {
	rows := keys[0].Len()
	t.ids = vector.Resize(t.ids, rows)
	if packed := t.packed; packed != nil {
		if packed.number(keys, t.ids) {
			return t.ids
		}
		t.packed = nil
		t.Number(packed.unpack()) // in their order, so they keep their numbers
		t.ids = vector.Resize(t.ids, rows)
	}
	t.columns[0].Number(keys[0], t.ids)
	for i, column := range t.columns[1:] {
		t.own = vector.Resize(t.own, rows)
		column.Number(keys[i+1], t.own)
		t.pairs[i].Number(t.ids, t.own, column.Len(), t.ids)
	}
	return t.ids
}

// Reset empties the table, and keeps its size for keys like those that it had. Flat results of Keys are then invalid.
func (t *Table) Reset() {
	if t.packed != nil {
		t.packed.rows.reset()
		return
	}
	for _, column := range t.columns {
		column.reset(len(t.pairs) > 0) // a dictionary never changes
	}
	for i := range t.pairs {
		t.pairs[i].ints.reset()
	}
}

// Len returns how many numbers were given out.
func (t *Table) Len() int {
	if t.packed != nil {
		return len(t.packed.rows.keys)
	} else if len(t.pairs) == 0 {
		return t.columns[0].Len()
	}
	return t.pairs[len(t.pairs)-1].Len()
}

// Size returns the bytes that the table holds.
func (t *Table) Size() int {
	if t.packed != nil {
		return t.packed.rows.size()
	}
	size := t.columns[0].Size()
	for i := range t.pairs {
		size += t.columns[i+1].Size() + t.pairs[i].Size()
	}
	return size
}

// Keys returns the key columns by number. They share the table's memory, which must take no more rows.
func (t *Table) Keys() []*vector.Vector {
	if t.packed != nil {
		return t.packed.unpack()
	} else if len(t.pairs) == 0 {
		return []*vector.Vector{t.columns[0].Vector()}
	}
	keys, lefts := make([]*vector.Vector, len(t.columns)), make([]uint32, t.Len())
	for id := range lefts {
		lefts[id] = uint32(id)
	}
	coded := func(column int, codes []uint32) *vector.Vector {
		return &vector.Vector{Type: t.columns[column].typ, Codes: codes, Dict: t.columns[column].Vector()}
	}
	for i := len(t.pairs) - 1; i >= 0; i-- {
		rights := make([]uint32, len(lefts))
		for id, left := range lefts {
			lefts[id], rights[id] = t.pairs[i].At(int(left))
		}
		keys[i+1] = coded(i+1, rights)
	}
	keys[0] = coded(0, lefts)
	return keys
}
