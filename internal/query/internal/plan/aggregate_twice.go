package plan

import (
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/aggregate"
)

// An aggregate that cannot move below a join whole may still leave its first half there: the facts become states for
// each value of the join's keys, and the aggregate merges those. That pays only while the states fit the processor's
// cache. On ten million orders it took four times as long as the plain plan with a million customers.
const (
	mostEarlyStates = 1 << 16
	rowsPerState    = 64
)

func (e early) paysTwice() bool {
	states := e.groupsBelow()
	return !e.optional() && states <= mostEarlyStates && rowsPerState*states <= e.rows(*e.facts) &&
		!slices.ContainsFunc(e.aggregate.Calls, func(call Call) bool { return call.Spec.Distinct })
}

func (e early) rewriteTwice() Node {
	above := e.aggregate
	below, ids := e.below()
	below.Stage, above.Keys, above.Calls = Partial, slices.Clone(above.Keys), nil
	for i, key := range above.Keys {
		if !readsOnly(key, e.from(e.other)) {
			above.Keys[i] = e.ref(e.defines[above][i])
		}
	}
	for _, call := range below.Calls {
		merge := Call{Call: aggregate.Merging(call.Call), Text: "merge(" + call.Text + ")", Span: call.Span}
		for _, id := range e.newColumns(call.StateTypes) {
			ids, merge.Args = append(ids, id), append(merge.Args, e.ref(id))
		}
		above.Calls = append(above.Calls, merge)
	}
	e.replaceFacts(below, ids)
	return above
}
