package join

import (
	"context"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// soleInequality returns the right operand of a join that asks only whether some row compares in a way with the left
// one, as x > ALL (...) does. It is nil for any other join.
func soleInequality(n *plan.Join, leftWidth int) expr.Expr {
	question := n.Condition
	if n.Test != nil {
		question = n.Test
	}
	compare, ok := question.(*expr.Compare)
	if !ok || compare.Op == expr.Eq || n.BuildLeft || n.Test != nil && n.Condition != nil {
		return nil
	}
	sides, _ := sidesOf(compare, leftWidth)
	return sides.Right
}

// keepExtremes leaves each key the rows that can answer an inequality: those with the least and the greatest operand,
// and one where it is null. A probe row then has three candidates, however many rows have its key.
func (t *Table) keepExtremes(ctx context.Context) error {
	x, values := t.index, t.operands[len(t.operands)-1]
	if x.starts == nil {
		return nil
	}
	if err := t.hold(4 * min(3*x.keys, t.rows)); err != nil {
		return err
	}
	members, from := make([]uint32, 0, min(3*x.keys, t.rows)), uint32(0)
	for number, to := range x.starts[1:] {
		least, most, null := uint32(none), uint32(none), uint32(none)
		for at := from; at < to; at++ {
			if at%taskRows == 0 && ctx.Err() != nil {
				return context.Cause(ctx)
			}
			switch row := x.member(at); {
			case values.IsNull(int(row)):
				null = row
			case least == none:
				least, most = row, row
			case vector.Compare(values, int(row), values, int(least)) < 0:
				least = row
			case vector.Compare(values, int(row), values, int(most)) > 0:
				most = row
			}
		}
		if most == least {
			most = none
		}
		for _, row := range [...]uint32{least, most, null} {
			if row != none {
				members = append(members, row)
			}
		}
		from, x.starts[number+1] = to, uint32(len(members))
	}
	x.members = members
	return nil
}
