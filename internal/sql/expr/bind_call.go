package expr

import (
	"errors"
	"fmt"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/suggest"
	"github.com/gamay-db/gamay/internal/vector"
)

// apply calls a scalar function.
func apply(scalar *function.Scalar, at sql.Span, args ...term) (Expr, error) {
	if scalar.AnyElement && len(args) > 0 && args[0].Type().IsList() {
		return overElements(args[0], args[1:], func(element term) (Expr, error) {
			return apply(scalar, at, append([]term{element}, args[1:]...)...)
		})
	}
	given := arguments(exprsOf(args))
	form, err := scalar.Resolve(given)
	if err != nil {
		if _, worded := errors.AsType[*sql.Error](err); !worded {
			err = fmt.Errorf("%s: %w", scalar.Name, err)
		}
		return nil, invalid(at, err)
	}
	call := &Call{Name: scalar.Name, Args: make([]Expr, len(form.Params)), form: form, recipe: recipe{resolved: given}, span: at}
	for i, param := range form.Params {
		if i >= len(args) {
			call.Args[i] = &Const{*param.Default}
		} else if call.Args[i], err = pass(args[i], param); err != nil {
			return nil, err
		}
	}
	if !form.SeesNulls && anyIsNull(call.Args...) {
		return null(form.Result), nil
	}
	if _, err := form.NewKernel(arguments(call.Args)); err != nil {
		return nil, invalid(at, fmt.Errorf("%s: %w", scalar.Name, err))
	}
	if form.Volatile {
		return call, nil
	}
	return fold(call), nil
}

// pass converts an argument for its parameter.
func pass(arg term, param function.Param) (Expr, error) {
	switch {
	case param.Takes(arg.Type()):
		return arg.Expr, nil
	case param.Role == function.Moment && isUntyped(arg.Type()):
		return newCast(conversion{kind: readMoment}, arg)
	}
	return castTo(arg, param.Type)
}

func exprsOf(terms []term) []Expr {
	list := make([]Expr, len(terms))
	for i, t := range terms {
		list[i] = t.Expr
	}
	return list
}

func arguments(list []Expr) []function.Argument {
	args := make([]function.Argument, len(list))
	for i, e := range list {
		args[i].Type = e.Type()
		if c, ok := e.(*Const); ok {
			args[i].Value = &c.Value
		}
	}
	return args
}

func (b *Binder) bindCall(call *sql.Call) (Expr, error) {
	if comparesRows(call) {
		return b.bindRows(call)
	}
	if err := b.checkCall(call, len(call.Args)); err != nil {
		return nil, err
	}
	args, err := b.bindAll(call.Args...)
	if err != nil {
		return nil, err
	}
	return b.applyNamed(call.Span(), call.Name, args)
}

// checkCall refuses a call that is wrong whatever its arguments are.
func (b *Binder) checkCall(call *sql.Call, count int) error {
	at, special := call.Span(), specialByName[sql.CanonicalName(call.Name)]
	switch {
	case call.Name == sql.OpRow:
		return sql.Errorf(sql.Invalid, at, "a row of values can only be compared with another")
	case special == nil && function.Lookup(call.Name) == nil:
		err := sql.Errorf(sql.Invalid, at, "there is no function %s", vector.Excerpt(call.Name))
		err.Hint = suggest.Hint(call.Name, append(FunctionNames(), b.OtherFunctions...))
		return err
	case call.Distinct || call.Filter != nil:
		return sql.Errorf(sql.Invalid, at, "DISTINCT and FILTER belong to aggregates, and %s is not one", call.Name)
	case len(call.OrderBy) > 0 || call.Over != nil || call.IgnoreNulls:
		return sql.Errorf(sql.Invalid, at,
			"ORDER BY, OVER and IGNORE NULLS belong to aggregates and window functions, and %s is neither", call.Name)
	case special != nil && (count < special.least || count > special.most):
		return invalid(at, function.WrongCount(special.name, count, []string{special.usage}))
	}
	return nil
}

func (b *Binder) applyNamed(at sql.Span, name string, args []term) (Expr, error) {
	if special := specialByName[sql.CanonicalName(name)]; special != nil {
		return b.drawOnce(args, special.repeats, func(args []term) (Expr, error) { return special.bind(b, at, args) })
	}
	scalar := function.Lookup(name)
	if b.IntegerDivision && scalar.Name == sql.OpDivide && len(args) == 2 && isWhole(args[0]) && isWhole(args[1]) {
		scalar = function.IntegerDivide
	}
	if scalar.Name == sql.OpConcat && len(args) == 2 && args[0].Type().IsList() {
		scalar = function.Lookup("arrayConcat")
	}
	return apply(scalar, at, args...)
}

func isWhole(t term) bool { return t.Type().Class() == vector.IntClass }
