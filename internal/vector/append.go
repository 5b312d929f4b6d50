package vector

import (
	"errors"
	"math"
	"slices"
)

// ErrTooLarge is the panic value of an append that would take one vector's text past what its offsets can address.
// Ingest and storage cut their batches far below that; a query turns it into an ordinary error.
var ErrTooLarge = errors.New("one column holds more than 4 GiB of text")

// AppendInt adds a value to a flat vector of the integer class.
func (v *Vector) AppendInt(x int64) {
	v.Ints = append(v.Ints, x)
	v.markPresent()
}

// AppendFloat adds a value to a flat vector of the float class.
func (v *Vector) AppendFloat(x float64) {
	v.Floats = append(v.Floats, x)
	v.markPresent()
}

// AppendBytes adds a value to a flat vector of the text class.
func (v *Vector) AppendBytes(x []byte) {
	v.Data = append(v.Data, x...)
	v.EndText()
}

// AppendText adds a value to a flat vector of the text class.
func (v *Vector) AppendText(x string) {
	v.Data = append(v.Data, x...)
	v.EndText()
}

// EndText adds the value that the caller has written to the end of Data.
func (v *Vector) EndText() {
	v.Offsets = append(v.Offsets, offset(len(v.Data)))
	v.markPresent()
}

// EndList adds the list whose elements the caller has appended to Elems.
func (v *Vector) EndList() {
	v.Offsets = append(v.Offsets, offset(v.Elems.Len()))
	v.markPresent()
}

// AppendNull adds a null to a flat vector.
func (v *Vector) AppendNull() {
	v.Nulls = append(padNulls(v.Nulls, v.Len()), true)
	switch v.Type.Class() {
	case IntClass:
		v.Ints = append(v.Ints, 0)
	case FloatClass:
		v.Floats = append(v.Floats, 0)
	default:
		v.Offsets = append(v.Offsets, v.Offsets[len(v.Offsets)-1])
	}
}

// SetNull makes row i of a flat vector null.
func (v *Vector) SetNull(i int) {
	v.Nulls = padNulls(v.Nulls, v.Len())
	v.Nulls[i] = true
}

// Truncate keeps the first n rows of a flat vector, and drops a value that was written only in part.
func (v *Vector) Truncate(n int) {
	v.Nulls = v.Nulls[:min(n, len(v.Nulls))]
	switch v.Type.Class() {
	case IntClass:
		v.Ints = v.Ints[:n]
	case FloatClass:
		v.Floats = v.Floats[:n]
	case TextClass:
		v.Offsets, v.Data = v.Offsets[:n+1], v.Data[:v.Offsets[n]]
	case ListClass:
		v.Offsets = v.Offsets[:n+1]
		v.Elems.Truncate(int(v.Offsets[n]))
	}
}

// AppendRow copies row i of src, a vector of the same class in either form, to the end of v.
func (v *Vector) AppendRow(src *Vector, i int) {
	src, i = src.At(i)
	switch class := v.Type.Class(); {
	case src.IsNull(i):
		v.AppendNull()
	case class == IntClass:
		v.AppendInt(src.Ints[i])
	case class == FloatClass:
		v.AppendFloat(src.Floats[i])
	case class == TextClass:
		v.AppendBytes(src.Bytes(i))
	default:
		v.Elems.AppendRange(src.Elems, int(src.Offsets[i]), int(src.Offsets[i+1]))
		v.EndList()
	}
}

// shortText is the length up to which copying that many bytes, in two moves, beats a call that copies exactly.
const shortText = 32

// AppendRows copies the given rows of src, in the given order, to the end of v.
func (v *Vector) AppendRows(src *Vector, rows []uint32) {
	class := v.Type.Class()
	if src.Dict != nil || class == ListClass {
		for _, row := range rows {
			v.AppendRow(src, int(row))
		}
		return
	}
	if len(src.Nulls) > 0 {
		v.Nulls = Gather(padNulls(v.Nulls, v.Len()), src.Nulls, rows)
	} else if len(v.Nulls) > 0 {
		v.Nulls = padNulls(v.Nulls, v.Len()+len(rows))
	}
	switch class {
	case IntClass:
		v.Ints = Gather(v.Ints, src.Ints, rows)
	case FloatClass:
		v.Floats = Gather(v.Floats, src.Floats, rows)
	default:
		data, offsets := v.Data, slices.Grow(v.Offsets, len(rows))
		for _, row := range rows {
			from, end := int(src.Offsets[row]), len(data)
			if size := int(src.Offsets[row+1]) - from; size <= shortText && from+shortText <= len(src.Data) && end+shortText <= cap(data) {
				text := [shortText]byte(src.Data[from:])
				*(*[shortText]byte)(data[end : end+shortText]) = text
				data = data[:end+size]
			} else {
				data = append(data, src.Data[from:from+size]...)
			}
			offsets = append(offsets, offset(len(data)))
		}
		v.Data, v.Offsets = data, offsets
	}
}

// AppendAll copies all of src to the end of v.
func (v *Vector) AppendAll(src *Vector) { v.AppendRange(src, 0, src.Len()) }

// AppendRange copies rows from:to of src to the end of v.
func (v *Vector) AppendRange(src *Vector, from, to int) {
	if src.Dict != nil {
		v.AppendRows(src.Dict, src.Codes[from:to])
		return
	}
	if len(src.Nulls) > 0 {
		v.Nulls = append(padNulls(v.Nulls, v.Len()), src.Nulls[from:to]...)
	} else if len(v.Nulls) > 0 {
		v.Nulls = padNulls(v.Nulls, v.Len()+to-from)
	}
	switch v.Type.Class() {
	case IntClass:
		v.Ints = append(v.Ints, src.Ints[from:to]...)
	case FloatClass:
		v.Floats = append(v.Floats, src.Floats[from:to]...)
	case TextClass:
		v.appendOffsets(src.Offsets[from : to+1])
		v.Data = append(v.Data, src.Data[src.Offsets[from]:src.Offsets[to]]...)
	case ListClass:
		v.appendOffsets(src.Offsets[from : to+1])
		v.Elems.AppendRange(src.Elems, int(src.Offsets[from]), int(src.Offsets[to]))
	}
}

// Gather appends values[row] for each of rows to dst.
func Gather[T any](dst, values []T, rows []uint32) []T {
	start := len(dst)
	dst = slices.Grow(dst, len(rows))[:start+len(rows)]
	out := dst[start:][:len(rows)]
	for i, row := range rows {
		out[i] = values[row]
	}
	return dst
}

// appendOffsets adds rows with the lengths that src describes.
func (v *Vector) appendOffsets(src []uint32) {
	end := v.Offsets[len(v.Offsets)-1]
	offset(int(end) + int(src[len(src)-1]-src[0]))
	shift, start := end-src[0], len(v.Offsets)
	v.Offsets = append(v.Offsets, src[1:]...)
	for i := start; i < len(v.Offsets); i++ {
		v.Offsets[i] += shift
	}
}

func (v *Vector) markPresent() {
	if len(v.Nulls) > 0 {
		v.Nulls = append(v.Nulls, false)
	}
}

func padNulls(nulls []bool, n int) []bool {
	return append(nulls, make([]bool, n-len(nulls))...)
}

func offset(n int) uint32 {
	if n > math.MaxUint32 {
		panic(ErrTooLarge)
	}
	return uint32(n)
}
