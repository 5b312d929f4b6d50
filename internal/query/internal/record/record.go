package record

import (
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/gamay-db/gamay/internal/vector"
)

func schemaOf(types []vector.Type) *arrow.Schema {
	fields := make([]arrow.Field, len(types))
	for i, t := range types {
		fields[i] = arrow.Field{Name: strconv.Itoa(i), Type: arrowType(t), Nullable: true}
	}
	return arrow.NewSchema(fields, nil)
}

func arrowType(t vector.Type) arrow.DataType {
	switch class := t.Class(); {
	case class == vector.ListClass:
		return arrow.ListOf(arrowType(t.Elem()))
	case t == vector.Timestamp:
		return arrow.FixedWidthTypes.Timestamp_us
	case class == vector.IntClass:
		return arrow.PrimitiveTypes.Int64
	case class == vector.FloatClass:
		return arrow.PrimitiveTypes.Float64
	case t == vector.String || t == vector.JSON:
		return arrow.BinaryTypes.String
	}
	return arrow.BinaryTypes.Binary
}

// toArrow shares the memory of a flat vector whose offsets start at 0.
func toArrow(v *vector.Vector) (arrow.ArrayData, error) {
	buffers, nulls := []*memory.Buffer{nil}, v.NullCount()
	if nulls > 0 {
		valid := make([]byte, bitutil.BytesForBits(int64(v.Len())))
		for i, null := range v.Nulls {
			bitutil.SetBitTo(valid, i, !null)
		}
		buffers[0] = memory.NewBufferBytes(valid)
	}
	add := func(bytes []byte) { buffers = append(buffers, memory.NewBufferBytes(bytes)) }
	var children []arrow.ArrayData
	switch class := v.Type.Class(); {
	case class == vector.IntClass:
		add(arrow.GetBytes(v.Ints))
	case class == vector.FloatClass:
		add(arrow.GetBytes(v.Floats))
	case v.Offsets[v.Len()] > math.MaxInt32: // Arrow's offsets are signed
		return nil, vector.ErrTooLarge
	case class == vector.TextClass:
		add(arrow.GetBytes(v.Offsets))
		add(v.Data)
	default:
		add(arrow.GetBytes(v.Offsets))
		elements, err := toArrow(v.Elems)
		if err != nil {
			return nil, err
		}
		children = append(children, elements)
	}
	return array.NewData(arrowType(v.Type), v.Len(), buffers, children, nulls, 0), nil
}

var errOffsets = errors.New("a column's offsets lie outside its values")

// fromArrow shares the memory of an array that was read from a message. It panics if a buffer is too short.
func fromArrow(data arrow.ArrayData, t vector.Type) (v *vector.Vector, err error) {
	v = vector.New(t)
	rows := data.Len()
	if rows == 0 {
		return v, nil
	}
	buffer := func(i int) []byte {
		if data.Buffers()[i] == nil {
			return nil
		}
		bytes := data.Buffers()[i].Bytes()
		return bytes[:len(bytes):len(bytes)]
	}
	switch t.Class() {
	case vector.IntClass:
		v.Ints = arrow.GetData[int64](buffer(1))[:rows:rows]
	case vector.FloatClass:
		v.Floats = arrow.GetData[float64](buffer(1))[:rows:rows]
	case vector.TextClass:
		v.Offsets, v.Data = arrow.GetData[uint32](buffer(1))[:rows+1:rows+1], buffer(2)
		if int(v.Offsets[rows]) > len(v.Data) || !slices.IsSorted(v.Offsets) {
			return nil, errOffsets
		}
		v.Data = v.Data[:v.Offsets[rows]]
	case vector.ListClass:
		v.Offsets = arrow.GetData[uint32](buffer(1))[: rows+1 : rows+1]
		if v.Elems, err = fromArrow(data.Children()[0], t.Elem()); err != nil {
			return nil, err
		} else if int(v.Offsets[rows]) > v.Elems.Len() || !slices.IsSorted(v.Offsets) {
			return nil, errOffsets
		}
	}
	if valid := buffer(0); data.NullN() > 0 {
		v.Nulls = make([]bool, rows)
		for i := range v.Nulls {
			v.Nulls[i] = bitutil.BitIsNotSet(valid, i)
		}
	}
	return v, nil
}
