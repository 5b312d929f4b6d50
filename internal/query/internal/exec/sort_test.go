package exec

import (
	"math/rand/v2"
	"testing"

	"github.com/gamay-db/gamay/internal/query/internal/order"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/vector"
)

func TestSortAgreesWithComparing(t *testing.T) {
	for seed := range uint64(160) {
		r := rand.New(rand.NewPCG(seed, 1))
		rows := r.IntN(pickOne(r, 5, 60, 3000))
		if seed%16 == 0 {
			rows = 3 * order.BucketRows
		}
		in := mixedRows(r, rows)
		n := &plan.Sort{Input: inPieces(in), Keys: mixedKeys(r, 1+r.IntN(3)), Count: plan.Unlimited}
		if seed%16 == 0 {
			n.Keys[0].Column = 1 + int(seed/16)%mixedList
		}
		want := sortedPlainly(in, sortKeys(n.Keys))
		for _, n.Count = range []int64{plan.Unlimited, int64(rows*3/4 + 1), 1 + r.Int64N(int64(min(rows*3/4+1, 40)))} {
			got, err := collectAsOne(t, n)
			if n.Count != plan.Unlimited {
				want = want[:min(len(want), int(n.Count))]
			}
			if err != nil || got.Rows != len(want) {
				t.Fatalf("seed %d: %d rows, want %d: %v", seed, got.Rows, len(want), err)
			}
			for i, row := range want {
				id := int(got.Columns[mixedID].Ints[i])
				// Only a sort of all rows promises to keep the order of ties.
				if order.Compare(sortKeys(n.Keys), got, i, in, row) != 0 || n.Count == plan.Unlimited && id != row {
					t.Fatalf("seed %d, keys %v, count %d: place %d has row %d, want %d", seed, n.Keys, n.Count, i, id, row)
				}
			}
		}
	}
}

func TestTheSecondKeySettlesManyTies(t *testing.T) {
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 2))
		in, counts := mixedRows(r, 7000), vector.New(vector.Long)
		for range in.Rows {
			counts.AppendInt(1 + r.Int64N(3000)/2999)
		}
		in.Columns = append(in.Columns, counts)
		keys := append([]plan.SortKey{{Column: len(in.Columns) - 1, Desc: true}}, mixedKeys(r, 2)...)
		got, err := collectAsOne(t, &plan.Sort{Input: inPieces(in), Keys: keys, Count: 20})
		if err != nil {
			t.Fatal(err)
		}
		for i, row := range sortedPlainly(in, sortKeys(keys))[:20] {
			if order.Compare(sortKeys(keys), got, i, in, row) != 0 {
				t.Fatalf("seed %d, keys %v: place %d differs", seed, keys, i)
			}
		}
	}
}
