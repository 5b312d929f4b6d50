package pg

import (
	"bytes"
	"strconv"
	"time"

	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/vector"
)

// Infinite times are stored as they are when Debezium sends them: beyond every real one. These are milliseconds.
const endOfTime, startOfTime = "9223372036825200000e-3", "-9223372036832400000e-3"

// AppendJSON appends what a column reads for a value's text, which is nil for a null. A text that makes no sense is
// passed on as a string, for the column to reject. jsonpath.AppendAs takes the result, but for NaN: that is a null to
// a number's column, as it is when Debezium sends it.
func (t *Type) AppendJSON(dst, text []byte) []byte {
	if text == nil {
		return append(dst, "null"...)
	}
	switch t.kind {
	case asBool:
		return strconv.AppendBool(dst, string(text) == "t")
	case asNumber:
		if jsonpath.IsNumber(text) && jsonpath.Validate(text) == nil {
			return append(dst, text...)
		}
	case asMoney:
		return appendMoney(dst, text, t.scale)
	case asTime:
		return appendTime(dst, text)
	case asBytes:
		text = bytes.TrimPrefix(text, []byte(`\x`))
	case asArray:
		if list, ok := t.appendArray(dst, text); ok && jsonpath.Validate(list[len(dst):]) == nil {
			return list
		}
	}
	return appendString(dst, text)
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func needsEscapes(text []byte) bool {
	for _, c := range text {
		if c < ' ' || c == '"' || c == '\\' {
			return true
		}
	}
	return false
}

func appendString(dst, text []byte) []byte {
	if needsEscapes(text) {
		return vector.AppendJSONString(dst, string(text))
	}
	return append(append(append(dst, '"'), text...), '"')
}

// appendMoney goes by the digits alone, since each locale has its own marks.
func appendMoney(dst, text []byte, scale int) []byte {
	if bytes.ContainsAny(text, "-(−") {
		dst = append(dst, '-')
	}
	digits := bytes.Repeat([]byte{'0'}, scale+1)
	for _, c := range text {
		if isDigit(c) {
			digits = append(digits, c)
		}
	}
	point := len(digits) - scale
	dst = append(append(dst, bytes.TrimLeft(digits[:point-1], "0")...), digits[point-1])
	if scale > 0 {
		dst = append(append(dst, '.'), digits[point:]...)
	}
	return dst
}

// appendTime writes ISO 8601 for the years 1 to 9999, and else milliseconds since 1970.
func appendTime(dst, text []byte) []byte {
	switch string(text) {
	case "infinity":
		return append(dst, endOfTime...)
	case "-infinity":
		return append(dst, startOfTime...)
	}
	plain, beforeChrist := bytes.CutSuffix(text, []byte(" BC"))
	plain = bytes.TrimSuffix(plain, []byte("+00"))
	date, clock, hasClock := bytes.Cut(plain, []byte(" "))
	switch {
	case beforeChrist || len(date) != len(time.DateOnly) || needsEscapes(plain):
	case hasClock:
		return append(append(append(append(append(dst, '"'), date...), 'T'), clock...), `Z"`...)
	default:
		return appendString(dst, date)
	}
	digits, rest, _ := bytes.Cut(plain, []byte("-"))
	year, err := strconv.Atoi(string(digits))
	layout := time.DateOnly
	if hasClock {
		layout = time.DateTime
	}
	const leapYear, farthestYear = 2000, 290_000 // microseconds overflow soon after
	at, errRest := time.Parse(layout, "2000-"+string(rest))
	if err != nil || errRest != nil || year > farthestYear {
		return appendString(dst, text)
	}
	if beforeChrist {
		year = 1 - year
	}
	return append(strconv.AppendInt(dst, at.AddDate(year-leapYear, 0, 0).UnixMicro(), 10), "e-3"...)
}

// appendArray reads {{1,NULL},{"a \"b\"",c}}, perhaps after bounds such as [0:1]=, which are dropped.
func (t *Type) appendArray(dst, text []byte) ([]byte, bool) {
	start := bytes.IndexByte(text, '{')
	if start < 0 {
		return nil, false
	}
	element := []byte{}
	for i := start; i < len(text); i++ {
		switch text[i] {
		case '{':
			dst = append(dst, '[')
		case '}':
			dst = append(dst, ']')
		case t.delimiter:
			dst = append(dst, ',')
		case '"':
			for element, i = element[:0], i+1; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' && i+1 < len(text) {
					i++
				}
				element = append(element, text[i])
			}
			dst = t.element.appendElement(dst, element)
		default:
			from := i
			for i+1 < len(text) && text[i+1] != t.delimiter && text[i+1] != '}' {
				i++
			}
			if word := text[from : i+1]; string(word) == "NULL" {
				dst = append(dst, "null"...)
			} else {
				dst = t.element.appendElement(dst, word)
			}
		}
	}
	return dst, true
}

func (t *Type) appendElement(dst, text []byte) []byte {
	switch {
	case t.kind == asJSON: // a document in a string is unwrapped only at the top
		return append(dst, text...)
	case t.kind == asNumber && string(text) == "NaN":
		return append(dst, "null"...)
	}
	return t.AppendJSON(dst, text)
}
