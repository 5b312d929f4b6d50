package logical

import (
	"slices"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// Columns gives out the identities of one statement. The zero value is ready.
type Columns struct {
	all         []*expr.Ref
	multiValued map[int]bool
}

// Len returns how many columns there are.
func (c *Columns) Len() int { return len(c.all) }

// New returns a new column.
func (c *Columns) New(name string, t vector.Type) *expr.Ref {
	ref := &expr.Ref{Index: len(c.all), Name: name, Typ: t}
	c.all = append(c.all, ref)
	return ref
}

// For returns a new column that holds an expression's values.
func (c *Columns) For(name string, e expr.Expr) *expr.Ref {
	ref := c.New(name, e.Type())
	if c.IsMultiValued(e) {
		c.SetMultiValued(ref)
	}
	return ref
}

// Like returns a new column for each expression, of its type and, for a reference, of its name.
func Like[E expr.Expr](c *Columns, exprs []E) []*expr.Ref {
	refs := make([]*expr.Ref, len(exprs))
	for i, e := range exprs {
		name := "computed"
		if ref, ok := expr.Expr(e).(*expr.Ref); ok {
			name = ref.Name
		}
		refs[i] = c.For(name, e)
	}
	return refs
}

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
	plain := expr.Undrawn(e, func(operand expr.Expr) expr.Expr { return operand })
	return plain != nil && c.IsMultiValued(plain)
}

func isList(e expr.Expr) bool { return e.Type().IsList() }
