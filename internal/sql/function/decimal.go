package function

import (
	"cmp"
	"math"
	"strconv"

	"github.com/shopspring/decimal"

	"github.com/gamay-db/gamay/internal/vector"
)

var powersOfTen = func() (powers [19]int64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 10 * powers[i-1]
	}
	return powers
}()

// A scaled is coefficient × 10^exponent, for a decimal of up to 18 digits on its way to another type.
type scaled struct {
	coefficient int64
	exponent    int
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

// decimal reads an argument that is a decimal or an integer.
func (f *Frame) decimal(arg int) decimal.Decimal {
	if f.Args[arg].Type != vector.Decimal {
		return decimal.NewFromInt(f.int(arg))
	}
	return vector.DecodeDecimal(f.bytes(arg))
}

// decimalSign is the sign of an argument that is a decimal or an integer.
func (f *Frame) decimalSign(arg int) int {
	if f.Args[arg].Type != vector.Decimal {
		return cmp.Compare(f.int(arg), 0)
	}
	return vector.DecimalSign(f.bytes(arg))
}

func (f *Frame) putDecimal(d decimal.Decimal) error {
	return f.tryData(vector.EncodeDecimal(f.Out.Data, d))
}

func (f *Frame) putWholeDecimal(x int64) error {
	return f.tryData(vector.AppendWideDecimal(f.Out.Data, wideOf(x, 0)))
}

func (f *Frame) putNegatedDecimal() error {
	return f.putData(vector.NegateDecimal(f.Out.Data, f.bytes(0)))
}

// appendFloatAsDecimal appends the stored form of the shortest decimal that reads as a finite FLOAT or DOUBLE.
func appendFloatAsDecimal(dst []byte, x float64, t vector.Type) ([]byte, error) {
	var digits [32]byte
	return vector.ParseDecimal(dst, string(strconv.AppendFloat(digits[:0], x, 'e', -1, floatBits(t))))
}
