package expr

import "slices"

// An Equality is a condition that two values of one class are equal, or with NullsEqual that they are not distinct.
type Equality struct {
	Left, Right Expr
	NullsEqual  bool
}

// Condition returns an expression in which AsEquality finds q.
func (q Equality) Condition() Expr {
	equal := refold(&Compare{Eq, q.Left, q.Right})
	if !q.NullsEqual {
		return equal
	}
	return AnyOf(equal, AllOf(isNull(q.Left), isNull(q.Right)))
}

// AsEquality recognizes a = b, a IS NOT DISTINCT FROM b, and a = b OR a IS NULL AND b IS NULL.
func AsEquality(condition Expr) (q Equality, ok bool) {
	var values Expr
	var nullTests []Expr
	switch e := condition.(type) {
	case *Compare:
		return Equality{Left: e.Left, Right: e.Right}, e.Op == Eq
	case *Or:
		at := slices.IndexFunc(e.Args, func(e Expr) bool { _, ok := e.(*And); return ok })
		if len(e.Args) != 2 || at < 0 {
			return q, false
		}
		values, nullTests = e.Args[1-at], operands(e.Args[at])
	case *Not:
		distinct, isCase := e.Arg.(*Case)
		if !isCase || len(distinct.Arms) != 2 || distinct.Arms[0].If != nil || distinct.Arms[1].If != nil {
			return q, false
		}
		oneIsNull, compares := distinct.Arms[1].Then.(*Compare)
		if !compares || oneIsNull.Op != Ne {
			return q, false
		}
		values, nullTests = negate(distinct.Arms[0].Then), operands(oneIsNull)
	}
	equal, compares := values.(*Compare)
	if !compares || equal.Op != Eq || len(nullTests) != 2 {
		return q, false
	}
	a, b := nullTests[0], nullTests[1]
	return Equality{equal.Left, equal.Right, true},
		testsForNull(a, equal.Left) && testsForNull(b, equal.Right) || testsForNull(b, equal.Left) && testsForNull(a, equal.Right)
}

// testsForNull reports whether test is true exactly where value is null.
func testsForNull(test, value Expr) bool {
	null, ok := test.(*IsNull)
	return ok && !null.Not && beforeWidening(null.Arg).String() == beforeWidening(value).String()
}

func beforeWidening(e Expr) Expr {
	if call, ok := e.(*Call); ok && call.isCast() && call.isTotal() {
		return call.Args[0]
	}
	return e
}
