package logical

import (
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Node is an operator and its inputs. It has their columns and its own, except that an aggregate, a union and a
// reread have only their own, and that a semi, anti or mark join hides its right input's.
type Node struct {
	op      plan.Node // without inputs; its references and places are identities
	inputs  []*Node
	defines []*expr.Ref
	// sources lists what becomes of defines: the columns of each operand of a union, or of what is reread.
	sources [][]*expr.Ref
	shared  *Shared
}

// A Shared is rows that may be read in several places.
type Shared struct {
	name  string
	input *Node
}

// Compute adds a new column for each expression.
func (c *Columns) Compute(input *Node, exprs []expr.Expr) (*Node, []*expr.Ref) {
	refs := Like(c, exprs)
	return Extend(input, exprs, refs), refs
}

// Scan returns a table's rows, with a column for each of the scan's.
func Scan(scan *plan.Scan, columns []*expr.Ref) *Node { return &Node{op: scan, defines: columns} }

// Values returns constant rows.
func Values(rows *vector.Batch, columns []*expr.Ref) *Node {
	return &Node{op: &plan.Values{Rows: rows}, defines: columns}
}

// OneRow returns one row of no columns.
func OneRow() *Node { return &Node{op: plan.OneRow()} }

// Filter keeps the rows for which all conditions are true. It ignores those that are nil.
func Filter(input *Node, conditions ...expr.Expr) *Node {
	condition := AllOf(conditions...)
	if condition == nil {
		return input
	}
	return over(input, &plan.Filter{Condition: condition}, nil)
}

// Extend adds the columns that the expressions compute.
func Extend(input *Node, exprs []expr.Expr, columns []*expr.Ref) *Node {
	if len(exprs) == 0 {
		return input
	}
	return over(input, &plan.Project{Exprs: exprs}, columns)
}

// Aggregate groups rows. It has a column for each that op produces.
func Aggregate(input *Node, op *plan.Aggregate, columns []*expr.Ref) *Node {
	return over(input, op, columns)
}

// Distinct returns the distinct rows of some columns, as new columns.
func (c *Columns) Distinct(input *Node, of []*expr.Ref) (*Node, []*expr.Ref) {
	columns := Like(c, of)
	return Aggregate(input, &plan.Aggregate{Keys: Exprs(of)}, columns), columns
}

// Window adds a column for each of op's calls. The places in op must be columns of the input, not outer ones.
func Window(input *Node, op *plan.Window, results []*expr.Ref) *Node { return over(input, op, results) }

// Number adds a column that counts the rows of each partition from 1.
func (c *Columns) Number(input *Node, partitionBy []*expr.Ref, orderBy []plan.SortKey) (*Node, *expr.Ref) {
	op := &plan.Window{PartitionBy: identities(partitionBy), OrderBy: orderBy, Calls: []plan.WindowCall{plan.RowNumber()}}
	number := c.New("row_number", vector.Long)
	return Window(input, op, []*expr.Ref{number}), number
}

// Unnest adds a column for each of op's lists, and one for its ordinality.
func Unnest(input *Node, op *plan.Unnest, columns []*expr.Ref) *Node { return over(input, op, columns) }

// Sort orders rows by columns of the input.
func Sort(input *Node, keys []plan.SortKey) *Node {
	if len(keys) == 0 {
		return input
	}
	return over(input, &plan.Sort{Keys: keys, Count: plan.Unlimited}, nil)
}

// Limit skips some rows and keeps the next count.
func Limit(input *Node, offset, count int64) *Node {
	if offset == 0 && count == plan.Unlimited {
		return input
	}
	return over(input, &plan.Limit{Offset: offset, Count: count}, nil)
}

// Join pairs the rows of inputs that do not read each other's columns.
func Join(left, right *Node, op *plan.Join) *Node { return &Node{op: op, inputs: []*Node{left, right}} }

// Union returns the rows of all operands. The columns come from each operand's sources, which have their types.
func Union(operands []*Node, sources [][]*expr.Ref, columns []*expr.Ref) *Node {
	return &Node{op: &plan.Union{}, inputs: operands, sources: sources, defines: columns}
}

// Share lets rows be read in several places. Lowering decides whether they are kept or computed again.
func Share(name string, input *Node) *Shared { return &Shared{name, input} }

// Reread returns some columns of shared rows, as new columns.
func (c *Columns) Reread(shared *Shared, of []*expr.Ref) (*Node, []*expr.Ref) {
	columns := Like(c, of)
	return reread(shared, of, columns), columns
}

func reread(shared *Shared, of, columns []*expr.Ref) *Node {
	return &Node{op: &plan.Reread{}, shared: shared, sources: [][]*expr.Ref{of}, defines: columns}
}

func over(input *Node, op plan.Node, defines []*expr.Ref) *Node {
	return &Node{op: op, inputs: []*Node{input}, defines: defines}
}

// with returns the node with another operator and other inputs.
func (n *Node) with(op plan.Node, inputs ...*Node) *Node {
	return &Node{op: op, inputs: inputs, defines: n.defines, sources: n.sources}
}

// appendColumns appends all the columns that a node has.
func (n *Node) appendColumns(dst []*expr.Ref) []*expr.Ref {
	visible := n.inputs
	switch op := n.op.(type) {
	case *plan.Aggregate, *plan.Union:
		visible = nil
	case *plan.Join:
		if !op.Kind.ShowsRight() {
			visible = visible[:1]
		}
	}
	for _, input := range visible {
		dst = input.appendColumns(dst)
	}
	return append(dst, n.defines...)
}
