package bind

import (
	"github.com/gamay-db/gamay/internal/query/internal/aggregate"
	"github.com/gamay-db/gamay/internal/query/internal/logical"
	"github.com/gamay-db/gamay/internal/query/internal/window"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/suggest"
)

// bindFunction binds a call, all but its OVER.
func (w *windows) bindFunction(source *sql.Call, rows *expr.Binder) (window.Call, error) {
	f := window.Lookup(source.Name)
	switch {
	case f != nil:
		return w.bindDeclared(f, source, rows)
	case aggregate.Lookup(source.Name) != nil:
		return w.bindAggregate(source, rows)
	}
	names := aggregate.Names()
	for _, f := range window.All() {
		names = append(names, f.Name)
	}
	err := sql.Errorf(sql.Invalid, source.Span(), "%s is neither a window function nor an aggregate, so it cannot have OVER", source.Name)
	err.Hint = suggest.Hint(source.Name, names)
	return window.Call{}, err
}

func (w *windows) bindAggregate(source *sql.Call, rows *expr.Binder) (window.Call, error) {
	bound, err := bindCall(source, rows)
	if err != nil {
		return window.Call{}, err
	}
	call := window.Call{Name: bound.Spec.Name, Result: bound.Result, Span: source.Span(), Aggregate: &bound.Call, Filtered: bound.Filter != nil}
	for i, arg := range bound.Args {
		if call.Filtered && expr.CanFail(arg) { // rows that the filter leaves out must not fail
			arg = logical.Only(bound.Filter, arg)
		}
		if call.Args = append(call.Args, w.input(arg)); source.IgnoreNulls && i == 0 {
			bound.Required = max(bound.Required, 1)
		}
	}
	if call.IgnoreNulls = source.IgnoreNulls; call.Filtered {
		call.Args = append(call.Args, w.input(bound.Filter))
	}
	return call, nil
}

func (w *windows) bindDeclared(f *window.Function, source *sql.Call, rows *expr.Binder) (call window.Call, err error) {
	call = window.Call{Name: f.Name, Result: f.Result, Span: source.Span(), N: 1, IgnoreNulls: source.IgnoreNulls}
	least, most := f.Arity()
	switch args := len(source.Args); {
	case args < least || args > most:
		return call, sql.Errorf(sql.Invalid, call.Span, "wrong number of arguments: write %s", f.Usage())
	case source.Distinct || source.Filter != nil || len(source.OrderBy) > 0:
		return call, sql.Errorf(sql.Invalid, call.Span, "%s is not an aggregate, so it cannot have DISTINCT, FILTER or an ORDER BY of its own", f.Name)
	case source.IgnoreNulls && !f.TakesValue:
		return call, sql.Errorf(sql.Invalid, call.Span, "%s cannot have IGNORE NULLS", f.Name)
	}
	args := make([]expr.Expr, len(source.Args))
	for i, arg := range source.Args {
		if args[i], err = bindValue(rows, arg); err != nil {
			return call, err
		}
	}
	if at := min(1, most-1); f.Constant != "" && at < len(args) {
		if call.N, err = constantOf(f, args[at], source.Args[at].Span()); err != nil {
			return call, err
		}
	}
	if !f.TakesValue {
		return call, nil
	}
	if len(args) == 3 {
		err = w.bindDefault(&call, args[0], args[2], source.Args[2].Span())
		return call, err
	}
	call.Args, call.Result = []int{w.input(args[0])}, args[0].Type()
	return call, nil
}

func constantOf(f *window.Function, arg expr.Expr, at sql.Span) (int64, error) {
	constant, ok := arg.(*expr.Const)
	switch {
	case !ok || constant.Value.Null || !constant.Value.Type.IsInteger():
		return 0, sql.Errorf(sql.Invalid, at, "the %s of %s must be a constant integer", f.Constant, f.Name)
	case constant.Value.Int < 1 && !f.Shifts:
		return 0, sql.Errorf(sql.Invalid, at, "the %s of %s must be at least 1", f.Constant, f.Name)
	}
	return constant.Value.Int, nil
}

// bindDefault gives lag or lead the type that its value and its default have in common.
func (w *windows) bindDefault(call *window.Call, value, fallback expr.Expr, at sql.Span) (err error) {
	if call.Result, err = expr.CommonType(at, value, fallback); err != nil {
		return err
	}
	if value, err = expr.Cast(value, call.Result); err != nil {
		return err
	}
	if fallback, err = expr.Cast(fallback, call.Result); err != nil {
		return sql.Errorf(sql.Invalid, at, "the default of %s must be a %s", call.Name, call.Result)
	}
	call.Args = []int{w.input(value)}
	if constant, ok := fallback.(*expr.Const); ok {
		call.Default = &constant.Value
	} else {
		call.Args = append(call.Args, w.input(fallback))
	}
	return nil
}
