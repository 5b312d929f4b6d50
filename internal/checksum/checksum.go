// Package checksum gives each value one exact text, and each row a checksum of those texts.
//
// Both are chosen so that plain PostgreSQL can compute the same in SQL, which is how a table is compared with its source
// without either sending its rows. Two values of one type have the same text only if they are equal:
//
//	BOOLEAN, INT, LONG, STRING, UUID  as a query shows them
//	BIG_DECIMAL                       without an exponent or trailing zeros
//	BYTES                             hex digits
//	TIMESTAMP                         microseconds since 1970
//	FLOAT, DOUBLE                     the 16 hex digits of the DOUBLE's bits
//	JSON                              as jsonb prints it
//	an array, or a row                a JSON array of its elements' texts, without spaces
//
// A checksum is the first 63 bits of the SHA-256 of a row's text. SQL has both, so neither ever changes.
package checksum

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math"
	"strconv"

	"github.com/gamay-db/gamay/internal/vector"
)

// AppendText appends the exact text of row i, which is not null.
func AppendText(dst []byte, v *vector.Vector, i int) []byte {
	flat, at := v.At(i)
	switch t := v.Type; {
	case t.IsList():
		var list Row
		for e := flat.Offsets[at]; e < flat.Offsets[at+1]; e++ {
			list.Add(flat.Elems, int(e))
		}
		return append(dst, list.end()...)
	case t == vector.Timestamp:
		return strconv.AppendInt(dst, flat.Ints[at], 10)
	case t.Class() == vector.FloatClass:
		x := flat.Floats[at]
		if x == 0 {
			x = 0 // not -0
		}
		var bits [8]byte
		binary.BigEndian.PutUint64(bits[:], math.Float64bits(x))
		return hex.AppendEncode(dst, bits[:])
	case t == vector.JSON || t == vector.Variant:
		return AppendJSON(dst, flat.Bytes(at))
	}
	return v.Format(dst, i)
}

// A Row collects values for a checksum. The zero Row is empty.
type Row struct{ text, value []byte }

// Add appends row i of a vector, which may be null.
func (r *Row) Add(v *vector.Vector, i int) {
	if r.text = append(r.text, ','); v.IsNull(i) {
		r.text = append(r.text, "null"...)
		return
	}
	r.value = AppendText(r.value[:0], v, i)
	r.text = appendQuoted(r.text, r.value)
}

// Sum returns the checksum, which is never negative, and empties the row.
func (r *Row) Sum() int64 {
	digest := sha256.Sum256(r.end())
	return int64(binary.BigEndian.Uint64(digest[:]) >> 1)
}

// end empties the row, and lends its text until the next Add.
func (r *Row) end() []byte {
	if len(r.text) == 0 {
		r.text = append(r.text, ',')
	}
	r.text[0] = '['
	text := append(r.text, ']') //nolint:gocritic // the next line keeps it
	r.text = text[:0]
	return text
}
