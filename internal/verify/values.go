package verify

import (
	"bytes"
	"encoding/base64"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/gamay-db/gamay/internal/checksum"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/verify/compare"
)

// valueOf reads the exact text of a scalar. It fails for a source's value that the type cannot hold.
func valueOf(t vector.Type, text string) (vector.Value, error) {
	switch {
	case t == vector.Timestamp:
		micros, err := strconv.ParseInt(text, 10, 64)
		return vector.Value{Type: t, Int: micros}, err
	case t.Class() == vector.FloatClass:
		bits, err := strconv.ParseUint(text, 16, 64)
		return vector.Value{Type: t, Float: math.Float64frombits(bits)}, err
	}
	return vector.Parse(t, text)
}

// equal compares a source's text with a stored one. PostgreSQL cannot respell every document.
func (c *pair) equal(source, stored *string) bool {
	switch {
	case source == nil || stored == nil:
		return source == stored
	case c.Type == vector.JSON:
		return string(checksum.AppendJSON(nil, []byte(*source))) == *stored
	}
	return *source == *stored
}

func (p *plan) explain(source, stored compare.Row) (cells []compare.Cell) {
	for i, c := range p.pairs {
		if !c.equal(source.Values[i], stored.Values[i]) {
			a, b := excerpts(show(c.Type, source.Values[i]), show(c.Type, stored.Values[i]))
			cells = append(cells, compare.Cell{Column: c.Name, Source: a, Copy: b})
		}
	}
	return cells
}

// show spells an exact text for people.
func show(t vector.Type, text *string) string {
	switch {
	case text == nil:
		return "NULL"
	case t.IsList():
		return "[" + list(textsOf(*text), func(element string) string { return show(t.Elem(), &element) }) + "]"
	case t == vector.String:
		return strconv.Quote(*text)
	case t == vector.JSON:
		return string(checksum.AppendJSON(nil, []byte(*text)))
	}
	if value, err := valueOf(t, *text); err == nil {
		return value.String()
	}
	return *text
}

// excerpts cuts two long texts down to where they part.
func excerpts(a, b string) (string, string) {
	const lead, width = 20, 80
	from := 0
	for from < min(len(a), len(b)) && a[from] == b[from] {
		from++
	}
	if from -= lead; from < 0 || max(len(a), len(b)) <= width {
		from = 0
	}
	cut := func(text string) string {
		start, end := from, min(from+width, len(text))
		for start > 0 && !utf8.RuneStart(text[start]) {
			start--
		}
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end++
		}
		var excerpt bytes.Buffer
		if start > 0 {
			excerpt.WriteString("...")
		}
		if excerpt.WriteString(text[start:end]); end < len(text) {
			excerpt.WriteString("...")
		}
		return excerpt.String()
	}
	return cut(a), cut(b)
}

// appendField writes an exact text as the JSON that a column of its type reads back, with bytes in base64. What the
// column cannot hold is passed on, for it to reject.
func appendField(dst []byte, t vector.Type, text *string) []byte {
	switch {
	case text == nil:
		return append(dst, "null"...)
	case t.IsList():
		return append(dst, "["+list(textsOf(*text), func(element string) string { return string(appendField(nil, t.Elem(), &element)) })+"]"...)
	case t == vector.String || t == vector.JSON:
		return vector.AppendJSONString(dst, *text)
	}
	switch value, err := valueOf(t, *text); {
	case err != nil:
		return vector.AppendJSONString(dst, *text)
	case t == vector.Timestamp:
		return append(dst, *text+"e-3"...)
	case t == vector.Bytes:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), []byte(value.Text)), '"')
	default:
		return vector.Of(t, value).FormatJSON(dst, 0)
	}
}
