package vector

import (
	"slices"
	"unsafe"
)

// A Vector is a column of values of one type. Kernels use its fields directly; the accessors suit both forms.
//
// A flat vector uses Nulls and the fields of its type's class. The value under a null is unspecified.
// A dictionary-coded vector uses only Codes and Dict, and its nulls are null entries of Dict.
type Vector struct {
	Type Type

	Nulls   []bool // empty when no value is null, else one per row
	Ints    []int64
	Floats  []float64
	Offsets []uint32 // row i spans Offsets[i]:Offsets[i+1]; the first need not be 0
	Data    []byte
	Elems   *Vector // flat, without nulls

	Codes []uint32
	// Dict is flat and never changes, so work done on its entries may be cached by pointer.
	// It can hold entries that no row uses.
	Dict *Vector
}

// New returns an empty flat vector.
func New(t Type) *Vector {
	v := &Vector{}
	v.Reset(t)
	return v
}

// Reset empties v and makes it flat, keeping its memory for reuse. v must own that memory.
func (v *Vector) Reset(t Type) {
	v.Type, v.Dict = t, nil
	v.Nulls, v.Ints, v.Floats, v.Data, v.Codes = v.Nulls[:0], v.Ints[:0], v.Floats[:0], v.Data[:0], v.Codes[:0]
	v.Offsets = v.Offsets[:0]
	if t.Class() >= TextClass {
		v.Offsets = append(v.Offsets, 0)
	}
	if t.IsList() {
		if v.Elems == nil {
			v.Elems = &Vector{}
		}
		v.Elems.Reset(t.Elem())
	}
}

// Len returns the number of rows.
func (v *Vector) Len() int {
	switch class := v.Type.Class(); {
	case v.Dict != nil:
		return len(v.Codes)
	case class == IntClass:
		return len(v.Ints)
	case class == FloatClass:
		return len(v.Floats)
	}
	return len(v.Offsets) - 1
}

// At returns the flat vector and the place in it that hold row i.
func (v *Vector) At(i int) (*Vector, int) {
	if v.Dict != nil {
		return v.Dict, int(v.Codes[i])
	}
	return v, i
}

// IsNull reports whether row i is null.
func (v *Vector) IsNull(i int) bool {
	v, i = v.At(i)
	return len(v.Nulls) > 0 && v.Nulls[i]
}

// MayHaveNulls reports false only if no row is null.
func (v *Vector) MayHaveNulls() bool {
	if v.Dict != nil {
		return len(v.Dict.Nulls) > 0
	}
	return len(v.Nulls) > 0
}

// NullCount returns the number of null rows in a flat vector.
func (v *Vector) NullCount() (n int) {
	for _, null := range v.Nulls {
		if null {
			n++
		}
	}
	return n
}

// Bytes returns row i of a vector of the text class. The result shares v's memory.
func (v *Vector) Bytes(i int) []byte {
	v, i = v.At(i)
	return v.Data[v.Offsets[i]:v.Offsets[i+1]]
}

// Text is Bytes as a string, without a copy: clone it to keep it longer than v is lent.
func (v *Vector) Text(i int) string {
	b := v.Bytes(i)
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// Slice returns rows from:to as a read-only view that shares v's memory.
// Appending to v afterwards leaves the view intact, so it may be read by another goroutine meanwhile.
func (v *Vector) Slice(from, to int) *Vector {
	s := &Vector{Type: v.Type}
	if v.Dict != nil {
		s.Codes, s.Dict = v.Codes[from:to:to], v.Dict
		return s
	}
	if len(v.Nulls) > 0 {
		s.Nulls = v.Nulls[from:to:to]
	}
	switch v.Type.Class() {
	case IntClass:
		s.Ints = v.Ints[from:to:to]
	case FloatClass:
		s.Floats = v.Floats[from:to:to]
	case TextClass:
		s.Offsets, s.Data = v.Offsets[from:to+1:to+1], slices.Clip(v.Data[:v.Offsets[to]])
	case ListClass:
		s.Offsets, s.Elems = v.Offsets[from:to+1:to+1], v.Elems.Slice(0, int(v.Offsets[to]))
	}
	return s
}

// Flat returns v if it is flat, else its values decoded into scratch.
func (v *Vector) Flat(scratch *Vector) *Vector {
	if v.Dict == nil {
		return v
	}
	scratch.Reset(v.Type)
	scratch.AppendRows(v.Dict, v.Codes)
	return scratch
}

// Take returns the given rows of v, built in scratch. A dictionary-coded vector stays so.
func (v *Vector) Take(rows []uint32, scratch *Vector) *Vector {
	scratch.Reset(v.Type)
	if v.Dict != nil {
		scratch.Codes, scratch.Dict = Gather(scratch.Codes, v.Codes, rows), v.Dict
	} else {
		scratch.AppendRows(v, rows)
	}
	return scratch
}

// Clone returns a flat copy that owns its memory.
func (v *Vector) Clone() *Vector {
	c := New(v.Type)
	c.AppendAll(v)
	return c
}

// Size returns the bytes that v's rows occupy, a dictionary left out.
func (v *Vector) Size() int {
	size := len(v.Nulls) + 8*(len(v.Ints)+len(v.Floats)) + 4*(len(v.Offsets)+len(v.Codes))
	switch class := v.Type.Class(); {
	case v.Dict != nil:
	case class == TextClass:
		size += int(v.Offsets[v.Len()] - v.Offsets[0])
	case class == ListClass:
		size += v.Elems.Slice(int(v.Offsets[0]), int(v.Offsets[v.Len()])).Size()
	}
	return size
}

// FlatSize returns the bytes that a flat copy of v would occupy, which for a dictionary can be far more than Size.
func (v *Vector) FlatSize() int {
	if v.Dict == nil {
		return v.Size()
	}
	size := 0
	if v.MayHaveNulls() {
		size = len(v.Codes)
	}
	switch offsets := v.Dict.Offsets; v.Type.Class() {
	case TextClass:
		for _, code := range v.Codes {
			size += int(offsets[code+1] - offsets[code])
		}
	case ListClass:
		for _, code := range v.Codes {
			size += v.Dict.Elems.Slice(int(offsets[code]), int(offsets[code+1])).Size()
		}
	default:
		return size + 8*len(v.Codes)
	}
	return size + 4*(len(v.Codes)+1)
}

// Resize returns s with length n, reallocating only if it is too short. The contents are unspecified.
func Resize[T any](s []T, n int) []T {
	return slices.Grow(s[:0], n)[:n]
}
