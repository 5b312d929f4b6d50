package plan

import (
	"slices"

	"github.com/gamay-db/gamay/internal/sql/expr"
)

// markToSemi is push for a Mark join whose mark, or its opposite, is one of the conjuncts: EXISTS and IN become a
// Semi join, and NOT EXISTS an Anti join. So does NOT IN, if its test cannot be null. Otherwise it returns nil.
func (o *optimizer) markToSemi(n *Join, above []conjunct) Node {
	mark := o.defines[n]
	at := slices.IndexFunc(above, func(c conjunct) bool {
		if not, ok := c.Expr.(*expr.Not); ok {
			return columnOf(not.Arg) == mark[0] && o.testIsNeverNull(n)
		}
		return columnOf(c.Expr) == mark[0]
	})
	if at < 0 {
		return nil
	}
	_, negated := above[at].Expr.(*expr.Not)
	simpler := *n
	simpler.Kind, simpler.Test = Semi, nil
	if negated {
		simpler.Kind = Anti
	}
	simpler.Condition = allOf(merged(conjunctsOf(n.Condition), conjunctsOf(n.Test)))
	return o.push(o.compute(&simpler, mark, []expr.Expr{boolean(!negated)}), above)
}

func (o *optimizer) testIsNeverNull(n *Join) bool {
	for _, e := range operandsOfAnd(n.Test) {
		compare, ok := e.(*expr.Compare)
		if !ok {
			return false
		}
		for _, operand := range []expr.Expr{compare.Left, compare.Right} {
			id, input := columnOf(operand), n.Right
			if id >= 0 && o.from(n.Left)(id) {
				input = n.Left
			}
			if id < 0 || !o.neverNull(input, id) {
				return false
			}
		}
	}
	return true
}
