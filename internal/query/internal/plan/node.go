package plan

import (
	"math"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Node is one operator.
type Node interface {
	// Types returns the types of the columns that the node produces, in a slice that the caller may keep and change.
	Types() []vector.Type
	// Inputs returns the places that hold the node's inputs.
	Inputs() []*Node
}

// SegmentName is the virtual column that names each row's segment.
var SegmentName = &schema.Column{Name: "$segmentName", Type: vector.String}

// A Scan reads the live rows of a table.
type Scan struct {
	Table *schema.Definition
	// Deletes and Replaced make it read those stored versions too.
	Deletes, Replaced bool
	Columns           []*schema.Column
	// Extracted has those of Columns that are not stored, but come out of a JSON column.
	Extracted map[*schema.Column]*Extraction
	// Unread marks columns that only predicates need. They are nil in the scan's batches.
	Unread     []bool
	Predicates []Predicate
	// Keys, if set, has a column for each of the primary key's: no row with another key passes the predicates.
	Keys []*vector.Vector
	// Top, if set, is the first key of the bounded Sort that the rows go to, as a place in Columns.
	Top *SortKey
	// Estimate is how many rows are expected to pass, or 0 if that is unknown.
	Estimate int64
}

// A Predicate is one of the conditions that a scan's rows must all meet.
type Predicate struct {
	Condition expr.Expr
	Inputs    []int  // the columns that Condition reads
	Range     *Range // if set, Condition is true only for values of its one input within it
}

// A Range runs from Least to Most inclusive, and excludes null. A null bound leaves that side open.
type Range struct {
	Least, Most vector.Value
	// Exact says that the condition is true for every value in the range. Only ranges of numbers are exact.
	Exact bool
}

// A Filter keeps the rows for which Condition is true.
type Filter struct {
	Input     Node
	Condition expr.Expr
}

// A Project computes a column for each expression.
type Project struct {
	Input Node
	Exprs []expr.Expr
}

// A SortKey orders by one column.
type SortKey struct {
	Column           int
	Desc, NullsFirst bool
}

// Unlimited is the row count of a Sort or Limit that keeps all rows.
const Unlimited = -1

// A Sort orders rows and keeps the first Count.
type Sort struct {
	Input Node
	Keys  []SortKey
	Count int64
	// Feeder, if set, is the scan whose Top is this sort's first key.
	Feeder *Scan
}

// A Limit skips Offset rows and keeps the next Count.
type Limit struct {
	Input         Node
	Offset, Count int64
}

// End returns how many rows of its input a limit reads at most.
func (n *Limit) End() int64 {
	if n.Count == Unlimited || n.Offset > math.MaxInt64/4-n.Count {
		return Unlimited
	}
	return n.Offset + n.Count
}

// Types implements Node.
func (n *Scan) Types() []vector.Type {
	types := make([]vector.Type, len(n.Columns))
	for i, column := range n.Columns {
		types[i] = column.Type
	}
	return types
}

// Types implements Node.
func (n *Filter) Types() []vector.Type { return n.Input.Types() }

// Types implements Node.
func (n *Project) Types() []vector.Type { return typesOf(n.Exprs) }

// Types implements Node.
func (n *Sort) Types() []vector.Type { return n.Input.Types() }

// Types implements Node.
func (n *Limit) Types() []vector.Type { return n.Input.Types() }

// Inputs implements Node.
func (*Scan) Inputs() []*Node { return nil }

// Inputs implements Node.
func (n *Filter) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements Node.
func (n *Project) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements Node.
func (n *Sort) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements Node.
func (n *Limit) Inputs() []*Node { return []*Node{&n.Input} }

func typesOf(exprs []expr.Expr) []vector.Type {
	types := make([]vector.Type, len(exprs))
	for i, e := range exprs {
		types[i] = e.Type()
	}
	return types
}
