package expr

import (
	"errors"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
)

// bindCast binds a cast that was written, which can do more than one that the binder adds.
func (b *Binder) bindCast(cast *sql.Cast) (Expr, error) {
	e, err := b.Bind(cast.Arg)
	if err != nil {
		return nil, err
	}
	how := conversion{to: cast.Type, orNull: cast.Try}
	if e.Type() == vector.String && cast.Type.IsInteger() {
		how.kind = wholeNumber
	}
	if e.Type() != cast.Type {
		e, err = newCast(how, term{e, cast.Span()})
	}
	if err != nil || cast.Precision == 0 {
		return e, err
	}
	how.kind, how.precision, how.scale = fitDecimal, cast.Precision, cast.Scale
	return newCast(how, term{e, cast.Span()})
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
