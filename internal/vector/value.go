package vector

import (
	"bytes"
	"cmp"
	"math"
	"slices"
)

// A Value is one value that owns its memory: a literal, a default or a bound. Rows never travel in this form.
type Value struct {
	Type  Type
	Null  bool
	Int   int64
	Float float64
	Text  string
	Elems []Value
}

// NullValue returns the null of type t.
func NullValue(t Type) Value { return Value{Type: t, Null: true} }

// BoolValue returns b as a BOOLEAN.
func BoolValue(b bool) Value {
	if b {
		return Value{Type: Bool, Int: 1}
	}
	return Value{Type: Bool}
}

// Of returns a flat vector of the given values.
func Of(t Type, values ...Value) *Vector {
	v := New(t)
	for _, x := range values {
		v.AppendValue(x)
	}
	return v
}

// Value returns a copy of row i.
func (v *Vector) Value(i int) Value {
	x := Value{Type: v.Type}
	v, i = v.At(i)
	switch class := v.Type.Class(); {
	case v.IsNull(i):
		x.Null = true
	case class == IntClass:
		x.Int = v.Ints[i]
	case class == FloatClass:
		x.Float = v.Floats[i]
	case class == TextClass:
		x.Text = string(v.Bytes(i))
	default:
		for e := v.Offsets[i]; e < v.Offsets[i+1]; e++ {
			x.Elems = append(x.Elems, v.Elems.Value(int(e)))
		}
	}
	return x
}

// AppendValue adds x, a null or a value of v's class, to a flat vector.
func (v *Vector) AppendValue(x Value) {
	switch class := v.Type.Class(); {
	case x.Null:
		v.AppendNull()
	case class == IntClass:
		v.AppendInt(x.Int)
	case class == FloatClass:
		v.AppendFloat(x.Float)
	case class == TextClass:
		v.AppendText(x.Text)
	default:
		for _, e := range x.Elems {
			v.Elems.AppendValue(e)
		}
		v.EndList()
	}
}

// String returns the value as Format writes it, or "NULL".
func (x Value) String() string {
	if x.Null {
		return "NULL"
	}
	return string(Of(x.Type, x).Format(nil, 0))
}

// Compare orders two values of one class, neither of them null, as the function Compare orders rows.
func (x Value) Compare(y Value) int {
	if x.Type.IsList() {
		return slices.CompareFunc(x.Elems, y.Elems, Value.Compare)
	}
	return cmp.Or(cmp.Compare(x.Int, y.Int), CompareFloats(x.Float, y.Float), cmp.Compare(x.Text, y.Text))
}

// Compare orders row i of a and row j of b, two vectors of one class. Neither row may be null.
func Compare(a *Vector, i int, b *Vector, j int) int {
	a, i = a.At(i)
	b, j = b.At(j)
	switch a.Type.Class() {
	case IntClass:
		return cmp.Compare(a.Ints[i], b.Ints[j])
	case FloatClass:
		return CompareFloats(a.Floats[i], b.Floats[j])
	case TextClass:
		return bytes.Compare(a.Bytes(i), b.Bytes(j))
	}
	x, xEnd, y, yEnd := int(a.Offsets[i]), int(a.Offsets[i+1]), int(b.Offsets[j]), int(b.Offsets[j+1])
	for ; x < xEnd && y < yEnd; x, y = x+1, y+1 {
		if order := Compare(a.Elems, x, b.Elems, y); order != 0 {
			return order
		}
	}
	return cmp.Compare(xEnd-x, yEnd-y)
}

// CompareFloats is SQL's total order, as in PostgreSQL: NaN equals itself and is greater than all else.
func CompareFloats(a, b float64) int {
	return cmp.Compare(-b, -a) // cmp puts NaN first
}

// FloatRank returns an integer that orders as x does under CompareFloats, and is equal for equal values.
func FloatRank(x float64) int64 {
	if math.IsNaN(x) {
		x = math.NaN()
	}
	bits := int64(math.Float64bits(x + 0)) // -0 + 0 is 0
	return bits ^ bits>>63&math.MaxInt64
}

// FloatOfRank undoes FloatRank.
func FloatOfRank(rank int64) float64 {
	return math.Float64frombits(uint64(rank ^ rank>>63&math.MaxInt64))
}
