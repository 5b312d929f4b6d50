package aggregate

import "github.com/gamay-db/gamay/internal/vector"

var (
	_ = register(Function{Name: "sum", Accepts: "a number", Resolve: resolveSum(false)})
	_ = register(Function{Name: "avg", Accepts: "a number", Resolve: resolveSum(true)})
	_ = register(Function{Name: "distinctSum", Accepts: "a number", Distinct: true, Resolve: resolveSum(false)})
	_ = register(Function{Name: "distinctAvg", Accepts: "a number", Distinct: true, Resolve: resolveSum(true)})
)

// resolveSum serves sum and avg, which keep the same state: a total, in a form that does not depend on the order
// of the rows, and a count.
func resolveSum(average bool) func(vector.Type) (Call, bool) {
	return func(t vector.Type) (Call, bool) {
		switch t {
		case vector.Null, vector.Bool, vector.Int, vector.Long:
			result := vector.Long
			if average {
				result = vector.Double
			}
			return Call{result, intSumState, func() Accumulator { return &intSum{result: result} }}, true
		case vector.Float, vector.Double:
			return Call{vector.Double, floatSumState, func() Accumulator { return &floatSum{average: average} }}, true
		case vector.Decimal:
			return Call{vector.Decimal, decimalSumState, func() Accumulator { return &decimalSum{average: average} }}, true
		default:
			return Call{}, false
		}
	}
}

// newColumns returns flat vectors of numbers with a zero in each of n rows.
func newColumns(types []vector.Type, n int) []*vector.Vector {
	columns := make([]*vector.Vector, len(types))
	for i, t := range types {
		if columns[i] = vector.New(t); t.Class() == vector.IntClass {
			columns[i].Ints = make([]int64, n)
		} else {
			columns[i].Floats = make([]float64, n)
		}
	}
	return columns
}
