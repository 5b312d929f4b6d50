package function

import (
	"math/bits"

	"github.com/shopspring/decimal"

	"github.com/gamay-db/gamay/internal/vector"
)

// quotientDigits is how many significant digits a quotient that does not end keeps: IEEE decimal128's.
const quotientDigits = 34

// A wide number has 128 bits of digits, which cover prices, ids and their products without allocating.
type wide = vector.WideDecimal

// A decimalOp is an operation on decimals, as a quick attempt and its plain twin, which serves what does not fit.
type decimalOp struct {
	quick   func(a, b wide) (wide, bool)
	big     func(a, b decimal.Decimal) decimal.Decimal
	divides bool
}

var (
	decimalAdd      = decimalOp{quick: addWide, big: decimal.Decimal.Add}
	decimalSubtract = decimalOp{quick: subtractWide, big: decimal.Decimal.Sub}
	decimalMultiply = decimalOp{quick: multiplyWide, big: decimal.Decimal.Mul}
	decimalDivide   = decimalOp{quick: divideWide, big: DivideDecimals, divides: true}
	decimalMod      = decimalOp{quick: modWide, big: decimal.Decimal.Mod, divides: true}
)

func (op decimalOp) compute(f *Frame) error {
	if op.divides && f.decimalSign(1) == 0 {
		return errDivisionByZero
	}
	a, aFits := f.wide(0)
	b, bFits := f.wide(1)
	if aFits && bFits {
		if result, ok := op.quick(a, b); ok {
			return f.tryData(vector.AppendWideDecimal(f.Out.Data, result))
		}
	}
	return f.putDecimal(op.big(f.decimal(0), f.decimal(1)))
}

// wide reads an argument that is a decimal or an integer, so that price * quantity needs no cast.
func (f *Frame) wide(arg int) (wide, bool) {
	if f.Args[arg].Type != vector.Decimal {
		return wideOf(f.int(arg), 0), true
	}
	return vector.ReadWideDecimal(f.bytes(arg))
}

func wideOf(coefficient int64, exponent int) wide {
	return wide{Low: sizeOf(coefficient), Exponent: exponent, Negative: coefficient < 0}
}

func timesWord(x wide, factor uint64) (wide, bool) {
	over, high := bits.Mul64(x.High, factor)
	carry, low := bits.Mul64(x.Low, factor)
	x.Low = low
	x.High, carry = bits.Add64(high, carry, 0)
	return x, over|carry == 0
}

// atExponent restates x with an exponent that is no higher.
func atExponent(x wide, exponent int) (wide, bool) {
	if x.High|x.Low == 0 {
		x.Exponent = exponent
	}
	fits := true
	for fits && x.Exponent > exponent {
		step := min(x.Exponent-exponent, len(powersOfTen)-1)
		x, fits = timesWord(x, uint64(powersOfTen[step]))
		x.Exponent -= step
	}
	return x, fits
}

func align(a, b wide) (_, _ wide, fits bool) {
	switch {
	case a.Exponent > b.Exponent:
		a, fits = atExponent(a, b.Exponent)
	case a.Exponent < b.Exponent:
		b, fits = atExponent(b, a.Exponent)
	default:
		fits = true
	}
	return a, b, fits
}

func addWide(a, b wide) (wide, bool) {
	a, b, fits := align(a, b)
	var carry uint64
	if a.Negative == b.Negative {
		a.Low, carry = bits.Add64(a.Low, b.Low, 0)
		a.High, carry = bits.Add64(a.High, b.High, carry)
		return a, fits && carry == 0
	}
	if a.High < b.High || a.High == b.High && a.Low < b.Low {
		a, b = b, a
	}
	a.Low, carry = bits.Sub64(a.Low, b.Low, 0)
	a.High -= b.High + carry
	return a, fits
}

func subtractWide(a, b wide) (wide, bool) {
	b.Negative = !b.Negative
	return addWide(a, b)
}

func multiplyWide(a, b wide) (wide, bool) {
	if b.High != 0 {
		a, b = b, a
	}
	a.Exponent, a.Negative = a.Exponent+b.Exponent, a.Negative != b.Negative
	product, fits := timesWord(a, b.Low)
	return product, fits && b.High == 0
}

func modWide(a, b wide) (wide, bool) {
	a, b, fits := align(a, b)
	if !fits || b.High != 0 {
		return a, false
	}
	a.High, a.Low = 0, bits.Rem64(a.High, a.Low, b.Low)
	return a, true
}

// divideWide is long division, 18 digits at a time, to the very digits that DivideDecimals keeps.
func divideWide(a, b wide) (wide, bool) {
	if a.High|b.High != 0 {
		return a, false
	}
	quotient := wide{Low: a.Low / b.Low, Exponent: a.Exponent - b.Exponent, Negative: a.Negative != b.Negative}
	rest, last := a.Low%b.Low, min(quotient.Exponent-(quotientDigits-digitCount(a.Low)+digitCount(b.Low)), 0)
	for rest != 0 && quotient.Exponent > last {
		step := min(quotient.Exponent-last, len(powersOfTen)-1)
		high, low := bits.Mul64(rest, uint64(powersOfTen[step]))
		digits := wide{Exponent: quotient.Exponent - step, Negative: quotient.Negative}
		digits.Low, rest = bits.Div64(high, low, b.Low)
		if digits.Exponent == last && rest >= b.Low-rest {
			digits.Low++
		}
		var fits bool
		if quotient, fits = addWide(quotient, digits); !fits {
			return a, false
		}
	}
	return quotient, true
}

func digitCount(x uint64) (count int) {
	for ; x != 0; x /= 10 {
		count++
	}
	return count
}

// DivideDecimals keeps the whole part, quotientDigits digits, and as many digits as a has. b is not zero.
func DivideDecimals(a, b decimal.Decimal) decimal.Decimal {
	places := max(quotientDigits, magnitude(a)-int(a.Exponent())) - (magnitude(a) - magnitude(b))
	return a.DivRound(b, int32(max(places, 0)))
}

// magnitude returns the number of digits before the point, or minus the number of zeros right after it.
func magnitude(d decimal.Decimal) int {
	if c := d.Coefficient(); c.IsInt64() { // NumDigits takes a logarithm of these, and is one off near 10^15
		return digitCount(sizeOf(c.Int64())) + int(d.Exponent())
	}
	return d.NumDigits() + int(d.Exponent())
}
