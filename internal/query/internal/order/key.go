package order

import (
	"encoding/binary"
	"math"

	"github.com/gamay-db/gamay/internal/vector"
)

const (
	signBit = 1 << 63
	// rankedBytes is how much of a text one rank holds. Its last byte says how many bytes were left, up to one more.
	rankedBytes = 7
)

// A Key orders by one column.
type Key struct {
	Column           int
	Desc, NullsFirst bool
}

// Compare orders row i of a and row j of b by all the keys.
func Compare(keys []Key, a *vector.Batch, i int, b *vector.Batch, j int) int {
	for _, key := range keys {
		x, y := a.Columns[key.Column], b.Columns[key.Column]
		switch xNull, yNull := x.IsNull(i), y.IsNull(j); {
		case xNull && yNull:
		case xNull || yNull:
			if xNull == key.NullsFirst {
				return -1
			}
			return 1
		default:
			if order := vector.Compare(x, i, y, j); order != 0 && key.Desc {
				return -order
			} else if order != 0 {
				return order
			}
		}
	}
	return 0
}

// A Ranker ranks whole batches. It serves one goroutine.
type Ranker struct {
	ranks []uint64
	all   []uint32
}

// Ranks returns numbers that order as the rows do under key, except that different values may have equal ranks.
// They are lent until the next call.
func (r *Ranker) Ranks(b *vector.Batch, key Key) []uint64 {
	return r.ranksAfter(b.Columns[key.Column], key, 0)
}

// ranksAfter is Ranks for texts whose first bytes do not count.
func (r *Ranker) ranksAfter(v *vector.Vector, key Key, skip int) []uint64 {
	rows := v.Codes
	if v.Dict != nil {
		v = v.Dict
	} else {
		for n := v.Len(); len(r.all) < n; {
			r.all = append(r.all, uint32(len(r.all)))
		}
		rows = r.all[:v.Len()]
	}
	r.ranks = vector.Resize(r.ranks, len(rows))
	key.rank(r.ranks, v, rows, skip)
	key.rankNulls(r.ranks, v, rows)
	return r.ranks
}

// rank writes the ranks of some rows of a flat vector, whether or not they are null.
// Those of numbers are exact. Those of texts stand for rankedBytes after the first skip.
func (k Key) rank(ranks []uint64, v *vector.Vector, rows []uint32, skip int) {
	var invert uint64
	if k.Desc {
		invert = math.MaxUint64
	}
	ranks = ranks[:len(rows)]
	switch v.Type.Class() {
	case vector.IntClass:
		ints, flip := v.Ints, signBit^invert
		for i, row := range rows {
			ranks[i] = uint64(ints[row]) ^ flip
		}
	case vector.FloatClass:
		floats, flip := v.Floats, signBit^invert
		for i, row := range rows {
			ranks[i] = uint64(vector.FloatRank(floats[row])) ^ flip
		}
	case vector.TextClass:
		for i, row := range rows {
			ranks[i] = textRank(v.Data, int(v.Offsets[row])+skip, int(v.Offsets[row+1])) ^ invert
		}
	case vector.ListClass:
		clear(ranks)
	}
}

// rankNulls gives nulls the least or the greatest rank.
func (k Key) rankNulls(ranks []uint64, v *vector.Vector, rows []uint32) {
	if len(v.Nulls) == 0 {
		return
	}
	var null uint64
	if !k.NullsFirst {
		null = math.MaxUint64
	}
	for i, row := range rows {
		if v.Nulls[row] {
			ranks[i] = null
		}
	}
}

func textRank(data []byte, from, to int) uint64 {
	left := min(to-from, rankedBytes+1)
	if left <= 0 {
		return 0
	}
	var word uint64
	if from+8 <= len(data) {
		word = binary.BigEndian.Uint64(data[from:])
	} else {
		var padded [8]byte
		copy(padded[:], data[from:])
		word = binary.BigEndian.Uint64(padded[:])
	}
	return word&^(math.MaxUint64>>(8*min(left, rankedBytes))) | uint64(left)
}
