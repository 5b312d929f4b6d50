package exec

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

func TestUnnestAgreesWithLoops(t *testing.T) {
	eachSeed(t, 20, func(t *testing.T, r *rand.Rand, seed int) {
		list := vector.ListOf(vector.Long)
		in := vector.NewBatch([]vector.Type{vector.Long, list, list})
		n := &plan.Unnest{
			Input: &plan.Values{Rows: in}, Ordinality: true, KeepEmpty: seed%2 == 0,
			Lists: []expr.Expr{&expr.Ref{Index: 1, Typ: list}, &expr.Ref{Index: 2, Typ: list}},
		}
		var want [][4]int64 // the row, two elements and the ordinal, with 0 for null
		for ; in.Rows < 12; in.Rows++ {
			id, lengths := int64(in.Rows), [2]int64{pickOne[int64](r, 0, 0, 1, 3, vector.BatchRows+1), r.Int64N(3)}
			in.Columns[0].AppendInt(id)
			for i, length := range lengths {
				value := vector.Value{Null: length == 0 && r.IntN(2) == 0}
				for e := range length {
					value.Elems = append(value.Elems, vector.Value{Int: id + e + 1})
				}
				in.Columns[1+i].AppendValue(value)
			}
			for e := range max(lengths[0], lengths[1]) {
				row := [4]int64{id, 0, 0, e + 1}
				for i, length := range lengths {
					if e < length {
						row[1+i] = id + e + 1
					}
				}
				want = append(want, row)
			}
			if n.KeepEmpty && lengths == [2]int64{} {
				want = append(want, [4]int64{id})
			}
		}
		var got [][4]int64
		err := (&Run{Account: memory.NewPool(1 << 30).Open()}).produce(t.Context(), n, func() sink {
			return func(out Piece) error {
				if out.Rows > vector.BatchRows {
					t.Errorf("a batch of %d rows", out.Rows)
				}
				for i := range out.Rows {
					at := func(column int) int64 { return out.Columns[column].Value(i).Int }
					got = append(got, [4]int64{at(0), at(3), at(4), at(5)})
				}
				return nil
			}
		})
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("got %d rows, want %d, or they differ: %v", len(got), len(want), err)
		}
	})
}
