package logical

import (
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
)

// mostCarried bounds the sum over all operators of the columns that they carry, which is otherwise quadratic in
// a query's text.
const mostCarried = 16 << 20

// hidden stands in a layout for a column that nothing above can read.
const hidden = -1

// A lowering turns a tree into a plan, from the root down.
type lowering struct {
	columns *Columns
	sharing sharing
	carried int
}

// lowered is a plan and the column in each of its places.
type lowered struct {
	node   plan.Node
	layout []int
}

// Lower returns the plan of a tree that reads no outer column. It produces the outputs first, and perhaps more.
func (c *Columns) Lower(root *Node, outputs []*expr.Ref) (plan.Node, error) {
	l := &lowering{columns: c}
	l.sharing.count(root)
	need := identities(outputs)
	result := l.lower(root, need)
	l.lowerKept()
	if l.carried > mostCarried {
		return nil, sql.Errorf(sql.ResourceLimit, sql.Span{}, "the query's operators carry more than the limit of %d columns in all", mostCarried)
	}
	if len(result.layout) < len(need) || !slices.Equal(result.layout[:len(need)], need) {
		return l.exactly(result, need), nil
	}
	return result.node, nil
}

// lower returns a plan that has those of the needed columns that the node has. The others are another node's.
func (l *lowering) lower(n *Node, need []int) lowered {
	if l.carried += len(need); l.carried > mostCarried {
		return lowered{node: plan.OneRow()}
	}
	switch op := n.op.(type) {
	case *plan.Scan:
		scan, layout := *op, []int(nil)
		scan.Columns = nil
		for _, at := range n.needed(need) {
			scan.Columns, layout = append(scan.Columns, op.Columns[at]), append(layout, n.defines[at].Index)
		}
		return lowered{&scan, layout}
	case *plan.Values:
		return lowered{new(*op), identities(n.defines)}
	case *plan.Project:
		return l.project(n, op, need)
	case *plan.Join:
		return l.join(n, op, need)
	case *plan.Union:
		places, union := n.needed(need), &plan.Union{}
		for i, operand := range n.inputs {
			columns := pick(n.sources[i], places)
			union.Operands = append(union.Operands, l.exactly(l.lower(operand, columns), columns))
		}
		return lowered{union, pick(n.defines, places)}
	case *plan.Reread:
		return l.reread(n, need)
	case *plan.Aggregate:
		return lowered{l.unary(n, unique(readBy(op))).node, identities(n.defines)}
	case *plan.Filter:
		return l.unary(n, unique(readBy(op), need))
	}
	return l.unary(n, unique(need, readBy(n.op)))
}

func (l *lowering) unary(n *Node, need []int) lowered {
	input := l.lower(n.inputs[0], need)
	op := renumbered(n.op, placesIn(input.layout).of)
	*op.Inputs()[0] = input.node
	return lowered{op, append(input.layout, identities(n.defines)...)}
}

func (l *lowering) project(n *Node, op *plan.Project, need []int) lowered {
	own, below := placesIn(identities(n.defines)), []int(nil)
	if !slices.ContainsFunc(need, own.has) {
		return l.lower(n.inputs[0], need)
	}
	for _, column := range need {
		if own.has(column) {
			below = append(below, expr.Refs(op.Exprs[own[column]])...)
		} else {
			below = append(below, column)
		}
	}
	input := l.lower(n.inputs[0], unique(below))
	places, project, layout := placesIn(input.layout), &plan.Project{Input: input.node}, []int(nil)
	for _, column := range need {
		var e expr.Expr = l.columns.all[column]
		if own.has(column) {
			e = op.Exprs[own[column]]
		} else if !places.has(column) {
			continue
		}
		project.Exprs, layout = append(project.Exprs, expr.MoveRefs(e, places.of)), append(layout, column)
	}
	return lowered{project, layout}
}

func (l *lowering) join(n *Node, op *plan.Join, need []int) lowered {
	need = unique(need, readBy(op))
	left, right := l.lower(n.inputs[0], need), l.lower(n.inputs[1], need)
	pair := slices.Concat(left.layout, right.layout)
	join := renumbered(op, placesIn(pair).of).(*plan.Join)
	join.Left, join.Right = left.node, right.node
	inRight := func(place int) int { return place - len(left.layout) }
	for i, key := range join.Keys {
		join.Keys[i].Right = expr.MoveRefs(key.Right, inRight)
	}
	if join.Nearest != nil {
		join.Nearest.Right = expr.MoveRefs(join.Nearest.Right, inRight)
	}
	if op.Kind.ShowsRight() {
		return lowered{join, pair}
	}
	return lowered{join, append(left.layout, identities(n.defines)...)}
}

// exactly returns a plan of just the given columns.
func (l *lowering) exactly(input lowered, columns []int) plan.Node {
	if slices.Equal(input.layout, columns) {
		return input.node
	}
	return l.choose(input.node, placesIn(input.layout), columns)
}

func (l *lowering) choose(input plan.Node, places places, columns []int) plan.Node {
	project := &plan.Project{Input: input}
	for _, column := range columns {
		project.Exprs = append(project.Exprs, expr.MoveRefs(l.columns.all[column], places.of))
	}
	return project
}

// needed returns the places among the node's own columns of those that are needed, in the order of the need.
func (n *Node) needed(need []int) (found []int) {
	own := placesIn(identities(n.defines))
	for _, column := range need {
		if own.has(column) {
			found = append(found, own[column])
		}
	}
	return found
}

// places maps columns to their places in a layout.
type places map[int]int

func placesIn(layout []int) places {
	p := make(places, len(layout))
	for at, column := range layout {
		p[column] = at
	}
	return p
}

func (p places) of(column int) int { return p[column] }

func (p places) has(column int) bool {
	_, ok := p[column]
	return ok
}

func pick(columns []*expr.Ref, places []int) []int {
	picked := make([]int, len(places))
	for i, at := range places {
		picked[i] = columns[at].Index
	}
	return picked
}

// unique joins lists of columns and drops the repeats.
func unique(lists ...[]int) []int {
	seen := map[int]bool{}
	return slices.DeleteFunc(slices.Concat(lists...), func(column int) bool {
		repeated := seen[column]
		seen[column] = true
		return repeated
	})
}
