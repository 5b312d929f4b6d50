package vector

// The functions here work on a decimal's stored digits, however many there are.

// DecimalSign returns -1, 0 or 1 for a stored number.
func DecimalSign(stored []byte) int {
	switch {
	case len(stored) <= 1:
		return 0
	case stored[0] == decimalPositive:
		return 1
	}
	return -1
}

// DecimalMagnitude returns how many digits a stored number has before its point, or minus the zeros right after it.
func DecimalMagnitude(stored []byte) int {
	_, exponent, _ := splitDecimal(stored)
	return exponent
}

// NegateDecimal appends the stored form of a stored number's opposite to dst.
func NegateDecimal(dst, stored []byte) []byte {
	start, sign := len(dst), DecimalSign(stored)
	switch dst = append(dst, stored...); sign {
	case 1:
		invert(dst[start:])
		return append(dst, 0xFF)
	case -1:
		invert(dst[start:])
		return dst[:len(dst)-1]
	}
	return dst
}

// A Rounding says which way a number goes when it loses digits.
type Rounding uint8

// The ways to round.
const (
	TowardsZero Rounding = iota
	Floor
	Ceiling
	HalfAwayFromZero
	HalfCeiling
)

// RoundDecimal appends the stored form of a stored number rounded to so many decimal places, which may be negative.
func RoundDecimal(dst, stored []byte, places int64, way Rounding) ([]byte, error) {
	digits, exponent, flip := splitDecimal(stored)
	scale := int(min(max(places, -2*maxExponent), 2*maxExponent))
	kept, negative := exponent+scale, flip != 0
	if kept >= len(digits) || len(digits) == 0 {
		return append(dst, stored...), nil
	}
	next := byte('0')
	if kept >= 0 {
		next = digits[kept] ^ flip
	}
	grows := way.grows(negative, next, kept+1 == len(digits))

	dropped := byte('0')
	if grows {
		dropped = '9'
	}
	for kept > 0 && digits[kept-1]^flip == dropped {
		kept--
	}
	switch {
	case kept <= 0 && grows:
		return appendStored(dst, []byte{'1'}, max(exponent, -scale)+1, negative)
	case kept <= 0:
		return append(dst, decimalZero), nil
	}
	dst = append(dst, stored[:len(stored)-len(digits)-int(flip&1)+kept]...)
	if grows {
		dst[len(dst)-1] = (dst[len(dst)-1] ^ flip + 1) ^ flip
	}
	if negative {
		dst = append(dst, 0xFF)
	}
	return dst, nil
}

// grows reports whether a number that loses digits, of which next is the first, moves away from zero.
func (way Rounding) grows(negative bool, next byte, nextIsLast bool) bool {
	switch way {
	case Floor:
		return negative
	case Ceiling:
		return !negative
	case HalfAwayFromZero:
		return next >= '5'
	case HalfCeiling:
		return next > '5' || next == '5' && (!negative || !nextIsLast)
	}
	return false
}
