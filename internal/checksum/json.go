package checksum

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/gamay-db/gamay/internal/jsonpath"
)

// AppendJSON appends a document as PostgreSQL's jsonb prints it: with one spelling for spaces, escapes and exponents,
// and members by the length and then the bytes of their names, of which the last of two equal ones counts. Text that is
// not JSON is appended as it is.
func AppendJSON(dst, document []byte) []byte {
	if jsonpath.Validate(document) != nil {
		return append(dst, document...)
	}
	return appendValue(dst, bytes.TrimSpace(document))
}

func appendValue(dst, raw []byte) []byte {
	switch {
	case jsonpath.IsObject(raw):
		return appendObject(dst, raw)
	case jsonpath.IsArray(raw):
		separator := ""
		dst = append(dst, '[')
		for _, element := range jsonpath.Members(raw) {
			dst, separator = appendValue(append(dst, separator...), element), ", "
		}
		return append(dst, ']')
	case jsonpath.IsString(raw):
		return appendQuoted(dst, unquoted(raw))
	case jsonpath.IsNumber(raw):
		return appendNumber(dst, raw)
	}
	return append(dst, raw...)
}

func appendObject(dst, raw []byte) []byte {
	type member struct{ name, value []byte }
	members := make([]member, 0, 8)
	for name, value := range jsonpath.Members(raw) {
		members = append(members, member{unquoted(name), value})
	}
	slices.SortStableFunc(members, func(a, b member) int {
		return cmp.Or(cmp.Compare(len(a.name), len(b.name)), bytes.Compare(a.name, b.name))
	})
	separator := ""
	dst = append(dst, '{')
	for i, m := range members {
		if i+1 == len(members) || !bytes.Equal(m.name, members[i+1].name) {
			dst = appendQuoted(append(dst, separator...), m.name)
			dst, separator = appendValue(append(dst, ": "...), m.value), ", "
		}
	}
	return append(dst, '}')
}

func unquoted(raw []byte) []byte {
	if bytes.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1]
	}
	return jsonpath.Unquote(nil, raw)
}

// widestExponent is past every float's, and keeps a few bytes from becoming many digits.
const widestExponent = 400

// appendNumber keeps trailing zeros, as jsonb does, and writes no exponent and no negative zero.
func appendNumber(dst, raw []byte) []byte {
	if bytes.ContainsAny(raw, "eE") || bytes.HasPrefix(raw, []byte("-0")) {
		if number, err := decimal.NewFromString(string(raw)); err == nil && number.Exponent() >= -widestExponent && number.Exponent() <= widestExponent {
			return append(dst, number.StringFixed(max(0, -number.Exponent()))...)
		}
	}
	return append(dst, raw...)
}

var shortEscapes = [' ']byte{'\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}

// appendQuoted writes a JSON string with the very escapes that PostgreSQL chooses.
func appendQuoted(dst, text []byte) []byte {
	const hexDigits = "0123456789abcdef"
	dst = append(dst, '"')
	for _, c := range text {
		switch {
		case c == '"' || c == '\\':
			dst = append(dst, '\\', c)
		case c >= ' ':
			dst = append(dst, c)
		case shortEscapes[c] != 0:
			dst = append(dst, '\\', shortEscapes[c])
		default:
			dst = append(dst, '\\', 'u', '0', '0', hexDigits[c>>4], hexDigits[c&15])
		}
	}
	return append(dst, '"')
}
