package column

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/gamay-db/gamay/internal/simd"
	"github.com/gamay-db/gamay/internal/vector"
)

var floatTypes = map[int]arrow.DataType{32: arrow.PrimitiveTypes.Float32, 64: arrow.PrimitiveTypes.Float64}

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
		ok = class == vector.IntClass && c.openValidity(buffers[0]) && c.openIntegers(h, buffers[1], buffers[2]) &&
			(c.ints.slope != 0 || h.width == 64 || c.ints.noneAbove(c.rows, math.MaxInt64))
	case floatEncoding:
		ok = class == vector.FloatClass && (h.width == 32) == (h.typ == vector.Float) && c.openValidity(buffers[0]) && c.openFloats(h, buffers[1])
	case textEncoding:
		c.data = buffers[2]
		ok = class == vector.TextClass && c.openOffsets(buffers[0], buffers[1]) && int(c.offsets[c.rows]) == len(c.data)
	case dictionaryEncoding:
		ok = h.width >= 1 && h.width <= 16 && h.base == 0 && c.openIntegers(h, buffers[0], nil) &&
			c.openDictionary(buffers[1]) && c.ints.noneAbove(c.rows, int64(c.dict.Len()-1))
	case constantEncoding:
		ok = c.openDictionary(buffers[0]) && c.dict.Len() == 1
	case pagedEncoding:
		c.pages, c.data = arrow.GetData[uint32](buffers[2]), buffers[3]
		ok = class == vector.TextClass && c.openOffsets(buffers[0], buffers[1]) && c.checkPages()
	case listEncoding:
		ok = class == vector.ListClass && c.openOffsets(buffers[0], buffers[1]) && c.openElements(buffers[2])
	case scaledEncoding:
		ok = h.typ == vector.Double && h.width <= mostPlaces && c.openScaled(h, buffers[0])
	case symbolEncoding:
		c.data = buffers[3]
		ok = class == vector.TextClass && c.openValidity(buffers[0]) && c.openSymbols(buffers[1], buffers[2])
	}
	if !ok {
		return nil, errMalformed
	}
	return c, nil
}

// openArray wraps buffers as an Arrow array of fixed-width values, or returns nil if they do not fit the rows.
// The buffers have no allocator, so the array needs no release.
func openArray(t arrow.DataType, rows int, values []byte) arrow.Array {
	fixed, ok := t.(arrow.FixedWidthDataType)
	if !ok || len(values) != rows*fixed.Bytes() {
		return nil
	}
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(values)}
	return array.MakeFromData(array.NewData(t, rows, buffers, nil, 0, 0))
}

func (c *Chunk) openIntegers(h header, values, shape []byte) bool {
	width := uint(h.width)
	a, ok := openArray(arrow.PrimitiveTypes.Uint8, simd.PackedSize(c.rows, width), values).(*array.Uint8)
	if !ok || simd.WidthFor(1<<width-1) != width {
		return false
	}
	if width == 64 {
		c.ints = plainIntegers(arrow.GetData[int64](a.Uint8Values()))
		return h.base == 0 && len(shape) == 0
	}
	c.ints = &integers{Packed: simd.Packed{Data: a.Uint8Values(), Width: width}, base: h.base, step: 1}
	if len(shape) == shapeSize {
		c.ints.slope, c.ints.step = int64(binary.LittleEndian.Uint64(shape)), binary.LittleEndian.Uint32(shape[8:])
		return c.ints.step > 0
	}
	return len(shape) == 0
}

func (c *Chunk) openFloats(h header, values []byte) bool {
	switch a := openArray(floatTypes[h.width], c.rows, values).(type) {
	case *array.Float32:
		c.floats = singles(a.Float32Values())
	case *array.Float64:
		c.floats = doubles(a.Float64Values())
	}
	return c.floats != nil
}

// openNarrow opens a chunk within a chunk: so many packed integers of at most 32 bits. It returns nil for any other.
func openNarrow(data []byte, rows int) *Chunk {
	if h, _, err := splitChunk(data); err != nil || h.encoding != packedEncoding || h.width > 32 || h.rows != rows {
		return nil
	}
	inner, _ := Open(data)
	return inner
}

func (c *Chunk) openScaled(h header, data []byte) bool {
	units := openNarrow(data, c.rows)
	if units == nil {
		return false
	}
	c.validity, c.floats = units.validity, scaled{units.ints, math.Pow10(h.width)}
	return units.ints.slope == 0 && units.ints.base > -mostUnits && units.ints.noneAbove(c.rows, mostUnits)
}

func (c *Chunk) openSymbols(offsets, table []byte) bool {
	starts := openNarrow(offsets, c.rows+1)
	if starts == nil || starts.ints.step != 1 || c.rows > MaxRows || len(table) != int(unsafe.Sizeof(*c.symbols)) || len(c.data) > math.MaxUint32/longestSymbol {
		return false
	}
	c.starts, c.symbols = starts.ints, (*symbolTable)(unsafe.Pointer(&table[0]))
	r := decoders.Get().(*Reader)
	defer decoders.Put(r)
	all := r.offsetsOf(c, 0, c.rows)
	return all[0] == 0 && int(all[c.rows]) == len(c.data) && slices.IsSorted(all) &&
		!slices.ContainsFunc(c.symbols[:], func(s symbol) bool { return s[longestSymbol] > longestSymbol })
}

// noneAbove verifies a bound that reads and filters count on, for integers without a slope.
func (n *integers) noneAbove(rows int, most int64) bool {
	if most >= n.base && uint64(most-n.base)/uint64(n.step) >= n.Max() {
		return true
	}
	mask := NewMask(nil, rows)
	n.keepRange(mask, n.base, most)
	return mask.Count() == rows
}

func (c *Chunk) openValidity(validity []byte) bool {
	c.validity = validity
	return len(validity) == 0 || int64(len(validity)) == bitutil.BytesForBits(int64(c.rows))
}

func (c *Chunk) openOffsets(validity, offsets []byte) bool {
	a, ok := openArray(arrow.PrimitiveTypes.Uint32, c.rows+1, offsets).(*array.Uint32)
	if !ok {
		return false
	}
	c.offsets = a.Uint32Values()
	return c.openValidity(validity) && c.offsets[0] == 0 && slices.IsSorted(c.offsets)
}

// openDictionary keeps the entries where they lie: only their null flags, if any, are on the heap.
func (c *Chunk) openDictionary(data []byte) bool {
	if h, _, err := splitChunk(data); err != nil || h.typ != c.typ || h.encoding > textEncoding || h.rows > MaxRows {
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
