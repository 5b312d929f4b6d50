package aggregate

import "github.com/gamay-db/gamay/internal/vector"

var (
	_ = register(Function{Name: "sum", Params: []Param{number}, resolve: resolveSum(false)})
	_ = register(Function{Name: "avg", Params: []Param{number}, resolve: resolveSum(true)})
	_ = register(Function{Name: "distinctSum", Params: []Param{number}, Distinct: true, resolve: resolveSum(false)})
	_ = register(Function{Name: "distinctAvg", Params: []Param{number}, Distinct: true, resolve: resolveSum(true)})
)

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
