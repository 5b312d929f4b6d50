package plan

import "github.com/gamay-db/gamay/internal/sql/expr"

// PredicatesOf splits a condition as a scan's is split, for a scan that looks inside an OR.
func PredicatesOf(condition expr.Expr) []Predicate {
	var n Scan
	n.require(condition)
	return n.Predicates
}
