package function

import (
	"math"
	"strconv"

	"github.com/shopspring/decimal"

	"github.com/gamay-db/gamay/internal/vector"
)

// quotientDigits is how many significant digits a quotient that does not end keeps: IEEE decimal128's.
const quotientDigits = 34

var powersOfTen = func() (powers [19]int64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 10 * powers[i-1]
	}
	return powers
}()

// A scaled is coefficient × 10^exponent. Arithmetic on these allocates nothing, and covers prices, ids and times;
// what does not fit is done again with big numbers.
type scaled struct {
	coefficient int64
	exponent    int
}

// A decimalOp is an operation on decimals, as a quick attempt and its plain twin.
type decimalOp struct {
	small   func(a, b scaled) (scaled, bool)
	big     func(a, b decimal.Decimal) decimal.Decimal
	divides bool
}

var (
	decimalAdd      = decimalOp{small: aligned(addChecked), big: decimal.Decimal.Add}
	decimalSubtract = decimalOp{small: aligned(subtractChecked), big: decimal.Decimal.Sub}
	decimalMultiply = decimalOp{small: multiplyScaled, big: decimal.Decimal.Mul}
	decimalDivide   = decimalOp{small: divideScaled, big: DivideDecimals, divides: true}
	decimalMod      = decimalOp{
		small: aligned(func(a, b int64) (int64, bool) { return a % b, true }), big: decimal.Decimal.Mod, divides: true,
	}
)

func (op decimalOp) compute(f *Frame) error {
	if op.divides && decimalSign(f.bytes(1)) == 0 {
		return errDivisionByZero
	}
	a, aFits := toScaled(f.bytes(0))
	b, bFits := toScaled(f.bytes(1))
	if aFits && bFits {
		if result, ok := op.small(a, b); ok {
			return f.putScaled(result.coefficient, result.exponent)
		}
	}
	return f.putDecimal(op.big(f.decimal(0), f.decimal(1)))
}

func toScaled(stored []byte) (scaled, bool) {
	coefficient, exponent, ok := vector.SmallDecimal(stored)
	return scaled{coefficient, exponent}, ok
}

// at returns the coefficient that x has at a lower exponent.
func (x scaled) at(exponent int) (int64, bool) {
	if x.exponent-exponent >= len(powersOfTen) {
		return 0, false
	}
	return multiplyChecked(x.coefficient, powersOfTen[x.exponent-exponent])
}

func aligned(op func(a, b int64) (int64, bool)) func(a, b scaled) (scaled, bool) {
	return func(a, b scaled) (scaled, bool) {
		exponent := min(a.exponent, b.exponent)
		x, xFits := a.at(exponent)
		y, yFits := b.at(exponent)
		if !xFits || !yFits {
			return scaled{}, false
		}
		coefficient, ok := op(x, y)
		return scaled{coefficient, exponent}, ok
	}
}

func multiplyScaled(a, b scaled) (scaled, bool) {
	coefficient, ok := multiplyChecked(a.coefficient, b.coefficient)
	return scaled{coefficient, a.exponent + b.exponent}, ok
}

// divideScaled succeeds when the quotient ends within a few more digits, as it does for any power of ten.
func divideScaled(a, b scaled) (scaled, bool) {
	for extra := range 4 {
		if x, fits := a.at(a.exponent - extra); fits && x%b.coefficient == 0 {
			return scaled{x / b.coefficient, a.exponent - extra - b.exponent}, true
		}
	}
	return scaled{}, false
}

// DivideDecimals keeps the whole part, quotientDigits digits, and as many digits as a has. b is not zero.
func DivideDecimals(a, b decimal.Decimal) decimal.Decimal {
	places := max(quotientDigits, a.NumDigits()) - (magnitude(a) - magnitude(b))
	return a.DivRound(b, int32(max(places, 0)))
}

// magnitude returns the number of digits before the point, or minus the number of zeros right after it.
func magnitude(d decimal.Decimal) int { return d.NumDigits() + int(d.Exponent()) }

func decimalSign(stored []byte) int {
	if small, ok := toScaled(stored); ok {
		return int(Bit(small.coefficient > 0) - Bit(small.coefficient < 0))
	}
	return vector.DecodeDecimal(stored).Sign()
}

// DecimalFloor returns the greatest integer that is not above a stored decimal times 10^shift, and whether they are
// equal. If that integer is no LONG, fits is false and floor is the nearest LONG.
func DecimalFloor(stored []byte, shift int) (floor int64, whole, fits bool) {
	if x, ok := toScaled(stored); ok {
		if x.exponent += shift; x.exponent >= 0 {
			if floor, fits = x.at(0); fits {
				return floor, true, true
			}
		} else {
			unit := powersOfTen[min(-x.exponent, len(powersOfTen)-1)]
			return floorDiv(x.coefficient, unit), x.coefficient%unit == 0, true
		}
	}
	// Looking at the magnitude first spares 1e131072 from being written out.
	d := vector.DecodeDecimal(stored).Shift(int32(shift))
	switch size := magnitude(d); {
	case size <= 0:
		return -Bit(d.IsNegative()), false, true
	case size <= len(powersOfTen):
		if rounded := d.Floor(); rounded.BigInt().IsInt64() {
			return rounded.IntPart(), rounded.Equal(d), true
		}
	}
	if d.IsNegative() {
		return math.MinInt64, false, false
	}
	return math.MaxInt64, false, false
}

func (f *Frame) decimal(arg int) decimal.Decimal { return vector.DecodeDecimal(f.bytes(arg)) }

func (f *Frame) putDecimal(d decimal.Decimal) error {
	return f.tryData(vector.EncodeDecimal(f.Out.Data, d))
}

func (f *Frame) putScaled(coefficient int64, exponent int) error {
	var buffer [32]byte
	text := strconv.AppendInt(buffer[:0], coefficient, 10)
	if exponent != 0 {
		text = strconv.AppendInt(append(text, 'e'), int64(exponent), 10)
	}
	return f.tryData(vector.ParseDecimal(f.Out.Data, string(text)))
}
