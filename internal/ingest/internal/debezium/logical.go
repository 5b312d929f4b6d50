package debezium

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/gamay-db/gamay/internal/ingest/internal/jsontext"
	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/vector"
)

// Decodes reports whether a column of this type asks for logical types to be decoded. The others take values raw.
func Decodes(column vector.Type) bool {
	switch column.Elem() {
	case vector.Timestamp, vector.Decimal, vector.Double, vector.Float, vector.Bytes, vector.JSON:
		return true
	}
	return false
}

var (
	errNotBase64 = errors.New("not base64")
	errNotWhole  = errors.New("not a whole number in its range")
)

// A Translator rewrites values of logical types as the JSON that means the same to a column: a number for a
// decimal, epoch milliseconds for a time, hexadecimal for bytes. It serves one goroutine.
type Translator struct {
	out, text, binary []byte
}

// Translate returns what a column of the given type should read in place of raw, lent until the next call.
func (x *Translator) Translate(raw []byte, t *Type, column vector.Type) ([]byte, error) {
	x.out = x.out[:0]
	err := x.value(raw, t, column.Elem())
	return x.out, err
}

func (x *Translator) value(raw []byte, t *Type, column vector.Type) (err error) {
	switch {
	case t == nil || jsonpath.IsNull(raw):
		x.out = append(x.out, raw...)
	case t.items != nil && jsonpath.IsArray(raw):
		x.out = append(x.out, '[')
		for _, element := range jsonpath.Members(raw) {
			x.out = jsontext.Separate(x.out)
			if err := x.value(element, t.items, column); err != nil {
				return err
			}
		}
		x.out = append(x.out, ']')
	default:
		if err = x.scalar(raw, t, column); err != nil {
			source := "its schema"
			if t.declared {
				source = "columnTypes"
			}
			return fmt.Errorf("cannot read %s, which %s calls %s, as %s: %w", jsonpath.Excerpt(raw), source, t.name, column, err)
		}
	}
	return nil
}

func (x *Translator) scalar(raw []byte, t *Type, column vector.Type) error {
	isBase64 := jsonpath.IsString(raw) && (t.encoding == binary || t.encoding == decimal)
	switch {
	case isBase64 && column == vector.Bytes:
		if err := x.decodeBase64(raw); err != nil {
			return err
		}
		x.out = append(hex.AppendEncode(append(x.out, '"'), x.binary), '"')
	case isBase64 && t.encoding == decimal:
		return x.decimal(raw, t.scale, column)
	case isBase64 && column != vector.JSON:
		return errors.New("only a BYTES, STRING or JSON column can hold it")
	case t.encoding == variableDecimal, t.encoding == decimal && jsonpath.IsObject(raw):
		scale, err := wholeNumber(jsonpath.Member(raw, "scale"), math.MaxInt32)
		if err != nil {
			return err
		}
		return x.decimal(jsonpath.Member(raw, "value"), scale, column)
	case column == vector.Timestamp && t.encoding >= days:
		return x.time(raw, t.encoding)
	default:
		x.out = append(x.out, raw...)
	}
	return nil
}

func (x *Translator) decodeBase64(raw []byte) (err error) {
	if !jsonpath.IsString(raw) {
		return errNotBase64
	}
	x.text = jsonpath.Unquote(x.text[:0], raw)
	if x.binary, err = base64.StdEncoding.AppendDecode(x.binary[:0], x.text); err == nil {
		return nil
	}
	if x.binary, err = base64.URLEncoding.AppendDecode(x.binary[:0], x.text); err != nil {
		return errNotBase64
	}
	return nil
}

// decimal reads an unscaled value in base64.
func (x *Translator) decimal(raw []byte, scale int64, column vector.Type) error {
	if err := x.decodeBase64(raw); err != nil {
		return err
	}
	if size := len(x.binary); size == 0 || size > vector.MaxUnscaledBytes {
		return fmt.Errorf("a decimal cannot have %d bytes", size)
	}
	start := len(x.out)
	x.out = vector.FormatUnscaled(x.out, x.binary)
	x.out = strconv.AppendInt(append(x.out, 'e'), -scale, 10)
	if column != vector.JSON {
		return nil
	}
	plain, err := vector.Parse(vector.Decimal, string(x.out[start:])) // people read this one: 19.99, not 1999e-2
	if err == nil {
		x.out = append(x.out[:start], plain.String()...)
	}
	return err
}

func (x *Translator) time(raw []byte, unit encoding) error {
	if infinite := infiniteTime(raw, unit); infinite != nil {
		x.out = append(x.out, infinite...)
		return nil
	}
	if unit == isoDate {
		if date, zoned := bytes.CutSuffix(raw, []byte(`Z"`)); zoned {
			x.out = append(append(x.out, date...), '"')
		} else {
			x.out = append(x.out, raw...)
		}
		return nil
	}
	microsEach := int64(1)
	switch unit {
	case days:
		microsEach = 86_400_000_000
	case seconds:
		microsEach = 1_000_000
	}
	n, err := wholeNumber(raw, math.MaxInt64/microsEach)
	if err != nil {
		return err
	}
	if n *= microsEach; unit == nanos {
		n = vector.TimestampToMillis(n) // the same division, rounding down
	}
	x.out = append(strconv.AppendInt(x.out, n, 10), "e-3"...)
	return nil
}

func wholeNumber(raw []byte, limit int64) (int64, error) {
	if !jsonpath.IsNumber(raw) {
		return 0, errNotWhole
	}
	n, err := jsonpath.ParseInt(raw)
	if err != nil || n > limit || n < -limit {
		return 0, errNotWhole
	}
	return n, nil
}
