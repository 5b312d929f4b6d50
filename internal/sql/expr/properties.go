package expr

import (
	"slices"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
)

// The functions here tell a planner what it may do with an expression. Each errs on the side of doing nothing.

// IsVolatile reports whether e can give two results for the same row.
func IsVolatile(e Expr) bool {
	if d, ok := e.(*drawn); ok && IsVolatile(d.body) {
		return true
	}
	call, ok := e.(*Call)
	return ok && call.form.Volatile || slices.ContainsFunc(operands(e), IsVolatile)
}

// HasCall reports whether e applies a function, which unlike a comparison may tell equal values apart, as 0 and -0.
func HasCall(e Expr) bool {
	if d, ok := e.(*drawn); ok && HasCall(d.body) {
		return true
	}
	_, ok := e.(*Call)
	return ok || slices.ContainsFunc(operands(e), HasCall)
}

// CanFail reports whether there may be a row on which e faults.
func CanFail(e Expr) bool {
	switch e := e.(type) {
	case *Ref, *Const, *lenient:
		return false
	case *Compare, *In, *IsNull, *And, *Or, *Not, *Case:
	case *anyElement:
		return CanFail(e.list) || CanFail(e.test)
	case *drawn:
		if CanFail(e.body) {
			return true
		}
	case *Call:
		if !e.isTotal() {
			return true
		}
	default:
		return true
	}
	return slices.ContainsFunc(operands(e), CanFail)
}

// isTotal reports whether the function has a result for all values of the arguments.
func (e *Call) isTotal() bool {
	if e.isCast() {
		from, to := e.Args[0].Type(), e.Type()
		return e.recipe.cast.kind == plainCast && (function.Holds(to, from) || from.Class() == vector.IntClass && to == vector.Long ||
			from.IsInteger() && (to == vector.Double || to == vector.Decimal))
	}
	switch e.Name {
	case sql.OpPlus, sql.OpMinus, sql.OpTimes, sql.OpDivide:
		return e.Type() == vector.Double || e.Type() == vector.Long && isSmall(e.Args[0]) && isSmall(e.Args[1])
	case sql.OpMod:
		divisor, ok := e.Args[1].(*Const)
		return ok && divisor.Value.Int > 0
	case sql.OpLike, sql.OpILike:
		return !slices.ContainsFunc(e.Args[1:], func(setting Expr) bool { return !isConst(setting) })
	case "arrayLength":
		return e.Args[0].Type().IsList() // JSON may turn out to be no array
	case "upper", "lower", "length":
		return true
	}
	return false
}

func (e *Call) isCast() bool { return e.recipe.cast != nil }

// isSmall reports whether an integer lies within 32 bits.
func isSmall(e Expr) bool {
	c, ok := e.(*Const)
	return e.Type() == vector.Int || ok && c.Value.Int == int64(int32(c.Value.Int))
}

// NullWhen reports whether e is null in every row in which the given columns all are.
func NullWhen(e Expr, isNull func(index int) bool) bool {
	nullToo := func(e Expr) bool { return NullWhen(e, isNull) }
	switch e := e.(type) {
	case *Ref:
		return isNull(e.Index)
	case *Const:
		return e.Value.Null
	case *Compare, *In, *Not, *anyElement:
		return slices.ContainsFunc(operands(e), nullToo)
	case *Call:
		return !e.form.SeesNulls && slices.ContainsFunc(e.Args, nullToo)
	case *And, *Or:
		return every(operands(e), nullToo)
	case *Case:
		return every(e.Arms, func(arm Arm) bool { return nullToo(arm.Then) })
	}
	return false
}

// RejectsNulls reports whether a condition is never true in a row in which the given columns are all null.
func RejectsNulls(e Expr, isNull func(index int) bool) bool {
	rejects := func(e Expr) bool { return RejectsNulls(e, isNull) }
	switch e := e.(type) {
	case *And:
		return slices.ContainsFunc(e.Args, rejects)
	case *Or:
		return every(e.Args, rejects)
	case *IsNull:
		return e.Not && NullWhen(e.Arg, isNull)
	}
	return NullWhen(e, isNull)
}

func every[T any](list []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(list, func(item T) bool { return !holds(item) })
}
