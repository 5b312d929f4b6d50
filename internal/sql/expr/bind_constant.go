package expr

import (
	"math"
	"math/big"
	"strconv"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
)

// compareWithConstant converts the constant rather than the column wherever it can, so that the scan can take the
// comparison over. A constant that the column's type cannot hold moves to its neighbour: n < 2.5 becomes n <= 2.
func compareWithConstant(op CompareOp, left, right term) (Expr, error) {
	side := meetingType(left.Type(), op, right.Type())
	arg, err := widen(left, side)
	if err != nil || anyIsNull(arg) {
		return null(vector.Bool), err
	}
	op, x, err := fitConstant(side, op, right)
	if err != nil {
		return nil, err
	}
	return fold(&Compare{op, arg, &Const{x}}), nil
}

// meetingType returns the type in which a value meets a constant: its own, unless it is text or untyped.
func meetingType(t vector.Type, op CompareOp, constant vector.Type) vector.Type {
	switch {
	case !isUntyped(t):
		return t
	case t != vector.Variant && isUntyped(constant):
		return t
	case t == vector.String && constant.IsInteger() && (op == Eq || op == Ne):
		return t // as in Pinot, id = 7 finds the STRING key '7'
	}
	side, _ := comparedAs(t, constant)
	return side
}

// fitConstant returns a comparison with a constant of t's class that means the same as op with the given one.
func fitConstant(t vector.Type, op CompareOp, constant term) (CompareOp, vector.Value, error) {
	x := constant.Expr.(*Const).Value
	if isUntyped(x.Type) {
		var err error
		if x, err = readAs(t, x.Text); err != nil {
			return op, x, invalid(constant.at, err)
		}
	}
	if x.Type == t {
		return op, x, nil
	}
	if _, ok := comparedAs(t, x.Type); !ok {
		return op, x, incomparable(t, constant)
	}
	switch {
	case t.Class() == vector.IntClass:
		op, x = fitInteger(t, op, x)
		return op, x, nil
	case t.Class() == vector.FloatClass:
		op, x = fitFloat(t, op, x)
		return op, x, nil
	}
	converted, err := castTo(term{&Const{x}, constant.at}, t)
	if err != nil {
		return op, x, err
	}
	return op, converted.(*Const).Value, nil
}

// readAs reads a text constant that meets a value of type t. A number keeps its own type, and so its digits.
func readAs(t vector.Type, text string) (vector.Value, error) {
	if isUntyped(t) {
		return vector.Value{Type: t, Text: text}, nil
	}
	if t.IsNumeric() {
		if number, err := sql.ParseNumber(text); err == nil {
			return number, nil
		}
	}
	if t == vector.Long { // a LONG is often a time in milliseconds
		if timestamp, err := vector.Parse(vector.Timestamp, text); err == nil {
			return timestamp, nil
		}
	}
	return vector.Parse(t, text)
}

func fitInteger(t vector.Type, op CompareOp, x vector.Value) (CompareOp, vector.Value) {
	floor, whole, fits := integerBelow(t, x)
	lowest := vector.Value{Type: t, Int: math.MinInt64}
	if t != vector.Timestamp {
		lowest.Type = vector.Long
	}
	fitted := lowest
	if fitted.Int = floor; t == vector.Int && floor == int64(int32(floor)) {
		fitted.Type = t
	}
	switch {
	case whole:
		return op, fitted
	case !fits && floor < 0:
		return settled(op == Ne || op == Gt || op == Ge, lowest)
	}
	return justAbove(op, fitted, lowest)
}

// integerBelow returns the floor of x in the unit of type t.
func integerBelow(t vector.Type, x vector.Value) (floor int64, whole, fits bool) {
	shift := 0
	switch {
	case t == vector.Timestamp:
		shift = 3
	case x.Type == vector.Timestamp:
		return vector.TimestampToMillis(x.Int), x.Int%1000 == 0, true
	case x.Type.Class() == vector.IntClass:
		return x.Int, true, true
	}
	if x.Type != vector.Decimal {
		exact, err := vector.Parse(vector.Decimal, x.String())
		switch {
		case err != nil && x.Float < 0:
			return math.MinInt64, false, false
		case err != nil: // NaN is the greatest of all
			return math.MaxInt64, false, false
		}
		x = exact
	}
	return function.DecimalFloor([]byte(x.Text), shift)
}

// fitFloat rounds a fraction as ingest rounded the column's values, so that price = 5.1 finds the 5.1 that went in.
// An integer against a DOUBLE keeps all its digits.
func fitFloat(t vector.Type, op CompareOp, x vector.Value) (CompareOp, vector.Value) {
	fitted := vector.Value{Type: t, Float: x.Float}
	switch {
	case x.Type == vector.Decimal:
		d := vector.DecodeDecimal([]byte(x.Text))
		fitted.Float, _ = strconv.ParseFloat(d.Coefficient().String()+"e"+strconv.Itoa(int(d.Exponent())), 64) // or ±Inf
	case x.Type == vector.Timestamp:
		fitted.Float = float64(x.Int) / 1000
	case x.Type.Class() == vector.IntClass:
		fitted.Float = float64(x.Int)
		order := big.NewFloat(fitted.Float).Cmp(new(big.Float).SetInt64(x.Int))
		if t == vector.Double && order != 0 {
			if order > 0 {
				fitted.Float = math.Nextafter(fitted.Float, math.Inf(-1))
			}
			return justAbove(op, fitted, vector.Value{Type: t, Float: math.Inf(-1)})
		}
	}
	if narrow := float64(float32(fitted.Float)); t == vector.Float && math.IsInf(narrow, 0) {
		fitted.Type = vector.Double
	} else if t == vector.Float {
		fitted.Float = narrow
	}
	return op, fitted
}

// justAbove restates a comparison with a number that lies between floor and the type's next value.
func justAbove(op CompareOp, floor, lowest vector.Value) (CompareOp, vector.Value) {
	switch op {
	case Lt, Le:
		return Le, floor
	case Gt, Ge:
		return Gt, floor
	}
	return settled(op == Ne, lowest)
}

// settled returns a comparison that has the given outcome for every value, and is still null for a null.
func settled(outcome bool, lowest vector.Value) (CompareOp, vector.Value) {
	if outcome {
		return Ge, lowest
	}
	return Lt, lowest
}
