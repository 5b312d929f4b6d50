package bind

import (
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
)

// bindAsOf parts an ASOF join's condition into its keys and the one inequality that says which row is nearest.
func (j *joining) bindAsOf() error {
	at, left, right := j.syntax.Span, j.left.identities(), j.right.identities()
	switch {
	case j.syntax.On == nil && len(j.syntax.Using) == 0:
		return sql.Errorf(sql.Invalid, at, "an ASOF join needs ON or USING; write ON true if it has no keys")
	case len(j.subqueries.pending) > 0:
		return sql.Errorf(sql.Invalid, j.subqueries.pending[0].Join.Span, "a subquery cannot be used in the ON of an ASOF join")
	case j.lateral:
		return sql.Errorf(sql.Invalid, at, "the right side of an ASOF join cannot read the left side's columns")
	case j.syntax.On != nil:
		at = j.syntax.On.Span()
	}
	if match := j.syntax.Match; match != nil {
		bound, err := j.bind(clause{name: "MATCH_CONDITION"}).BindCondition(match)
		if err != nil {
			return err
		}
		if j.op.Nearest = across(bound, left, right); j.op.Nearest == nil || j.op.Nearest.Op == expr.Eq {
			return sql.Errorf(sql.Invalid, match.Span(), "MATCH_CONDITION must be one comparison of the two sides by <, <=, > or >=")
		}
	}
	for _, conjunct := range expr.Conjuncts(j.op.Condition) {
		switch sides := across(conjunct, left, right); {
		case sides != nil && sides.Op == expr.Eq:
			j.op.Keys = append(j.op.Keys, plan.JoinKey{Left: sides.Left, Right: sides.Right})
		case sides != nil && j.op.Nearest == nil:
			j.op.Nearest = sides
		default:
			return sql.Errorf(sql.Invalid, at, "an ASOF join compares its two sides by equalities, joined by AND, and by just one of <, <=, > and >=")
		}
	}
	if j.op.Condition = nil; j.op.Nearest == nil {
		return sql.Errorf(sql.Invalid, at, "an ASOF join needs a comparison of its two sides by <, <=, > or >=, in MATCH_CONDITION or in ON")
	}
	return nil
}

// across returns a comparison of a left value with a right one, other than <>, in that order and in one type.
func across(condition expr.Expr, left, right map[int]bool) *plan.Nearest {
	compare, ok := condition.(*expr.Compare)
	if !ok || compare.Op == expr.Ne {
		return nil
	}
	only := func(e expr.Expr, side, other map[int]bool) bool {
		columns := expr.Refs(e)
		return slices.ContainsFunc(columns, func(c int) bool { return side[c] }) && !slices.ContainsFunc(columns, func(c int) bool { return other[c] })
	}
	sides := &plan.Nearest{Left: compare.Left, Right: compare.Right, Op: compare.Op}
	if only(sides.Left, right, left) {
		sides = &plan.Nearest{Left: compare.Right, Right: compare.Left, Op: compare.Op.Mirrored()}
	}
	if !only(sides.Left, left, right) || !only(sides.Right, right, left) {
		return nil
	}
	if l, r := sides.Left.Type(), sides.Right.Type(); l == r || l.IsInteger() && r.IsInteger() {
		return sides
	}
	t, err := expr.CommonType(sql.Span{}, sides.Left, sides.Right)
	if err == nil {
		sides.Left, err = expr.Cast(sides.Left, t)
	}
	if err == nil {
		sides.Right, err = expr.Cast(sides.Right, t)
	}
	if err != nil {
		return nil
	}
	return sides
}
