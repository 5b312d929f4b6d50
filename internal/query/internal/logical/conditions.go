package logical

import (
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql/expr"
)

// AllOf returns the AND of the conditions that are not nil, or nil if there are none.
func AllOf(conditions ...expr.Expr) expr.Expr {
	var args []expr.Expr
	for _, condition := range conditions {
		args = append(args, expr.Conjuncts(condition)...)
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

// SameRows returns the keys that match rows whose columns are not distinct.
func SameRows(left, right []*expr.Ref) []plan.JoinKey {
	keys := make([]plan.JoinKey, len(left))
	for i := range keys {
		keys[i] = plan.JoinKey{Left: left[i], Right: right[i], NullsEqual: true}
	}
	return keys
}
