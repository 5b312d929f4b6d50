package plan

import (
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// A JoinKind says what a join makes of the pairs that match.
type JoinKind uint8

// The kinds. A join's row is the left columns and then the right ones, except where a kind says otherwise.
const (
	Inner JoinKind = iota
	Left
	Right
	Full
	Semi   // the left columns, once, of rows that have a match
	Anti   // the left columns of rows that have none
	Single // as Left, but a second match is an error: a scalar subquery
	Mark   // the left columns of every row, then a BOOLEAN: see Join.Test
)

// ShowsRight reports whether the join's row has the right columns.
func (k JoinKind) ShowsRight() bool { return k != Semi && k != Anti && k != Mark }

// A Join pairs rows. A pair matches if all Keys are equal and Condition is true.
type Join struct {
	Left, Right Node
	Kind        JoinKind
	Keys        []JoinKey
	// Condition reads the left columns and then the right ones, whatever the kind. It may be nil.
	Condition expr.Expr
	// Test, which reads pairs as Condition does, makes a Mark the three-valued OR of it over a row's matches, as
	// IN and ANY need. Without a Test the mark says whether there is a match.
	Test expr.Expr
	// Nearest makes an Inner or Left join an ASOF join.
	Nearest *Nearest
	// BuildLeft holds the left rows in memory and streams the right ones, where the default is the reverse.
	// It is not for Single, Nearest, or a Mark with a Test.
	BuildLeft bool
	// Output, unless nil, lists the places in the join's row that it produces.
	Output []int
	// Estimate is how many rows the planner expects; 0 if it cannot tell.
	Estimate int64
	Span     sql.Span
}

// A JoinKey is an equality between an expression over each input. Both have one type, or both are integers.
type JoinKey struct {
	Left, Right expr.Expr
	NullsEqual  bool
}

// Nearest keeps, of a left row's matches for which Left Op Right holds, the one whose Right is closest.
// Its expressions are as a JoinKey's, and Op is an inequality.
type Nearest struct {
	Left, Right expr.Expr
	Op          expr.CompareOp
}

// Types implements Node.
func (n *Join) Types() []vector.Type {
	row := n.Left.Types()
	switch n.Kind {
	case Semi, Anti:
	case Mark:
		row = append(row, vector.Bool)
	default:
		row = append(row, n.Right.Types()...)
	}
	if n.Output == nil {
		return row
	}
	return pick(row, n.Output)
}

// Inputs implements Node.
func (n *Join) Inputs() []*Node { return []*Node{&n.Left, &n.Right} }

// keepsLeft reports whether every left row gives at least one row.
func (n *Join) keepsLeft() bool { return n.Kind == Left || n.Kind == Single || n.Kind == Mark }
