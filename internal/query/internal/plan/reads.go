package plan

import (
	"slices"

	"github.com/gamay-db/gamay/internal/sql/expr"
)

// EachRead calls visit each time that n reads a column. A Union's reads are left out.
func EachRead(n Node, visit func(id int)) {
	for _, e := range expressions(n) {
		expr.EachRef(*e, visit)
	}
	for _, id := range bareColumns(n) {
		visit(*id)
	}
}

// MoveReads changes n to read each column from where to says.
func MoveReads(n Node, to func(int) int) {
	move(expressions(n), to)
	for _, id := range bareColumns(n) {
		*id = to(*id)
	}
}

func move(exprs []*expr.Expr, to func(int) int) {
	for _, e := range exprs {
		*e = expr.MoveRefs(*e, to)
	}
}

// expressions returns the places that hold n's expressions, none of them nil.
func expressions(n Node) []*expr.Expr {
	var all []*expr.Expr
	add := func(list []expr.Expr) {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	switch n := n.(type) {
	case *Filter:
		return []*expr.Expr{&n.Condition}
	case *Project:
		add(n.Exprs)
	case *Unnest:
		add(n.Lists)
	case *Aggregate:
		return n.Exprs()
	case *Join:
		all = n.pairExpressions()
		left, right := n.sideExpressions()
		for i := range left {
			all = append(all, left[i], right[i])
		}
	}
	return all
}

// sideExpressions returns the places that hold expressions over one input.
func (n *Join) sideExpressions() (left, right []*expr.Expr) {
	for i := range n.Keys {
		left, right = append(left, &n.Keys[i].Left), append(right, &n.Keys[i].Right)
	}
	if n.Nearest != nil {
		left, right = append(left, &n.Nearest.Left), append(right, &n.Nearest.Right)
	}
	return left, right
}

// pairExpressions returns the places that hold expressions over both inputs.
func (n *Join) pairExpressions() (all []*expr.Expr) {
	for _, e := range []*expr.Expr{&n.Condition, &n.Test} {
		if *e != nil {
			all = append(all, e)
		}
	}
	return all
}

// bareColumns returns the places where n names a column of its input without an expression.
func bareColumns(n Node) (all []*int) {
	switch n := n.(type) {
	case *Window:
		return n.Places()
	case *Sort:
		for i := range n.Keys {
			all = append(all, &n.Keys[i].Column)
		}
	}
	return all
}

func hasVolatile(n Node) bool {
	return slices.ContainsFunc(expressions(n), func(e *expr.Expr) bool { return expr.IsVolatile(*e) })
}
