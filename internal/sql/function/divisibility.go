package function

import (
	"errors"
	"math"
	"math/bits"

	"github.com/gamay-db/gamay/internal/vector"
)

var _ = declare(Math,
	&Scalar{
		Name: "positiveModulo", Doc: "`a % b`, moved up by the size of `b` if it is negative.", Example: Example{"positiveModulo(-7, 3)", "2"},
		Forms: remainderForms(positiveModulo, positiveDecimalModulo, positiveFloatModulo),
	},
	&Scalar{
		Name: "moduloOrZero", Doc: "`a % b`, but 0 when `b` is zero.", Example: Example{"moduloOrZero(7, 0)", "0"},
		Forms: remainderForms(moduloOrZero, decimalModuloOrZero, floatModuloOrZero),
	},
	&Scalar{
		Name: "gcd", Doc: "The greatest common divisor.", Example: Example{"gcd(12, -18)", "6"},
		Forms: []Form{rowForm(vector.Long, func(f *Frame) error {
			divisor := gcd(sizeOf(f.int(0)), sizeOf(f.int(1)))
			return f.putChecked(int64(divisor), divisor <= math.MaxInt64)
		}, long("a"), long("b"))},
	},
	&Scalar{
		Name: "lcm", Doc: "The least common multiple.", Example: Example{"lcm(4, 6)", "12"},
		Forms: []Form{rowForm(vector.Long, func(f *Frame) error {
			a, b := sizeOf(f.int(0)), sizeOf(f.int(1))
			high, multiple := bits.Mul64(a/max(gcd(a, b), 1), b)
			return f.putChecked(int64(multiple), high == 0 && multiple <= math.MaxInt64)
		}, long("a"), long("b"))},
	},
	&Scalar{
		Name:    "widthBucket",
		Doc:     "Which of `n` equal buckets from `low` to `high` holds `x`, counted from 1. Before them it is 0, and from `high` on `n` + 1.",
		Example: Example{"widthBucket(35, 0, 100, 10)", "4"},
		Forms:   []Form{rowForm(vector.Long, widthBucket, double("x"), double("low"), double("high"), long("n"))},
	},
)

// sizeOf returns the absolute value, which for the lowest LONG is no LONG.
func sizeOf(x int64) uint64 { return uint64(max(x, -x)) }

func gcd(a, b uint64) uint64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// remainderForms computes in the operands' common type, as % does, so that neither loses a fraction or a digit.
func remainderForms(ints, decimals func(*Frame) error, floats func(a, b float64) float64) []Form {
	refine := func(form *Form, args []Argument) error {
		switch t, _ := CommonType([]Argument{args[0].asNumber(), args[1].asNumber()}); { // if there is none, they are read as DOUBLEs
		case t.Class() == vector.IntClass && t != vector.Null:
			*form = rowForm(vector.Long, ints, long("a"), long("b"))
		case t == vector.Decimal || t == vector.Variant:
			*form = rowForm(vector.Decimal, decimals, param("a", vector.Decimal), param("b", vector.Decimal))
		default:
			*form = twoFloatsForm(floats, "a", "b")
		}
		return nil
	}
	return []Form{{Params: []Param{anything("a"), anything("b")}, Refine: refine}}
}

func moduloOrZero(f *Frame) error { return f.putInt(f.int(0) % (f.int(1) | Bit(f.int(1) == 0))) }

func decimalModuloOrZero(f *Frame) error {
	if f.decimalSign(1) == 0 {
		return f.putWholeDecimal(0)
	}
	return decimalMod.compute(f)
}

func floatModuloOrZero(a, b float64) float64 {
	if b == 0 {
		return 0
	}
	return math.Mod(a, b)
}

func positiveDecimalModulo(f *Frame) error {
	if f.decimalSign(0) >= 0 || f.decimalSign(1) == 0 {
		return decimalMod.compute(f)
	}
	size := f.decimal(1).Abs()
	return f.putDecimal(f.decimal(0).Mod(size).Add(size).Mod(size))
}

func positiveModulo(f *Frame) error {
	if f.int(1) == 0 {
		return errDivisionByZero
	}
	rest := f.int(0) % f.int(1)
	return f.putInt(rest + rest>>63&int64(sizeOf(f.int(1))))
}

func positiveFloatModulo(a, b float64) float64 {
	rest := math.Mod(a, b)
	if rest < 0 {
		rest += math.Abs(b)
	}
	return rest
}

var errBuckets = errors.New("it needs two different finite bounds, at least one bucket, and a value that is not NaN")

func widthBucket(f *Frame) error {
	x, low, high, n := f.float(0), f.float(1), f.float(2), f.int(3)
	if math.IsNaN(x) || !isFinite((high-low)*float64(n)) || low == high || n < 1 {
		return errBuckets
	}
	if low > high {
		x, low, high = -x, -low, -high
	}
	switch {
	case x < low:
		return f.putInt(0)
	case x >= high:
		return f.putChecked(addChecked(n, 1))
	}
	return f.putInt(int64(min(uint64((x-low)*float64(n)/(high-low)), uint64(n-1))) + 1)
}
