package join_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/query/internal/exec"
	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// series has one column, whose row i is value(i).
func series(rows int, d domain, value func(i int) int) *plan.Values {
	v := vector.New(d.typ)
	for i := range rows {
		v.AppendValue(d.value(value(i)))
	}
	return &plan.Values{Rows: &vector.Batch{Rows: rows, Columns: []*vector.Vector{v}}}
}

func itself(i int) int { return i }

func onFirstColumns(left, right plan.Node, kind plan.JoinKind) *plan.Join {
	key := &expr.Ref{Typ: left.Types()[0]}
	return &plan.Join{Left: left, Right: right, Kind: kind, Keys: []plan.JoinKey{{Left: key, Right: key}}}
}

// These are too large for the nested loop, and large enough for all cores to build at once and for text to stay flat.
func TestLargeTables(t *testing.T) {
	const keys = 70_000
	for _, d := range []domain{domains[0], domains[1], domains[3], domains[5]} {
		for _, repeats := range []int{1, 2} {
			right := series(keys*repeats, d, func(i int) int { return i * 7919 % keys })
			right.Rows.Columns = append(right.Rows.Columns, series(keys*repeats, domains[5], func(i int) int { return i * 7919 % keys }).Rows.Columns[0])
			left := series(5000, d, func(i int) int { return keys - 4000 + i })
			left.Rows.Columns = append(left.Rows.Columns, series(5000, domains[5], func(i int) int { return keys - 4000 + i }).Rows.Columns[0])
			got, err := run(t.Context(), t, onFirstColumns(left, right, plan.Left), 1<<30)
			padded := 0
			for _, r := range got {
				if r[2].Null && r[3].Null {
					padded++
				} else if r[0].Compare(r[2]) != 0 || r[1].Text != r[3].Text {
					t.Fatalf("%s: the row %s", d.typ, r)
				}
			}
			if err != nil || padded != 1000 || len(got) != 1000+4000*repeats {
				t.Errorf("%s, %d rows a key: %d rows, %d padded, %v", d.typ, repeats, len(got), padded, err)
			}
		}
	}
}

// exploding has ten billion pairs.
func exploding(kind plan.JoinKind) *plan.Join {
	same := series(100_000, domains[0], func(int) int { return 1 })
	return onFirstColumns(same, same, kind)
}

func TestAnExplodingJoinStops(t *testing.T) {
	never := &expr.Not{Arg: &expr.Compare{Op: expr.Eq, Left: &expr.Ref{Typ: vector.Int}, Right: &expr.Ref{Index: 1, Typ: vector.Int}}}
	for kind := plan.Inner; kind <= plan.Mark; kind++ {
		n := exploding(kind)
		n.Condition = never
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		if _, err := run(ctx, t, n, 1<<30); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("kind %d past its deadline: %v", kind, err)
		}
		cancel()
		if kind == plan.Single || kind == plan.Anti {
			continue
		}
		if rows, err := run(t.Context(), t, &plan.Limit{Input: exploding(kind), Count: 5}, 16<<20); err != nil || len(rows) != 5 {
			t.Errorf("kind %d under a limit: %d rows, %v", kind, len(rows), err)
		}
	}
}

// A nested loop would have ninety billion pairs to test.
func TestMarksTakeNoTimeForEachPair(t *testing.T) {
	const rows = 300_000
	left, right := series(rows, domains[0], itself), series(rows, domains[0], func(i int) int { return i + rows - 2 })
	left.Rows.Columns[0].SetNull(0)
	for op, want := range map[expr.CompareOp]int{expr.Eq: 2, expr.Gt: 1} {
		test := &expr.Compare{Op: op, Left: &expr.Ref{Typ: vector.Int}, Right: &expr.Ref{Index: 1, Typ: vector.Int}}
		n := &plan.Filter{Input: &plan.Join{Left: left, Right: right, Kind: plan.Mark, Test: test}, Condition: &expr.Ref{Index: 1, Typ: vector.Bool}}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		if got, err := run(ctx, t, n, 1<<30); err != nil || len(got) != want {
			t.Errorf("%s: %d rows, %v", op, len(got), err)
		}
		cancel()
	}
}

func TestPeriodsAreSearched(t *testing.T) {
	const rows = 200_000
	periods := series(rows, domains[0], func(i int) int { return i * 7919 % rows * 10 })
	periods.Rows.Columns = append(periods.Rows.Columns, series(rows, domains[0], func(i int) int { return i*7919%rows*10 + 4 }).Rows.Columns[0])
	ref := func(place int) expr.Expr { return &expr.Ref{Index: place, Typ: vector.Int} }
	n := &plan.Join{Left: series(rows, domains[0], itself), Right: periods, Output: []int{}, Condition: &expr.And{Args: []expr.Expr{
		&expr.Compare{Op: expr.Ge, Left: ref(0), Right: ref(1)}, &expr.Compare{Op: expr.Lt, Left: ref(0), Right: ref(2)},
	}}}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if got, err := run(ctx, t, n, 1<<30); err != nil || len(got) != rows*4/10 {
		t.Errorf("%d rows, %v", len(got), err)
	}
}

func TestMemoryIsChargedAndGivenBack(t *testing.T) {
	large, small := series(200_000, domains[3], itself), series(10, domains[3], itself)
	_, err := run(t.Context(), t, onFirstColumns(small, large, plan.Inner), 4<<20)
	if failure, ok := errors.AsType[*sql.Error](err); !ok || failure.Code != sql.ResourceLimit || !strings.Contains(failure.Msg, "joining") {
		t.Errorf("a table over the budget: %v", err)
	}
	// Each of these fits alone, and together they would not.
	chain := &plan.Union{}
	for range 8 {
		sorted := &plan.Sort{Input: large, Keys: []plan.SortKey{{}}, Count: plan.Unlimited}
		chain.Operands = append(chain.Operands, onFirstColumns(small, sorted, plan.Semi))
	}
	if rows, err := run(t.Context(), t, chain, 24<<20); err != nil || len(rows) != 80 {
		t.Errorf("joins one after another: %d rows, %v", len(rows), err)
	}
}

func TestALongValueIsNotRepeatedForAWholeBatch(t *testing.T) {
	long := domain{vector.String, func(n int) vector.Value { return vector.Value{Text: fmt.Sprint(n, strings.Repeat("x", 1<<20))} }}
	n := &plan.Limit{Input: &plan.Join{Left: series(2, long, itself), Right: series(5000, domains[0], itself)}, Count: 1}
	if pieces, err := (&exec.Run{Account: memory.NewPool(40 << 20).Open()}).Collect(t.Context(), n); err != nil || len(pieces) != 1 {
		t.Errorf("%d pieces, %v", len(pieces), err)
	}
}
