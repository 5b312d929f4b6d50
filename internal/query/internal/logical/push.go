package logical

import (
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql/expr"
)

// A domain is the distinct values of the outer columns that a subquery reads. Joined in at the leaves, it makes each
// operator do its work for all outer rows at once, with the values as further keys. This is the method of Neumann and
// Kemper's "Unnesting Arbitrary Queries", and it serves every subquery.
type domain struct {
	*correlation
	rows    *Shared
	values  []*expr.Ref
	widened map[*Shared]widenedShared
}

// widened is a node's rows for each of the domain's, and the columns that say for which.
type widened struct {
	node   *Node
	values []*expr.Ref
}

type widenedShared struct {
	rows   *Shared
	values []*expr.Ref
}

func (r *correlation) applyToDomain(left *Node, s Subquery) *Node {
	all := left.appendColumns(nil)
	left = reread(Share("outer rows", left), all, all)
	distinct, values := r.columns.Distinct(Filter(left, s.Guard), r.used)
	d := &domain{correlation: r, rows: Share("outer values", distinct), values: values, widened: map[*Shared]widenedShared{}}
	right := d.push(s.Rows)
	s.Rows, s.Join.Keys = right.node, append(SameRows(r.used, right.values), s.Join.Keys...)
	return s.join(left)
}

func (d *domain) push(n *Node) widened {
	if !d.depends(n) {
		rows, values := d.columns.Reread(d.rows, d.values)
		return widened{Join(n, rows, &plan.Join{}), values}
	}
	switch op := n.op.(type) {
	case *plan.Join:
		return d.pushIntoJoin(n, op)
	case *plan.Union:
		return d.pushIntoUnion(n)
	case *plan.Reread:
		return d.pushIntoShared(n)
	case *plan.Aggregate:
		return d.pushIntoAggregate(n, op)
	case *plan.Sort: // the order of a subquery's rows shows only through a limit
		return d.push(n.inputs[0])
	}
	input := d.push(n.inputs[0])
	switch op := n.op.(type) {
	case *plan.Limit:
		return widened{d.columns.limitEach(input.node, input.values, n), input.values}
	case *plan.Window:
		return widened{n.with(partitionedAlsoBy(op, input.values), input.node), input.values}
	}
	return widened{n.with(d.reading(n.op, input.values), input.node), input.values}
}

// reading returns an operator that reads the given columns in the place of the outer ones.
func (d *domain) reading(op plan.Node, values []*expr.Ref) plan.Node {
	used := placesIn(identities(d.used))
	return renumbered(op, func(column int) int {
		if used.has(column) {
			return values[used[column]].Index
		}
		return column
	})
}

func (d *domain) pushIntoAggregate(n *Node, op *plan.Aggregate) widened {
	input, restore := d.push(n.inputs[0]), (func(*Node) *Node)(nil)
	if isTotal(op) {
		n, restore = d.columns.emptyAsNull(n)
	}
	grouped, keys := d.columns.groupedAlsoBy(n, d.reading(op, input.values).(*plan.Aggregate), input.node, Exprs(input.values))
	if !op.HasTotal() {
		return widened{grouped, keys}
	}
	// Outer values for which there are no rows still have their totals.
	every, values := d.columns.Reread(d.rows, d.values)
	if isTotal(op) {
		return widened{restore(Join(every, grouped, &plan.Join{Kind: plan.Left, Keys: SameRows(values, keys)})), values}
	}
	groups := Share("groups", grouped)
	found, foundColumns := d.columns.Reread(groups, grouped.defines)
	present, presentValues := d.columns.Reread(groups, keys)
	absent, totals := Join(every, present, &plan.Join{Kind: plan.Anti, Keys: SameRows(values, presentValues)}), Like(d.columns, n.defines)
	absent = Join(absent, Values(overNoRows(op), totals), &plan.Join{})
	return widened{Union([]*Node{found, absent}, [][]*expr.Ref{foundColumns, slices.Concat(values, totals)}, grouped.defines), keys}
}

func (d *domain) pushIntoJoin(n *Node, op *plan.Join) widened {
	left, right := n.inputs[0], n.inputs[1]
	plain := len(op.Keys) == 0 && op.Nearest == nil
	switch {
	case !d.depends(right) && op.Kind != plan.Right && op.Kind != plan.Full && (plain || !d.readsOuter(op)):
		l := d.push(left)
		return widened{n.with(d.reading(op, l.values), l.node, right), l.values}
	case !d.depends(left) && plain && (op.Kind == plan.Inner || op.Kind == plan.Right):
		r := d.push(right)
		return widened{n.with(d.reading(op, r.values), left, r.node), r.values}
	}
	l, r := d.push(left), d.push(right)
	join, overRight := d.reading(op, l.values).(*plan.Join), d.reading(op, r.values).(*plan.Join)
	for i, key := range overRight.Keys {
		join.Keys[i].Right = key.Right
	}
	if join.Nearest != nil {
		join.Nearest.Right = overRight.Nearest.Right
	}
	join.Keys = append(join.Keys, SameRows(l.values, r.values)...)
	joined := n.with(join, l.node, r.node)
	switch op.Kind {
	case plan.Right:
		return widened{joined, r.values}
	case plan.Full:
		either := make([]expr.Expr, len(l.values))
		for i := range either {
			either[i] = OrElse(l.values[i], r.values[i])
		}
		values := Like(d.columns, l.values)
		return widened{Extend(joined, either, values), values}
	}
	return widened{joined, l.values}
}

func (d *domain) pushIntoUnion(n *Node) widened {
	operands, sources := make([]*Node, len(n.inputs)), make([][]*expr.Ref, len(n.inputs))
	for i, input := range n.inputs {
		operand := d.push(input)
		operands[i], sources[i] = operand.node, slices.Concat(n.sources[i], operand.values)
	}
	values := Like(d.columns, d.values)
	return widened{Union(operands, sources, slices.Concat(n.defines, values)), values}
}

func (d *domain) pushIntoShared(n *Node) widened {
	shared, known := d.widened[n.shared]
	if !known {
		input := d.push(n.shared.input)
		shared = widenedShared{Share(n.shared.name, input.node), input.values}
		d.widened[n.shared] = shared
	}
	values := Like(d.columns, d.values)
	return widened{reread(shared.rows, slices.Concat(n.sources[0], shared.values), slices.Concat(n.defines, values)), values}
}
