package load

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
	"github.com/shopspring/decimal"

	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/vector"
)

// A kind is what a field's annotation says, in either the logical or the older form.
type kind uint8

const (
	plainKind kind = iota
	textKind
	jsonKind
	uuidKind
	unsignedKind
	decimalKind
	float16Kind
	dateKind
	clockKind
	timestampKind
	intervalKind
	listKind
	mapKind
	variantKind
)

// A meaning is a kind with its parameters.
type meaning struct {
	kind  kind
	unit  time.Duration
	scale int32
}

var convertedMeanings = map[deprecated.ConvertedType]meaning{
	deprecated.UTF8: {kind: textKind}, deprecated.Enum: {kind: textKind}, deprecated.Json: {kind: jsonKind},
	deprecated.Uint32: {kind: unsignedKind}, deprecated.Uint64: {kind: unsignedKind}, deprecated.Decimal: {kind: decimalKind},
	deprecated.Date: {kind: dateKind}, deprecated.Interval: {kind: intervalKind},
	deprecated.TimeMillis: {kind: clockKind, unit: time.Millisecond}, deprecated.TimestampMillis: {kind: timestampKind, unit: time.Millisecond},
	deprecated.TimeMicros: {kind: clockKind, unit: time.Microsecond}, deprecated.TimestampMicros: {kind: timestampKind, unit: time.Microsecond},
	deprecated.List: {kind: listKind}, deprecated.Map: {kind: mapKind}, deprecated.MapKeyValue: {kind: mapKind},
}

func meaningOf(e *format.SchemaElement) (m meaning) {
	switch t := e.LogicalType.Value.(type) {
	case *format.StringType, *format.EnumType:
		return meaning{kind: textKind}
	case *format.JsonType:
		return meaning{kind: jsonKind}
	case *format.UUIDType:
		return meaning{kind: uuidKind}
	case *format.IntType:
		if !t.IsSigned {
			return meaning{kind: unsignedKind}
		}
	case *format.DecimalType:
		return meaning{kind: decimalKind, scale: t.Scale}
	case *format.Float16Type:
		return meaning{kind: float16Kind}
	case *format.DateType:
		return meaning{kind: dateKind}
	case *format.TimeType:
		return meaning{kind: clockKind, unit: unitOf(t.Unit)}
	case *format.TimestampType:
		return meaning{kind: timestampKind, unit: unitOf(t.Unit)}
	case *format.ListType:
		return meaning{kind: listKind}
	case *format.MapType:
		return meaning{kind: mapKind}
	case *format.VariantType:
		return meaning{kind: variantKind}
	}
	if e.ConvertedType.Valid {
		m = convertedMeanings[e.ConvertedType.V]
	}
	if m.scale = e.Scale.V; e.Type.Valid && e.Type.V == format.Int96 {
		m.kind = timestampKind
	}
	return m
}

func unitOf(unit format.TimeUnit) time.Duration {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.Millisecond
	case *format.MicroSeconds:
		return time.Microsecond
	}
	return time.Nanosecond
}

// mostScale keeps a damaged schema from asking for a number of endless length.
const mostScale = 1000

// appendValue writes a value that is not null, in the form that a column of type target reads exactly.
func (m meaning) appendValue(dst []byte, v parquet.Value, target vector.Type) []byte {
	switch m.kind {
	case textKind:
		return appendText(dst, v.ByteArray())
	case jsonKind:
		if text := v.ByteArray(); target != vector.JSON && target != vector.String && jsonpath.Validate(text) == nil {
			return jsonpath.Compact(dst, text)
		}
		return appendText(dst, v.ByteArray())
	case uuidKind:
		return strconv.AppendQuote(dst, uuid.UUID(v.ByteArray()).String())
	case unsignedKind:
		if v.Kind() == parquet.Int32 {
			return strconv.AppendUint(dst, uint64(v.Uint32()), 10)
		}
		return strconv.AppendUint(dst, v.Uint64(), 10)
	case decimalKind:
		return append(dst, decimal.NewFromBigInt(unscaled(v), -m.scale).StringFixed(m.scale)...)
	case float16Kind:
		return vector.AppendJSONFloat(dst, widenHalf(binary.LittleEndian.Uint16(v.ByteArray())), 64)
	case dateKind:
		if target.IsNumeric() {
			return strconv.AppendInt(dst, integer(v), 10)
		}
		return appendTime(dst, time.Unix(integer(v)*secondsInDay, 0), time.DateOnly)
	case clockKind, timestampKind:
		return m.appendInstant(dst, v, target)
	case intervalKind:
		part := func(i int) uint32 { return binary.LittleEndian.Uint32(v.ByteArray()[4*i:]) }
		return fmt.Appendf(dst, `"P%dM%dDT%sS"`, part(0), part(1), decimal.New(int64(part(2)), -3))
	}
	return appendPlain(dst, v, target)
}

func appendPlain(dst []byte, v parquet.Value, target vector.Type) []byte {
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.AppendBool(dst, v.Boolean())
	case parquet.Int32, parquet.Int64:
		return strconv.AppendInt(dst, integer(v), 10)
	case parquet.Float:
		return vector.AppendJSONFloat(dst, float64(v.Float()), 32)
	case parquet.Double:
		return vector.AppendJSONFloat(dst, v.Double(), 64)
	}
	if data := v.ByteArray(); (target == vector.String || target == vector.JSON) && utf8.Valid(data) { // older writers do not mark text
		return appendText(dst, data)
	}
	return append(hex.AppendEncode(append(dst, '"'), v.ByteArray()), '"')
}

// appendText keeps bytes that are not UTF-8, so that their row is rejected instead of changed.
func appendText(dst, text []byte) []byte {
	dst = append(dst, '"')
	for _, c := range text {
		switch {
		case c == '"' || c == '\\':
			dst = append(dst, '\\', c)
		case c < ' ':
			dst = fmt.Appendf(dst, `\u%04x`, c)
		default:
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

// unscaled reads an integer, or bytes in two's complement with the greatest first.
func unscaled(v parquet.Value) *big.Int {
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		return big.NewInt(integer(v))
	}
	return vector.DecodeUnscaled(v.ByteArray())
}

// widenHalf reads IEEE 754's binary16.
func widenHalf(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&0x1f), float64(bits&0x3ff)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 0x1f:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

const (
	secondsInDay    = 24 * 60 * 60
	julianDayOf1970 = 2_440_588
)

func (m meaning) appendInstant(dst []byte, v parquet.Value, target vector.Type) []byte {
	var at time.Time
	if v.Kind() == parquet.Int96 {
		parts := v.Int96()
		at = time.Unix((int64(parts[2])-julianDayOf1970)*secondsInDay, int64(parts[1])<<32|int64(parts[0]))
	} else {
		inSecond := int64(time.Second / m.unit)
		at = time.Unix(integer(v)/inSecond, integer(v)%inSecond*int64(m.unit))
	}
	switch {
	case target.IsNumeric():
		return strconv.AppendInt(dst, at.UnixMilli(), 10)
	case m.kind == clockKind && target != vector.Timestamp:
		return appendTime(dst, at, "15:04:05.999999999")
	}
	return appendTime(dst, at, time.RFC3339Nano)
}

func appendTime(dst []byte, at time.Time, layout string) []byte {
	return append(at.UTC().AppendFormat(append(dst, '"'), layout), '"')
}
