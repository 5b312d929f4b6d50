package function

import (
	"errors"
	"fmt"
	"math"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

var (
	errOverflow       = errors.New("integer overflow")
	errDivisionByZero = errors.New("division by zero")
)

var _ = declare(Arithmetic,
	&Scalar{
		Name: sql.OpPlus, Aliases: []string{"add"},
		Doc:     "`a + b`. Integers give a LONG, and overflow is an error. A TIMESTAMP counts as its milliseconds.",
		Example: Example{"2147483647 + 1", "2147483648"},
		Forms:   []Form{operator{"+", addInts, addFloats, decimalAdd}.form()},
	},
	&Scalar{
		Name: sql.OpMinus, Aliases: []string{"sub"},
		Doc:     "`a - b`.",
		Example: Example{"CAST('0.3' AS DECIMAL) - 0.1", "0.2"},
		Forms:   []Form{operator{"-", subtractInts, subtractFloats, decimalSubtract}.form()},
	},
	&Scalar{
		Name: sql.OpTimes, Aliases: []string{"mult"},
		Doc:     "`a * b`.",
		Example: Example{"1.5 * 4", "6.0"},
		Forms:   []Form{operator{"*", multiplyInts, multiplyFloats, decimalMultiply}.form()},
	},
	&Scalar{
		Name: sql.OpDivide, Aliases: []string{"div"},
		Doc: "`a / b`, as a DOUBLE: division by zero gives Infinity or NaN, or `default` if there is one. " +
			"With a BIG_DECIMAL the quotient is one, of at least 34 digits. When a request asks for the multi-stage engine, " +
			"two integers give a LONG, cut towards zero. In those two cases division by zero is an error.",
		Example: Example{"7 / 2", "3.5"},
		Forms: []Form{
			operator{"/", nil, divideFloats, decimalDivide}.form(),
			rowForm(vector.Double, divideOrDefault, double("a"), double("b"), double("default")),
		},
	},
	&Scalar{
		Name:    sql.OpMod,
		Doc:     "`a % b`, with the sign of `a`. A zero `b` is an error, or NaN for floating-point numbers.",
		Example: Example{"-7 % 3", "-1"},
		Forms:   []Form{operator{"%", modInts, modFloats, decimalMod}.form()},
	},
	&Scalar{
		Name:    sql.OpNegate,
		Doc:     "`-x`, in the type of `x`.",
		Example: Example{"-(2 + 3)", "-5"},
		Forms: sameTypeForms(
			func(x int64) (int64, bool) { return subtractChecked(0, x) },
			mapFloats(func(x float64) float64 { return -x }),
			(*Frame).putNegatedDecimal,
		),
	},
	&Scalar{
		Name:    "intDiv",
		Doc:     "The quotient rounded down, as a LONG. A zero `b` is an error.",
		Example: Example{"intDiv(-7, 2)", "-4"},
		Forms:   floorDivisionForms(func(*Frame) error { return errDivisionByZero }),
	},
	&Scalar{
		Name:    "intDivOrZero",
		Doc:     "`intDiv`, but 0 when `b` is zero.",
		Example: Example{"intDivOrZero(7, 0)", "0"},
		Forms:   floorDivisionForms(func(f *Frame) error { return f.putInt(0) }),
	},
)

// IntegerDivide stands in for divide under the multi-stage engine's rules.
var IntegerDivide = &Scalar{Name: "integerDivide", Forms: []Form{operator{"/", divideInts, divideFloats, decimalDivide}.form()}}

// An operator has a kernel for each class of number.
type operator struct {
	symbol   string
	ints     Kernel // nil: integers are taken as DOUBLE
	floats   Kernel
	decimals decimalOp
}

func (op operator) form() Form {
	return Form{Params: []Param{anything("a"), anything("b")}, Refine: op.refine}
}

func (op operator) refine(form *Form, args []Argument) error {
	a, b := args[0].asNumber(), args[1].asNumber()
	if !a.Type.IsNumeric() || !b.Type.IsNumeric() {
		return fmt.Errorf("cannot compute %s %s %s", args[0].Type, op.symbol, args[1].Type)
	}
	common, operands := commonNumber(a, b), vector.Double
	switch {
	case common == vector.Decimal:
		operands, form.Result, form.Run = common, common, perRow(op.decimals.compute)
	case common.IsInteger() && op.ints != nil:
		operands, form.Result, form.Run = vector.Long, vector.Long, op.ints
	case common == vector.Float && op.symbol != "/":
		form.Result, form.Run = vector.Float, func(f *Frame) {
			op.floats(f)
			roundToFloat32(f.Out.Floats)
		}
	default:
		form.Result, form.Run = vector.Double, op.floats
	}
	for i, arg := range args {
		if form.Params[i].Type = operands; operands == vector.Decimal && arg.Type.IsInteger() {
			form.Params[i].Type = vector.Long // see Frame.wide
		}
	}
	return nil
}

func divideOrDefault(f *Frame) error {
	if f.float(1) == 0 {
		return f.putArg(2)
	}
	return f.putFloat(f.float(0) / f.float(1))
}

// sameTypeForms returns the forms of a function of one number whose result has that number's type.
func sameTypeForms(ints func(int64) (int64, bool), floats Kernel, decimals func(*Frame) error) []Form {
	onInts := func(f *Frame) {
		out, narrow := f.Ints(), f.Out.Type == vector.Int
		for i, x := range f.Args[0].Ints {
			var fits bool
			if out[i], fits = ints(x); !fits || narrow && out[i] != int64(int32(out[i])) {
				f.fail(i, errOverflow)
			}
		}
	}
	return []Form{{Params: []Param{anything("x")}, Refine: func(form *Form, args []Argument) error {
		t := args[0].asNumber().Type
		switch {
		case t.IsInteger():
			form.Run = onInts
		case t == vector.Decimal:
			form.Run = perRow(decimals)
		case t.IsNumeric():
			form.Run = floats
		default:
			return fmt.Errorf("%s is not a number", t)
		}
		form.Params[0].Type, form.Result = t, t
		return nil
	}}}
}

func floorDivisionForms(byZero func(*Frame) error) []Form {
	ints := func(f *Frame) error {
		switch a, b := f.int(0), f.int(1); {
		case b == 0:
			return byZero(f)
		case a == math.MinInt64 && b == -1:
			return errOverflow
		default:
			return f.putInt(a/b - Bit(a%b != 0 && (a < 0) != (b < 0)))
		}
	}
	decimals := func(f *Frame) error {
		a, b := f.decimal(0), f.decimal(1)
		if b.IsZero() {
			return byZero(f)
		}
		quotient, remainder := a.QuoRem(b, 0)
		floor, fits := subtractChecked(quotient.IntPart(), Bit(!remainder.IsZero() && a.Sign() != b.Sign()))
		if !fits || !quotient.BigInt().IsInt64() {
			return errOverflow
		}
		return f.putInt(floor)
	}
	refine := func(form *Form, args []Argument) error {
		operands, compute := vector.Decimal, decimals
		if args[0].asNumber().Type.IsInteger() && args[1].asNumber().Type.IsInteger() {
			operands, compute = vector.Long, ints
		}
		form.convertAllTo(operands)
		form.Run = perRow(compute)
		return nil
	}
	return []Form{{Params: []Param{anything("a"), anything("b")}, Result: vector.Long, Refine: refine}}
}
