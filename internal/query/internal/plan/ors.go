package plan

import (
	"github.com/gamay-db/gamay/internal/sql/expr"
)

// factorOrs splits a condition into conjuncts, and takes out of each OR what all its operands have in common:
// a AND b OR a AND c becomes a, and b OR c. A join's key is often written so.
func factorOrs(condition expr.Expr) []conjunct {
	var list []conjunct
	for _, c := range conjunctsOf(condition) {
		if or, ok := c.Expr.(*expr.Or); ok && !c.volatile {
			list = append(list, conjunctsOf(factor(or))...)
		} else {
			list = append(list, c)
		}
	}
	return list
}

func factor(or *expr.Or) expr.Expr {
	seen := map[string]int{} // in how many operands, from the first
	for i, operand := range or.Args {
		common := false
		for _, e := range operandsOfAnd(operand) {
			if text := e.String(); seen[text] == i {
				seen[text], common = i+1, true
			}
		}
		if !common {
			return or
		}
	}
	var common, rests []expr.Expr
	for i, operand := range or.Args {
		var rest []expr.Expr
		for _, e := range operandsOfAnd(operand) {
			if seen[e.String()] < len(or.Args) {
				rest = append(rest, e)
			} else if i == 0 {
				common = append(common, e)
			}
		}
		rests = append(rests, expr.AllOf(rest...))
	}
	return expr.AllOf(append(common, expr.AnyOf(rests...))...)
}

// implied returns conditions over one side of a join that follow from conjuncts which themselves cannot go there.
// None can fail. One that can gives its lenient form, and an OR gives the OR of what each operand asks of the side.
func implied(list []conjunct, side columnSet) (weaker []conjunct) {
	for _, c := range list {
		if e := implication(c, side); e != nil {
			weaker = append(weaker, conjunctsOf(e)...)
		}
	}
	return weaker
}

func implication(c conjunct, side columnSet) expr.Expr {
	if c.within(side) {
		if c.fails {
			return expr.Lenient(c.Expr)
		}
		return c.Expr
	}
	or, ok := c.Expr.(*expr.Or)
	if !ok {
		return nil
	}
	var operands []expr.Expr
	for _, operand := range or.Args {
		asked := implied(conjunctsOf(operand), side)
		if len(asked) == 0 {
			return nil
		}
		operands = append(operands, allOf(asked))
	}
	return expr.AnyOf(operands...)
}
