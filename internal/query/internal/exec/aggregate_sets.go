package exec

import (
	"context"
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/aggregate"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/vector"
)

// finest returns the aggregation that reads the input. For grouping sets it groups by all their keys at once.
func finest(n *plan.Aggregate) *plan.Aggregate {
	if n.Sets == nil {
		return n
	}
	return &plan.Aggregate{Input: n.Input, Stage: plan.Partial, Keys: n.Keys[:len(n.Keys)-1], Calls: n.Calls}
}

// rollUp ends an aggregation by all keys, and returns one that has merged its states into the groups of every set.
func (r *Run) rollUp(ctx context.Context, fine *aggregation, n *plan.Aggregate) (*aggregation, error) {
	defer fine.charge.Release()
	states, err := fine.export(aggregate.Accumulator.State)
	if err != nil {
		return nil, err
	}
	if err := fine.charge.Add(states.Size()); err != nil {
		return nil, err
	}
	all, keys := r.newAggregation(n), len(fine.node.Keys)
	merge := all.merger(ctx)
	absent := make([]*vector.Vector, keys)
	for k := range absent {
		absent[k] = repeated(vector.NullValue(n.Keys[k].Type()))
	}
	for number, set := range n.Sets {
		constants := append(slices.Clip(absent), repeated(vector.Value{Type: vector.Int, Int: int64(number)}))
		keysOf := func(in *vector.Batch) (columns []*vector.Vector) {
			for _, constant := range constants {
				columns = append(columns, constant.Slice(0, in.Rows))
			}
			for _, k := range set {
				columns[k] = in.Columns[k]
			}
			return columns
		}
		if len(set) == 0 {
			all.assign(1, keysOf(&vector.Batch{Rows: 1})) // its group exists even without rows
		}
		err := emit(ctx, func(in Piece) error {
			return merge(Piece{Batch: &vector.Batch{Rows: in.Rows, Columns: append(keysOf(in.Batch), in.Columns[keys:]...)}})
		}, Piece{Batch: states})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// repeated returns a batch's worth of one value.
func repeated(x vector.Value) *vector.Vector {
	return &vector.Vector{Type: x.Type, Dict: vector.Of(x.Type, x), Codes: make([]uint32, vector.BatchRows)}
}
