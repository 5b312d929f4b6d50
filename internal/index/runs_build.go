package index

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/vector"
)

// runRows returns the length at which a run of rare values ends, and from which a value has a run to itself. Longer runs
// take fewer bits a row, but a lookup reads the rows at its edges from the column, which is quick only if that is packed.
func runRows(v *vector.Vector) int {
	const short, long = 32, 128
	if !isPacked(v) {
		return short
	}
	return max(short, long*v.Len()/column.MaxRows)
}

func isPacked(v *vector.Vector) bool {
	return !v.Type.IsList() && (v.Dict != nil || v.Type.Class() != vector.TextClass)
}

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
	x.rows.zones = zonesOf(v.Len())
	var rows []uint32
	for rest := sorted; len(rest) > 0; {
		n, kind := nextRun(rest, runRows(v))
		if rows = rows[:0]; !inOrder && kind == oneValue && n > x.limit {
			kind = commonValue
		}
		for i := 0; i < n && !inOrder && kind != commonValue; i++ {
			if rows = append(rows, rest[i].at); owners != nil {
				rows[i] = owners[rows[i]]
			}
		}
		end := len(sorted) - len(rest) + n
		if !inOrder {
			x.rows.add(len(x.kinds), rows)
			end = len(x.rows.lows)
		}
		x.keys.AppendRow(values, int(rest[0].at))
		x.kinds, x.ends, rest = append(x.kinds, kind), append(x.ends, uint32(end)), rest[n:]
	}
	if !inOrder && len(x.rows.lows) == 0 {
		return Built{}
	}
	data := codec.AppendBool(codec.AppendUint(nil, x.limit), inOrder)
	for _, buffer := range [][]byte{column.Encode(nil, x.keys, column.Quick), x.kinds, arrow.GetBytes(x.ends), x.rows.lows} {
		data = appendBuffer(data, buffer)
	}
	return Built{Data: appendMask(data, x.rows.highs), InOrder: inOrder}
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

// breakEven returns the most rows that the index should find. In BenchmarkRange, marking one takes about as long
// as scanning 150 bytes of packed values, and the index is to win clearly. Text and lists are compared row by row.
func breakEven(v *vector.Vector, size int) int {
	switch {
	case v.Type.IsList():
		return v.Len()
	case !isPacked(v):
		return v.Len() / 8
	}
	return min(max(size/256, 64), v.Len()/8)
}

// nextRun returns the length and kind of the run that sorted begins with. It never parts equal values.
func nextRun(sorted []ranked, length int) (n int, kind uint8) {
	n, kind = equalRanks(sorted), oneValue
	for n < length && n < len(sorted) {
		next := equalRanks(sorted[n:])
		if next >= length {
			break
		}
		n, kind = n+next, severalValues
	}
	return n, kind
}
