package expr

import (
	"fmt"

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
	convert := func(e Expr, to string, form function.Form) (Expr, error) {
		if cast.Try {
			to, form = to+" OR NULL", function.NullOnFault(form)
		}
		return newCast("cast<"+to+">", form, term{e, cast.Span()})
	}
	switch form, exists := function.Cast(e.Type(), cast.Type); {
	case e.Type() == cast.Type:
	case !exists:
		return nil, cannotCast(term{e, cast.Span()}, cast.Type)
	case e.Type() == vector.String && cast.Type.IsInteger():
		e, err = convert(e, "WHOLE "+cast.Type.String(), function.TextToInteger(cast.Type))
	default:
		e, err = convert(e, cast.Type.String(), form)
	}
	if err != nil || cast.Precision == 0 {
		return e, err
	}
	return convert(e, fmt.Sprintf("DECIMAL(%d,%d)", cast.Precision, cast.Scale), function.FitDecimal(cast.Precision, cast.Scale))
}

func cannotCast(arg term, to vector.Type) error {
	return sql.Errorf(sql.Invalid, arg.at, "cannot cast %s to %s", arg.Type(), to)
}
