package logical

import (
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Subquery is the right input of a join, which may read the columns of the left one.
type Subquery struct {
	Rows *Node
	Join plan.Join // of any kind but Right and Full
	Mark *expr.Ref // the result of a Mark join
	// Guard, unless nil, is true for the left rows whose result counts. The subquery should not fail for others.
	Guard expr.Expr
}

// Reads reports whether a subquery, or its join, reads a column of some rows.
func (c *Columns) Reads(s Subquery, rows *Node) bool {
	r := c.correlationWith(rows)
	return r.readsOuter(&s.Join) || r.depends(s.Rows)
}

// Apply joins each left row with what the subquery gives for it, and runs the subquery once for them all.
func (c *Columns) Apply(left *Node, s Subquery) *Node {
	r := c.correlationWith(left)
	if s.Join.Kind == plan.Mark && s.Join.Test == nil {
		if s.Rows = s.Rows.existence(); !r.depends(s.Rows) {
			s.Rows = Limit(s.Rows, 0, 1)
		}
	}
	if s.Join.Kind == plan.Single && !s.Rows.atMostOneRow() {
		s.Join.Condition = AllOf(s.Guard, s.Join.Condition)
	}
	if !r.depends(s.Rows) {
		return s.join(left)
	}
	if joined := r.applyOneRow(left, s); joined != nil {
		return joined
	}
	// What the subquery computes last is computed after the join, and so only for the rows that match.
	top := s.Rows
	project, hoisted := top.op.(*plan.Project)
	if hoisted = hoisted && r.canHoist(top, project, &s.Join); !hoisted {
		return r.apply(left, s)
	}
	var matched expr.Expr
	if s.Rows = top.inputs[0]; s.Join.Kind != plan.Inner {
		rows, marker := c.Compute(s.Rows, []expr.Expr{&expr.Const{Value: vector.BoolValue(true)}})
		s.Rows, matched = rows, AllOf(marker[0], s.Guard)
	}
	return extendWhere(r.apply(left, s), top, matched)
}

// apply pulls nothing out of rows that also read columns from further out. The domain of those comes in later at the
// leaves, and without the conditions each of its values would be paired with all of a table.
func (r *correlation) apply(left *Node, s Subquery) *Node {
	if rows, conditions, ok := r.pull(s.Rows); ok && (len(conditions) == 0 || !r.reachOf(rows).further) {
		s.Rows, s.Join.Condition = rows, AllOf(AllOf(conditions...), s.Join.Condition)
		return s.join(left)
	}
	return r.applyToDomain(left, s)
}

func (s Subquery) join(left *Node) *Node {
	joined := Join(left, s.Rows, &s.Join)
	if s.Join.Kind == plan.Mark {
		joined.defines = []*expr.Ref{s.Mark}
	}
	return joined
}

func (r *correlation) canHoist(n *Node, project *plan.Project, join *plan.Join) bool {
	computes := func(e expr.Expr) bool {
		ref, isRef := e.(*expr.Ref)
		return !isRef || r.outer[ref.Index]
	}
	return join.Kind.ShowsRight() && slices.ContainsFunc(project.Exprs, computes) &&
		!slices.ContainsFunc(readBy(join), placesIn(identities(n.defines)).has)
}

// extendWhere computes the columns of a projection over another input, as nulls unless a condition holds.
func extendWhere(input, projection *Node, condition expr.Expr) *Node {
	exprs := slices.Clone(projection.op.(*plan.Project).Exprs)
	for i, e := range exprs {
		if _, isRef := e.(*expr.Ref); !isRef || condition != nil {
			exprs[i] = Only(condition, e)
		}
	}
	return Extend(input, exprs, projection.defines)
}

// applyOneRow serves a subquery that always has exactly one row, as it would be written by hand. It returns nil
// for any other.
func (r *correlation) applyOneRow(left *Node, s Subquery) *Node {
	kind, condition := s.Join.Kind, s.Join.Condition
	if condition != nil && kind != plan.Inner || kind == plan.Semi || kind == plan.Anti || s.Join.Nearest != nil {
		return nil
	}
	joined := r.withOneRow(left, s.Rows, s.Guard)
	switch {
	case joined == nil:
		return nil
	case kind != plan.Mark:
		return Filter(joined, condition)
	case s.Join.Test == nil:
		return Extend(left, []expr.Expr{&expr.Const{Value: vector.BoolValue(true)}}, []*expr.Ref{s.Mark})
	}
	return Extend(joined, []expr.Expr{Only(s.Guard, s.Join.Test)}, []*expr.Ref{s.Mark})
}

func (r *correlation) withOneRow(left, n *Node, guard expr.Expr) *Node {
	switch op := n.op.(type) {
	case *plan.Values:
		if op.Rows.Rows == 1 && len(n.defines) == 0 {
			return left
		}
	case *plan.Project:
		if joined := r.withOneRow(left, n.inputs[0], guard); joined != nil {
			return extendWhere(joined, n, guard)
		}
	case *plan.Aggregate:
		if !isTotal(op) || r.reachOf(n).further {
			break
		}
		inner, restore := r.columns.emptyAsNull(n)
		if grouped, conditions, ok := r.pullThroughAggregate(inner); ok {
			return restore(Join(left, grouped, &plan.Join{Kind: plan.Left, Condition: AllOf(conditions...)}))
		}
	}
	return nil
}

// existence returns a node that has a row just if n has.
func (n *Node) existence() *Node {
	skip := false
	switch op := n.op.(type) {
	case *plan.Project, *plan.Sort, *plan.Window:
		skip = true
	case *plan.Limit:
		skip = op.Offset == 0 && op.Count != 0
	case *plan.Aggregate:
		skip = !op.HasTotal()
	}
	if skip {
		return n.inputs[0].existence()
	}
	return n
}

func (n *Node) atMostOneRow() bool {
	switch op := n.op.(type) {
	case *plan.Values:
		return op.Rows.Rows <= 1
	case *plan.Aggregate:
		return isTotal(op)
	case *plan.Limit:
		return op.Count == 0 || op.Count == 1 || n.inputs[0].atMostOneRow()
	case *plan.Project, *plan.Filter, *plan.Sort, *plan.Window:
		return n.inputs[0].atMostOneRow()
	}
	return false
}
