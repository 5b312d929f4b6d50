package expr

import (
	"math"
	"slices"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
)

func compare(op CompareOp, left, right term) (Expr, error) {
	if leftness(right) > leftness(left) {
		op, left, right = op.Mirrored(), right, left
	}
	switch l, r := left.Type(), right.Type(); {
	case anyIsNull(left.Expr, right.Expr):
		return null(vector.Bool), nil
	case l.IsList() && !r.IsList() && op == Ne:
		equal, err := compare(Eq, left, right)
		if err != nil {
			return nil, err
		}
		return negate(equal), nil
	case l.IsList() && !r.IsList() && op == Eq && !isConst(right.Expr):
		return apply(function.Lookup("arrayContains"), right.at, left, right)
	case l.IsList() && !r.IsList():
		return overElements(left, []term{right}, func(element term) (Expr, error) { return compare(op, element, right) })
	case l == vector.Variant && r == vector.Variant:
		order, err := apply(function.CompareVariants, left.at, left, right)
		if err != nil {
			return nil, err
		}
		return compare(op, term{order, left.at}, term{&Const{vector.Value{Type: vector.Int}}, right.at})
	case isScalarConst(right):
		return compareWithConstant(op, left, right)
	}
	t, ok := comparedAs(left.Type(), right.Type())
	if !ok {
		return nil, incomparable(left.Type(), right)
	}
	l, err := widenToCompare(left, t)
	if err != nil {
		return nil, err
	}
	r, err := widenToCompare(right, t)
	if err != nil || anyIsNull(l, r) {
		return null(vector.Bool), err
	}
	return fold(&Compare{op, l, r}), nil
}

// widenToCompare is widen, except that a number past the range of TIMESTAMP is merely before or after all times.
// Such numbers are common: they are what a table without null handling stores for a missing LONG or DOUBLE.
func widenToCompare(arg term, to vector.Type) (Expr, error) {
	if to == vector.Timestamp && arg.Type().IsNumeric() {
		return newCast(conversion{kind: nearestTimestamp}, arg)
	}
	return widen(arg, to)
}

// leftness orders the operands of a comparison: what can adapt to the other goes on the right.
// Two constants are ordered too, so that the answer does not depend on which was written first.
func leftness(t term) int {
	c, isConstant := t.Expr.(*Const)
	switch typ := t.Type(); {
	case !isConstant && typ.IsList():
		return 7
	case !isConstant:
		return 6
	case !isScalarConst(t):
		return 5
	case typ == vector.Float || math.IsNaN(c.Value.Float) || math.IsInf(c.Value.Float, 0):
		return 4
	case typ == vector.Decimal:
		return 2
	case typ == vector.Double:
		return 1
	case typ == vector.String:
		return 0
	}
	return 3
}

func isScalarConst(t term) bool {
	return isConst(t.Expr) && t.Type() != vector.Variant && !t.Type().IsList()
}

func incomparable(left vector.Type, right term) error {
	return sql.Errorf(sql.Invalid, right.at, "cannot compare %s with %s", left, right.Type())
}

// comparedAs returns the type in which two values that vary are compared. Text is read as the other side's type.
func comparedAs(a, b vector.Type) (vector.Type, bool) {
	if isUntyped(a) {
		a, b = b, a
	}
	switch {
	case isUntyped(a):
		return vector.String, true
	case isUntyped(b) && a.IsInteger():
		return vector.Decimal, true // the text may hold a fraction
	case isUntyped(b):
		return a, !a.IsList()
	}
	t, err := function.CommonType([]function.Argument{{Type: a}, {Type: b}})
	if t == vector.Float {
		t = vector.Double
	}
	return t, err == nil
}

func isUntyped(t vector.Type) bool {
	return t == vector.String || t == vector.JSON || t == vector.Variant
}

// overElements tests each element of a list. The other operands must be constants, since elements are not rows.
func overElements(list term, others []term, test func(element term) (Expr, error)) (Expr, error) {
	for _, other := range others {
		if !isConst(other.Expr) {
			return nil, sql.Errorf(sql.Invalid, other.at, "the elements of a %s can be tested against a value that varies only with =, <> and IN", list.Type())
		}
	}
	tested, err := test(term{&Ref{Name: "element", Typ: list.Type().Elem()}, list.at})
	if err != nil {
		return nil, err
	}
	return fold(&anyElement{list.Expr, tested}), nil
}

func (b *Binder) bindBetween(at sql.Span, args []term) (Expr, error) {
	if args[0].Type().IsList() && !args[1].Type().IsList() {
		return overElements(args[0], args[1:], func(element term) (Expr, error) {
			return b.bindBetween(at, []term{element, args[1], args[2]})
		})
	}
	if err := b.repeat(args[0], 2); err != nil {
		return nil, err
	}
	low, err := compare(Ge, args[0], args[1])
	if err != nil {
		return nil, err
	}
	high, err := compare(Le, args[0], args[2])
	if err != nil {
		return nil, err
	}
	return AllOf(low, high), nil
}

// bindIn is an OR of equalities. Constants that meet the value in the same type go straight into one set,
// so that a long list does not repeat the value.
func (b *Binder) bindIn(at sql.Span, args []term) (Expr, error) {
	value, list := args[0], args[1:]
	if value.Type().IsList() && !list[0].Type().IsList() && !slices.ContainsFunc(list, func(t term) bool { return !isConst(t.Expr) }) {
		return overElements(value, list, func(element term) (Expr, error) {
			return b.bindIn(at, append([]term{element}, list...))
		})
	}
	var tests []Expr
	var sets [vector.Variant][]vector.Value
	for _, item := range list {
		if isScalarConst(item) && !anyIsNull(item.Expr, value.Expr) && !isConst(value.Expr) && !value.Type().IsList() {
			side := meetingType(value.Type(), Eq, item.Type())
			op, x, err := fitConstant(side, Eq, item)
			if err != nil {
				return nil, err
			}
			if op == Eq {
				sets[side] = append(sets[side], x)
				continue
			}
		}
		if err := b.repeat(value, min(len(tests)+1, 2)); err != nil {
			return nil, err
		}
		test, err := compare(Eq, value, item)
		if err != nil {
			return nil, err
		}
		tests = append(tests, test)
	}
	for side, values := range sets {
		if len(values) == 0 {
			continue
		}
		if err := b.repeat(value, min(len(tests)+1, 2)); err != nil {
			return nil, err
		}
		arg, err := widen(value, vector.Type(side))
		if err != nil {
			return nil, err
		}
		tests = append(tests, membership(arg, values, false))
	}
	return AnyOf(tests...), nil
}
