package exec

import (
	"cmp"
	"context"

	"github.com/gamay-db/gamay/internal/query/internal/aggregate"
	"github.com/gamay-db/gamay/internal/query/internal/group"
	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// An aggregation is the groups of one goroutine, and each call's state for them.
type aggregation struct {
	node         *plan.Aggregate
	groups       *group.Table // nil without keys
	accumulators []aggregate.Accumulator
	charge       memory.Charge
}

func (r *Run) newAggregation(n *plan.Aggregate) *aggregation {
	if len(n.Keys) == 0 {
		return r.aggregationIn(n, nil)
	}
	return r.aggregationIn(n, group.NewTable(n.KeyTypes()))
}

// aggregationIn returns an aggregation that numbers its groups in an empty table.
func (r *Run) aggregationIn(n *plan.Aggregate, groups *group.Table) *aggregation {
	a := &aggregation{node: n, groups: groups, charge: r.Account.Charge("grouping")}
	for _, call := range n.Calls {
		accumulator := call.New()
		accumulator.Grow(a.len())
		a.accumulators = append(a.accumulators, accumulator)
	}
	return a
}

func (a *aggregation) len() int {
	if a.groups == nil {
		return 1
	}
	return a.groups.Len()
}

// assign finds or makes the group of each row.
func (a *aggregation) assign(rows int, keys []*vector.Vector) aggregate.Rows {
	if a.groups == nil {
		return aggregate.Rows{Count: rows}
	}
	ids := a.groups.Number(keys)
	for _, accumulator := range a.accumulators {
		accumulator.Grow(a.groups.Len())
	}
	return aggregate.Rows{Count: rows, Groups: ids}
}

func (a *aggregation) account() error { return a.charge.Set(a.size()) }

func (a *aggregation) size() int {
	size := 0
	if a.groups != nil {
		size = a.groups.Size()
	}
	for _, accumulator := range a.accumulators {
		size += accumulator.Size()
	}
	return size
}

// export returns a row for each group: its keys, then what columns gives for each accumulator.
func (a *aggregation) export(columns func(aggregate.Accumulator) ([]*vector.Vector, error)) (*vector.Batch, error) {
	out := &vector.Batch{Rows: a.len()}
	if a.groups != nil {
		out.Columns = a.groups.Keys()
	}
	for i, accumulator := range a.accumulators {
		more, err := columns(accumulator)
		if err != nil {
			return nil, sql.Errorf(sql.Runtime, a.node.Calls[i].Span, "%v", err)
		}
		out.Columns = append(out.Columns, more...)
	}
	return out, nil
}

// bulkyState is the bytes of a group's state from which it is a piece of its own, which needs no copy.
const bulkyState = 1 << 14

// partitionedStates ends the aggregation. Its charge then stands for the pieces.
func (a *aggregation) partitionedStates() ([]Piece, error) {
	states, err := a.export(aggregate.Accumulator.State)
	if err != nil || a.groups == nil {
		return []Piece{{Batch: states}}, err
	}
	if err := a.charge.Add(states.Size()); err != nil { // a value that many groups share is about to be copied for each
		return nil, err
	}
	var pieces []Piece
	size, types := 0, a.node.Types()
	bulky := states.Size() > bulkyState*states.Rows
	for i, key := range states.Columns[:len(a.node.Keys)] {
		if bulky {
			states.Columns[i] = key.Clone() // a shard's table is used again
		}
	}
	for partition, rows := range group.Partition(states.Columns[:len(a.node.Keys)]) {
		if bulky {
			for _, row := range rows {
				piece := Piece{states.Slice(int(row), int(row)+1), partition}
				pieces, size = append(pieces, piece), size+piece.Size()
			}
		} else if len(rows) > 0 {
			piece := Piece{vector.NewBatch(types), partition}
			piece.AppendRows(states, rows)
			pieces, size = append(pieces, piece), size+piece.Size()
		}
	}
	a.groups, a.accumulators = nil, nil
	return pieces, a.charge.Set(size)
}

// finish produces the results.
func (a *aggregation) finish(ctx context.Context, to sink, order int) error {
	for i, call := range a.node.Calls {
		if call.Copies { // Finish may put a copy of those rows in the order of their groups
			if err := a.charge.Add(a.accumulators[i].Size() / 2); err != nil {
				return err
			}
		}
	}
	results, err := a.export(func(accumulator aggregate.Accumulator) ([]*vector.Vector, error) {
		result, err := accumulator.Finish(ctx)
		return []*vector.Vector{result}, err
	})
	if err != nil {
		return cmp.Or(context.Cause(ctx), err) // a deadline is not the call's fault
	}
	if err := a.charge.Add(results.Size()); err != nil {
		return err
	}
	return emit(ctx, to, Piece{results, order})
}

// merger returns the sink for rows of keys and states.
func (a *aggregation) merger(ctx context.Context) sink {
	pause := func() error { return cmp.Or(context.Cause(ctx), a.account()) }
	return func(in Piece) error {
		keys := len(a.node.Keys)
		rows, states := a.assign(in.Rows, in.Columns[:keys]), in.Columns[keys:]
		for i := range a.node.Calls {
			call := &a.node.Calls[i]
			if err := call.MergeInSteps(a.accumulators[i], rows, states[:len(call.StateTypes)], pause); err != nil {
				return err
			}
			states = states[len(call.StateTypes):]
		}
		return a.account()
	}
}
