package bind

import (
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// operands lets expressions that are already bound stand in new syntax, which then gets SQL's casts and checks.
type operands struct {
	*expr.Binder
	at    sql.Node
	bound map[*sql.Column]expr.Expr
}

func (b *binder) newOperands(at sql.Span) *operands {
	o := &operands{Binder: b.baseBinder(), at: sql.Node{At: at}, bound: map[*sql.Column]expr.Expr{}}
	o.Column = func(name *sql.Column) (expr.Expr, error) { return o.bound[name], nil }
	return o
}

// of returns syntax for one expression, or for the row of several.
func (o *operands) of(exprs ...expr.Expr) sql.Expr {
	fields := make([]sql.Expr, len(exprs))
	for i, e := range exprs {
		name := &sql.Column{Node: o.at}
		fields[i], o.bound[name] = name, e
	}
	if len(fields) == 1 {
		return fields[0]
	}
	return o.call(sql.OpRow, fields...)
}

func (o *operands) call(name string, args ...sql.Expr) sql.Expr {
	return &sql.Call{Node: o.at, Name: name, Args: args}
}

// castAll casts expressions in place.
func (b *binder) castAll(exprs []expr.Expr, types []vector.Type, at sql.Span) (err error) {
	for i, e := range exprs {
		if e.Type() == types[i] {
			continue
		}
		if exprs[i], err = b.cast(e, types[i], at); err != nil {
			return err
		}
	}
	return nil
}

func (b *binder) cast(e expr.Expr, to vector.Type, at sql.Span) (expr.Expr, error) {
	operands := b.newOperands(at)
	return operands.Bind(&sql.Cast{Node: operands.at, Arg: operands.of(e), Type: to})
}
