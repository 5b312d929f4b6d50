package delta

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/gamay-db/gamay/internal/vector"
)

// State holds a row as bytes, value after value. A value starts with a varint that is 0 for null, and else one more
// than its length: in bytes of a zigzag integer, a float or a text, or in elements of a list. None of it is stored.

// An equality says which rows get the same bytes.
type equality bool

const (
	identical equality = false // those that no expression can tell apart
	equal     equality = true  // those that SQL calls equal: 0 and -0 too
)

func (q equality) appendRow(dst []byte, columns []*vector.Vector, row int) []byte {
	for _, v := range columns {
		dst = q.appendValue(dst, v, row)
	}
	return dst
}

func (q equality) appendValue(dst []byte, v *vector.Vector, i int) []byte {
	if v, i = v.At(i); len(v.Nulls) > 0 && v.Nulls[i] {
		return append(dst, 0)
	}
	switch v.Type.Class() {
	case vector.IntClass:
		x := v.Ints[i]
		return appendWord(dst, uint64(x<<1^x>>63))
	case vector.FloatClass:
		x := v.Floats[i]
		if math.IsNaN(x) {
			x = math.NaN()
		} else if q == equal && x == 0 {
			x = 0
		}
		return appendWord(dst, bits.ReverseBytes64(math.Float64bits(x))) // round numbers end in zeros
	case vector.TextClass:
		text := v.Bytes(i)
		return append(binary.AppendUvarint(dst, uint64(len(text))+1), text...)
	}
	from, to := int(v.Offsets[i]), int(v.Offsets[i+1])
	dst = binary.AppendUvarint(dst, uint64(to-from)+1)
	for ; from < to; from++ {
		dst = q.appendValue(dst, v.Elems, from)
	}
	return dst
}

func appendWord(dst []byte, word uint64) []byte {
	size := (bits.Len64(word) + 7) / 8
	dst = binary.LittleEndian.AppendUint64(append(dst, byte(size+1)), word)
	return dst[:len(dst)-8+size]
}

// decodeRow appends a row's values to flat columns.
func decodeRow(columns []*vector.Vector, row []byte) {
	for _, v := range columns {
		row = decodeValue(v, row)
	}
}

func decodeValue(v *vector.Vector, src []byte) (rest []byte) {
	head, n := binary.Uvarint(src)
	if src = src[n:]; head == 0 {
		v.AppendNull()
		return src
	}
	size := int(head - 1)
	switch v.Type.Class() {
	case vector.IntClass:
		word := readWord(src[:size])
		v.AppendInt(int64(word>>1) ^ -int64(word&1))
	case vector.FloatClass:
		v.AppendFloat(math.Float64frombits(bits.ReverseBytes64(readWord(src[:size]))))
	case vector.TextClass:
		v.AppendBytes(src[:size])
	default:
		for range size {
			src = decodeValue(v.Elems, src)
		}
		v.EndList()
		return src
	}
	return src[size:]
}

func readWord(src []byte) (word uint64) {
	for i, b := range src {
		word |= uint64(b) << (8 * i & 63)
	}
	return word
}

// appendOwner starts the bytes of a row that belongs to a group or a join key.
func appendOwner(dst []byte, owner uint32) []byte { return binary.AppendUvarint(dst, uint64(owner)) }

// withoutOwner returns what follows the owner.
func withoutOwner(owned []byte) []byte {
	_, n := binary.Uvarint(owned)
	return owned[n:]
}
