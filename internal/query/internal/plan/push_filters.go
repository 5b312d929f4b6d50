package plan

import (
	"slices"

	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// A condition takes in the expressions of the columns that it reads only while it stays this small, and goes into
// the operands of a union only while all its copies do. Otherwise nested queries could make it grow exponentially.
const (
	mostInlined = 500
	mostCopied  = 100_000
)

// pushFilters moves each conjunct of every condition as far down as it can go. See push_joins.go for joins.
func (o *optimizer) pushFilters(root Node) Node { return o.push(root, nil) }

// push returns the rows of n that meet all the conjuncts.
func (o *optimizer) push(n Node, list []conjunct) Node {
	if o.stopped() {
		return n
	}
	if slices.ContainsFunc(list, conjunct.isNever) {
		return o.nothing(n)
	}
	var below, above []conjunct
	switch n := n.(type) {
	case *Filter:
		return o.push(n.Input, merged(factorOrs(n.Condition), list))
	case *Join:
		return o.pushIntoJoin(n, list)
	case *Union:
		return o.pushIntoUnion(n, list)
	case *Project:
		below, above = o.inline(list, o.defines[n], n.Exprs)
	case *Aggregate:
		below, above = o.splitByGroup(n, list)
	case *Window:
		keys := setOf(n.PartitionBy)
		below, above = split(list, func(c conjunct) bool { return c.within(keys) && o.treatsEqualsAlike(c) })
	case *Unnest:
		elements := setOf(o.defines[n])
		below, above = partition(list, func(c conjunct) bool {
			return !c.fails && !c.volatile && !slices.ContainsFunc(c.columns, elements)
		})
	case *Sort:
		below, above = split(list, func(conjunct) bool { return n.Count == Unlimited })
	case *Limit:
		below, above = split(list, func(conjunct) bool { return n.Count == Unlimited && n.Offset == 0 })
	default:
		// Only a filter without volatile conjuncts goes into a scan.
		below, above = split(list, func(c conjunct) bool { return !c.volatile })
		return filtered(filtered(n, below), above)
	}
	input := n.Inputs()[0]
	if *input = o.push(*input, below); isEmpty(*input) && !hasTotal(n) {
		return o.nothing(n)
	}
	return filtered(n, above)
}

// inline divides conjuncts as split does, and restates those that go below in terms of the expressions that
// compute some columns.
func (o *optimizer) inline(list []conjunct, ids []int, exprs []expr.Expr) (below, above []conjunct) {
	if len(list) == 0 {
		return nil, nil
	}
	places, restated := placesOf(ids), map[expr.Expr][]conjunct{}
	sizes := make([]int, len(exprs))
	for i, e := range exprs {
		if sizes[i] = expr.Size(e) - 1; expr.IsVolatile(e) {
			sizes[i] = mostCopied
		}
	}
	for _, c := range list {
		growth, reads := 0, false
		expr.EachRef(c.Expr, func(id int) {
			if at, ok := places[id]; ok {
				growth, reads = growth+sizes[at], true
			}
		})
		if !reads {
			restated[c.Expr] = []conjunct{c}
		} else if growth == 0 || growth+expr.Size(c.Expr) <= mostInlined {
			e, ok := expr.Substitute(c.Expr, func(ref *expr.Ref) expr.Expr {
				if at, ok := places[ref.Index]; ok {
					return exprs[at]
				}
				return ref
			})
			if ok {
				restated[c.Expr] = conjunctsOf(e)
			}
		}
	}
	moved, above := split(list, func(c conjunct) bool { _, ok := restated[c.Expr]; return ok })
	for _, c := range moved {
		below = append(below, restated[c.Expr]...)
	}
	return below, above
}

// splitByGroup sends below an aggregate the conjuncts that keep or drop whole groups.
func (o *optimizer) splitByGroup(n *Aggregate, list []conjunct) (below, above []conjunct) {
	if len(list) == 0 || n.HasTotal() {
		return nil, list
	}
	var ids []int
	var exprs []expr.Expr
	for at, key := range n.Keys {
		if !slices.ContainsFunc(n.Sets, func(set []int) bool { return !slices.Contains(set, at) }) {
			ids, exprs = append(ids, o.defines[n][at]), append(exprs, key)
		}
	}
	keys := setOf(ids)
	moved, above := split(list, func(c conjunct) bool { return c.within(keys) && o.treatsEqualsAlike(c) })
	below, stuck := o.inline(moved, ids, exprs)
	return below, append(above, stuck...)
}

// treatsEqualsAlike reports whether c gives one result for all the values that fall into one group.
func (o *optimizer) treatsEqualsAlike(c conjunct) bool {
	return !slices.ContainsFunc(c.columns, o.isFloat) || !expr.HasCall(c.Expr)
}

func (o *optimizer) isFloat(id int) bool {
	return o.columns[id].typ.Elem().Class() == vector.FloatClass
}

// hasTotal is Aggregate.HasTotal for any node.
func hasTotal(n Node) bool {
	a, ok := n.(*Aggregate)
	return ok && a.HasTotal()
}

func (o *optimizer) pushIntoUnion(n *Union, list []conjunct) Node {
	terms := 0
	for _, c := range list {
		terms += expr.Size(c.Expr)
	}
	below, above := split(list, func(conjunct) bool { return terms*len(n.Operands) <= mostCopied })
	places := placesOf(o.defines[n])
	var operands []Node
	var columns [][]int
	for i, operand := range n.Operands {
		ids, own := o.united[n][i], make([]conjunct, len(below))
		for j, c := range below {
			own[j] = newConjunct(expr.MoveRefs(c.Expr, func(id int) int { return ids[places[id]] }))
		}
		if operand = o.push(operand, own); !isEmpty(operand) {
			operands, columns = append(operands, operand), append(columns, ids)
		}
	}
	if len(operands) == 0 {
		return o.nothing(n)
	}
	n.Operands, o.united[n] = operands, columns
	return filtered(n, above)
}

// nothing returns a node that has n's columns and no rows.
func (o *optimizer) nothing(n Node) Node {
	var ids []int
	var types []vector.Type
	for _, id := range o.outputs(n).ToArray() {
		ids, types = append(ids, int(id)), append(types, o.columns[id].typ)
	}
	empty := &Values{Rows: vector.NewBatch(types)}
	o.defines[empty] = ids
	return empty
}

func isEmpty(n Node) bool {
	values, ok := n.(*Values)
	return ok && values.Rows.Rows == 0
}
