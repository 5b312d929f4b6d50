package logical

import (
	"slices"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
)

// SetMultiValued notes that a column's arrays are Pinot's multi-values.
func (c *Columns) SetMultiValued(column *expr.Ref) {
	if c.multiValued == nil {
		c.multiValued = map[int]bool{}
	}
	c.multiValued[column.Index] = true
}

// IsMultiValued reports whether an expression gives arrays that Pinot groups by element: those of a stored column,
// those that a function such as split makes, and what is computed from either. An array that the query puts together,
// by ARRAY[...] or an aggregate, is one value, as in standard SQL.
func (c *Columns) IsMultiValued(e expr.Expr) bool {
	if !isList(e) {
		return false
	}
	switch e := e.(type) {
	case *expr.Ref:
		return c.multiValued[e.Index]
	case *expr.Case:
		return slices.ContainsFunc(e.Arms, func(arm expr.Arm) bool { return c.IsMultiValued(arm.Then) })
	case *expr.Call:
		return e.Name != sql.OpArray && !slices.ContainsFunc(e.Args, isList) || slices.ContainsFunc(e.Args, c.IsMultiValued)
	}
	return false
}

func isList(e expr.Expr) bool { return e.Type().IsList() }
