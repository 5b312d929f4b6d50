package exec

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/query/internal/aggregate"
	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vector/vectortest"
)

func countRows(t *testing.T) plan.Call {
	call, err := aggregate.Spec{Name: "count"}.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	return plan.Call{Call: call, Text: "count(*)"}
}

// randomGrouping returns an aggregate with keys of any type, of which the first may have many values.
func randomGrouping(t *testing.T, r *rand.Rand) *plan.Aggregate {
	in := &vector.Batch{Rows: pickOne(r, 3000, 9000, stretchRows+3000)}
	n := &plan.Aggregate{Input: &plan.Values{Rows: in}, Calls: []plan.Call{countRows(t)}}
	add := func(v *vector.Vector) expr.Expr {
		if r.IntN(3) == 0 {
			v = vectortest.Coded(r, v)
		}
		in.Columns = append(in.Columns, v)
		return &expr.Ref{Index: len(in.Columns) - 1, Typ: v.Type}
	}
	if r.IntN(3) > 0 {
		ids, stride := vector.New(vector.Long), pickOne[int64](r, 1, 1, 256, 1<<40)
		for range in.Rows {
			ids.AppendInt((r.Int64N(12_000) - 3000) * stride)
		}
		for range r.IntN(3) {
			ids.SetNull(r.IntN(in.Rows))
		}
		n.Keys = append(n.Keys, add(ids))
	}
	for len(n.Keys) == 0 || len(n.Keys) < 3 && r.IntN(2) == 0 {
		n.Keys = append(n.Keys, add(vectortest.Random(r, pickOne(r, vectortest.Types...), in.Rows)))
	}
	number, text := add(vectortest.Random(r, vector.Int, in.Rows)), add(vectortest.Random(r, vector.String, in.Rows))
	filter := add(vectortest.Random(r, vector.Bool, in.Rows))
	for _, name := range []string{"sum", "max", "distinctCount", "percentileDisc"} {
		call := plan.Call{Args: []expr.Expr{pickOne(r, number, text)}, Filter: pickOne(r, nil, filter)}
		spec := aggregate.Spec{Name: name}
		switch name {
		case "sum":
			call.Args[0] = number
		case "percentileDisc":
			spec.Constants = []vector.Value{{Type: vector.Double, Float: 0.5}}
		}
		spec.Args = []vector.Type{call.Args[0].Type()}
		var err error
		if call.Call, err = spec.Resolve(); err != nil {
			t.Fatal(err)
		}
		n.Calls = append(n.Calls, call)
	}
	return n
}

func sortedRows(t *testing.T, run *Run, n plan.Node) (rows []string) {
	pieces, err := run.Collect(t.Context(), n)
	if err != nil {
		t.Fatal(err)
	}
	for _, piece := range pieces {
		texts := make([][]string, len(piece.Columns))
		for i, column := range piece.Columns {
			texts[i] = vectortest.Texts(column)
		}
		for i := range piece.Rows {
			var row strings.Builder
			for _, column := range texts {
				row.WriteString(column[i] + "|")
			}
			rows = append(rows, row.String())
		}
	}
	slices.Sort(rows)
	return rows
}

func TestSpreadGroupsAgreeWithOneTableACore(t *testing.T) {
	defer func(groups, crowded, rows, backlog int) {
		manyGroups, crowdedBytes, slabRows, mostBacklog = groups, crowded, rows, backlog
	}(manyGroups, crowdedBytes, slabRows, mostBacklog)
	for seed := range uint64(14) {
		r := rand.New(rand.NewPCG(seed, 5))
		n, account := randomGrouping(t, r), memory.NewPool(1<<30).Open()
		partial, final := *n, *n
		partial.Stage, final.Stage, final.Input = plan.Partial, plan.Final, &plan.Gather{Input: &partial}
		servers, shared := 1+r.IntN(2), pickOne(r, true, true, false)
		answer := func() []string {
			broker := &Run{Account: account, Handover: &Handover{}}
			broker.Gather = func(ctx context.Context, gather *plan.Gather, _ []plan.Wanted) (all []Piece, _ error) {
				for range servers {
					server := &Run{Account: account}
					if shared {
						server.Handover = broker.Handover
					}
					pieces, err := server.Collect(ctx, gather.Input)
					if all = append(all, pieces...); err != nil {
						return nil, err
					}
				}
				return all, nil
			}
			return sortedRows(t, broker, &final)
		}
		manyGroups = math.MaxInt
		want := answer()
		manyGroups, crowdedBytes, slabRows, mostBacklog = pickOne(r, 1, 4500), 0, pickOne(r, 1, 5000), pickOne(r, 0, 1<<19, 1<<30)
		if got := answer(); !slices.Equal(got, want) {
			t.Errorf("seed %d: got %d groups, want %d, or they differ", seed, len(got), len(want))
		}
	}
}
