package aggregate

import (
	"encoding/binary"

	"github.com/gamay-db/gamay/internal/vector"
)

// A keyWriter turns rows into bytes that compare as the rows do under an ORDER BY, and are equal for equal rows.
// So a state needs one column for any order, and that column has no nulls.
type keyWriter struct {
	order []OrderKey
	keys  vector.Vector
}

// write returns the key of each row, lent until the next call.
func (w *keyWriter) write(rows int, columns []*vector.Vector) *vector.Vector {
	w.keys.Reset(vector.Bytes)
	for i := range rows {
		for k, key := range w.order {
			w.keys.Data = appendKey(w.keys.Data, key, columns[k], i)
		}
		w.keys.EndText()
	}
	return &w.keys
}

func appendKey(dst []byte, key OrderKey, v *vector.Vector, i int) []byte {
	if v.IsNull(i) {
		if key.NullsFirst {
			return append(dst, 0)
		}
		return append(dst, 2)
	}
	start := len(dst) + 1
	dst = appendAscending(append(dst, 1), v, i)
	for at := start; key.Desc && at < len(dst); at++ {
		dst[at] = ^dst[at]
	}
	return dst
}

// appendAscending writes a value in a form that is never the start of another.
func appendAscending(dst []byte, v *vector.Vector, i int) []byte {
	const signBit = 1 << 63
	v, i = v.At(i)
	switch v.Type.Class() {
	case vector.IntClass:
		return binary.BigEndian.AppendUint64(dst, uint64(v.Ints[i])^signBit)
	case vector.FloatClass:
		return binary.BigEndian.AppendUint64(dst, uint64(vector.FloatRank(v.Floats[i]))^signBit)
	case vector.TextClass:
		for _, c := range v.Bytes(i) {
			if dst = append(dst, c); c == 0 {
				dst = append(dst, 1)
			}
		}
		return append(dst, 0, 0)
	default:
		for e := v.Offsets[i]; e < v.Offsets[i+1]; e++ {
			dst = appendAscending(append(dst, 1), v.Elems, int(e))
		}
		return append(dst, 0)
	}
}
