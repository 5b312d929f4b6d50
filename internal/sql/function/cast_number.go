package function

import (
	"fmt"
	"math"
	"strconv"

	"github.com/gamay-db/gamay/internal/vector"
)

// numberCast converts among BOOLEAN, TIMESTAMP and the numbers. A TIMESTAMP is its milliseconds,
// a fraction is cut towards zero, and a value that does not fit is a fault.
func numberCast(from, to vector.Type) Kernel {
	switch {
	case from == vector.Timestamp && to == vector.Bool, from == vector.Bool && to == vector.Timestamp:
		return nil
	case from == vector.Decimal:
		return perRow(castFromDecimal)
	case to == vector.Decimal:
		return perRow(castToDecimal)
	case from.Class() == vector.IntClass && to.Class() == vector.IntClass:
		return castIntToInt
	case from.Class() == vector.IntClass:
		return castIntToFloat
	case to == vector.Float:
		return castDoubleToFloat
	}
	return castFloatToInt
}

// NearestTimestamp is the cast of a number to TIMESTAMP, but gives the first or last time for one out of range.
func NearestTimestamp(from vector.Type) Form {
	cast := numberCast(from, vector.Timestamp)
	return Form{Params: []Param{param("x", from)}, Result: vector.Timestamp, Run: func(f *Frame) {
		inherited := len(f.Faults)
		cast(f)
		for _, fault := range f.Faults[inherited:] {
			f.row = fault.Row
			f.Out.Ints[f.row], f.Out.Nulls[f.row] = math.MaxInt64, false
			if f.isNegative(0) {
				f.Out.Ints[f.row] = math.MinInt64
			}
		}
		f.Faults = f.Faults[:inherited]
	}}
}

func (f *Frame) isNegative(arg int) bool {
	switch f.Args[arg].Type.Class() {
	case vector.IntClass:
		return f.int(arg) < 0
	case vector.FloatClass:
		return f.float(arg) < 0
	}
	return f.decimalSign(arg) < 0
}

// outOfRange returns the fault of a cast of row i.
func outOfRange(f *Frame, i int) error {
	text := string(f.Args[0].Format(nil, i))
	if len(text) > 40 {
		text = vector.Excerpt(text)
	}
	return fmt.Errorf("%s is out of range for %s", text, f.Out.Type)
}

func failRange(f *Frame, i int) {
	if f.wanted(i) {
		f.fail(i, outOfRange(f, i))
	}
}

func castIntToInt(f *Frame) {
	in, out := f.Args[0].Ints, f.Ints()
	switch {
	case f.Args[0].Type == vector.Timestamp:
		for i, x := range in {
			out[i] = floorDiv(x, 1000)
		}
	case f.Out.Type == vector.Timestamp:
		for i, x := range in {
			var fits bool
			if out[i], fits = vector.MillisToTimestamp(x); !fits {
				failRange(f, i)
			}
		}
	case f.Out.Type == vector.Bool:
		for i, x := range in {
			out[i] = Bit(x != 0)
		}
	default:
		copy(out, in)
	}
	if f.Out.Type == vector.Int {
		for i, x := range out {
			if x != int64(int32(x)) {
				failRange(f, i)
			}
		}
	}
}

func castIntToFloat(f *Frame) {
	in, out := f.Args[0].Ints, f.floats()
	if f.Args[0].Type == vector.Timestamp {
		for i, x := range in {
			out[i] = float64(floorDiv(x, 1000))
		}
	} else {
		for i, x := range in {
			out[i] = float64(x)
		}
	}
	if f.Out.Type == vector.Float {
		roundToFloat32(out)
	}
}

func roundToFloat32(values []float64) {
	for i, x := range values {
		values[i] = float64(float32(x))
	}
}

func castDoubleToFloat(f *Frame) {
	out := f.floats()
	for i, x := range f.Args[0].Floats {
		if out[i] = float64(float32(x)); !isFinite(out[i]) && isFinite(x) {
			failRange(f, i)
		}
	}
}

func castFloatToInt(f *Frame) {
	out := f.Ints()
	for i, x := range f.Args[0].Floats {
		fits := x >= math.MinInt64 && x < math.MaxInt64
		switch out[i] = int64(x); f.Out.Type {
		case vector.Bool:
			out[i], fits = Bit(x != 0), true
		case vector.Int:
			fits = fits && out[i] == int64(int32(out[i]))
		case vector.Timestamp:
			whole, fraction := math.Modf(x)
			out[i], fits = int64(whole)*1000+int64(math.Round(fraction*1000)), math.Abs(x) < math.MaxInt64/1000-1
		}
		if !fits {
			failRange(f, i)
		}
	}
}

func castToDecimal(f *Frame) error {
	from := f.Args[0].Type
	switch {
	case from == vector.Timestamp:
		return f.putWholeDecimal(floorDiv(f.int(0), 1000))
	case from.Class() == vector.IntClass:
		return f.putWholeDecimal(f.int(0))
	case !isFinite(f.float(0)):
		return outOfRange(f, f.row)
	}
	return f.tryData(appendFloatAsDecimal(f.Out.Data, f.float(0), from))
}

func castFromDecimal(f *Frame) error {
	to, shift := f.Out.Type, 0
	switch to {
	case vector.Bool:
		return f.putBool(f.decimalSign(0) != 0)
	case vector.Float, vector.Double:
		if x, exact := smallToDouble(f.bytes(0)); exact && to == vector.Double {
			return f.putFloat(x)
		}
		f.scratch = f.Args[0].Format(f.scratch[:0], f.row)
		x, err := strconv.ParseFloat(string(f.scratch), floatBits(to))
		if err != nil {
			return outOfRange(f, f.row)
		}
		return f.putFloat(x)
	case vector.Timestamp:
		shift = 3
	}
	x, fits := truncateDecimal(f.bytes(0), shift, to)
	if !fits {
		return outOfRange(f, f.row)
	}
	return f.putInt(x)
}

// smallToDouble converts a decimal whose coefficient and power of ten are both exact as doubles,
// so that one operation on them rounds correctly.
func smallToDouble(stored []byte) (float64, bool) {
	x, ok := toScaled(stored)
	switch {
	case !ok || max(x.coefficient, -x.coefficient) > 1<<53 || max(x.exponent, -x.exponent) >= len(powersOfTen):
		return 0, false
	case x.exponent < 0:
		return float64(x.coefficient) / float64(powersOfTen[-x.exponent]), true
	}
	return float64(x.coefficient) * float64(powersOfTen[x.exponent]), true
}

// truncateDecimal cuts a stored decimal times 10^shift towards zero, and reports whether a type can hold that.
func truncateDecimal(stored []byte, shift int, to vector.Type) (int64, bool) {
	x, whole, fits := DecimalFloor(stored, shift)
	if x < 0 && !whole {
		x++
	}
	return x, fits && (to != vector.Int || x == int64(int32(x)))
}

func floatBits(t vector.Type) int {
	if t == vector.Float {
		return 32
	}
	return 64
}

// FitDecimal returns the form that rounds a decimal to DECIMAL(precision, scale), halves away from zero.
func FitDecimal(precision, scale int) Form {
	errDigits := fmt.Errorf("the number has more digits before the point than DECIMAL(%d, %d) allows", precision, scale)
	return rowForm(vector.Decimal, func(f *Frame) error {
		data, err := vector.RoundDecimal(f.Out.Data, f.bytes(0), int64(scale), vector.HalfAwayFromZero)
		if err == nil && vector.DecimalMagnitude(data[len(f.Out.Data):]) > precision-scale {
			return errDigits
		}
		return f.tryData(data, err)
	}, param("x", vector.Decimal))
}
