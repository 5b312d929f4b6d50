package scan

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vector/vectortest"
)

// columns reach every encoding. The first numbers the rows.
var columns = []*schema.Column{
	{Name: "id", Type: vector.Long}, {Name: "n", Type: vector.Long}, {Name: "millis", Type: vector.Long},
	{Name: "price", Type: vector.Double}, {Name: "ratio", Type: vector.Double}, {Name: "flag", Type: vector.Bool},
	{Name: "status", Type: vector.String}, {Name: "note", Type: vector.String},
}

// blocksOf returns the same rows as they stand in a builder, after a seal and after a merge.
func blocksOf(r *rand.Rand, rows int) (*vector.Batch, []Block) {
	var fields []segment.Field
	batch := &vector.Batch{Rows: rows}
	for _, c := range columns {
		fields, batch.Columns = append(fields, segment.Field{Name: c.Name, Type: c.Type}), append(batch.Columns, vector.New(c.Type))
	}
	hidden, dead := roaring.New(), vectortest.Pick(r, 0, 0.1)
	for row := range rows {
		v := batch.Columns
		v[0].AppendInt(int64(row))
		v[1].AppendInt(r.Int64N(600) - 100)
		v[2].AppendInt(1000 * (int64(row)*50 + r.Int64N(9)))
		v[3].AppendFloat(float64(r.IntN(3000)) / 100)
		v[4].AppendFloat(vectortest.Pick(r, r.Float64(), r.NormFloat64(), 0.5, math.NaN(), math.Inf(-1)))
		v[5].AppendInt(r.Int64N(2))
		v[6].AppendText(vectortest.Pick(r, "PAID", "PLACED", "SHIPPED", ""))
		v[7].AppendText(vectortest.Pick(r, "gift wrap #", "50% off #", "leave at door #", "") + strconv.FormatUint(r.Uint64N(50_000), 36))
		if at := r.IntN(2 * len(v)); at > 0 && at < len(v) && at != 2 {
			v[at].SetNull(row)
		}
		if r.Float64() < dead {
			hidden.AddInt(row)
		}
	}
	builder := segment.NewBuilder(segment.NewLayout(fields), nil)
	builder.Append(batch)
	var blocks []Block
	for _, b := range []*segment.Block{builder.View(), builder.View().Encode(), builder.View().EncodeThoroughly()} {
		blocks = append(blocks, Block{view: &table.BlockView{Block: b}, hidden: hidden})
	}
	return batch, blocks
}

func bind(t testing.TB, text string) expr.Expr {
	binder := expr.Binder{Column: func(c *sql.Column) (expr.Expr, error) {
		at := slices.IndexFunc(columns, func(other *schema.Column) bool { return other.Name == c.Name })
		return &expr.Ref{Index: at, Name: c.Name, Typ: columns[at].Type}, nil
	}}
	parsed, err := sql.ParseExpr(text)
	if err != nil {
		t.Fatal(text, err)
	}
	bound, err := binder.BindCondition(parsed)
	if err != nil {
		t.Fatal(text, err)
	}
	return bound
}

func randomCondition(r *rand.Rand, rows *vector.Batch, depth int) string {
	at := r.IntN(len(columns))
	name, not := columns[at].Name, vectortest.Pick(r, "", "NOT ")
	constant := func() string {
		x := rows.Columns[at].Value(r.IntN(rows.Rows))
		switch x.Type {
		case vector.String:
			return "'" + x.Text + "'"
		case vector.Double:
			return fmt.Sprintf("CAST('%s' AS DOUBLE)", vector.Value{Type: x.Type, Float: x.Float})
		default:
			return fmt.Sprint(x.Int)
		}
	}
	switch kind := r.IntN(6); {
	case depth > 0:
		return not + "(" + randomCondition(r, rows, depth-1) + vectortest.Pick(r, " AND ", " OR ") + randomCondition(r, rows, r.IntN(depth)) + ")"
	case kind == 0:
		return name + " IS " + not + "NULL"
	case name == "flag":
		return not + name
	case kind == 1:
		return not + vectortest.Pick(r, "n % 7 = 3", "price > n", "startsWith(note, 'gi')", "endsWith(note, 'a')", "contains(note, 'p #1')")
	case kind == 2:
		return "note " + not + "LIKE " + vectortest.Pick(r, "'%gift%'", "'le%'", "'%z'", "'%'", "''", "'g%#1%'", "'%r #_a%'", `'50\% %'`, "'%%a%%'", "'___'")
	case kind == 3:
		list := make([]string, vectortest.Pick(r, 2, 5, 30))
		for i := range list {
			list[i] = constant()
		}
		return name + " " + not + "IN (" + strings.Join(list, ", ") + ")"
	}
	return name + vectortest.Pick(r, " = ", " <> ", " < ", " <= ", " > ", " >= ") + constant()
}

func TestScansAgreeWithTheEvaluator(t *testing.T) {
	for seed := range uint64(3) {
		r := rand.New(rand.NewPCG(seed, 7))
		rows, blocks := blocksOf(r, 4500)
		for range 150 {
			text := randomCondition(r, rows, r.IntN(4))
			want, _ := expr.NewEvaluator(bind(t, text)).Select(rows, nil)
			want = slices.DeleteFunc(want, blocks[0].hidden.Contains)
			scanner := NewScanner(&plan.Scan{Table: &schema.Definition{}, Columns: columns, Predicates: plan.PredicatesOf(bind(t, text))}, nil)
			for form, b := range blocks {
				var got []uint32
				err := scanner.Scan(t.Context(), b, func(batch *vector.Batch) error {
					for _, id := range batch.Columns[0].Ints {
						got = append(got, uint32(id))
					}
					return nil
				})
				if err != nil || !slices.Equal(got, want) {
					t.Fatalf("seed %d, form %d: %s gave %d rows, want %d: %v", seed, form, text, len(got), len(want), err)
				}
			}
			scanner.Close()
		}
	}
}

func TestATopFetchesItsFirstRowsAndFewOthers(t *testing.T) {
	const count, slack = 20, 276
	rows, blocks := blocksOf(rand.New(rand.NewPCG(1, 2)), 12_000)
	for at, c := range columns {
		for _, key := range []plan.SortKey{{Column: at}, {Column: at, Desc: true}, {Column: at, Desc: true, NullsFirst: true}} {
			values := rows.Columns[at]
			first := func(ids []uint32) []uint32 {
				slices.SortStableFunc(ids, func(a, b uint32) int {
					order := vector.Compare(values, int(a), values, int(b))
					if x, y := values.IsNull(int(a)), values.IsNull(int(b)); x && y {
						return 0
					} else if x || y {
						return map[bool]int{true: -1, false: 1}[x == key.NullsFirst]
					} else if key.Desc {
						return -order
					}
					return order
				})
				return ids[:count]
			}
			want := first(roaring.Flip(blocks[0].hidden, 0, uint64(rows.Rows)).ToArray())
			for _, b := range blocks {
				cutoff := &Cutoff{Rows: count + slack}
				scanner := NewScanner(&plan.Scan{Table: &schema.Definition{}, Columns: columns, Top: &key}, cutoff)
				var kept []uint32
				err := scanner.Scan(t.Context(), b, func(batch *vector.Batch) error {
					for _, id := range batch.Columns[0].Ints {
						kept = append(kept, uint32(id))
					}
					if len(kept) >= count+slack {
						kept = first(kept)
						cutoff.Tighten(values.Value(int(kept[count-1])), key)
					}
					return nil
				})
				if got := first(kept); err != nil || !slices.Equal(got, want) {
					t.Fatalf("%s %+v: got %v, want %v: %v", c.Name, key, got, want, err)
				}
				if fewTies := !slices.Contains([]string{"ratio", "flag", "status"}, c.Name); fewTies && scanner.Rows > int64(rows.Rows/5) {
					t.Errorf("%s %+v: fetched %d rows", c.Name, key, scanner.Rows)
				}
			}
		}
	}
}

func BenchmarkFilters(b *testing.B) {
	rows, blocks := blocksOf(rand.New(rand.NewPCG(1, 2)), 1<<16)
	for name, text := range map[string]string{
		"and": "status = 'PAID' AND price > 20", "or": "(status <> 'PAID' AND n NOT IN (1, 2)) OR price > 20",
		"list": "n IN (1, 2, 3, 5, 8, 13, 21, 34)", "like": "note LIKE '%#1f1%'",
	} {
		b.Run(name, func(b *testing.B) {
			scanner := NewScanner(&plan.Scan{
				Table: &schema.Definition{}, Columns: columns, Predicates: plan.PredicatesOf(bind(b, text)), Unread: slices.Repeat([]bool{true}, len(columns)),
			}, nil)
			for b.Loop() {
				_ = scanner.Scan(b.Context(), blocks[2], func(*vector.Batch) error { return nil })
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(rows.Rows), "ns/row")
		})
	}
}
