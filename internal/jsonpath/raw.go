package jsonpath

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

// IsNull reports whether a raw value is absent or JSON's null.
func IsNull(raw []byte) bool { return len(raw) == 0 || raw[0] == 'n' }

// IsString reports whether a raw value is a string.
func IsString(raw []byte) bool { return len(raw) > 0 && raw[0] == '"' }

// IsObject reports whether a raw value is an object.
func IsObject(raw []byte) bool { return len(raw) > 0 && raw[0] == '{' }

// IsArray reports whether a raw value is an array.
func IsArray(raw []byte) bool { return len(raw) > 0 && raw[0] == '[' }

// IsNumber reports whether a raw value is a number.
func IsNumber(raw []byte) bool { return len(raw) > 0 && (raw[0] == '-' || raw[0]-'0' <= 9) }

// Members yields the raw name and value of each member of an object, or nil and each element of an array.
// Other values have none.
func Members(raw []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		for at := firstMember(raw); at > 0; {
			var name, value []byte
			if name, value, at = nextMember(raw, at); value == nil || !yield(name, value) {
				return
			}
		}
	}
}

func firstMember(raw []byte) int {
	if IsObject(raw) || IsArray(raw) {
		return skipSpace(raw, 1)
	}
	return 0
}

// nextMember returns a nil value at the closing bracket.
func nextMember(raw []byte, at int) (name, value []byte, next int) {
	if raw[0] == '{' && peek(raw, at) == '"' {
		end := skipString(raw, at)
		if end < 0 {
			return nil, nil, 0
		}
		name, at = raw[at:end], skipColon(raw, end)
	}
	end := skipValue(raw, at, math.MaxInt)
	if at < 0 || end < 0 {
		return nil, nil, 0
	}
	return name, raw[at:end], skipSpace(raw, skipSpace(raw, end)+1)
}

// Member returns the value of an object's member, or nil.
func Member(raw []byte, name string) (value []byte) {
	for key, candidate := range Members(raw) {
		if key != nil && StringEquals(key, name) {
			value = candidate
		}
	}
	return value
}

// StringEquals reports whether a raw value is a string that holds text.
func StringEquals(raw []byte, text string) bool {
	if !IsString(raw) || len(raw)-2 < len(text) {
		return false
	}
	if inner := raw[1 : len(raw)-1]; bytes.IndexByte(inner, '\\') < 0 {
		return string(inner) == text
	}
	return string(Unquote(make([]byte, 0, 64), raw)) == text
}

// Unquote appends the text of a raw string to dst. Half a surrogate pair becomes U+FFFD.
func Unquote(dst, raw []byte) []byte {
	dst, _ = unquote(dst, raw)
	return dst
}

// unquote also reports whether every surrogate had its other half.
func unquote(dst, raw []byte) (text []byte, paired bool) {
	rest, paired := raw[1:len(raw)-1], true
	for {
		at := bytes.IndexByte(rest, '\\')
		if at < 0 {
			return append(dst, rest...), paired
		}
		if len(rest)-at > 16 && rest[at+1] != 'u' {
			dst, rest = unquoteRun(append(dst, rest[:at]...), rest[at:])
			continue
		}
		dst = append(dst, rest[:at]...)
		c := rest[at+1]
		if rest = rest[at+2:]; c != 'u' {
			dst = append(dst, unescaped[c])
			continue
		}
		r := hexRune(rest)
		if rest = rest[4:]; utf16.IsSurrogate(r) {
			var low rune
			if bytes.HasPrefix(rest, []byte(`\u`)) {
				low = hexRune(rest[2:])
			}
			if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
				paired = false
			} else {
				rest = rest[6:]
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
}

// unquoteRun unescapes the start of text eight bytes at a time, which spares two calls for each quote of a document that
// is held in a string. It leaves \u and the last bytes to unquote. dst may have been written to past its new end.
func unquoteRun(dst, text []byte) (_, rest []byte) {
	at := len(dst)
	out := slices.Grow(dst, len(text))[:at+len(text)]
	for len(text) > 8 {
		w := binary.LittleEndian.Uint64(text)
		binary.LittleEndian.PutUint64(out[at:], w)
		plain := firstMarked((w ^ lowBits*'\\' - lowBits) &^ w & highBits)
		if at, text = at+int(plain), text[plain:]; plain == 8 {
			continue
		} else if text[1] == 'u' {
			break
		}
		out[at] = unescaped[text[1]]
		at, text = at+1, text[2:]
	}
	return out[:at], text
}

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

func hexRune(digits []byte) rune {
	r, _ := strconv.ParseUint(string(digits[:4]), 16, 16) // the scanner has checked them
	return rune(r)
}

// Compact appends a raw value to dst without the space between its tokens.
func Compact(dst, raw []byte) []byte {
	from := 0
	for i := 0; i < len(raw); {
		switch c := raw[i]; {
		case c == '"':
			if i = skipString(raw, i); i < 0 {
				i = len(raw)
			}
		case c <= ' ':
			dst = append(dst, raw[from:i]...)
			i++
			from = i
		default:
			i++
		}
	}
	return append(dst, raw[from:]...)
}

// view lends b as a string to a function that does not keep it.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
