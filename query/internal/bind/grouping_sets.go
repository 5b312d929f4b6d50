package bind

import (
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
)

// bindSets sets the grouping sets. places has the place among the keys of each expression of GROUP BY.
func (g *grouping) bindSets(_ [][]int, _ []int, at sql.Span) error {
	return sql.Errorf(sql.Invalid, at, "grouping sets are not supported")
}

// groupingCall binds GROUPING(...). It returns nil for any other call.
func (g *grouping) groupingCall(*sql.Call) (expr.Expr, error) { return nil, nil }
