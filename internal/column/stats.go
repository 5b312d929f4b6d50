package column

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/gamay-db/gamay/internal/simd"
	"github.com/gamay-db/gamay/internal/vector"
)

// longestBound keeps footers small: a chunk whose least or greatest text is longer has no bounds.
const longestBound = 64

var errMalformedStats = errors.New("malformed column statistics")

// Stats summarise a chunk, so that a scan can pass it over unread.
type Stats struct {
	Nulls int
	// Min and Max enclose every value that is not null, if Bounded is true.
	Min, Max vector.Value
	Bounded  bool
}

// StatsOf summarises a flat vector.
func StatsOf(v *vector.Vector) Stats {
	s := Stats{Nulls: v.NullCount(), Min: vector.Value{Type: v.Type}, Max: vector.Value{Type: v.Type}}
	if s.Nulls == v.Len() {
		return s
	}
	switch v.Type.Class() {
	case vector.IntClass:
		if s.Nulls == 0 {
			s.Min.Int, s.Max.Int = simd.MinMax(v.Ints)
		} else {
			s.Min.Int, s.Max.Int = bounds(v.Ints, v.Nulls)
		}
		s.Bounded = true
	case vector.FloatClass:
		s.Min.Float, s.Max.Float = bounds(v.Floats, v.Nulls)
		s.Bounded = !math.IsNaN(s.Max.Float)
	case vector.TextClass:
		least, most := textBounds(v)
		if s.Bounded = max(len(least), len(most)) <= longestBound; s.Bounded {
			s.Min.Text, s.Max.Text = string(least), string(most)
		}
	case vector.ListClass:
	}
	return s
}

// Append appends the stored form: the nulls as a uvarint, a byte that is 1 if bounds follow, and then the least
// and the greatest value, as 8 little-endian bytes each for numbers and a length byte and the bytes for text.
func (s Stats) Append(dst []byte) []byte {
	dst = append(binary.AppendUvarint(dst, uint64(s.Nulls)), byte(bit(s.Bounded)))
	if !s.Bounded {
		return dst
	}
	for _, bound := range []vector.Value{s.Min, s.Max} {
		switch bound.Type.Class() {
		case vector.IntClass:
			dst = binary.LittleEndian.AppendUint64(dst, uint64(bound.Int))
		case vector.FloatClass:
			dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(bound.Float))
		default:
			dst = append(append(dst, byte(len(bound.Text))), bound.Text...)
		}
	}
	return dst
}

// ReadStats reads what Append wrote for a column of type t, and returns the bytes after it.
func ReadStats(t vector.Type, data []byte) (Stats, []byte, error) {
	nulls, n := binary.Uvarint(data)
	if n <= 0 || n == len(data) || nulls > math.MaxInt32 {
		return Stats{}, nil, errMalformedStats
	}
	s := Stats{Nulls: int(nulls), Min: vector.Value{Type: t}, Max: vector.Value{Type: t}, Bounded: data[n] == 1}
	data = data[n+1:]
	if !s.Bounded {
		return s, data, nil
	}
	for _, bound := range []*vector.Value{&s.Min, &s.Max} {
		switch class := t.Class(); {
		case class == vector.IntClass && len(data) >= 8:
			bound.Int, data = int64(binary.LittleEndian.Uint64(data)), data[8:]
		case class == vector.FloatClass && len(data) >= 8:
			bound.Float, data = math.Float64frombits(binary.LittleEndian.Uint64(data)), data[8:]
		case class == vector.TextClass && len(data) > 0 && len(data) > int(data[0]):
			bound.Text, data = string(data[1:1+int(data[0])]), data[1+int(data[0]):]
		default:
			return Stats{}, nil, errMalformedStats
		}
	}
	return s, data, nil
}

// bounds returns the least and greatest value that is not null, or zeros. A NaN among them makes both NaN.
func bounds[T cmp.Ordered](values []T, nulls []bool) (least, most T) {
	first := 0
	if len(nulls) > 0 {
		first = slices.Index(nulls, false)
	}
	if first < 0 || len(values) == 0 {
		return least, most
	}
	least, most = values[first], values[first]
	if len(nulls) == 0 {
		for _, x := range values {
			least, most = min(least, x), max(most, x)
		}
	}
	for i, null := range nulls {
		if !null {
			least, most = min(least, values[i]), max(most, values[i])
		}
	}
	return least, most
}

func textBounds(v *vector.Vector) (least, most []byte) {
	seen := false
	for i := range v.Len() {
		switch value := v.Bytes(i); {
		case v.IsNull(i):
		case !seen:
			least, most, seen = value, value, true
		case string(value) < string(least):
			least = value
		case string(value) > string(most):
			most = value
		}
	}
	return least, most
}
