package join_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/query/internal/exec"
	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// A domain maps numbers to distinct values, but for the two zeros.
type domain struct {
	typ   vector.Type
	value func(n int) vector.Value
}

var domains = []domain{
	{vector.Int, func(n int) vector.Value { return vector.Value{Int: int64(n) - 3} }},
	{vector.Long, func(n int) vector.Value { return vector.Value{Int: int64(n) * 37} }},
	{vector.Long, func(n int) vector.Value { return vector.Value{Int: math.MaxInt64 - int64(n)} }},
	{vector.Long, func(n int) vector.Value { return vector.Value{Int: int64(uint64(n) * 0x9E3779B97F4A7C15)} }},
	{vector.Double, func(n int) vector.Value {
		if odd := []float64{math.NaN(), 0, math.Copysign(0, -1), math.Inf(1)}; n < len(odd) {
			return vector.Value{Float: odd[n]}
		}
		return vector.Value{Float: float64(n) / 4}
	}},
	{vector.String, func(n int) vector.Value { return vector.Value{Text: strings.TrimPrefix(strconv.Itoa(n), "0")} }},
	{vector.ListOf(vector.String), func(n int) (list vector.Value) {
		for ; n > 0; n /= 3 {
			list.Elems = append(list.Elems, vector.Value{Type: vector.String, Text: strings.Repeat("a", n%3)})
		}
		return list
	}},
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

// randomRows gives each column few values or many, repeated or not, with nulls or without.
func randomRows(random *rand.Rand, columns []domain, count, spread int) []row {
	rows := make([]row, count)
	for _, d := range columns {
		unique, nulls, numbers := random.IntN(3) == 0, pick(random, 0, 0, 0, 0.05, 0.4), random.Perm(count+pick(random, 0, 0, 9))
		if random.IntN(3) == 0 {
			slices.Sort(numbers)
		}
		for i := range rows {
			x := d.value(numbers[i])
			if !unique {
				x = d.value(random.IntN(spread))
			}
			if x.Type = d.typ; random.Float64() < nulls {
				x = vector.NullValue(d.typ)
			}
			rows[i] = append(rows[i], x)
		}
	}
	return rows
}

// inputOf cuts rows into pieces, in which some columns are dictionary-coded.
func inputOf(random *rand.Rand, columns []domain, rows []row) plan.Node {
	union := &plan.Union{}
	for len(union.Operands) == 0 || len(rows) > 0 {
		batch := &vector.Batch{Rows: min(len(rows), pick(random, 7, 100, len(rows)))}
		for c, d := range columns {
			v, codes := vector.New(d.typ), map[string]uint32{}
			coded := &vector.Vector{Type: d.typ, Dict: vector.New(d.typ)}
			for _, r := range rows[:batch.Rows] {
				name := fmt.Sprint(r[c].Null, r[c], len(r[c].Elems))
				if _, known := codes[name]; !known {
					codes[name] = uint32(len(codes))
					coded.Dict.AppendValue(r[c])
				}
				v.AppendValue(r[c])
				coded.Codes = append(coded.Codes, codes[name])
			}
			batch.Columns = append(batch.Columns, pick(random, v, v, coded))
		}
		union.Operands, rows = append(union.Operands, &plan.Values{Rows: batch}), rows[batch.Rows:]
	}
	return union
}

// randomJoin joins inputs that have the same columns.
func randomJoin(random *rand.Rand, left, right plan.Node) *plan.Join {
	types := left.Types()
	ref := func(column, shift int) expr.Expr { return &expr.Ref{Index: column + shift, Typ: types[column]} }
	compare := func(op expr.CompareOp, column int) expr.Expr {
		if random.IntN(2) == 0 {
			return &expr.Compare{Op: op, Left: ref(column, len(types)), Right: ref(column, 0)}
		}
		return &expr.Compare{Op: op, Left: ref(column, 0), Right: ref(column, len(types))}
	}
	n := &plan.Join{Left: left, Right: right, Kind: plan.JoinKind(min(random.IntN(9), int(plan.Mark)))}
	for column := range pick(random, 0, 1, 1, 1, 2) {
		n.Keys = append(n.Keys, plan.JoinKey{Left: ref(column, 0), Right: ref(column, 0), NullsEqual: random.IntN(4) == 0})
	}
	if random.IntN(2) == 0 {
		first, second := compare(expr.CompareOp(random.IntN(6)), 2), compare(expr.CompareOp(random.IntN(6)), pick(random, 2, 3))
		n.Condition = pick[expr.Expr](random, first, &expr.And{Args: []expr.Expr{first, second}})
	}
	switch {
	case n.Kind == plan.Mark && random.IntN(4) > 0:
		n.Test = pick[expr.Expr](random, compare(expr.Eq, 3), compare(expr.Eq, 3), compare(expr.Lt, 3),
			&expr.And{Args: []expr.Expr{compare(expr.Eq, 3), compare(expr.Eq, 1)}})
	case n.Kind <= plan.Left && random.IntN(3) == 0:
		n.Nearest = &plan.Nearest{Left: ref(3, 0), Right: ref(3, 0), Op: pick(random, expr.Lt, expr.Le, expr.Gt, expr.Ge)}
	case n.Kind != plan.Single:
		n.BuildLeft = random.IntN(2) == 0
	}
	if width := len(n.Types()); random.IntN(2) == 0 {
		n.Output = random.Perm(width)[:random.IntN(width+1)]
	}
	return n
}

// run also checks what holds for every join: batches are neither empty nor too long, and nothing else stays charged.
func run(ctx context.Context, t *testing.T, n plan.Node, budget int64) ([]row, error) {
	t.Helper()
	pool := memory.NewPool(budget)
	account := pool.Open()
	pieces, err := (&exec.Run{Account: account}).Collect(ctx, n)
	size := 0
	for _, piece := range pieces {
		if size += piece.Size() + 100*(1+len(piece.Columns)); piece.Rows == 0 || piece.Rows > vector.BatchRows {
			t.Errorf("a batch of %d rows", piece.Rows)
		}
	}
	if _, limited := n.(*plan.Limit); err == nil && !limited && pool.Used() > int64(2*size) {
		t.Errorf("%d bytes are charged for an answer of %d", pool.Used(), size)
	}
	if account.Close(); pool.Used() != 0 {
		t.Errorf("%d bytes are charged after the query", pool.Used())
	}
	return rowsOf(pieces), err
}

func rowsOf(pieces []exec.Piece) (rows []row) {
	for _, piece := range pieces {
		for i := range piece.Rows {
			var r row
			for _, column := range piece.Columns {
				r = append(r, column.Value(i))
			}
			rows = append(rows, r)
		}
	}
	return rows
}

func sorted(rows []row) []string {
	texts := make([]string, len(rows))
	for i, r := range rows {
		texts[i] = r.String()
	}
	slices.Sort(texts)
	return texts
}

func TestJoinsEqualANestedLoop(t *testing.T) {
	for seed := range uint64(1500) {
		random := rand.New(rand.NewPCG(seed, 4))
		columns := make([]domain, 4)
		for i := range columns {
			columns[i] = pick(random, domains...)
		}
		counts, spread := [2]int{pick(random, 0, 1, 2, 9, 30, 30), pick(random, 0, 1, 1, 5, 30, 30)}, pick(random, 1, 3, 8, 40)
		if seed%50 == 0 {
			counts, spread = pick(random, [2]int{2500, 9}, [2]int{9, 2500}, [2]int{300, 300}), pick(random, 5, 400)
		}
		left, right := randomRows(random, columns, counts[0], spread), randomRows(random, columns, counts[1], spread)
		n := randomJoin(random, inputOf(random, columns, left), inputOf(random, columns, right))
		want, ok := nestedLoop(n, left, right)
		got, err := run(t.Context(), t, n, 1<<30)
		if ok != (err == nil) || !ok && !strings.Contains(err.Error(), "more than one row") {
			t.Fatalf("seed %d: %+v: error %v, want one: %v", seed, n, err, !ok)
		}
		if got, want := sorted(got), sorted(want); ok && !slices.Equal(got, want) {
			t.Fatalf("seed %d: %+v:\n%d rows %.900s\nwant %d %.900s", seed, n, len(got), fmt.Sprint(got), len(want), fmt.Sprint(want))
		}
	}
}
