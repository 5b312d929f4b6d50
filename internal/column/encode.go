package column

import (
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/bitutil"

	"github.com/gamay-db/gamay/internal/vector"
)

// An Effort says how hard Encode works to make a chunk small and quick to scan.
type Effort uint8

// The efforts.
const (
	Quick   Effort = iota // narrow integers only: for the log
	Keyed                 // dictionaries too; single rows stay readable with Chunk.Bytes
	Compact               // bulky text is also compressed
)

// Encode appends a flat vector to dst as a chunk, whose length is a multiple of 8.
func Encode(dst []byte, v *vector.Vector, effort Effort) []byte {
	h := header{typ: v.Type, rows: v.Len()}
	switch v.Type.Class() {
	case vector.IntClass:
		return encodeInts(dst, h, v)
	case vector.FloatClass:
		return encodeFloats(dst, h, v)
	case vector.ListClass:
		h.encoding = listEncoding
		w := beginVariable(dst, h, v)
		w.buffer(Encode(w.out, v.Elems.Slice(int(v.Offsets[0]), int(v.Offsets[h.rows])), min(effort, Keyed)))
		return w.out
	}
	text := v.Data[v.Offsets[0]:v.Offsets[h.rows]]
	bulky := effort == Compact && len(text) >= max(pageBytes, bulkyValueBytes*h.rows)
	if effort != Quick {
		// A dictionary is never compressed, so bulky values must repeat more to be worth one.
		most := h.rows / 2
		if bulky {
			most = h.rows / 16
		}
		if dict, codes, ok := buildDictionary(v, most); ok {
			return encodeDictionary(dst, h, dict, codes)
		}
	}
	if bulky {
		return encodePaged(dst, h, v)
	}
	h.encoding = textEncoding
	w := beginVariable(dst, h, v)
	w.buffer(append(w.out, text...))
	return w.out
}

func encodeInts(dst []byte, h header, v *vector.Vector) []byte {
	nulls := v.NullCount()
	least, most := bounds(v.Ints, v.Nulls)
	if h.rows > 1 && (nulls == h.rows || nulls == 0 && least == most) {
		return encodeConstant(dst, h, v)
	}
	h.encoding, h.base = packedEncoding, least
	appendValues := appendPacked[int64]
	switch span := uint64(most - least); {
	case span <= math.MaxUint8:
		h.width, appendValues = 1, appendPacked[uint8]
	case span <= math.MaxUint16:
		h.width, appendValues = 2, appendPacked[uint16]
	case span <= math.MaxUint32:
		h.width, appendValues = 4, appendPacked[uint32]
	default:
		h.width, h.base = 8, 0
	}
	w := beginChunk(dst, h)
	w.buffer(appendValidity(w.out, v))
	w.buffer(appendValues(w.out, v, h.base))
	return w.out
}

func appendPacked[T packedInteger](dst []byte, v *vector.Vector, base int64) []byte {
	dst, values := extend[T](dst, len(v.Ints))
	for i, x := range v.Ints {
		values[i] = T(x - base)
	}
	zeroNulls(values, v.Nulls)
	return dst
}

func encodeFloats(dst []byte, h header, v *vector.Vector) []byte {
	if h.rows > 1 && v.NullCount() == h.rows {
		return encodeConstant(dst, h, v)
	}
	h.encoding, h.width = floatEncoding, 8
	appendValues := appendFloats[float64]
	if v.Type == vector.Float {
		h.width, appendValues = 4, appendFloats[float32]
	}
	w := beginChunk(dst, h)
	w.buffer(appendValidity(w.out, v))
	w.buffer(appendValues(w.out, v))
	return w.out
}

func appendFloats[T float32 | float64](dst []byte, v *vector.Vector) []byte {
	dst, values := extend[T](dst, len(v.Floats))
	for i, x := range v.Floats {
		values[i] = T(x)
	}
	zeroNulls(values, v.Nulls)
	return dst
}

func encodeConstant(dst []byte, h header, v *vector.Vector) []byte {
	h.encoding = constantEncoding
	w := beginChunk(dst, h)
	w.buffer(Encode(w.out, v.Slice(0, 1), Quick))
	return w.out
}

// beginVariable writes what text and lists have in common: the header, validity and offsets.
func beginVariable(dst []byte, h header, v *vector.Vector) chunkWriter {
	w := beginChunk(dst, h)
	w.buffer(appendValidity(w.out, v))
	out, offsets := extend[uint32](w.out, len(v.Offsets))
	for i, offset := range v.Offsets {
		offsets[i] = offset - v.Offsets[0]
	}
	w.buffer(out)
	return w
}

func appendValidity(dst []byte, v *vector.Vector) []byte {
	if !slices.Contains(v.Nulls, true) {
		return dst
	}
	dst, bitmap := extend[uint8](dst, int(bitutil.BytesForBits(int64(len(v.Nulls)))))
	clear(bitmap)
	for i, null := range v.Nulls {
		bitmap[i/8] |= uint8(bit(!null)) << (i % 8)
	}
	return dst
}

// zeroNulls makes a chunk's bytes depend on its values alone.
func zeroNulls[T arrow.NumericType](values []T, nulls []bool) {
	for i, null := range nulls {
		if null {
			values[i] = 0
		}
	}
}

// extend lengthens dst by n values of T and returns them for the caller to fill.
func extend[T arrow.NumericType](dst []byte, n int) ([]byte, []T) {
	start, size := len(dst), n*len(arrow.GetBytes(make([]T, 1)))
	dst = slices.Grow(dst, size)[:start+size]
	return dst, arrow.GetData[T](dst[start:])
}
