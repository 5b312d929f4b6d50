package exec

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/query/internal/plan"
)

const (
	sortBytesPerRow = 8 + 16 + 4 // a rank, an entry and a place
	signBit         = 1 << 63

	comparisonsPerCheck = 1 << 16
)

// An ordering compares rows by sort keys. Most comparisons need only ranks: numbers that order as the first key does,
// except that different keys may have equal ranks.
type ordering struct {
	keys    []plan.SortKey
	scratch []uint64
	flat    vector.Vector
}

// ranks returns the rank of each row, lent until the next call.
func (o *ordering) ranks(b *vector.Batch) []uint64 {
	key := o.keys[0]
	v := b.Columns[key.Column]
	if v.Type.Class() < vector.TextClass { // text could grow without bound
		v = v.Flat(&o.flat)
	}
	o.scratch = vector.Resize(o.scratch, b.Rows)
	ranks := o.scratch
	var invert, null uint64
	if key.Desc {
		invert = math.MaxUint64
	}
	if !key.NullsFirst {
		null = math.MaxUint64
	}
	switch v.Type.Class() {
	case vector.IntClass:
		for i, x := range v.Ints[:len(ranks)] {
			ranks[i] = uint64(x) ^ signBit ^ invert
		}
	case vector.FloatClass:
		for i, x := range v.Floats[:len(ranks)] {
			ranks[i] = uint64(vector.FloatRank(x)) ^ signBit ^ invert
		}
	case vector.TextClass:
		for i := range ranks {
			var prefix [8]byte
			copy(prefix[:], v.Bytes(i))
			ranks[i] = binary.BigEndian.Uint64(prefix[:]) ^ invert
		}
	case vector.ListClass:
		clear(ranks)
	}
	if v.MayHaveNulls() {
		for i := range ranks {
			if v.IsNull(i) {
				ranks[i] = null
			}
		}
	}
	return ranks
}

// compare orders row i of a and row j of b by all the keys.
func (o *ordering) compare(a *vector.Batch, i int, b *vector.Batch, j int) int {
	for _, key := range o.keys {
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

// permutation returns the rows of b in order.
func (o *ordering) permutation(ctx context.Context, b *vector.Batch) ([]uint32, error) {
	type entry struct {
		rank uint64
		row  int
	}
	entries := make([]entry, b.Rows)
	for row, rank := range o.ranks(b) {
		entries[row] = entry{rank, row}
	}
	var stopped error
	comparisons := 0
	slices.SortFunc(entries, func(x, y entry) int {
		if comparisons += len(o.keys); comparisons >= comparisonsPerCheck {
			comparisons, stopped = 0, context.Cause(ctx)
		}
		switch {
		case stopped != nil:
			return 0 // among equals, the sort ends in linear time
		case x.rank != y.rank:
			return cmp.Compare(x.rank, y.rank)
		}
		return o.compare(b, x.row, b, y.row)
	})
	rows := make([]uint32, len(entries))
	for i, e := range entries {
		rows[i] = uint32(e.row)
	}
	return rows, stopped
}
