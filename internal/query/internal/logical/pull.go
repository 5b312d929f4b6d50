package logical

import (
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// pull restates a node as a filter over rows that read no outer column, if it can. The filter's conditions then
// become those of a join.
func (r *correlation) pull(n *Node) (rows *Node, conditions []expr.Expr, ok bool) {
	if !r.depends(n) {
		return n, nil, true
	}
	switch op := n.op.(type) {
	case *plan.Filter:
		if rows, conditions, ok = r.pull(n.inputs[0]); ok {
			local, correlated := r.split(op.Condition)
			return Filter(rows, local), append(conditions, correlated...), true
		}
	case *plan.Project, *plan.Unnest, *plan.Sort:
		if rows, conditions, ok = r.pull(n.inputs[0]); ok && !r.readsOuter(op) {
			return n.with(op, rows), conditions, true
		}
	case *plan.Join:
		return r.pullThroughJoin(n, op)
	case *plan.Aggregate:
		if !op.HasTotal() {
			return r.pullThroughAggregate(n)
		}
	case *plan.Window:
		if rows, partition, conditions, ok := r.pullAsPartition(n.inputs[0]); ok {
			return n.with(partitionedAlsoBy(op, partition), rows), conditions, true
		}
	case *plan.Limit:
		if rows, partition, conditions, ok := r.pullAsPartition(unsorted(n.inputs[0])); ok {
			return r.columns.limitEach(rows, partition, n), conditions, true
		}
	}
	return nil, nil, false
}

// split parts the conjuncts that read an outer column from the rest.
func (r *correlation) split(condition expr.Expr) (local expr.Expr, correlated []expr.Expr) {
	var rest []expr.Expr
	for _, conjunct := range expr.Conjuncts(condition) {
		if slices.ContainsFunc(expr.Refs(conjunct), r.isOuter) {
			correlated = append(correlated, conjunct)
		} else {
			rest = append(rest, conjunct)
		}
	}
	return AllOf(rest...), correlated
}

func (r *correlation) pullThroughJoin(n *Node, op *plan.Join) (*Node, []expr.Expr, bool) {
	join, inputs, inner := *op, slices.Clone(n.inputs), op.Kind == plan.Inner && op.Nearest == nil
	var conditions []expr.Expr
	if inner {
		join.Condition, conditions = r.split(op.Condition)
	}
	// A filter can pass a join only from a side whose rows decide nothing about the other side's.
	passes := [2]bool{op.Kind != plan.Right && op.Kind != plan.Full, inner || op.Kind == plan.Right}
	for side, input := range inputs {
		rows, pulled, ok := r.pull(input)
		if !ok || len(pulled) > 0 && !passes[side] {
			return nil, nil, false
		}
		inputs[side], conditions = rows, append(conditions, pulled...)
	}
	return n.with(&join, inputs...), conditions, !r.readsOuter(&join)
}

// pullThroughAggregate groups also by what the conditions compare with outer values. No group stands for no rows.
func (r *correlation) pullThroughAggregate(n *Node) (*Node, []expr.Expr, bool) {
	op := n.op.(*plan.Aggregate)
	rows, found, ok := r.pullEqualities(n.inputs[0])
	if !ok || r.readsOuter(op) {
		return nil, nil, false
	}
	grouped, keys := r.columns.groupedAlsoBy(n, op, rows, found.inner)
	return grouped, found.over(keys), true
}

// pullAsPartition is pull for an input whose rows for one outer row must be one partition of all its rows.
func (r *correlation) pullAsPartition(n *Node) (rows *Node, partition []*expr.Ref, conditions []expr.Expr, ok bool) {
	rows, found, ok := r.pullEqualities(n)
	if !ok {
		return nil, nil, nil, false
	}
	rows, partition = r.columns.Compute(rows, found.inner)
	return rows, partition, found.over(partition), true
}

// equalities are conditions of the form inner = outer, and others that read only outer columns.
type equalities struct{ inner, outer, others []expr.Expr }

func (r *correlation) pullEqualities(n *Node) (rows *Node, found equalities, ok bool) {
	rows, conditions, ok := r.pull(n)
	for _, condition := range conditions {
		compare, isCompare := condition.(*expr.Compare)
		switch {
		case r.onlyOuter(condition):
			found.others = append(found.others, condition)
			continue
		case !isCompare || compare.Op != expr.Eq:
			return nil, found, false
		}
		inner, outer := compare.Left, compare.Right
		if r.onlyOuter(inner) {
			inner, outer = outer, inner
		}
		if !r.onlyOuter(outer) || slices.ContainsFunc(expr.Refs(inner), r.isOuter) {
			return nil, found, false
		}
		found.inner, found.outer = append(found.inner, inner), append(found.outer, outer)
	}
	return rows, found, ok
}

func (r *correlation) onlyOuter(e expr.Expr) bool {
	return !slices.ContainsFunc(expr.Refs(e), func(column int) bool { return !r.outer[column] })
}

// over returns the conditions with columns in the place of their inner sides.
func (e equalities) over(columns []*expr.Ref) []expr.Expr {
	var conditions []expr.Expr
	for i, column := range columns {
		conditions = append(conditions, &expr.Compare{Op: expr.Eq, Left: e.outer[i], Right: column})
	}
	return append(conditions, e.others...)
}

func partitionedAlsoBy(op *plan.Window, columns []*expr.Ref) *plan.Window {
	window := *op
	window.PartitionBy = append(identities(columns), op.PartitionBy...)
	return &window
}

// limitEach applies a Limit node to each partition of other rows, which have the columns of its input.
func (c *Columns) limitEach(rows *Node, partition []*expr.Ref, limit *Node) *Node {
	op := limit.op.(*plan.Limit)
	rows, number := c.Number(rows, partition, limit.order())
	bound := func(op expr.CompareOp, n int64) expr.Expr {
		return &expr.Compare{Op: op, Left: number, Right: &expr.Const{Value: vector.Value{Type: vector.Long, Int: n}}}
	}
	var after, until expr.Expr
	if op.Offset > 0 {
		after = bound(expr.Gt, op.Offset)
	}
	if op.End() != plan.Unlimited {
		until = bound(expr.Le, op.End())
	}
	return Filter(rows, until, after)
}

// order returns the keys by which a node's rows are sorted.
func (n *Node) order() []plan.SortKey {
	switch op := n.op.(type) {
	case *plan.Sort:
		return op.Keys
	case *plan.Project, *plan.Filter, *plan.Limit:
		return n.inputs[0].order()
	}
	return nil
}

func unsorted(n *Node) *Node {
	if _, sorts := n.op.(*plan.Sort); sorts {
		return n.inputs[0]
	}
	return n
}
