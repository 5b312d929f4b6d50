package plan

import (
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/sql/function"
)

// findJoinKeys takes the equalities between a join's inputs out of its condition, so that it can hash.
//
// A key is computed for every row of its input, where a condition sees only pairs that nothing else rules out.
// So an equality that can fail is a key only if there is no other, and then only in the rows that pass what the
// condition asks of that input alone.
func (o *optimizer) findJoinKeys(root Node) Node {
	each(o, root, func(n *Join) {
		left, right := o.from(n.Left), o.from(n.Right)
		list := conjunctsOf(n.Condition)
		isKey := func(c conjunct) bool { _, ok := c.asKey(left, right); return ok }
		keys, rest := partition(list, func(c conjunct) bool { return !c.fails && isKey(c) })
		if len(keys) == 0 {
			keys, rest = partition(list, isKey)
		}
		for _, c := range keys {
			key, _ := c.asKey(left, right)
			key.Left, key.Right = ofOneType(guarded(key.Left, rest, left), guarded(key.Right, rest, right))
			n.Keys = append(n.Keys, key)
		}
		n.Condition = allOf(rest)
	})
	return root
}

// guarded returns a key that is null, and so cannot fail, in rows that cannot match.
func guarded(key expr.Expr, conditions []conjunct, side columnSet) expr.Expr {
	if !expr.CanFail(key) {
		return key
	}
	guard := allOf(implied(conditions, side))
	if guard == nil {
		return key
	}
	return &expr.Case{Arms: []expr.Arm{{If: guard, Then: key}}, Typ: key.Type()}
}

// ofOneType widens a FLOAT that is compared with a DOUBLE, or JSON with a STRING. Integers may differ.
func ofOneType(a, b expr.Expr) (expr.Expr, expr.Expr) {
	widened := func(e, other expr.Expr) expr.Expr {
		if !e.Type().IsInteger() && function.Holds(other.Type().Elem(), e.Type().Elem()) {
			if cast, err := expr.Cast(e, other.Type()); err == nil {
				return cast
			}
		}
		return e
	}
	return widened(a, b), widened(b, a)
}
