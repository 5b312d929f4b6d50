package plan

import (
	"slices"

	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// aggregateEarly moves an aggregate below a join, where each of its groups is one group of one input, the facts,
// beside one row of the other. Totals per customer are then computed from the orders alone, and each is joined to
// its customer once, where each order would have been.
//
// Other aggregates would have to run twice, below the join and above. On ten million orders that took four times as
// long by the customer's country, and as long by the product's category.
func (o *optimizer) aggregateEarly(n Node) Node {
	if a, ok := n.(*Aggregate); ok && a.Sets == nil && len(a.Keys) > 0 && !hasVolatile(a) && !o.stopped() {
		if join, ok := a.Input.(*Join); ok && (join.Kind == Inner || join.Kind == Left) && join.Nearest == nil {
			for _, e := range []early{{o, a, join, &join.Left, join.Right}, {o, a, join, &join.Right, join.Left}} {
				if e.isExact() && e.pays() {
					n = e.rewrite()
					break
				}
			}
		}
	}
	for _, input := range n.Inputs() {
		*input = o.aggregateEarly(*input)
	}
	return n
}

type early struct {
	*optimizer
	aggregate *Aggregate
	join      *Join
	facts     *Node
	other     Node
}

// optional reports whether the join gives a row of nulls in place of missing facts.
func (e early) optional() bool { return e.join.Kind == Left && e.facts == &e.join.Right }

// keepsFacts reports whether the aggregate saw every row of the facts anyway.
func (e early) keepsFacts() bool { return e.join.Kind == Left && e.facts == &e.join.Left }

// keys returns the join's keys with the facts on the left, if its condition is only equalities of columns.
func (e early) keys() []JoinKey {
	keys, only := e.equalities(e.join)
	for i, key := range keys {
		left, right := columnOf(key.Left), columnOf(key.Right)
		only = only && left >= 0 && right >= 0
		if e.facts == &e.join.Right {
			keys[i].Left, keys[i].Right = key.Right, key.Left
		}
	}
	if !only {
		return nil
	}
	return keys
}

func (e early) isExact() bool {
	keys, ofFacts := e.keys(), e.from(*e.facts)
	for _, key := range e.aggregate.Keys {
		if !readsOnly(key, e.from(e.other)) && (!readsOnly(key, ofFacts) || e.optional() || expr.CanFail(key)) {
			return false
		}
	}
	if len(keys) == 0 || slices.ContainsFunc(e.aggregate.Calls, func(call Call) bool { return !e.canMove(call) }) {
		return false
	}
	// The group's keys must settle both the value of the join's keys and the other input's row.
	grouped := setOf(e.defines[e.aggregate][:len(e.aggregate.Keys)])
	if !e.keepsFacts() && e.unique(e.other, grouped) {
		return true
	}
	for _, key := range keys {
		if (e.optional() || !grouped(columnOf(key.Left))) && (e.keepsFacts() || !grouped(columnOf(key.Right))) {
			return false
		}
	}
	joined := e.keyColumns(e.join, e.other)
	return e.unique(e.other, func(id int) bool { return grouped(id) || joined(id) })
}

// canMove reports whether a call reads only the facts, and cannot fail on those that have no match.
func (e early) canMove(call Call) bool {
	ofFacts := e.from(*e.facts)
	for _, arg := range append(slices.Clone(call.Args), operandsOfAnd(call.Filter)...) {
		if !readsOnly(arg, ofFacts) || expr.CanFail(arg) && !e.keepsFacts() {
			return false
		}
	}
	if e.optional() && !e.skipsMissingFacts(call) && (len(call.Args) > 0 || call.Filter != nil) {
		return false
	}
	switch call.Spec.Name {
	case "count", "min", "max", "avg":
		return true
	case "sum":
		return call.Result != vector.Long || e.keepsFacts() || e.sumFits(call.Args[0])
	}
	return false
}

func (e early) skipsMissingFacts(call Call) bool {
	return call.Required > 0 && expr.NullWhen(call.Args[0], e.from(*e.facts)) ||
		call.Filter != nil && expr.RejectsNulls(call.Filter, e.from(*e.facts))
}

// sumFits reports whether all the facts together are far from overflowing a LONG. It is the one use of statistics
// that could matter to a query, and only if facts without a match, newer than the statistics, overflowed on their own.
func (e early) sumFits(arg expr.Expr) bool {
	const far = 1 << 56
	if t := arg.Type(); t == vector.Int || t == vector.Bool {
		return true
	}
	id := columnOf(arg)
	s := e.describe(id)
	if !s.Bounded || e.columns[id].scan == nil {
		return false
	}
	return max(-numberOf(s.Min), numberOf(s.Max))*max(e.rows(*e.facts), e.rows(e.columns[id].scan)) < far
}

// pays reports whether the aggregate leaves the join much less to do, and the join would not have done so for it.
func (e early) pays() bool {
	facts, groups := e.rows(*e.facts), 1.0
	for _, key := range e.keys() {
		groups *= min(e.groups(*e.facts, []expr.Expr{key.Left}), e.domain(key, facts))
	}
	for _, key := range e.aggregate.Keys {
		if !readsOnly(key, e.from(e.other)) && !e.keyColumns(e.join, *e.facts)(columnOf(key)) {
			groups *= e.groups(*e.facts, []expr.Expr{key})
		}
	}
	return e.size(e.join).measured && 2*groups <= facts && 3*e.rows(e.join) >= facts
}

func (e early) rewrite() Node {
	was, below := e.defines[e.aggregate], &Aggregate{Input: *e.facts, Calls: e.aggregate.Calls}
	var ids, computed []int
	var exprs []expr.Expr
	groupBy := func(id int, key expr.Expr) {
		if !slices.Contains(ids, id) {
			ids, below.Keys = append(ids, id), append(below.Keys, key)
		}
	}
	for _, key := range e.keys() {
		groupBy(columnOf(key.Left), key.Left)
	}
	for i, key := range e.aggregate.Keys {
		if !readsOnly(key, e.from(e.other)) {
			groupBy(was[i], key)
		} else if columnOf(key) < 0 {
			computed, exprs = append(computed, was[i]), append(exprs, key)
		}
	}
	for i, call := range below.Calls {
		id := was[len(e.aggregate.Keys)+i]
		if e.optional() && call.Spec.Name == "count" {
			missing := vector.Value{Type: call.Result}
			if !e.skipsMissingFacts(call) {
				missing.Int = 1 // count(*) counts the row of nulls
			}
			computed, id = append(computed, id), e.newColumn(call.Result)
			exprs = append(exprs, &expr.Case{Arms: []expr.Arm{{Then: e.ref(id)}, {Then: &expr.Const{Value: missing}}}, Typ: call.Result})
		}
		ids = append(ids, id)
	}
	e.defines[below], *e.facts = ids, below
	e.visible, e.sizes = nil, nil
	return e.compute(e.join, computed, exprs)
}
