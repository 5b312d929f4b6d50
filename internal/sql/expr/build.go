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

// Comparable converts two values to the class in which they are compared, so that they can be hashed as keys.
func Comparable(at sql.Span, left, right Expr) (l, r Expr, err error) {
	t, ok := comparedAs(left.Type(), right.Type())
	if !ok {
		return nil, nil, incomparable(left.Type(), term{right, at})
	}
	if l, err = widenToCompare(term{left, at}, t); err != nil {
		return nil, nil, err
	}
	r, err = widenToCompare(term{right, at}, t)
	return l, r, err
}

// Apply calls a scalar function or an operator, such as sql.OpAnd, by its name.
func (b *Binder) Apply(at sql.Span, name string, args ...Expr) (Expr, error) {
	if err := b.checkCall(&sql.Call{Node: sql.Node{At: at}, Name: name}, len(args)); err != nil {
		return nil, err
	}
	terms := make([]term, len(args))
	for i, arg := range args {
		terms[i] = term{arg, at}
	}
	return b.applyNamed(at, name, terms)
}
