package group

import (
	"github.com/gamay-db/gamay/internal/simd"
	"github.com/gamay-db/gamay/internal/vector"
)

// A packedTable numbers rows of several integers that each fit an equal share of one word, with one look where the
// chain of a Table takes one for each column and one for each pair. Ten million different pairs took about
// 60 ns a row, against 90.
type packedTable struct {
	rows  wordTable
	bits  int // for each column
	words []int64
	keys  []*vector.Vector
	flat  vector.Vector
}

// newPackedTable returns nil for types that it cannot take.
func newPackedTable(types []vector.Type) *packedTable {
	t := &packedTable{bits: 64 / len(types)}
	for _, typ := range types {
		if typ.Class() != vector.IntClass || len(types) < 2 || len(types) > 4 {
			return nil
		}
		t.keys = append(t.keys, vector.New(typ))
	}
	return t
}

// number writes the number of each row to ids. It reports false, and changes nothing, if a key is null or too wide.
func (t *packedTable) number(keys []*vector.Vector, ids []uint32) bool {
	t.words = vector.Resize(t.words, len(ids))
	words, bits, half := t.words, t.bits&63, int64(1)<<(t.bits-1)
	clear(words)
	for _, key := range keys {
		if key = key.Flat(&t.flat); key.NullCount() > 0 {
			return false
		} else if len(ids) == 0 {
			return true
		} else if least, most := simd.MinMax(key.Ints); least < -half || most >= half {
			return false
		}
		for i, x := range key.Ints[:len(words)] {
			words[i] = words[i]<<bits | (x + half)
		}
	}
	t.rows.number(words, ids)
	return true
}

// unpack returns the flat key columns by number, lent until the next call.
func (t *packedTable) unpack() []*vector.Vector {
	mask, half := int64(1)<<t.bits-1, int64(1)<<(t.bits-1)
	for column, key := range t.keys {
		key.Ints = vector.Resize(key.Ints, len(t.rows.keys))
		ints, shift := key.Ints, (len(t.keys)-1-column)*t.bits&63
		for id, word := range t.rows.keys[:len(ints)] {
			ints[id] = word>>shift&mask - half
		}
	}
	return append([]*vector.Vector(nil), t.keys...)
}
