package function

import (
	"fmt"
	"math"
	"slices"

	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// Holds reports whether every value of type from is, as it stands, the same value of type to.
func Holds(to, from vector.Type) bool {
	return to == from || to == vector.Long && from == vector.Int || to == vector.Double && from == vector.Float ||
		to == vector.String && from == vector.JSON
}

const impossible = math.MaxInt32

// preferences lists the types that an argument converts to unasked, the most faithful first.
// As in Pinot, that is nearly anything: concat takes numbers, and sqrt takes text.
var preferences = map[vector.Type][]vector.Type{
	vector.Bool:      {vector.Long, vector.Double, vector.String},
	vector.Int:       {vector.Long, vector.Double, vector.Decimal, vector.Timestamp, vector.Bool, vector.String},
	vector.Long:      {vector.Double, vector.Decimal, vector.Timestamp, vector.Bool, vector.String},
	vector.Timestamp: {vector.Long, vector.Double, vector.String},
	vector.Float:     {vector.Double, vector.Decimal, vector.Long, vector.Timestamp, vector.String},
	vector.Double:    {vector.Decimal, vector.Long, vector.Timestamp, vector.String},
	vector.Decimal:   {vector.Double, vector.Long, vector.Timestamp, vector.String},
	vector.String:    {vector.Double, vector.Decimal, vector.Long, vector.Timestamp, vector.Bool, vector.Bytes, vector.UUID},
	vector.JSON:      {vector.String, vector.Double, vector.Decimal, vector.Long},
	vector.Bytes:     {vector.String},
	vector.UUID:      {vector.Bytes, vector.String},
	vector.Variant: {
		vector.String, vector.Decimal, vector.Double, vector.Long, vector.Timestamp, vector.Bool, vector.Bytes, vector.UUID,
	},
}

func conversionCost(from, to vector.Type) int {
	switch {
	case from == to || from == vector.Null:
		return 0
	case from.IsList() && from.Elem().IsNumeric() && (to == vector.ListOf(vector.Int) || to == vector.ListOf(vector.Float)):
		return len(preferences[from.Elem()]) + 1 // only the names of Pinot's array functions ask for the narrow types
	case from.IsList() && to.IsList():
		return conversionCost(from.Elem(), to.Elem())
	case (from == vector.Variant || from == vector.JSON) && to.IsList():
		return len(preferences[from]) + 1
	}
	if rank := slices.Index(preferences[from], to); rank >= 0 {
		return rank + 1
	}
	return impossible
}

// CommonType returns the type that values take when any of them may be the result, as in CASE.
// Constants that can adapt follow the other values, wherever they stand.
func CommonType(args []Argument) (vector.Type, error) {
	args = slices.Clone(args)
	slices.SortStableFunc(args, func(a, b Argument) int { return a.pliancy() - b.pliancy() })
	common := vector.Null
	for _, arg := range args {
		switch {
		case !arg.isTextConstant():
		case common.IsNumeric():
			arg = arg.asNumber()
		case common == vector.Bool || common == vector.Timestamp || common == vector.Bytes || common == vector.UUID:
			continue
		case common == vector.JSON && jsonpath.Validate([]byte(arg.Value.Text)) == nil:
			continue // coalesce(orders, '[]') must still nest in an object
		}
		t, ok := commonOfTwo(Argument{Type: common}, arg)
		if !ok {
			return t, fmt.Errorf("%s and %s have no common type", common, arg.Type)
		}
		common = t
	}
	return common, nil
}

// pliancy says how readily a value takes the type of others.
func (a Argument) pliancy() int {
	switch {
	case a.isTextConstant():
		return 2
	case a.Value != nil && a.Type.Class() == vector.FloatClass:
		return 1
	}
	return 0
}

func commonOfTwo(a, b Argument) (vector.Type, bool) {
	low, high := min(a.Type, b.Type), max(a.Type, b.Type)
	switch {
	case low == high || low == vector.Null:
		return high, true
	case low.IsList():
		elem, ok := commonOfTwo(Argument{Type: low.Elem()}, Argument{Type: high.Elem()})
		return vector.ListOf(elem), ok
	case high.IsList():
		return high, low == vector.Variant
	case low.IsNumeric() && high.IsNumeric():
		return commonNumber(a, b), true
	case high == vector.Variant && low.IsNumeric():
		return high, true // coalesce(price, 0) must keep the price's fraction
	case high == vector.Variant:
		return low, true
	case low == vector.String || high == vector.String:
		return vector.String, true
	case low == vector.Timestamp || high == vector.Timestamp:
		return vector.Timestamp, low.IsNumeric() || high.IsNumeric()
	}
	return high, low == vector.Bool && high.IsInteger()
}

// commonNumber returns the type in which two numbers meet. A DOUBLE column makes a decimal approximate,
// but a DOUBLE constant is a fraction that someone wrote, and is taken as written.
func commonNumber(a, b Argument) vector.Type {
	if a.Type > b.Type {
		a, b = b, a
	}
	switch {
	case b.Type == vector.Decimal && a.Type.Class() == vector.FloatClass && (a.Value == nil || !isFinite(a.Value.Float)):
		return vector.Double
	case a.Type == vector.Long && b.Type == vector.Float:
		return vector.Double
	}
	return b.Type
}

func (a Argument) isTextConstant() bool { return a.Type == vector.String && a.Value != nil }

// asNumber returns a with the numeric type that it has in arithmetic, or unchanged if it has none.
func (a Argument) asNumber() Argument {
	switch a.Type {
	case vector.Null, vector.Bool:
		a.Type = vector.Int
	case vector.Timestamp:
		a.Type = vector.Long
	case vector.Variant, vector.JSON:
		a.Type = vector.Decimal // the one type that keeps both a 64-bit id and a price
	case vector.String:
		a.Type = vector.Double
		if a.Value != nil {
			if number, err := sql.ParseNumber(a.Value.Text); err == nil {
				return Argument{number.Type, &number}
			}
		}
	}
	return a
}

func isFinite(x float64) bool { return x-x == 0 }
