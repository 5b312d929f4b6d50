package jsontext

import (
	"bytes"

	"github.com/gamay-db/gamay/internal/jsonpath"
)

// AppendString appends text as a string. Bytes that are not UTF-8 stay as they are, so that a column rejects them
// instead of storing something else.
func AppendString[T ~string | ~[]byte](dst []byte, text T) []byte {
	const hexDigits = "0123456789abcdef"
	dst = append(dst, '"')
	start := 0
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"' || c == '\\':
			dst, start = append(append(dst, text[start:i]...), '\\', c), i+1
		case c < ' ':
			dst, start = append(append(dst, text[start:i]...), '\\', 'u', '0', '0', hexDigits[c>>4], hexDigits[c&15]), i+1
		}
	}
	return append(append(dst, text[start:]...), '"')
}

// Separate appends a comma, unless dst ends with the opening of an object or array.
func Separate(dst []byte) []byte {
	if last := dst[len(dst)-1]; last == '{' || last == '[' {
		return dst
	}
	return append(dst, ',')
}

// AppendName starts a member of the object that is open at the end of dst.
func AppendName[T ~string | ~[]byte](dst []byte, name T) []byte {
	return append(AppendString(Separate(dst), name), ':')
}

// AppendRawName is AppendName for a name that is a JSON string already.
func AppendRawName(dst, name []byte) []byte { return append(append(Separate(dst), name...), ':') }

// Text returns the text of a raw string, which may be part of raw, and nil for any other value.
func Text(raw []byte) []byte {
	switch {
	case !jsonpath.IsString(raw):
		return nil
	case bytes.IndexByte(raw, '\\') < 0:
		return raw[1 : len(raw)-1]
	}
	return jsonpath.Unquote(nil, raw)
}
