package jsonpath

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gamay-db/gamay/internal/vector"
)

var (
	errRange      = errors.New("out of range")
	errFraction   = errors.New("not a whole number")
	errTooFine    = errors.New("finer than a microsecond")
	errNotUTF8    = errors.New("not valid UTF-8")
	errMany       = errors.New("more than one value")
	errWantString = errors.New("not a string")
	errWantTime   = errors.New("not a number or a string")
)

// AppendAs adds a raw value, converted to dst's type, to the flat vector dst. nil and null give NULL.
// On an error dst is as it was.
//
// The rules are Pinot's, except that nothing is cut: a number that is out of range, or has a fraction that an
// integer type would lose, is an error. A number is epoch milliseconds to a TIMESTAMP. An object or array is its
// compact text to a STRING or JSON; to other scalar types it is its only value, or NULL if it is empty.
// A list takes a scalar as one element, and drops null elements.
func AppendAs(dst *vector.Vector, raw []byte) error {
	switch t := dst.Type; {
	case t.IsInteger():
		if x, ok := parseDigits(raw); ok && (t == vector.Long || x <= math.MaxInt32) {
			dst.AppendInt(x)
			return nil
		}
	case t == vector.String:
		if IsString(raw) && isPlainASCII(raw) {
			dst.AppendBytes(raw[1 : len(raw)-1])
			return nil
		}
	case t == vector.Double && IsNumber(raw):
		if x, err := parseFloat(raw, t); err == nil {
			dst.AppendFloat(x)
			return nil
		}
	case t.IsList() && !IsNull(raw):
		return appendList(dst, raw)
	}
	present, err := appendScalar(dst, raw)
	if !present && err == nil {
		dst.AppendNull()
	}
	return err
}

// isPlainASCII reports whether a raw string is short and is its own text. Longer ones are better served by the
// standard library's vector instructions.
func isPlainASCII(raw []byte) bool {
	if len(raw) > 32 {
		return false
	}
	for ; len(raw) >= 8; raw = raw[8:] {
		if w := binary.LittleEndian.Uint64(raw); (w|(w^lowBits*'\\'-lowBits))&highBits != 0 {
			return false
		}
	}
	for _, c := range raw {
		if c >= utf8.RuneSelf || c == '\\' {
			return false
		}
	}
	return true
}

func appendList(dst *vector.Vector, raw []byte) (err error) {
	if IsArray(raw) || IsObject(raw) && !takesJSONText(dst.Elems.Type) {
		for _, element := range Members(raw) {
			if _, err = appendScalar(dst.Elems, element); err != nil {
				break
			}
		}
	} else {
		_, err = appendScalar(dst.Elems, raw)
	}
	if err != nil {
		dst.Truncate(dst.Len())
		return err
	}
	dst.EndList()
	return nil
}

func takesJSONText(t vector.Type) bool {
	return t == vector.String || t == vector.JSON || t == vector.Variant
}

// appendScalar adds nothing for a null.
func appendScalar(dst *vector.Vector, raw []byte) (present bool, err error) {
	if IsNull(raw) {
		return false, nil
	}
	switch first := raw[0]; {
	case first == '"' && dst.Type != vector.Variant:
		return true, appendString(dst, raw)
	case takesJSONText(dst.Type):
		if !utf8.Valid(raw) {
			return false, cannotRead(raw, dst.Type, errNotUTF8)
		}
		dst.Data = Compact(dst.Data, raw)
		dst.EndText()
	case first == '{' || first == '[':
		return appendOnlyValue(dst, raw)
	case first == 't' || first == 'f':
		err = appendBool(dst, first == 't')
	default:
		err = appendNumber(dst, raw)
	}
	if err != nil {
		return false, cannotRead(raw, dst.Type, err)
	}
	return true, nil
}

func appendOnlyValue(dst *vector.Vector, raw []byte) (present bool, err error) {
	for IsArray(raw) || IsObject(raw) {
		_, only, next := nextMember(raw, firstMember(raw))
		if only != nil && next < len(raw) {
			return false, cannotRead(raw, dst.Type, errMany)
		}
		raw = only
	}
	return appendScalar(dst, raw)
}

func appendString(dst *vector.Vector, raw []byte) error {
	if dst.Type == vector.String || dst.Type == vector.JSON {
		data, paired := unquote(dst.Data, raw)
		text := data[len(dst.Data):]
		if !paired || !utf8.Valid(text) {
			return cannotRead(raw, dst.Type, errNotUTF8)
		}
		if dst.Type == vector.JSON {
			if Validate(text) != nil { // or only nested deeply
				return dst.AppendParsed(string(text))
			}
			if hasSpace(text) {
				data = Compact(data[:len(dst.Data)], text) // in place: it never writes ahead of what it has read
			}
		}
		dst.Data = data
		dst.EndText()
		return nil
	}
	text, paired := raw[1:len(raw)-1], true
	if bytes.IndexByte(text, '\\') >= 0 {
		text, paired = unquote(make([]byte, 0, len(raw)), raw)
	}
	if !paired || !utf8.Valid(text) {
		return cannotRead(raw, dst.Type, errNotUTF8)
	}
	return dst.AppendParsed(view(text))
}

// hasSpace reports whether text has a byte that Compact could drop.
func hasSpace(text []byte) bool {
	for ; len(text) >= 8; text = text[8:] {
		if w := binary.LittleEndian.Uint64(text); (w-lowBits*0x21)&^w&highBits != 0 {
			return true
		}
	}
	return slices.ContainsFunc(text, IsSpace)
}

var zeroAndOne = []byte("01")

func appendBool(dst *vector.Vector, truth bool) error {
	switch {
	case dst.Type == vector.Timestamp:
		return errWantTime
	case truth:
		return appendNumber(dst, zeroAndOne[1:])
	}
	return appendNumber(dst, zeroAndOne[:1])
}

func cannotRead(raw []byte, t vector.Type, cause error) error {
	return fmt.Errorf("cannot read %s as %s: %w", Excerpt(raw), t, cause)
}

// Excerpt returns the start of a raw value, for an error message.
func Excerpt(raw []byte) string {
	const most = 60
	if len(raw) > most {
		return strings.ToValidUTF8(string(raw[:most]), "\uFFFD") + "..."
	}
	return strings.ToValidUTF8(string(raw), "\uFFFD")
}
