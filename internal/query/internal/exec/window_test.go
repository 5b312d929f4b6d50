package exec

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/query/internal/aggregate"
	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/query/internal/order"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/query/internal/window"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

func randomFrame(r *rand.Rand, keys []plan.SortKey) window.Frame {
	f := window.Frame{Unit: pickOne(r, sql.Rows, sql.Range, sql.Groups), Exclude: sql.Exclusion(max(r.IntN(7)-3, 0))}
	f.From.Kind = sql.BoundKind(r.IntN(4))
	f.To.Kind = max(f.From.Kind, sql.BoundKind(1+r.IntN(4)))
	for _, bound := range []*window.Bound{&f.From, &f.To} {
		switch {
		case !bound.HasOffset():
		case f.Unit != sql.Range || len(keys) == 1 && keys[0].Column <= mixedWide:
			bound.Offset = vector.Value{Type: vector.Long, Int: pickOne[int64](r, 0, 1, 2, 7, 50, 1<<30, math.MaxInt64)}
		case len(keys) == 1 && keys[0].Column == mixedDouble:
			bound.Offset = vector.Value{Type: vector.Double, Float: pickOne(r, 0, 0.5, 10)}
		case len(keys) == 1 && keys[0].Column == mixedDecimal:
			bound.Offset = decimalValue(pickOne(r, "0", "0.5", "30"))
		default:
			return window.DefaultFrame
		}
	}
	return f
}

func aggregateOver(name string, distinct bool, frame window.Frame, args ...int) window.Call {
	spec := aggregate.Spec{Name: name, Distinct: distinct}
	for _, arg := range args {
		spec.Args = append(spec.Args, mixedTypes[arg])
	}
	resolved, err := spec.Resolve()
	if err != nil {
		panic(err)
	}
	return window.Call{Name: name, Args: args, Result: resolved.Result, Aggregate: &resolved, Frame: frame}
}

func randomAggregate(r *rand.Rand, frame window.Frame) window.Call {
	call := aggregateOver("count", false, frame)
	switch name := pickOne(r, "", "count", "sum", "sum", "avg", "min", "max", "arrayAgg"); name {
	case "sum", "avg":
		call = aggregateOver(name, r.IntN(5) == 0, frame, 1+r.IntN(mixedDecimal))
	case "count", "min", "max":
		call = aggregateOver(name, r.IntN(3) == 0, frame, 1+r.IntN(mixedText))
	case "arrayAgg":
		call = aggregateOver(name, false, frame, mixedSome)
	}
	if call.Filtered = r.IntN(4) == 0; call.Filtered {
		call.Args = append(call.Args, mixedFlag)
	}
	return call
}

func randomFunction(r *rand.Rand, f *window.Function, frame window.Frame) window.Call {
	call := window.Call{Name: f.Name, Result: f.Result, N: pickOne[int64](r, 1, 1, 2, 3, 40, 1<<40), Frame: frame}
	if f.TakesValue {
		arg := r.IntN(len(mixedTypes))
		call.Args, call.Result, call.IgnoreNulls = []int{arg}, mixedTypes[arg], r.IntN(2) == 0
	}
	if f.Shifts {
		call.N *= pickOne[int64](r, 1, 1, 1, -1, 0)
		if value := mixedRows(r, 1).Columns[call.Args[0]].Value(0); r.IntN(2) == 0 {
			call.Default = &value
		} else if r.IntN(2) == 0 {
			call.Args = append(call.Args, call.Args[0])
		}
	}
	return call
}

func sameValue(a, b vector.Value) bool {
	if a.Null || b.Null {
		return a.Null == b.Null
	}
	near := vector.CompareFloats(a.Float, b.Float) == 0 || math.Abs(a.Float-b.Float) <= 1e-12*math.Abs(b.Float)
	return near && a.Int == b.Int && a.Text == b.Text && slices.EqualFunc(a.Elems, b.Elems, sameValue)
}

// checkWindow holds about so many rows of a window over in to the plain twin.
func checkWindow(t *testing.T, r *rand.Rand, n *plan.Window, in *vector.Batch, checked int) {
	t.Helper()
	n.Input = inPieces(in)
	got, err := collectAsOne(t, n)
	if err != nil && strings.Contains(err.Error(), "does not fit a LONG") && in.Rows > checked {
		return // the frame that overflows may not be among those checked
	}
	places := map[int]int{}
	for place, id := range got.Columns[mixedID].Ints {
		places[int(id)] = place
	}
	if err == nil && n.Keep == 0 && (got.Rows != in.Rows || len(places) != in.Rows) {
		t.Fatalf("%d rows came out, %d of them distinct, of %d", got.Rows, len(places), in.Rows)
	}
	var wantErr error
	eachPlainly(n, in, func(w *plainWindow, i int) {
		if r.IntN(in.Rows) >= checked {
			return
		}
		place, present := places[w.rows[i]]
		for c, call := range n.Calls {
			want, failure := w.value(call, i)
			if wantErr = errors.Join(wantErr, failure); err != nil || wantErr != nil {
				continue
			}
			if n.Keep > 0 && want.Int > n.Keep && (!present || got.Columns[len(mixedTypes)+c].Ints[place] > n.Keep) {
				continue
			}
			if value := got.Columns[len(mixedTypes)+c].Value(place); !present || !sameValue(value, want) {
				t.Fatalf("%s by %v order %v keep %d: row %d of its partition has %v, want %v", call, n.PartitionBy, n.OrderBy, n.Keep, i, value, want)
			}
		}
		for c, column := range in.Columns {
			if present && !sameValue(got.Columns[c].Value(place), column.Value(w.rows[i])) {
				t.Fatalf("column %d of row %d changed", c, w.rows[i])
			}
		}
	})
	if (err != nil) != (wantErr != nil) {
		t.Fatalf("%v: got error %v, want %v", n.Calls, err, wantErr)
	}
}

func eachSeed(t *testing.T, seeds uint64, test func(t *testing.T, r *rand.Rand, seed int)) {
	t.Helper()
	for seed := range seeds {
		t.Run("", func(t *testing.T) { test(t, rand.New(rand.NewPCG(seed, 2)), int(seed)) })
	}
}

func randomWindow(r *rand.Rand, calls int) *plan.Window {
	n := &plan.Window{OrderBy: mixedKeys(r, pickOne(r, 0, 1, 1, 1, 2))}
	for range r.IntN(3) {
		n.PartitionBy = append(n.PartitionBy, 1+r.IntN(mixedFlag))
	}
	for range calls {
		n.Calls = append(n.Calls, randomAggregate(r, randomFrame(r, n.OrderBy)), randomFunction(r, pickOne(r, window.All()...), randomFrame(r, n.OrderBy)))
	}
	return n
}

func TestWindowAgreesWithItsTwin(t *testing.T) {
	eachSeed(t, 600, func(t *testing.T, r *rand.Rand, _ int) {
		checkWindow(t, r, randomWindow(r, 3), mixedRows(r, r.IntN(pickOne(r, 4, 30, 120))), 120)
	})
}

// Here partitions, peers and frames span steps, and one partition spans buckets.
func TestLargeWindowAgreesWithItsTwin(t *testing.T) {
	eachSeed(t, 24, func(t *testing.T, r *rand.Rand, seed int) {
		n, rows := randomWindow(r, 6), 2*vector.BatchRows+r.IntN(100)
		if n.PartitionBy = [][]int{nil, {mixedFew}, {mixedSome}}[seed%3]; seed%4 == 0 {
			rows = 3 * order.BucketRows
		}
		n.Calls = slices.DeleteFunc(n.Calls, func(call window.Call) bool { // these are quadratic
			return call.Name == "arrayAgg" || call.Aggregate != nil && call.Aggregate.Spec.Distinct && call.Name != "count" ||
				call.Name == "count" && call.Aggregate.Spec.Distinct && call.Frame.Exclude != sql.ExcludeNone
		})
		checkWindow(t, r, n, mixedRows(r, rows), 8)
	})
}

func TestRankingInPartsAgreesWithItsTwin(t *testing.T) {
	eachSeed(t, 4, func(t *testing.T, r *rand.Rand, _ int) {
		n := &plan.Window{OrderBy: mixedKeys(r, 2)}
		for _, f := range window.All() {
			if call := randomFunction(r, f, window.DefaultFrame); call.OnlyCounts() {
				n.Calls = append(n.Calls, call)
			}
		}
		checkWindow(t, r, n, mixedRows(r, 3*order.BucketRows), 500)
	})
}

func TestTotalsAgreeWithTheirTwin(t *testing.T) {
	eachSeed(t, 100, func(t *testing.T, r *rand.Rand, seed int) {
		n, rows, checked := randomWindow(r, 0), r.IntN(60), 60
		if n.OrderBy = nil; seed%25 == 0 {
			rows, checked = 3*order.BucketRows, 5
		}
		for len(n.Calls) < 3 {
			if call := randomAggregate(r, window.WholeFrame); call.Name != "arrayAgg" || rows < 60 {
				n.Calls = append(n.Calls, call)
			}
		}
		checkWindow(t, r, n, mixedRows(r, rows), checked)
	})
}

func TestKeepLeavesOutOnlyLaterRanks(t *testing.T) {
	eachSeed(t, 150, func(t *testing.T, r *rand.Rand, seed int) {
		n, rows := randomWindow(r, 0), r.IntN(400)
		if seed%50 == 0 {
			rows = 3 * order.BucketRows
		}
		n.Keep, n.Calls = pickOne[int64](r, 1, 2, 5, 40, 9000), []window.Call{{Name: pickOne(r, "row_number", "rank"), Result: vector.Long}}
		checkWindow(t, r, n, mixedRows(r, rows), rows)
	})
}

func TestWindowsAndSortsKeepToTheirBounds(t *testing.T) {
	in := mixedRows(rand.New(rand.NewPCG(1, 1)), 3*order.BucketRows)
	source, keys := &plan.Values{Rows: in}, []plan.SortKey{{Column: mixedWide}}
	sum := aggregateOver("sum", false, window.WholeFrame, mixedSome)
	for name, n := range map[string]plan.Node{
		"sort":       &plan.Sort{Input: source, Keys: keys, Count: plan.Unlimited},
		"totals":     &plan.Window{Input: source, Calls: []window.Call{sum}},
		"partitions": &plan.Window{Input: source, PartitionBy: []int{mixedFew}, OrderBy: keys, Calls: []window.Call{sum}},
		"in parts":   &plan.Window{Input: source, OrderBy: keys, Calls: []window.Call{plan.RowNumber()}},
		"as one":     &plan.Window{Input: source, OrderBy: keys, Calls: []window.Call{sum}},
	} {
		t.Run(name, func(t *testing.T) {
			run := func(ctx context.Context, pool *memory.Pool, to sink) error {
				return (&Run{Account: pool.Open()}).produce(ctx, n, func() sink { return to })
			}
			discard := func(Piece) error { return nil }
			if err := run(t.Context(), memory.NewPool(int64(in.Size()/2)), discard); err == nil || !strings.Contains(err.Error(), "ran out of memory") {
				t.Errorf("with little memory: %v", err)
			}
			pool, staysCharged := memory.NewPool(1<<30), 0
			if name == "sort" {
				staysCharged = 2 * in.Size()
			}
			if err := run(t.Context(), pool, discard); err != nil || pool.Used() > int64(staysCharged) {
				t.Errorf("%d bytes are still charged: %v", pool.Used(), err)
			}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if err := run(ctx, pool, func(Piece) error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
				t.Errorf("after cancelling: %v", err)
			}
		})
	}
}

func TestAggregatesOfAllKindsAgreeWithTheTwin(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 3))
	in, tried := mixedRows(r, 40), 0
	for _, f := range aggregate.All() {
		t.Run(f.Name, func(t *testing.T) {
			n := &plan.Window{OrderBy: []plan.SortKey{{Column: mixedSome}}}
			for try := 0; try < 200 && len(n.Calls) < 6; try++ {
				call, spec := window.Call{Name: f.Name, Frame: randomFrame(r, n.OrderBy)}, aggregate.Spec{Name: f.Name}
				for range f.Params {
					arg := r.IntN(len(mixedTypes))
					call.Args, spec.Args = append(call.Args, arg), append(spec.Args, mixedTypes[arg])
				}
				for _, constant := range f.Constants {
					if !constant.Optional {
						spec.Constants = append(spec.Constants, vector.Value{Type: constant.Type, Int: 1, Float: 1, Text: "LONG"})
					}
				}
				if resolved, err := spec.Resolve(); err == nil && slices.Equal(resolved.ArgTypes, spec.Args) {
					call.Aggregate, call.Result = &resolved, resolved.Result
					n.Calls = append(n.Calls, call)
				}
			}
			if len(n.Calls) > 0 { // some need types or constants that are not tried here
				tried++
				checkWindow(t, r, n, in, in.Rows)
			}
		})
	}
	if tried < len(aggregate.All())/2 {
		t.Errorf("only %d aggregates were tried", tried)
	}
}
