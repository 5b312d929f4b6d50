package expr

import (
	"errors"
	"fmt"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/function"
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

// Cast is SQL's CAST. Its errors have no position.
func Cast(e Expr, to vector.Type) (Expr, error) { return castTo(term{Expr: e}, to) }

func castTo(arg term, to vector.Type) (Expr, error) {
	if arg.Type() == to {
		return arg.Expr, nil
	}
	return newCast(conversion{to: to}, arg)
}

// widen is castTo without a node where the values would not change, as from INT to LONG.
func widen(arg term, to vector.Type) (Expr, error) {
	if function.Holds(to, arg.Type()) {
		return arg.Expr, nil
	}
	return castTo(arg, to)
}

// newCast refuses a constant that does not convert at once, whether or not any row would need it.
func newCast(how conversion, arg term) (Expr, error) {
	how.from = arg.Type()
	form, exists := how.form()
	if !exists {
		return nil, sql.Errorf(sql.Invalid, arg.at, "cannot cast %s to %s", how.from, how.to)
	}
	if anyIsNull(arg.Expr) {
		return null(form.Result), nil
	}
	cast := fold(&Call{Name: how.name(), Args: []Expr{arg.Expr}, form: form, recipe: recipe{cast: &how}, span: arg.at})
	if failed, ok := cast.(*failure); ok {
		return nil, invalid(arg.at, errors.New(failed.err.Error()))
	}
	return cast, nil
}

// fold computes an expression whose operands are all constants, unless the result is large.
func fold(e Expr) Expr {
	folded, _ := foldWithin(e, InPassing)
	return folded
}

// foldWithin returns the expression as it is beside the meter's refusal.
func foldWithin(e Expr, meter Meter) (Expr, error) {
	for _, operand := range operands(e) {
		if !isConst(operand) {
			return e, nil
		}
	}
	evaluator := NewEvaluator(e).Within(meter)
	result, faults := evaluator.Eval(&vector.Batch{Rows: 1})
	if err := evaluator.Refusal(); err != nil {
		return e, err
	} else if len(faults) > 0 {
		return &failure{e, faults[0].Err}, nil
	}
	return &Const{result.Value(0)}, nil
}

func null(t vector.Type) Expr { return &Const{vector.NullValue(t)} }

func boolean(b bool) Expr { return &Const{vector.BoolValue(b)} }

func textConst(s string) Expr { return &Const{vector.Value{Type: vector.String, Text: s}} }

func isConst(e Expr) bool {
	_, ok := e.(*Const)
	return ok
}

// anyIsNull reports whether one of the expressions is known to be NULL in every row.
func anyIsNull(list ...Expr) bool {
	for _, e := range list {
		if c, ok := e.(*Const); ok && c.Value.Null || e.Type() == vector.Null {
			return true
		}
	}
	return false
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
