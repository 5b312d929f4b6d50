package exec

import (
	"math/rand/v2"
	"testing"

	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/query/internal/window"
	"github.com/gamay-db/gamay/internal/vector"
)

// BenchmarkWindow runs over orders of a customer, a time and an amount, ten to a customer.
func BenchmarkWindow(b *testing.B) {
	const rows, customer, at, amount = 10_000_000, 0, 1, 2
	r, orders := rand.New(rand.NewPCG(1, 1)), vector.NewBatch([]vector.Type{vector.Long, vector.Timestamp, vector.Double})
	for ; orders.Rows < rows; orders.Rows++ {
		orders.Columns[customer].AppendInt(r.Int64N(rows / 10))
		orders.Columns[at].AppendInt(r.Int64N(1 << 45))
		orders.Columns[amount].AppendFloat(float64(r.IntN(100_000)) / 100)
	}
	in, each, byTime := &plan.Values{Rows: orders}, []int{customer}, []plan.SortKey{{Column: at}}
	sum := func(frame window.Frame) []window.Call {
		call := aggregateOver("sum", false, frame, mixedDouble)
		call.Args = []int{amount}
		return []window.Call{call}
	}
	lag := []window.Call{{Name: "lag", Args: []int{amount}, N: 1, Result: vector.Double}}
	for _, c := range []struct {
		name string
		node plan.Node
	}{
		{"latest", &plan.Window{Input: in, PartitionBy: each, OrderBy: byTime, Calls: []window.Call{plan.RowNumber()}, Keep: 1}},
		{"running", &plan.Window{Input: in, PartitionBy: each, OrderBy: byTime, Calls: sum(window.DefaultFrame)}},
		{"lag", &plan.Window{Input: in, PartitionBy: each, OrderBy: byTime, Calls: lag}},
		{"total", &plan.Window{Input: in, PartitionBy: each, Calls: sum(window.WholeFrame)}},
		{"rank", &plan.Window{Input: in, OrderBy: []plan.SortKey{{Column: amount}}, Calls: []window.Call{{Name: "rank", Result: vector.Long}}}},
		{"one partition", &plan.Window{Input: in, OrderBy: byTime, Calls: sum(window.DefaultFrame)}},
		{"sort", &plan.Sort{Input: in, Keys: byTime, Count: plan.Unlimited}},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				run := &Run{Account: memory.NewPool(1 << 32).Open()}
				if err := run.produce(b.Context(), c.node, func() sink { return func(Piece) error { return nil } }); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
