package vector

import (
	"bytes"
	"encoding/hex"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
)

// Format appends row i, which is not null, as Pinot writes it in text. Parse reads a scalar back.
func (v *Vector) Format(dst []byte, i int) []byte {
	t := v.Type
	if t.IsList() {
		return v.FormatJSON(dst, i)
	}
	v, i = v.At(i)
	switch t {
	case Bool:
		return strconv.AppendBool(dst, v.Ints[i] != 0)
	case Null, Int, Long:
		return strconv.AppendInt(dst, v.Ints[i], 10)
	case Timestamp:
		return formatTimestamp(dst, v.Ints[i])
	case Float:
		return formatFloat(dst, v.Floats[i], 32)
	case Double:
		return formatFloat(dst, v.Floats[i], 64)
	case Decimal:
		return formatDecimal(dst, v.Bytes(i))
	case Bytes:
		return hex.AppendEncode(dst, v.Bytes(i))
	case UUID:
		return append(dst, uuid.UUID(v.Bytes(i)).String()...)
	}
	return append(dst, v.Bytes(i)...)
}

// FormatJSON appends row i as a cell of Pinot's query response.
func (v *Vector) FormatJSON(dst []byte, i int) []byte {
	t := v.Type
	flat, at := v.At(i)
	switch {
	case flat.IsNull(at):
		return append(dst, "null"...)
	case t.IsList():
		dst = append(dst, '[')
		for e := flat.Offsets[at]; e < flat.Offsets[at+1]; e++ {
			if e > flat.Offsets[at] {
				dst = append(dst, ',')
			}
			dst = flat.Elems.FormatJSON(dst, int(e))
		}
		return append(dst, ']')
	case t == String || t == JSON || t == Variant:
		return AppendJSONString(dst, flat.Text(at))
	case t == Bool || t.IsInteger() || t.Class() == FloatClass && isFinite(flat.Floats[at]):
		return v.Format(dst, i)
	}
	return append(v.Format(append(dst, '"'), i), '"')
}

// AppendJSONFloat appends a float of 32 or 64 bits as a message would carry it. What JSON has no number for is quoted,
// as Kafka Connect does.
func AppendJSONFloat(dst []byte, x float64, bits int) []byte {
	switch {
	case math.IsNaN(x):
		return append(dst, `"NaN"`...)
	case math.IsInf(x, 1):
		return append(dst, `"Infinity"`...)
	case math.IsInf(x, -1):
		return append(dst, `"-Infinity"`...)
	case x == 0 || math.Abs(x) >= 1e-6 && math.Abs(x) < 1e21:
		return strconv.AppendFloat(dst, x, 'f', -1, bits)
	}
	return strconv.AppendFloat(dst, x, 'e', -1, bits)
}

// AppendJSONString appends text as a JSON string. Bytes that are not UTF-8 become U+FFFD.
func AppendJSONString(dst []byte, text string) []byte {
	const hexDigits = "0123456789abcdef"
	dst = append(dst, '"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			dst = append(dst, '\\', byte(r))
		case r == '\n':
			dst = append(dst, '\\', 'n')
		case r == '\r':
			dst = append(dst, '\\', 'r')
		case r == '\t':
			dst = append(dst, '\\', 't')
		case r < ' ':
			dst = append(dst, '\\', 'u', '0', '0', hexDigits[r>>4], hexDigits[r&15])
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return append(dst, '"')
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// formatTimestamp follows java.sql.Timestamp: the fraction has no trailing zeros, but at least one digit.
func formatTimestamp(dst []byte, micros int64) []byte {
	at := time.UnixMicro(micros).UTC()
	year, month, day := at.Date()
	if year < 0 || year > 9999 {
		dst = at.AppendFormat(dst, time.DateTime)
	} else { // which spares reading the layout for each value
		hour, minute, second := at.Clock()
		dst = appendPair(appendPair(dst, year/100), year%100)
		dst = appendPair(append(appendPair(append(dst, '-'), int(month)), '-'), day)
		dst = appendPair(append(appendPair(append(appendPair(append(dst, ' '), hour), ':'), minute), ':'), second)
	}
	fraction := at.Nanosecond() / 1000
	dst = appendPair(appendPair(appendPair(append(dst, '.'), fraction/10000), fraction/100%100), fraction%100)
	for dst[len(dst)-1] == '0' && dst[len(dst)-2] != '.' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

func appendPair(dst []byte, n int) []byte { return append(dst, '0'+byte(n/10), '0'+byte(n%10)) }

// formatFloat follows Java: 5.0, 1.7E12, Infinity.
func formatFloat(dst []byte, x float64, bits int) []byte {
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return append(dst, "NaN"...)
	case math.IsInf(x, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(x, -1):
		return append(dst, "-Infinity"...)
	case size == 0 || size >= 1e-3 && size < 1e7:
		return withPoint(strconv.AppendFloat(dst, x, 'f', -1, bits), len(dst))
	}
	var scratch [32]byte
	mantissa, exponent, _ := bytes.Cut(strconv.AppendFloat(scratch[:0], x, 'e', -1, bits), []byte("e"))
	dst = append(withPoint(append(dst, mantissa...), len(dst)), 'E')
	if exponent[0] == '-' {
		dst = append(dst, '-')
	}
	return append(dst, bytes.TrimLeft(exponent[1:], "0")...)
}

func withPoint(dst []byte, start int) []byte {
	if bytes.IndexByte(dst[start:], '.') < 0 {
		return append(dst, ".0"...)
	}
	return dst
}
