package column

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/gamay-db/gamay/internal/vector"
)

var (
	packedTypes = map[int]arrow.DataType{
		1: arrow.PrimitiveTypes.Uint8, 2: arrow.PrimitiveTypes.Uint16, 4: arrow.PrimitiveTypes.Uint32, 8: arrow.PrimitiveTypes.Int64,
	}
	floatTypes = map[int]arrow.DataType{4: arrow.PrimitiveTypes.Float32, 8: arrow.PrimitiveTypes.Float64}
)

// Open reads what Encode wrote. The chunk borrows data, which must start on a multiple of 8, for as long as it is used.
// Open checks the structure, so that no later read goes out of bounds; a checksum is the caller's business.
func Open(data []byte) (*Chunk, error) {
	h, buffers, err := splitChunk(data)
	if err != nil {
		return nil, err
	}
	c := &Chunk{typ: h.typ, rows: h.rows}
	var ok bool
	switch class := h.typ.Class(); h.encoding {
	case packedEncoding:
		ok = class == vector.IntClass && c.openNumbers(packedTypes[h.width], h, buffers[0], buffers[1])
	case floatEncoding:
		ok = class == vector.FloatClass && c.openNumbers(floatTypes[h.width], h, buffers[0], buffers[1])
	case textEncoding:
		c.data = buffers[2]
		ok = class == vector.TextClass && c.openOffsets(buffers[0], buffers[1]) && int(c.offsets[c.rows]) == len(c.data)
	case dictionaryEncoding:
		ok = h.width <= 2 && h.base == 0 && c.openNumbers(packedTypes[h.width], h, nil, buffers[0]) &&
			c.openDictionary(buffers[1]) && c.ints.allBelow(c.dict.Len())
	case constantEncoding:
		ok = c.openDictionary(buffers[0]) && c.dict.Len() == 1
	case pagedEncoding:
		c.pages, c.data = arrow.GetData[uint32](buffers[2]), buffers[3]
		ok = class == vector.TextClass && c.openOffsets(buffers[0], buffers[1]) && c.checkPages()
	case listEncoding:
		ok = class == vector.ListClass && c.openOffsets(buffers[0], buffers[1]) && c.openElements(buffers[2])
	}
	if !ok {
		return nil, errMalformed
	}
	return c, nil
}

// openArray wraps buffers as an Arrow array of fixed-width values, or returns nil if they do not fit the rows.
// The buffers have no allocator, so the array needs no release.
func openArray(t arrow.DataType, rows int, validity, values []byte) arrow.Array {
	fixed, ok := t.(arrow.FixedWidthDataType)
	if !ok || len(values) != rows*fixed.Bytes() {
		return nil
	}
	buffers := []*memory.Buffer{memory.NewBufferBytes(validity), memory.NewBufferBytes(values)}
	return array.MakeFromData(array.NewData(t, rows, buffers, nil, array.UnknownNullCount, 0))
}

func (c *Chunk) openNumbers(t arrow.DataType, h header, validity, values []byte) bool {
	switch a := openArray(t, c.rows, validity, values).(type) {
	case *array.Uint8:
		c.ints = packed[uint8]{a.Uint8Values(), h.base}
	case *array.Uint16:
		c.ints = packed[uint16]{a.Uint16Values(), h.base}
	case *array.Uint32:
		c.ints = packed[uint32]{a.Uint32Values(), h.base}
	case *array.Int64:
		c.ints = packed[int64]{values: a.Int64Values()}
	case *array.Float32:
		c.floats = ieee[float32](a.Float32Values())
	case *array.Float64:
		c.floats = ieee[float64](a.Float64Values())
	default:
		return false
	}
	return c.openValidity(validity)
}

func (c *Chunk) openValidity(validity []byte) bool {
	c.validity = validity
	return len(validity) == 0 || int64(len(validity)) == bitutil.BytesForBits(int64(c.rows))
}

func (c *Chunk) openOffsets(validity, offsets []byte) bool {
	a, ok := openArray(arrow.PrimitiveTypes.Uint32, c.rows+1, nil, offsets).(*array.Uint32)
	if !ok {
		return false
	}
	c.offsets = a.Uint32Values()
	return c.openValidity(validity) && c.offsets[0] == 0 && slices.IsSorted(c.offsets)
}

// openDictionary keeps the entries where they lie: only their null flags, if any, are on the heap.
func (c *Chunk) openDictionary(data []byte) bool {
	if h, _, err := splitChunk(data); err != nil || h.typ != c.typ || h.encoding > textEncoding {
		return false
	}
	entries, err := Open(data)
	if err == nil {
		c.dict, err = new(Reader).Read(entries, Run(0, entries.rows))
	}
	return err == nil
}

func (c *Chunk) openElements(data []byte) bool {
	h, _, err := splitChunk(data)
	if err != nil || h.typ != c.typ.Elem() || h.rows != int(c.offsets[c.rows]) {
		return false
	}
	c.elems, err = Open(data)
	return err == nil
}
