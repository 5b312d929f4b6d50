package aggregate

import (
	"github.com/gamay-db/gamay/internal/vector"
)

var _ = register(Function{
	Name: "sum", Aliases: []string{"sumInt", "sumLong"}, Family: Basic, Params: []Param{number}, Elements: true, resolve: resolveSum(false),
	Doc:     "The total: a LONG for integers and booleans, a BIG_DECIMAL for decimals, else a DOUBLE. A total past a LONG is an error.",
	Example: Example{"sum(qty)", "12"},
})

var _ = register(Function{
	Name: "avg", Aliases: []string{"mean"}, Family: Basic, Params: []Param{number}, Elements: true, resolve: resolveSum(true),
	Doc:     "The mean: a BIG_DECIMAL for decimals, else a DOUBLE.",
	Example: Example{"avg(qty)", "3.0"},
})

var _ = register(Function{
	Name: "sumPrecision", Family: Basic, Params: []Param{exact}, Elements: true, resolve: resolveSumPrecision,
	Constants: []Constant{{"precision", vector.Long, true}, {"scale", vector.Long, true}},
	Doc:       "The exact total of numbers or their text, as a BIG_DECIMAL. It is rounded half to even: to precision digits, and then to scale digits after the point.",
	Example:   Example{"sumPrecision(amount / 100, 2)", "0.76"},
})

// mostDigits is the most that a decimal has on either side of its point.
const mostDigits = 131072

func resolveSumPrecision(s Spec) (Call, error) {
	sum, err := resolveSum(false)(s)
	if len(s.Constants) == 0 {
		return sum, err
	}
	precision := s.Constants[0].Int
	if precision < 1 || precision > mostDigits {
		return sum, blame(1, "the precision must be from 1 to %d", mostDigits)
	} else if len(s.Constants) > 1 && (s.Constants[1].Int < -mostDigits || s.Constants[1].Int > mostDigits) {
		return sum, blame(2, "the scale must be from -%d to %[1]d", mostDigits)
	}
	return derive(vector.Decimal, func(results []*vector.Vector) (*vector.Vector, error) {
		out := vector.New(vector.Decimal)
		for g := range results[0].Len() {
			if results[0].IsNull(g) {
				out.AppendNull()
				continue
			}
			total := vector.DecodeDecimal(results[0].Bytes(g))
			total = total.RoundBank(int32(int(precision)-total.NumDigits()) - total.Exponent())
			if len(s.Constants) > 1 {
				total = total.RoundBank(int32(s.Constants[1].Int))
			}
			var err error
			if out.Data, err = vector.EncodeDecimal(out.Data, total); err != nil {
				return nil, err
			}
			out.EndText()
		}
		return out, nil
	}, sum), err
}

// resolveSum serves sum and avg, which keep the same state: a total, in a form that does not depend on the order
// of the rows, and a count.
func resolveSum(average bool) func(Spec) (Call, error) {
	return func(s Spec) (Call, error) {
		switch s.Args[0] {
		case vector.Float, vector.Double:
			return Call{Result: vector.Double, StateTypes: floatSumState, New: func() Accumulator { return &floatSum{average: average} }}, nil
		case vector.Decimal:
			return Call{Result: vector.Decimal, StateTypes: decimalSumState, New: func() Accumulator { return &decimalSum{average: average} }}, nil
		default:
			result := vector.Long
			if average {
				result = vector.Double
			}
			return Call{Result: result, StateTypes: intSumState, New: func() Accumulator { return &intSum{result: result} }}, nil
		}
	}
}
