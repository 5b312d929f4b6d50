package plan

import (
	"slices"

	"github.com/gamay-db/gamay/internal/sql/expr"
)

// pushIntoJoin is push for a join. It first lets the conjuncts above the join make it a simpler kind, and then
// moves them, and those of its own condition, into the inputs that they may go to.
func (o *optimizer) pushIntoJoin(n *Join, above []conjunct) Node {
	if n.Kind == Mark {
		if simpler := o.markToSemi(n, above); simpler != nil {
			return simpler
		}
	}
	o.narrowKind(n, above)
	left, right := o.from(n.Left), o.from(n.Right)
	on := factorOrs(n.Condition)
	if n.Kind == Inner && n.Nearest == nil {
		on, above = merged(on, above), nil
	}
	var toLeft, toRight []conjunct
	if n.Kind != Full {
		toLeft, above = sendDown(above, left, n.keepsLeft())
		if n.Kind == Inner || n.Kind == Semi {
			var more []conjunct
			more, on = sendDown(on, left, false)
			toLeft = merged(toLeft, more)
		}
		toRight, on = sendDown(on, right, false)
	}
	n.Left, n.Right, n.Condition = o.push(n.Left, toLeft), o.push(n.Right, toRight), allOf(on)
	switch noLeft, noRight := isEmpty(n.Left), isEmpty(n.Right); {
	case noLeft && (n.Kind != Full || noRight), noRight && (n.Kind == Inner || n.Kind == Semi):
		return o.nothing(n)
	case noRight && n.Kind == Anti:
		return filtered(n.Left, above)
	}
	return filtered(n, above)
}

// sendDown returns the conjuncts for one input of a join, and those that stay. keepsAll says that every row of that
// input would have reached them.
func sendDown(list []conjunct, side columnSet, keepsAll bool) (below, stay []conjunct) {
	if keepsAll {
		below, stay = split(list, func(c conjunct) bool { return c.within(side) })
	} else {
		below, stay = partition(list, func(c conjunct) bool { return !c.fails && c.within(side) })
	}
	return merged(below, implied(stay, side)), stay
}

// narrowKind stops an outer join from making rows that a conjunct above it would drop for their nulls.
// A scalar subquery that cannot have two rows is an ordinary left join.
func (o *optimizer) narrowKind(n *Join, above []conjunct) {
	needs := func(input Node) bool {
		side := o.from(input)
		return slices.ContainsFunc(above, func(c conjunct) bool { return expr.RejectsNulls(c.Expr, side) })
	}
	switch {
	case n.Kind == Single && o.matchesOnce(n, n.Right), n.Kind == Full && needs(n.Left):
		n.Kind = Left
	case n.Kind == Full && needs(n.Right):
		n.Kind, n.Left, n.Right = Left, n.Right, n.Left
	}
	if n.Kind == Left && needs(n.Right) {
		n.Kind = Inner
	}
}
