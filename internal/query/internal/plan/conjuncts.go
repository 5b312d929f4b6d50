package plan

import (
	"slices"

	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// A conjunct is one operand of a condition's AND.
//
// A row that one conjunct rules out cannot fail on another, in whatever order they stand. So one that can fail may
// move only to where it sees no row that it would have been spared: not past a join that drops rows, and not away
// from the conjuncts beside it.
type conjunct struct {
	expr.Expr
	columns         []int
	fails, volatile bool
}

func newConjunct(e expr.Expr) conjunct {
	return conjunct{Expr: e, columns: expr.Refs(e), fails: expr.CanFail(e), volatile: expr.IsVolatile(e)}
}

// conjunctsOf splits a condition, which may be nil.
func conjunctsOf(condition expr.Expr) []conjunct {
	var list []conjunct
	for _, e := range operandsOfAnd(condition) {
		list = append(list, newConjunct(e))
	}
	return list
}

// operandsOfAnd is expr.Conjuncts, but has none for a condition that is always true.
func operandsOfAnd(condition expr.Expr) []expr.Expr {
	if c, ok := condition.(*expr.Const); ok && isTrue(c) {
		return nil
	}
	return expr.Conjuncts(condition)
}

// allOf returns the AND of some conjuncts, or nil if there are none.
func allOf(list []conjunct) expr.Expr {
	switch len(list) {
	case 0:
		return nil
	case 1:
		return list[0].Expr
	}
	and := &expr.And{Args: make([]expr.Expr, len(list))}
	for i, c := range list {
		and.Args[i] = c.Expr
	}
	return and
}

func filtered(n Node, list []conjunct) Node {
	if len(list) == 0 {
		return n
	}
	return &Filter{Input: n, Condition: allOf(list)}
}

// within reports whether c can be computed from a set of columns alone, and gives the same result wherever it is.
func (c conjunct) within(set columnSet) bool {
	return !c.volatile && all(c.columns, set)
}

func (c conjunct) isSafe() bool { return !c.fails }

// isNever reports whether c is a constant that no row passes.
func (c conjunct) isNever() bool {
	constant, ok := c.Expr.(*expr.Const)
	return ok && !isTrue(constant)
}

// split divides the conjuncts above a node that drops no row into those that go below it and those that stay.
func split(list []conjunct, movable func(conjunct) bool) (below, above []conjunct) {
	if !slices.ContainsFunc(list, func(c conjunct) bool { return !movable(c) }) {
		return list, nil
	}
	return partition(list, func(c conjunct) bool { return !c.fails && movable(c) })
}

func partition(list []conjunct, holds func(conjunct) bool) (yes, no []conjunct) {
	for _, c := range list {
		if holds(c) {
			yes = append(yes, c)
		} else {
			no = append(no, c)
		}
	}
	return yes, no
}

// merged returns the conjuncts of both lists, without those that another of them repeats.
func merged(a, b []conjunct) []conjunct {
	if len(a) == 0 || len(b) == 0 {
		return slices.Concat(a, b)
	}
	all, seen := slices.Concat(a, b), map[string]bool{}
	all = slices.DeleteFunc(all, func(c conjunct) bool {
		text := c.String()
		repeated := seen[text] && !c.volatile
		seen[text] = true
		return repeated
	})
	return slices.DeleteFunc(all, func(c conjunct) bool {
		test := expr.Strict(c.Expr)
		return test != nil && seen[test.String()]
	})
}

// asKey returns c as an equality between an expression over each of two sets of columns.
func (c conjunct) asKey(left, right columnSet) (JoinKey, bool) {
	q, ok := expr.AsEquality(c.Expr)
	if !ok || c.volatile || c.within(left) || c.within(right) {
		return JoinKey{}, false
	}
	if !readsOnly(q.Left, left) {
		q.Left, q.Right = q.Right, q.Left
	}
	return JoinKey(q), readsOnly(q.Left, left) && readsOnly(q.Right, right)
}

// equalities returns the keys in a join's condition, and whether it has nothing else.
func (o *optimizer) equalities(n *Join) (keys []JoinKey, only bool) {
	list := conjunctsOf(n.Condition)
	for _, c := range list {
		if key, ok := c.asKey(o.from(n.Left), o.from(n.Right)); ok {
			keys = append(keys, key)
		}
	}
	return slices.Concat(n.Keys, keys), len(keys) == len(list)
}

func boolean(b bool) expr.Expr { return &expr.Const{Value: vector.BoolValue(b)} }

func isTrue(c *expr.Const) bool { return !c.Value.Null && c.Value.Int != 0 }
