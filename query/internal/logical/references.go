package logical

import (
	"slices"

	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/query/internal/plan"
)

// renumbered returns a copy of an operator that reads each column under the number that to gives for it.
func renumbered(op plan.Node, to func(int) int) plan.Node {
	one := func(e expr.Expr) expr.Expr {
		if e == nil {
			return nil
		}
		return expr.MoveRefs(e, to)
	}
	all := func(exprs []expr.Expr) []expr.Expr {
		moved := make([]expr.Expr, len(exprs))
		for i, e := range exprs {
			moved[i] = one(e)
		}
		return moved
	}
	switch op := op.(type) {
	case *plan.Filter:
		return &plan.Filter{Condition: one(op.Condition)}
	case *plan.Project:
		return &plan.Project{Exprs: all(op.Exprs)}
	case *plan.Unnest:
		copied := *op
		copied.Lists = all(op.Lists)
		return &copied
	case *plan.Limit:
		return new(*op)
	case *plan.Sort:
		keys := slices.Clone(op.Keys)
		for i := range keys {
			keys[i].Column = to(keys[i].Column)
		}
		return &plan.Sort{Keys: keys, Count: op.Count}
	case *plan.Aggregate:
		copied := cloneAggregate(op)
		for _, e := range copied.Exprs() {
			*e = one(*e)
		}
		return copied
	case *plan.Window:
		copied := cloneWindow(op)
		for _, place := range copied.Places() {
			*place = to(*place)
		}
		return copied
	case *plan.Join:
		copied := *op
		copied.Condition, copied.Test, copied.Keys = one(op.Condition), one(op.Test), nil
		for _, key := range op.Keys {
			copied.Keys = append(copied.Keys, plan.JoinKey{Left: one(key.Left), Right: one(key.Right), NullsEqual: key.NullsEqual})
		}
		if nearest := op.Nearest; nearest != nil {
			copied.Nearest = &plan.Nearest{Left: one(nearest.Left), Right: one(nearest.Right), Op: nearest.Op}
		}
		return &copied
	}
	return op
}

func cloneAggregate(op *plan.Aggregate) *plan.Aggregate {
	copied := *op
	copied.Keys, copied.Calls = slices.Clone(op.Keys), slices.Clone(op.Calls)
	for i := range copied.Calls {
		copied.Calls[i].Args = slices.Clone(op.Calls[i].Args)
	}
	return &copied
}

func cloneWindow(op *plan.Window) *plan.Window {
	copied := *op
	copied.PartitionBy, copied.OrderBy, copied.Calls = slices.Clone(op.PartitionBy), slices.Clone(op.OrderBy), slices.Clone(op.Calls)
	for i := range copied.Calls {
		copied.Calls[i].Args = slices.Clone(op.Calls[i].Args)
	}
	return &copied
}

// readBy returns the columns that an operator reads, in the order of use and with repeats.
func readBy(op plan.Node) (columns []int) {
	renumbered(op, func(column int) int {
		columns = append(columns, column)
		return column
	})
	return columns
}

func identities(refs []*expr.Ref) []int {
	columns := make([]int, len(refs))
	for i, ref := range refs {
		columns[i] = ref.Index
	}
	return columns
}

// Exprs returns references as expressions.
func Exprs(refs []*expr.Ref) []expr.Expr {
	exprs := make([]expr.Expr, len(refs))
	for i, ref := range refs {
		exprs[i] = ref
	}
	return exprs
}

// SameRows returns the keys that match rows whose columns are not distinct.
func SameRows(left, right []*expr.Ref) []plan.JoinKey {
	keys := make([]plan.JoinKey, len(left))
	for i := range keys {
		keys[i] = plan.JoinKey{Left: left[i], Right: right[i], NullsEqual: true}
	}
	return keys
}

// Conjuncts returns the conditions that must all hold for a condition to, which may be nil.
func Conjuncts(condition expr.Expr) []expr.Expr {
	if and, ok := condition.(*expr.And); ok {
		return and.Args
	}
	if condition == nil {
		return nil
	}
	return []expr.Expr{condition}
}

// AllOf returns the AND of the conditions that are not nil, or nil if there are none.
func AllOf(conditions ...expr.Expr) expr.Expr {
	var args []expr.Expr
	for _, condition := range conditions {
		args = append(args, Conjuncts(condition)...)
	}
	switch len(args) {
	case 0:
		return nil
	case 1:
		return args[0]
	}
	return &expr.And{Args: args}
}

// Only returns an expression that is e where a condition is true, and null elsewhere. A nil condition always is.
func Only(condition, e expr.Expr) expr.Expr {
	if condition == nil {
		return e
	}
	return &expr.Case{Arms: []expr.Arm{{If: condition, Then: e}}, Typ: e.Type()}
}

// OrElse is COALESCE for two expressions of one type.
func OrElse(e, fallback expr.Expr) expr.Expr {
	return &expr.Case{Arms: []expr.Arm{{Then: e}, {Then: fallback}}, Typ: e.Type()}
}
