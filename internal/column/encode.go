package column

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/bitutil"

	"github.com/gamay-db/gamay/internal/vector"
)

// An Effort says how hard Encode works to make a chunk small and quick to scan.
type Effort uint8

// The efforts.
const (
	Quick    Effort = iota // narrow integers only: for the log
	Keyed                  // every encoding that leaves single rows readable with Chunk.Bytes
	Compact                // bulky text is also compressed
	Thorough               // and so is other text, which takes longer than ingest can spare
)

// Encode appends a flat vector to dst as a chunk, whose length is a multiple of 8.
func Encode(dst []byte, v *vector.Vector, effort Effort) []byte {
	h := header{typ: v.Type, rows: v.Len()}
	switch v.Type.Class() {
	case vector.IntClass:
		return encodeInts(dst, h, v, effort)
	case vector.FloatClass:
		return encodeFloats(dst, h, v, effort)
	case vector.ListClass:
		h.encoding = listEncoding
		w := beginVariable(dst, h, v)
		w.buffer(Encode(w.out, v.Elems.Slice(int(v.Offsets[0]), int(v.Offsets[h.rows])), min(effort, Keyed)))
		return w.out
	}
	return encodeText(dst, h, v, effort)
}

func encodeText(dst []byte, h header, v *vector.Vector, effort Effort) []byte {
	text := v.Data[v.Offsets[0]:v.Offsets[h.rows]]
	bulky := effort >= Compact && len(text) >= max(pageBytes, bulkyValueBytes*h.rows)
	if effort != Quick {
		// A dictionary is never compressed, so long values must repeat more to be worth one.
		most := h.rows / 2
		if bulky {
			most = h.rows / 16
		} else if effort == Thorough && len(text) >= max(symbolsFrom, longValueBytes*h.rows) {
			most = h.rows / 8
		}
		if dict, codes, ok := buildDictionary(v, most); ok {
			return encodeDictionary(dst, h, dict, codes)
		}
	}
	if bulky {
		return encodePaged(dst, h, v)
	}
	if effort == Thorough && len(text) >= symbolsFrom && h.rows <= MaxRows {
		var ok bool
		if dst, ok = encodeSymbols(dst, h, v, (len(text)+4*h.rows)*3/4); ok {
			return dst
		}
		h.base = symbolsFailed
	}
	h.encoding = textEncoding
	w := beginVariable(dst, h, v)
	w.buffer(append(w.out, text...))
	return w.out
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

// extend lengthens dst by n values of T and returns them for the caller to fill.
func extend[T arrow.NumericType](dst []byte, n int) ([]byte, []T) {
	start, size := len(dst), n*len(arrow.GetBytes(make([]T, 1)))
	dst = slices.Grow(dst, size)[:start+size]
	return dst, arrow.GetData[T](dst[start:])
}
