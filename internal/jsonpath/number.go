package jsonpath

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"strconv"

	"github.com/gamay-db/gamay/internal/vector"
)

func appendNumber(dst *vector.Vector, raw []byte) error {
	switch dst.Type {
	case vector.Int, vector.Long:
		x, err := ParseInt(raw)
		if err != nil {
			return err
		} else if dst.Type == vector.Int && x != int64(int32(x)) {
			return errRange
		}
		dst.AppendInt(x)
	case vector.Timestamp:
		x, err := parseMillis(raw)
		if err != nil {
			return err
		}
		dst.AppendInt(x)
	case vector.Bool:
		var truth int64
		if x, err := ParseInt(raw); err != nil || x != 0 { // zero always parses
			truth = 1
		}
		dst.AppendInt(truth)
	case vector.Float, vector.Double:
		x, err := parseFloat(raw, dst.Type)
		if err != nil {
			return errRange
		}
		dst.AppendFloat(x)
	case vector.Decimal:
		data, err := vector.ParseDecimal(dst.Data, view(raw))
		if err != nil {
			return err
		}
		dst.Data = data
		dst.EndText()
	default:
		return errWantString
	}
	return nil
}

// ParseInt returns a raw number that is whole and fits 64 bits, however it is written: 1000, 1000.0 or 1e3.
func ParseInt(raw []byte) (int64, error) {
	if x, ok := parseDigits(raw); ok {
		return x, nil
	}
	if x, ok := parseDigits(raw[1:]); ok && raw[0] == '-' {
		return -x, nil
	}
	return parseScaled(raw, 0)
}

// parseDigits reads 1 to 18 digits, which cannot overflow, and nothing else.
func parseDigits(raw []byte) (x int64, ok bool) {
	rest := raw
	for ; len(rest) >= 8; rest = rest[8:] { // times and log positions are long
		w := binary.LittleEndian.Uint64(rest)
		if otherThanDigits(w) != 0 {
			return 0, false
		}
		x = x*1e8 + int64(joinDigits(w))
	}
	for _, c := range rest {
		if c -= '0'; c > 9 {
			return 0, false
		}
		x = x*10 + int64(c)
	}
	return x, uint(len(raw)-1) < 18
}

// EightDigits reads the first eight bytes of text, if they are all digits.
func EightDigits(text []byte) (n uint64, ok bool) {
	if w := binary.LittleEndian.Uint64(text); otherThanDigits(w) == 0 {
		return joinDigits(w), true
	}
	return 0, false
}

// joinDigits joins neighbours into pairs, fours and then all eight.
func joinDigits(w uint64) uint64 {
	w ^= lowBits * '0'
	w = (w*10 + w>>8) & 0x00FF00FF00FF00FF
	w = (w*100 + w>>16) & 0x0000FFFF0000FFFF
	return uint64(uint32(w*10000 + w>>32))
}

func parseMillis(raw []byte) (int64, error) {
	if millis, err := ParseInt(raw); err == nil {
		if micros, fits := vector.MillisToTimestamp(millis); fits {
			return micros, nil
		}
	}
	micros, err := parseScaled(raw, 3)
	if errors.Is(err, errFraction) {
		err = errTooFine
	}
	return micros, err
}

// parseScaled returns raw × 10^scale exactly, or an error.
func parseScaled(raw []byte, scale int64) (int64, error) {
	raw, negative := bytes.CutPrefix(raw, []byte("-"))
	if at := bytes.IndexAny(raw, "eE"); at >= 0 {
		exponent, _ := strconv.ParseInt(view(raw[at+1:]), 10, 48) // one too large is clamped, and fails below
		raw, scale = raw[:at], scale+exponent
	}
	if point := bytes.IndexByte(raw, '.'); point >= 0 {
		scale -= int64(len(raw) - point - 1)
	}
	for len(raw) > 0 && (raw[len(raw)-1] == '0' || raw[len(raw)-1] == '.') {
		if raw[len(raw)-1] == '0' {
			scale++
		}
		raw = raw[:len(raw)-1]
	}
	switch {
	case len(raw) == 0:
		return 0, nil
	case scale < 0:
		return 0, errFraction
	}
	const limit = 1 << 63
	var x uint64
	for _, c := range raw {
		if x > limit/10 {
			return 0, errRange
		} else if c != '.' {
			x = x*10 + uint64(c-'0')
		}
	}
	for ; scale > 0; scale-- {
		if x > limit/10 {
			return 0, errRange
		}
		x *= 10
	}
	switch {
	case negative && x <= limit:
		return int64(-x), nil
	case x > math.MaxInt64:
		return 0, errRange
	}
	return int64(x), nil
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

func parseFloat(raw []byte, t vector.Type) (float64, error) {
	if t == vector.Float {
		return strconv.ParseFloat(view(raw), 32)
	}
	if len(raw) >= len(powersOfTen) {
		return strconv.ParseFloat(view(raw), 64)
	}
	// Up to 15 digits and their power of ten are exact in a float64, so one division rounds correctly.
	var digits int64
	divisor := 1.0
	for i, c := range raw {
		switch {
		case c-'0' <= 9:
			digits = digits*10 + int64(c-'0')
		case c == '.':
			divisor = powersOfTen[len(raw)-i-1]
		case i > 0:
			return strconv.ParseFloat(view(raw), 64)
		}
	}
	if raw[0] == '-' {
		divisor = -divisor
	}
	return float64(digits) / divisor, nil
}
