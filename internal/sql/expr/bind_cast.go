package expr

import (
	"github.com/gamay-db/gamay/internal/sql"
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
