package vector

import (
	"errors"
	"math/big"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"
)

// A decimal is held as bytes that sort as the numbers do, so that comparing, grouping and pruning treat it as text.
// With the number written as ±0.DIGITS × 10^exponent, without leading or trailing zeros:
//
//	zero      0x80
//	positive  0xC0, exponent + 2^23 in three big-endian bytes, the digits in ASCII
//	negative  the positive form with every bit inverted, then 0xFF
const (
	decimalZero     = 0x80
	decimalPositive = 0xC0
	exponentBias    = 1 << 23

	// maxExponent is PostgreSQL's limit. It keeps a few bytes of input from becoming gigabytes of digits.
	maxExponent = 131072
)

var (
	errNotDecimal   = errors.New("not a decimal number")
	errDecimalRange = errors.New("more than 131072 digits before or after the point")
)

// ParseDecimal appends the stored form of a number such as "-19.90" or "1e505" to dst.
func ParseDecimal(dst []byte, text string) ([]byte, error) {
	negative := strings.HasPrefix(text, "-")
	if negative || strings.HasPrefix(text, "+") {
		text = text[1:]
	}
	exponent := 0
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		e, err := strconv.ParseInt(text[at+1:], 10, 32)
		if errors.Is(err, strconv.ErrRange) {
			return dst, errDecimalRange
		} else if err != nil {
			return dst, errNotDecimal
		}
		text, exponent = text[:at], int(e)
	}
	whole, fraction, _ := strings.Cut(text, ".")
	if len(whole)+len(fraction) == 0 || !allDigits(whole) || !allDigits(fraction) {
		return dst, errNotDecimal
	}
	whole, fraction = strings.TrimLeft(whole, "0"), strings.TrimRight(fraction, "0")
	exponent += len(whole)
	if whole == "" {
		significant := strings.TrimLeft(fraction, "0")
		exponent, fraction = exponent-(len(fraction)-len(significant)), significant
	} else if fraction == "" {
		whole = strings.TrimRight(whole, "0")
	}
	digits := len(whole) + len(fraction)
	if digits == 0 {
		return append(dst, decimalZero), nil
	}
	if exponent > maxExponent || digits-exponent > maxExponent {
		return dst, errDecimalRange
	}
	start, biased := len(dst), exponent+exponentBias
	dst = append(dst, decimalPositive, byte(biased>>16), byte(biased>>8), byte(biased))
	dst = append(append(dst, whole...), fraction...)
	if negative {
		invert(dst[start:])
		dst = append(dst, 0xFF)
	}
	return dst, nil
}

// EncodeDecimal appends the stored form of d to dst.
func EncodeDecimal(dst []byte, d decimal.Decimal) ([]byte, error) {
	return ParseDecimal(dst, d.Coefficient().String()+"e"+strconv.Itoa(int(d.Exponent())))
}

// DecodeDecimal returns the number that a stored form holds.
func DecodeDecimal(stored []byte) decimal.Decimal {
	if coefficient, exponent, ok := SmallDecimal(stored); ok {
		return decimal.New(coefficient, int32(exponent))
	}
	digits, exponent, flip := splitDecimal(stored)
	if isOutOfRange(exponent) {
		panic("vector: a stored decimal is out of range") // arithmetic on its millions of digits would heed no deadline
	}
	coefficient, _ := new(big.Int).SetString(string(appendDigits(nil, digits, flip)), 10)
	if flip != 0 {
		coefficient.Neg(coefficient)
	}
	return decimal.NewFromBigInt(coefficient, int32(exponent-len(digits)))
}

// isOutOfRange reports an exponent that only damage can have stored.
func isOutOfRange(exponent int) bool { return exponent > maxExponent || exponent < -maxExponent }

// SmallDecimal returns a stored number of up to 18 digits as coefficient × 10^exponent, without allocating.
func SmallDecimal(stored []byte) (coefficient int64, exponent int, ok bool) {
	digits, exponent, flip := splitDecimal(stored)
	if len(digits) > 18 || isOutOfRange(exponent) {
		return 0, 0, false
	}
	for _, digit := range digits {
		coefficient = coefficient*10 + int64((digit^flip)-'0')
	}
	if flip != 0 {
		coefficient = -coefficient
	}
	return coefficient, exponent - len(digits), true
}

// formatDecimal appends a stored number in plain notation.
func formatDecimal(dst, stored []byte) []byte {
	digits, exponent, flip := splitDecimal(stored)
	if flip != 0 {
		dst = append(dst, '-')
	}
	switch {
	case len(digits) == 0:
		return append(dst, '0')
	case exponent <= 0:
		return appendDigits(append(append(dst, "0."...), strings.Repeat("0", -exponent)...), digits, flip)
	case exponent >= len(digits):
		return append(appendDigits(dst, digits, flip), strings.Repeat("0", exponent-len(digits))...)
	}
	return appendDigits(append(appendDigits(dst, digits[:exponent], flip), '.'), digits[exponent:], flip)
}

// splitDecimal returns the digits as stored, and what to xor them with: 0xFF for a negative number, else 0.
// The empty value under a null reads as zero.
func splitDecimal(stored []byte) (digits []byte, exponent int, flip byte) {
	if len(stored) <= 1 {
		return nil, 0, 0
	}
	digits = stored[4:]
	if stored[0] != decimalPositive {
		digits, flip = digits[:len(digits)-1], 0xFF
	}
	return digits, (int(stored[1]^flip)<<16 | int(stored[2]^flip)<<8 | int(stored[3]^flip)) - exponentBias, flip
}

func appendDigits(dst, digits []byte, flip byte) []byte {
	for _, digit := range digits {
		dst = append(dst, digit^flip)
	}
	return dst
}

func allDigits(s string) bool {
	for i := range len(s) {
		if s[i]-'0' > 9 {
			return false
		}
	}
	return true
}

// appendStored appends ±0.DIGITS × 10^exponent. The first and last digits are not zero.
func appendStored(dst, digits []byte, exponent int, negative bool) ([]byte, error) {
	if exponent > maxExponent || len(digits)-exponent > maxExponent {
		return dst, errDecimalRange
	}
	start, biased := len(dst), exponent+exponentBias
	dst = append(append(dst, decimalPositive, byte(biased>>16), byte(biased>>8), byte(biased)), digits...)
	if negative {
		invert(dst[start:])
		dst = append(dst, 0xFF)
	}
	return dst, nil
}

func invert(data []byte) {
	for i := range data {
		data[i] = ^data[i]
	}
}
