package plan

import (
	"slices"

	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// aggregateEarly moves an aggregate below a join, where each of its groups is one group of one input, the facts,
// beside one row of the other. Totals per customer are then computed from the orders alone, and each is joined to
// its customer once, where each order would have been.
// For other aggregates, see aggregate_twice.go.
func (o *optimizer) aggregateEarly(n Node) Node {
	if a, ok := n.(*Aggregate); ok && a.Stage == Whole && a.Sets == nil && len(a.Keys) > 0 && !hasVolatile(a) && !o.stopped() {
		n = o.moveAggregate(a)
	}
	for _, input := range n.Inputs() {
		*input = o.aggregateEarly(*input)
	}
	return n
}

func (o *optimizer) moveAggregate(a *Aggregate) Node {
	join, ok := a.Input.(*Join)
	if !ok || join.Kind != Inner && join.Kind != Left || join.Nearest != nil {
		return a
	}
	for _, e := range []early{{o, a, join, &join.Left, join.Right}, {o, a, join, &join.Right, join.Left}} {
		switch {
		case !e.isSeparable() || !e.pays():
		case e.isExact():
			return e.rewrite()
		case e.paysTwice():
			return e.rewriteTwice()
		}
	}
	return a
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

// isSeparable reports whether the facts can be grouped, and every call computed, without the other input.
func (e early) isSeparable() bool {
	ofFacts := e.from(*e.facts)
	for _, key := range e.aggregate.Keys {
		if !readsOnly(key, e.from(e.other)) && (!readsOnly(key, ofFacts) || e.optional() || expr.CanFail(key)) {
			return false
		}
	}
	return len(e.keys()) > 0 && !slices.ContainsFunc(e.aggregate.Calls, func(call Call) bool { return !e.canMove(call) })
}

// isExact reports whether a group's keys settle both the value of the join's keys and the other input's row.
func (e early) isExact() bool {
	grouped := setOf(e.defines[e.aggregate][:len(e.aggregate.Keys)])
	if !e.keepsFacts() && e.unique(e.other, grouped) {
		return true
	}
	for _, key := range e.keys() {
		if (e.optional() || !grouped(columnOf(key.Left))) && (e.keepsFacts() || !grouped(columnOf(key.Right))) {
			return false
		}
	}
	joined := e.keyColumns(e.join, e.other)
	return e.unique(e.other, func(id int) bool { return grouped(id) || joined(id) })
}

// canMove reports whether a call reads only the facts, and its arguments cannot fail on those that have no match.
// Its total still can: see IsStrayOverflow.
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
	return slices.Contains([]string{"count", "min", "max", "sum", "avg"}, call.Spec.Name)
}

func (e early) skipsMissingFacts(call Call) bool {
	return call.Required > 0 && expr.NullWhen(call.Args[0], e.from(*e.facts)) ||
		call.Filter != nil && expr.RejectsNulls(call.Filter, e.from(*e.facts))
}

// pays reports whether the aggregate leaves the join much less to do, and the join would not have done so for it.
func (e early) pays() bool {
	facts := e.rows(*e.facts)
	return e.size(e.join).measured && 2*e.groupsBelow() <= facts && 3*e.rows(e.join) >= facts
}

func (e early) groupsBelow() float64 {
	facts, groups := e.rows(*e.facts), 1.0
	for _, key := range e.keys() {
		groups *= min(e.groups(*e.facts, []expr.Expr{key.Left}), e.domain(key, facts))
	}
	for _, key := range e.aggregate.Keys {
		if !readsOnly(key, e.from(e.other)) && !e.keyColumns(e.join, *e.facts)(columnOf(key)) {
			groups *= e.groups(*e.facts, []expr.Expr{key})
		}
	}
	return groups
}

// below returns the aggregate of the facts alone, and the columns of its keys.
func (e early) below() (below *Aggregate, ids []int) {
	below = &Aggregate{Input: *e.facts, Calls: e.aggregate.Calls}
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
			groupBy(e.defines[e.aggregate][i], key)
		}
	}
	return below, ids
}

func (e early) replaceFacts(below *Aggregate, ids []int) {
	e.defines[below], *e.facts = ids, below
	e.visible, e.sizes = nil, nil
}

func (e early) rewrite() Node {
	below, ids := e.below()
	below.HasStrays = e.aggregate.HasStrays || !e.keepsFacts()
	was := e.defines[e.aggregate]
	var computed []int
	var exprs []expr.Expr
	for i, key := range e.aggregate.Keys {
		if readsOnly(key, e.from(e.other)) && columnOf(key) < 0 {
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
	e.replaceFacts(below, ids)
	return e.compute(e.join, computed, exprs)
}
