package index

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/vector"
)

// A run of rare values ends once it has runRows rows, and a value with as many has a run to itself. Keys then add an
// eighth to the two bytes of a row, and the rows that a lookup must check are one short read.
const runRows = 32

func buildRuns(v *vector.Vector, size int) Built {
	values, owners := elementsOf(v)
	sorted := sortValues(values)
	inOrder := !v.Type.IsList()
	for i := 0; inOrder && i < len(sorted); i++ {
		inOrder = int(sorted[i].at) == i
	}
	if v.Len() < fewestRows || len(sorted) == 0 || owners == nil && equalRanks(sorted) == len(sorted) {
		return Built{InOrder: inOrder}
	}
	x := Runs{keys: vector.New(values.Type), limit: breakEven(v, size), inOrder: inOrder}
	for rest := sorted; len(rest) > 0; {
		n, kind := nextRun(rest)
		switch {
		case inOrder:
			x.ends = append(x.ends, uint32(len(sorted)-len(rest)+n))
		case kind == oneValue && n > x.limit:
			kind, x.ends = commonValue, append(x.ends, uint32(len(x.rows)))
		default:
			for _, e := range rest[:n] {
				if owners != nil {
					e.at = owners[e.at]
				}
				x.rows = append(x.rows, uint16(e.at))
			}
			x.ends = append(x.ends, uint32(len(x.rows)))
		}
		x.keys.AppendRow(values, int(rest[0].at))
		x.kinds, rest = append(x.kinds, kind), rest[n:]
	}
	if !inOrder && len(x.rows) == 0 {
		return Built{}
	}
	data := codec.AppendBool(codec.AppendUint(nil, x.limit), inOrder)
	for _, buffer := range [][]byte{column.Encode(nil, x.keys, column.Quick), x.kinds, arrow.GetBytes(x.ends), arrow.GetBytes(x.rows)} {
		data = appendBuffer(data, buffer)
	}
	return Built{Data: codec.Pad(data), InOrder: inOrder}
}

// elementsOf returns the elements of lists with the row of each, and any other vector as it is.
func elementsOf(v *vector.Vector) (values *vector.Vector, owners []uint32) {
	if !v.Type.IsList() {
		return v, nil
	}
	v = v.Flat(new(vector.Vector))
	values = v.Elems.Slice(int(v.Offsets[0]), int(v.Offsets[v.Len()]))
	owners = slices.Grow(owners, values.Len())
	for row := range v.Len() {
		for range v.Offsets[row+1] - v.Offsets[row] {
			owners = append(owners, uint32(row))
		}
	}
	return values, owners
}

// breakEven returns the most rows that the index should find. Marking one takes about as long as scanning 16 to 32
// bytes of packed values, and the index is to win clearly. Text and lists are compared row by row.
func breakEven(v *vector.Vector, size int) int {
	switch {
	case v.Type.IsList():
		return 4 * v.Len()
	case v.Type.Class() == vector.TextClass && v.Dict == nil:
		return v.Len() / 2
	}
	return min(size/64, v.Len()/8)
}

// nextRun returns the length and kind of the run that sorted begins with. It never parts equal values.
func nextRun(sorted []ranked) (n int, kind uint8) {
	n, kind = equalRanks(sorted), oneValue
	for n < runRows && n < len(sorted) {
		next := equalRanks(sorted[n:])
		if next >= runRows {
			break
		}
		n, kind = n+next, severalValues
	}
	return n, kind
}
