package plan

import (
	"slices"

	"github.com/gamay-db/gamay/internal/sql/expr"
)

// carryConstants repeats a key's comparisons with constants on the other side of its join, so that c.id = 7 also
// narrows the scan of o where o.customer_id = c.id. They travel up the tree and then down it, to reach every table.
func (o *optimizer) carryConstants(root Node) Node {
	root = o.bottomUp(root, func(n Node) Node {
		if join, ok := n.(*Join); ok {
			o.carryAcross(join)
		}
		return n
	})
	each(o, root, o.carryAcross)
	return root
}

func (o *optimizer) carryAcross(n *Join) {
	if n.Kind == Full {
		return
	}
	keys, _ := o.equalities(n)
	for _, key := range keys {
		left, right := columnOf(key.Left), columnOf(key.Right)
		if left < 0 || right < 0 {
			continue
		}
		ofLeft, ofRight := o.comparisons(n.Left, left), o.comparisons(n.Right, right)
		n.Right = o.carry(ofLeft, ofRight, n.Right, key.Right)
		if n.Kind == Inner || n.Kind == Semi {
			n.Left = o.carry(ofRight, ofLeft, n.Left, key.Left)
		}
	}
}

// carry applies to a column of n those comparisons that it is not known to pass.
func (o *optimizer) carry(comparisons, known []expr.Expr, n Node, to expr.Expr) Node {
	onColumn := func(e expr.Expr) expr.Expr { return expr.ReplaceRefs(e, func(*expr.Ref) expr.Expr { return to }) }
	seen := map[string]bool{}
	for _, e := range known {
		seen[onColumn(e).String()] = true
	}
	var list []conjunct
	for _, e := range comparisons {
		if e = onColumn(e); !seen[e.String()] {
			seen[e.String()], list = true, append(list, newConjunct(e))
		}
	}
	if len(list) == 0 {
		return n
	}
	return o.push(n, list)
}

// comparisons returns comparisons with constants that a column passes in all of n's rows. Each reads one column,
// which may be another that is equal to this one.
func (o *optimizer) comparisons(n Node, id int) (found []expr.Expr) {
	switch n := n.(type) {
	case *Filter:
		for _, e := range operandsOfAnd(n.Condition) {
			if comparedColumn(e) == id {
				found = append(found, e)
			}
		}
		return append(found, o.comparisons(n.Input, id)...)
	case *Project, *Sort, *Limit, *Window, *Unnest, *Aggregate:
		return o.comparisons(*n.Inputs()[0], id)
	case *Union:
		if at := slices.Index(o.defines[n], id); at >= 0 {
			return o.commonComparisons(n, at)
		}
	case *Join:
		if left := o.from(n.Left)(id); left && n.Kind != Full {
			return o.comparisons(n.Left, id)
		} else if !left && n.Kind == Inner {
			return o.comparisons(n.Right, id)
		}
	}
	return nil
}

// commonComparisons returns the comparisons that a column passes in every operand of a union.
func (o *optimizer) commonComparisons(n *Union, at int) (common []expr.Expr) {
	seen := map[string]int{} // in how many operands, from the first
	for i, operand := range n.Operands {
		for _, e := range o.comparisons(operand, o.united[n][i][at]) {
			if text := expr.MoveRefs(e, func(int) int { return 0 }).String(); seen[text] == i {
				if seen[text]++; i == len(n.Operands)-1 {
					common = append(common, e)
				}
			}
		}
	}
	return common
}

// comparedColumn returns the column that a condition compares with constants, or -1.
func comparedColumn(condition expr.Expr) int {
	switch e := condition.(type) {
	case *expr.In:
		return columnOf(e.Arg)
	case *expr.Compare:
		if _, ok := e.Right.(*expr.Const); ok {
			return columnOf(e.Left)
		}
	}
	return -1
}
