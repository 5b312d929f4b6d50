package vector

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
)

var (
	errRange        = errors.New("out of range")
	errNotInteger   = errors.New("not a whole number")
	errNotNumber    = errors.New("not a number")
	errNotBool      = errors.New("not true, false, 1 or 0")
	errNotHex       = errors.New("not pairs of hex digits")
	errNotUUID      = errors.New("not 32 hex digits")
	errNotTimestamp = errors.New("not epoch milliseconds, yyyy-MM-dd [HH:mm:ss[.f]] or ISO 8601")
	errNoTextForm   = errors.New("the type has no text form")
)

// Parse returns text as a value of the scalar type t.
func Parse(t Type, text string) (Value, error) {
	v := New(t)
	if err := v.AppendParsed(text); err != nil {
		return Value{}, err
	}
	return v.Value(0), nil
}

// AppendParsed adds text as a value of v's scalar type, or fails and leaves v as it was.
// It is what a CAST from STRING does, and what ingest does with a JSON string.
func (v *Vector) AppendParsed(text string) error {
	var err error
	switch trimmed := strings.TrimSpace(text); v.Type {
	case String:
		v.AppendText(text)
	case JSON, Variant:
		v.Data = appendAsJSON(v.Data, text)
		v.EndText()
	case Bool, Int, Long, Timestamp:
		var x int64
		if x, err = parseInteger(v.Type, trimmed); err == nil {
			v.AppendInt(x)
		}
	case Float, Double:
		var x float64
		if x, err = parseFloat(v.Type, trimmed); err == nil {
			v.AppendFloat(x)
		}
	default:
		var data []byte
		if data, err = parseEncoded(v.Data, v.Type, trimmed); err == nil {
			v.Data = data
			v.EndText()
		}
	}
	if err != nil {
		return fmt.Errorf("cannot read %s as %s: %w", Excerpt(text), v.Type, err)
	}
	return nil
}

// Excerpt quotes the start of a user's text for an error message.
func Excerpt(text string) string {
	const most = 60
	if len(text) > most {
		return strconv.Quote(strings.ToValidUTF8(text[:most], "")) + "..."
	}
	return strconv.Quote(text)
}

// MillisToTimestamp converts epoch milliseconds, and reports whether they fit a TIMESTAMP.
func MillisToTimestamp(millis int64) (int64, bool) {
	return millis * 1000, millis >= math.MinInt64/1000 && millis <= math.MaxInt64/1000
}

// TimestampToMillis converts a TIMESTAMP to epoch milliseconds, rounding down.
func TimestampToMillis(micros int64) int64 {
	if micros%1000 < 0 {
		return micros/1000 - 1
	}
	return micros / 1000
}

func parseInteger(t Type, text string) (int64, error) {
	if t == Bool {
		switch {
		case text == "1" || strings.EqualFold(text, "true"):
			return 1, nil
		case text == "0" || strings.EqualFold(text, "false"):
			return 0, nil
		}
		return 0, errNotBool
	}
	if t == Timestamp && !allDigits(strings.TrimPrefix(text, "-")) {
		return parseTimestamp(text)
	}
	x, err := strconv.ParseInt(text, 10, 64)
	fits := true
	switch {
	case errors.Is(err, strconv.ErrSyntax):
		return 0, errNotInteger
	case t == Int:
		fits = x == int64(int32(x))
	case t == Timestamp:
		x, fits = MillisToTimestamp(x)
	}
	if err != nil || !fits {
		return 0, errRange
	}
	return x, nil
}

func parseFloat(t Type, text string) (float64, error) {
	bits := 64
	if t == Float {
		bits = 32
	}
	x, err := strconv.ParseFloat(text, bits)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, errRange
	case err != nil:
		return 0, errNotNumber
	}
	return x, nil
}

func parseEncoded(dst []byte, t Type, text string) ([]byte, error) {
	switch t {
	case Decimal:
		return ParseDecimal(dst, text)
	case Bytes:
		dst, err := hex.AppendDecode(dst, []byte(text))
		if err != nil {
			return nil, errNotHex
		}
		return dst, nil
	case UUID:
		id, err := uuid.Parse(text)
		if err != nil {
			return nil, errNotUUID
		}
		return append(dst, id[:]...), nil
	}
	return nil, errNoTextForm
}

// Go's parser accepts a fraction after the seconds without being told.
var timestampLayouts = []string{
	time.RFC3339, time.DateTime, "2006-01-02T15:04:05", time.DateOnly,
	"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07", "2006-01-02 15:04:05Z0700",
	"2006-01-02T15:04:05Z07", "2006-01-02T15:04:05Z0700",
	"2006-01-02T15:04Z07:00", "2006-01-02T15:04", "2006-01-02 15:04",
}

// parseTimestamp reads a time without a zone as UTC.
func parseTimestamp(text string) (int64, error) {
	for _, layout := range timestampLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UnixMicro(), nil
		}
	}
	return 0, errNotTimestamp
}

// appendAsJSON follows Pinot: text that is JSON is kept, compacted, and other text becomes a JSON string.
func appendAsJSON(dst []byte, text string) []byte {
	compact := bytes.NewBuffer(dst)
	if json.Compact(compact, []byte(text)) != nil {
		return AppendJSONString(dst, text)
	}
	return compact.Bytes()
}
