package expr

import (
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
)

// The functions here build expressions from operands that are already bound. Their errors point to at.

// CommonType returns the type that values take when any of them may be the result, as in a column of a UNION.
// Cast converts each to it.
func CommonType(at sql.Span, list ...Expr) (vector.Type, error) {
	t, err := function.CommonType(arguments(list))
	if err != nil {
		return t, invalid(at, err)
	}
	return t, nil
}

// Comparison compares two values with the implicit casts of SQL text. The operands may change sides.
func Comparison(at sql.Span, op CompareOp, left, right Expr) (Expr, error) {
	return compare(op, term{left, at}, term{right, at})
}
