package function

import (
	"math"
	"strconv"

	"github.com/gamay-db/gamay/internal/vector"
)

var _ = declare(Math,
	&Scalar{
		Name: "ceil", Aliases: []string{"ceiling"},
		Doc:     "Rounded up, in the type of `x`. `CEIL(time TO unit)` is the first start of a unit at or after a time, in UTC.",
		Example: Example{"ceil(-1.5)", "-1.0"},
		Forms:   append(sameTypeForms(alreadyWhole, roundFloats(true), toWholeDecimal(vector.Ceiling)), toUnitForm(true)),
	},
	&Scalar{
		Name: "floor", Doc: "Rounded down, in the type of `x`. `FLOOR(time TO unit)` is `dateTrunc` in UTC.", Example: Example{"floor(-1.5)", "-2.0"},
		Forms: append(sameTypeForms(alreadyWhole, roundFloats(false), toWholeDecimal(vector.Floor)), toUnitForm(false)),
	},
	&Scalar{
		Name: "round",
		Doc: "With two arguments, as in Pinot, **not decimal rounding** but a bucket of integers: `x / n * n`. " +
			"For decimal places use `roundDecimal`, which `round` with one argument is too.",
		Example: Example{"round(1234, 100)", "1200"},
		Forms:   append(toWholeForms(), rowForm(vector.Long, func(f *Frame) error { return f.tryInt(bucketStart(f.int(0), f.int(1))) }, long("x"), long("n"))),
	},
	&Scalar{
		Name: "roundDecimal",
		Doc: "Rounded to `scale` decimal places, halves away from zero. Without a scale, to a whole number, halves up. " +
			"A BIG_DECIMAL stays one.",
		Example: Example{"roundDecimal(2.675, 2)", "2.68"},
		Forms:   append(toWholeForms(), toScaleForms(vector.HalfAwayFromZero, long("scale"))...),
	},
	&Scalar{
		Name: "truncate", Aliases: []string{"trunc"}, Doc: "Cut to `scale` decimal places, by default none. A BIG_DECIMAL stays one.",
		Example: Example{"truncate(-2.679, 2)", "-2.67"},
		Forms:   toScaleForms(vector.TowardsZero, long("scale").orInt(0)),
	},
)

func alreadyWhole(x int64) (int64, bool) { return x, true }

// bucketStart is x / n * n.
func bucketStart(x, n int64) (int64, error) {
	if n == 0 {
		return 0, errDivisionByZero
	}
	return x - x%n, nil
}

func toWholeDecimal(way vector.Rounding) func(*Frame) error {
	return func(f *Frame) error { return f.tryData(vector.RoundDecimal(f.Out.Data, f.bytes(0), 0, way)) }
}

func toWholeForms() []Form {
	return []Form{
		{Params: []Param{double("x")}, Result: vector.Double, Run: mapFloats(func(x float64) float64 {
			floor := math.Floor(x)
			return floor + float64(Bit(x-floor >= 0.5))
		})},
		rowForm(vector.Decimal, toWholeDecimal(vector.HalfCeiling), param("x", vector.Decimal)),
	}
}

func toScaleForms(way vector.Rounding, scale Param) []Form {
	return []Form{
		rowForm(vector.Double, func(f *Frame) error { return roundAsPrinted(f, way) }, double("x"), scale),
		rowForm(vector.Decimal, func(f *Frame) error {
			return f.tryData(vector.RoundDecimal(f.Out.Data, f.bytes(0), f.int(1), way))
		}, param("x", vector.Decimal), scale),
	}
}

// roundAsPrinted rounds a DOUBLE as the decimal that it prints as, so that 2.675 is a half and not just under one.
func roundAsPrinted(f *Frame, way vector.Rounding) error {
	if !isFinite(f.float(0)) {
		return f.putFloat(f.float(0))
	}
	if x, ok := roundClearCase(f.float(0), f.int(1), way); ok && f.Args[0].Type == vector.Double {
		return f.putFloat(x)
	}
	var printed, rounded [32]byte
	exact, _ := appendFloatAsDecimal(printed[:0], f.float(0), f.Args[0].Type) // a float has too few digits to be out of range
	stored, _ := vector.RoundDecimal(rounded[:0], exact, f.int(1), way)
	x, ok := smallToDouble(stored)
	if !ok {
		coefficient, exponent, _ := vector.SmallDecimal(stored)
		x, _ = strconv.ParseFloat(strconv.FormatInt(coefficient, 10)+"e"+strconv.Itoa(exponent), 64) // or ±Inf
	}
	return f.putFloat(x)
}

// roundClearCase rounds in floating point, where x is so far from a turning point that no error can carry it across.
func roundClearCase(x float64, places int64, way vector.Rounding) (float64, bool) {
	const largest, margin = 1e11, 1e-3 // two roundings of a number below largest are off by less than margin
	if places < 0 || places >= int64(len(powersOfTen)) || way != vector.HalfAwayFromZero && way != vector.TowardsZero {
		return 0, false
	}
	unit := float64(powersOfTen[places])
	size := float64(math.Abs(x)*unit) + 0.5*float64(Bit(way == vector.HalfAwayFromZero))
	whole := math.Floor(size)
	return math.Copysign(whole/unit, x) + 0, size < largest && size-whole > margin && size-whole < 1-margin // -0 + 0 is 0
}
