package exec

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/vector"
)

// The columns of mixedRows.
const (
	mixedID = iota
	mixedFew
	mixedSome
	mixedWide
	mixedDouble
	mixedDecimal
	mixedText
	mixedFlag
	mixedList
)

var mixedTypes = []vector.Type{
	vector.Long, vector.Int, vector.Long, vector.Long, vector.Double, vector.Decimal, vector.String, vector.Bool, vector.ListOf(vector.Int),
}

func pickOne[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func decimalValue(text string) vector.Value {
	stored, err := vector.ParseDecimal(nil, text)
	if err != nil {
		panic(err)
	}
	return vector.Value{Type: vector.Decimal, Text: string(stored)}
}

// mixedRows returns numbered rows with ties, and in some seeds nulls and the extremes of each type.
func mixedRows(r *rand.Rand, rows int) *vector.Batch {
	b, extreme := vector.NewBatch(mixedTypes), r.IntN(3) == 0
	prefix, nullEvery := pickOne(r, "", "customer-", strings.Repeat("long", 70)), pickOne(r, 0, 2, 10)
	for ; b.Rows < rows; b.Rows++ {
		values := []vector.Value{
			mixedID: {Int: int64(b.Rows)}, mixedFew: {Int: r.Int64N(4) - 1}, mixedSome: {Int: r.Int64N(int64(rows/4 + 1))},
			mixedWide: {Int: r.Int64N(1<<44) >> r.IntN(44)}, mixedDouble: {Float: float64(r.IntN(400)-200) / 8},
			mixedDecimal: decimalValue(fmt.Sprintf("%de-%d", r.IntN(400)-200, r.IntN(3))),
			mixedText:    {Text: prefix + strings.Repeat(pickOne(r, "a", "\x00"), r.IntN(10)) + fmt.Sprint(r.IntN(30))[r.IntN(2):]},
			mixedFlag:    {Int: r.Int64N(2)}, mixedList: {Elems: []vector.Value{{Int: r.Int64N(3)}, {Int: r.Int64N(3)}}[r.IntN(3):]},
		}
		if extreme && r.IntN(max(rows/20, 4)) == 0 {
			values[mixedWide].Int = pickOne[int64](r, math.MinInt64, math.MaxInt64, -1)
			values[mixedDouble].Float = pickOne(r, math.Inf(1), math.Inf(-1), math.NaN(), math.Copysign(0, -1), 1e20)
			values[mixedDecimal], values[mixedText].Text = decimalValue(pickOne(r, "1e30", "-1e-20")), pickOne(r, "", "b", "\xff")
		}
		for i, value := range values {
			value.Null = i != mixedID && nullEvery > 0 && r.IntN(nullEvery) == 0
			b.Columns[i].AppendValue(value)
		}
	}
	return b
}

func mixedKeys(r *rand.Rand, count int) (keys []plan.SortKey) {
	for range count {
		keys = append(keys, plan.SortKey{Column: 1 + r.IntN(mixedList), Desc: r.IntN(2) == 0, NullsFirst: r.IntN(2) == 0})
	}
	return keys
}

// inPieces returns a node that produces rows in two pieces, the first of them with its text in a dictionary.
func inPieces(rows *vector.Batch) plan.Node {
	cut := rows.Rows / 3
	first, coded := rows.Slice(0, cut), &vector.Vector{Type: vector.String, Dict: vector.New(vector.String)}
	for row := range cut {
		coded.Dict.AppendRow(first.Columns[mixedText], cut-1-row)
		coded.Codes = append(coded.Codes, uint32(cut-1-row))
	}
	first.Columns[mixedText] = coded
	return &plan.Union{Operands: []plan.Node{&plan.Values{Rows: first}, &plan.Values{Rows: rows.Slice(cut, rows.Rows)}}}
}

func collectAsOne(t *testing.T, n plan.Node) (*vector.Batch, error) {
	t.Helper()
	pieces, err := (&Run{Account: memory.NewPool(1 << 32).Open()}).Collect(t.Context(), n)
	all := vector.NewBatch(n.Types())
	for _, piece := range pieces {
		all.AppendAll(piece.Batch)
	}
	return all, err
}
