package function

import (
	"math"
	"math/rand/v2"

	"github.com/gamay-db/gamay/internal/vector"
)

var _ = declare(Math,
	&Scalar{
		Name: "abs", Doc: "The absolute value, in the type of `x`.", Example: Example{"abs(-7)", "7"},
		Forms: sameTypeForms(
			func(x int64) (int64, bool) { return max(x, -x), x != math.MinInt64 },
			mapFloats(math.Abs),
			func(f *Frame) error {
				if f.decimalSign(0) < 0 {
					return f.putNegatedDecimal()
				}
				return f.putArg(0)
			},
		),
	},
	&Scalar{
		Name: "sign", Doc: "-1, 0 or 1 as `x` is negative, zero or positive, in the type of `x`.", Example: Example{"sign(-7)", "-1"},
		Forms: sameTypeForms(
			func(x int64) (int64, bool) { return Bit(x > 0) - Bit(x < 0), true },
			mapFloats(func(x float64) float64 {
				if math.IsNaN(x) {
					return x
				}
				return float64(Bit(x > 0) - Bit(x < 0))
			}),
			func(f *Frame) error { return f.putWholeDecimal(int64(f.decimalSign(0))) },
		),
	},
	floatFunction("sqrt", "The square root.", Example{"sqrt(16)", "4.0"}, math.Sqrt),
	floatFunction("cbrt", "The cube root.", Example{"cbrt(-8)", "-2.0"}, math.Cbrt),
	floatFunction("exp", "e to the power of `x`.", Example{"exp(0)", "1.0"}, math.Exp),
	floatFunction("ln", "The natural logarithm.", Example{"ln(1)", "0.0"}, math.Log),
	&Scalar{
		Name: "log", Doc: "As in Pinot the natural logarithm, unless a base comes first.", Example: Example{"log(2, 64)", "6.0"},
		Forms: []Form{
			{Params: []Param{double("x")}, Result: vector.Double, Run: mapFloats(math.Log)},
			twoFloatsForm(logToBase, "base", "x"),
		},
	},
	floatFunction("log2", "The logarithm to base 2.", Example{"log2(1024)", "10.0"}, math.Log2),
	floatFunction("log10", "The logarithm to base 10.", Example{"log10(1000)", "3.0"}, log10),
	&Scalar{
		Name: "power", Aliases: []string{"pow"}, Doc: "`x` to the power of `y`.", Example: Example{"power(2, 10)", "1024.0"},
		Forms: []Form{twoFloatsForm(math.Pow, "x", "y")},
	},
	&Scalar{
		Name: "pi", Doc: "π.", Example: Example{"pi()", "3.141592653589793"},
		Forms: []Form{rowForm(vector.Double, func(f *Frame) error { return f.putFloat(math.Pi) })},
	},
	&Scalar{
		Name: "rand", Aliases: []string{"random"}, Doc: "A random number from 0 up to but not including 1, new for each row.", Example: Example{"floor(rand())", "0.0"},
		Forms: []Form{{Result: vector.Double, Volatile: true, Run: perRow(func(f *Frame) error { return f.putFloat(rand.Float64()) })}},
	},
	floatTest("isNaN", "1 if `x` is NaN, else 0.", "isNaN(0.0 / 0)", math.IsNaN),
	floatTest("isFinite", "1 if `x` is neither NaN nor infinite, else 0.", "isFinite(1e308)", isFinite),
	floatTest("isInfinite", "1 if `x` is Infinity or -Infinity, else 0.", "isInfinite(1.0 / 0)", func(x float64) bool { return math.IsInf(x, 0) }),
	&Scalar{
		Name: "ifNotFinite", Doc: "`x`, or `default` if `x` is NaN or infinite.", Example: Example{"ifNotFinite(1.0 / 0, 0)", "0.0"},
		Forms: []Form{rowForm(vector.Double, func(f *Frame) error { return f.putArg(int(Bit(!isFinite(f.float(0))))) }, double("x"), double("default"))},
	},
	extreme("least", "smallest", Example{"least(3, 1.5, 2)", "1.5"}, -1),
	extreme("greatest", "largest", Example{"greatest('pear', 'fig')", "pear"}, 1),
)

func floatFunction(name, doc string, example Example, apply func(float64) float64) *Scalar {
	return &Scalar{
		Name: name, Doc: doc, Example: example,
		Forms: []Form{{Params: []Param{double("x")}, Result: vector.Double, Run: mapFloats(apply)}},
	}
}

func floatTest(name, doc, trueExample string, test func(float64) bool) *Scalar {
	return &Scalar{
		Name: name, Doc: doc, Example: Example{trueExample, "1"},
		Forms: []Form{rowForm(vector.Int, func(f *Frame) error { return f.putBool(test(f.float(0))) }, double("x"))},
	}
}

// log10 is exact for powers of ten, which Go's is not: floor(log10(1000)) must be 3.
func log10(x float64) float64 {
	y := math.Log10(x)
	if whole := math.Round(y); isFinite(y) && math.Pow10(int(whole)) == x {
		return whole
	}
	return y
}

// logToBase is exact for whole powers of the base, as log10 is.
func logToBase(base, x float64) float64 {
	y := math.Log(x) / math.Log(base)
	if whole := math.Round(y); isFinite(y) && math.Pow(base, whole) == x {
		return whole
	}
	return y
}

// extreme declares least or greatest. An argument replaces the best so far when it compares to it as wanted.
func extreme(name, adjective string, example Example, wanted int) *Scalar {
	run := perRow(func(f *Frame) error {
		best, at := f.at(0)
		for arg := 1; arg < len(f.Args); arg++ {
			if v, i := f.at(arg); vector.Compare(v, i, best, at) == wanted {
				best, at = v, i
			}
		}
		f.Out.AppendRow(best, at)
		return nil
	})
	refine := func(form *Form, args []Argument) error {
		t, err := CommonType(args)
		if t == vector.Variant {
			t = vector.Decimal
		}
		form.Result = t
		form.convertAllTo(t)
		return err
	}
	return &Scalar{
		Name: name, Doc: "The " + adjective + " argument, or NULL if any is NULL.", Example: example,
		Forms: []Form{{Params: []Param{anything("x")}, Variadic: true, Run: run, Refine: refine}},
	}
}

func twoFloatsForm(apply func(a, b float64) float64, a, b string) Form {
	return rowForm(vector.Double, func(f *Frame) error { return f.putFloat(apply(f.float(0), f.float(1))) }, double(a), double(b))
}
