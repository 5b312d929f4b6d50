package exec

import (
	"testing"

	"github.com/gamay-db/gamay/internal/query/internal/aggregate"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// The planner expects few states below a join, but statistics can be far out.
func TestManyStatesPassThroughAJoin(t *testing.T) {
	const keys = 400_000
	facts := &vector.Batch{Rows: keys, Columns: []*vector.Vector{vector.New(vector.Long)}}
	for key := range int64(keys) {
		facts.Columns[0].AppendInt(key * 1009)
	}
	ref := func(place int) expr.Expr { return &expr.Ref{Index: place, Typ: vector.Long} }
	count := countRows(t)
	merge := plan.Call{Call: aggregate.Merging(count.Call)}
	for i := range count.StateTypes {
		merge.Args = append(merge.Args, ref(2+i))
	}
	one := func(x int64) vector.Value { return vector.Value{Type: vector.Long, Int: x} }
	got, err := collectAsOne(t, &plan.Aggregate{
		Keys: []expr.Expr{ref(0)}, Calls: []plan.Call{merge},
		Input: &plan.Join{
			Left:      &plan.Values{Rows: &vector.Batch{Rows: 1, Columns: []*vector.Vector{vector.Of(vector.Long, one(7))}}},
			Right:     &plan.Aggregate{Input: &plan.Values{Rows: facts}, Stage: plan.Partial, Keys: []expr.Expr{ref(0)}, Calls: []plan.Call{count}},
			BuildLeft: true,
		},
	})
	if err != nil || got.Rows != 1 || got.Columns[0].Ints[0] != 7 || got.Columns[1].Ints[0] != keys {
		t.Errorf("got %+v, %v", got, err)
	}
}
