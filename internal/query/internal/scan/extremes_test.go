package scan

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vector/vectortest"
)

var oddFloats = []float64{0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat64, -math.MaxFloat64, 5e-324, -5e-324}

// extremeColumn fills a block to the brim, or nearly, with values at the limits of their type or of an encoding.
func extremeColumn(r *rand.Rand, typ vector.Type) *vector.Vector {
	v, rows := vector.New(typ), column.MaxRows-vectortest.Pick(r, 0, 0, 1, 65)
	spread, step := int64(1)<<r.IntN(63), vectortest.Pick[int64](r, 1, 1, 3, 1000, math.MaxUint32, 1<<40)
	slope, scale := vectortest.Pick(r, 0, 0, 0.99999, -3.3, 1e9), math.Pow10(r.IntN(16))
	origin, sign := vectortest.Pick[int64](r, 0, math.MinInt64, math.MaxInt64), vectortest.Pick[int64](r, 1, -1)
	units, odd := vectortest.Pick[int64](r, 0, -spread%(1<<32)/2, 1-1<<51, 1<<51-1<<32), vectortest.Pick(r, 0, 0, 0.01)
	for row := range rows {
		switch typ {
		case vector.Long:
			v.AppendInt(origin + sign*step*(int64(slope*float64(row))+r.Int64N(spread)))
		case vector.String:
			v.AppendText(vectortest.Pick(r, "", "\x00", "größe ", "日本語の注文", strings.Repeat("a", r.IntN(40))) + strconv.FormatInt(r.Int64N(spread), 7))
		default:
			x := float64(units+r.Int64N(spread)%(1<<32)) / scale
			if r.Float64() < odd {
				x = vectortest.Pick(r, oddFloats...)
			}
			if typ == vector.Float {
				x = float64(float32(x))
			}
			v.AppendFloat(x)
		}
	}
	for range vectortest.Pick(r, 0, 0, 1, 5000) {
		v.SetNull(r.IntN(rows))
	}
	return v
}

// edgeOf returns a value of a column, a neighbour of one, or a limit of its type.
func edgeOf(r *rand.Rand, v *vector.Vector) vector.Value {
	x, stats := v.Value(r.IntN(v.Len())), column.StatsOf(v)
	if x.Null || r.IntN(2) == 0 {
		x = vectortest.Pick(r, stats.Min, stats.Max)
	}
	switch v.Type.Class() {
	case vector.IntClass:
		x.Int = vectortest.Pick(r, x.Int, x.Int, x.Int+1, x.Int-1, x.Int+r.Int64N(999), math.MinInt64, math.MaxInt64)
	case vector.FloatClass:
		x.Type = vector.Double
		x.Float = vectortest.Pick(r, x.Float, math.Nextafter(x.Float, 0), math.Nextafter(x.Float, 2*x.Float), vectortest.Pick(r, oddFloats...))
	default:
		x.Text = vectortest.Pick(r, x.Text, x.Text+"\x00", x.Text[:r.IntN(len(x.Text)+1)])
	}
	return x
}

func edgeCondition(r *rand.Rand, v *vector.Vector) expr.Expr {
	ref := &expr.Ref{Index: 1, Typ: v.Type}
	compare := func() expr.Expr {
		op := vectortest.Pick(r, expr.Eq, expr.Ne, expr.Lt, expr.Le, expr.Gt, expr.Ge)
		return &expr.Compare{Op: op, Left: ref, Right: &expr.Const{Value: edgeOf(r, v)}}
	}
	switch r.IntN(5) {
	case 0:
		return &expr.And{Args: []expr.Expr{compare(), compare()}}
	case 1:
		return &expr.Or{Args: []expr.Expr{compare(), compare()}}
	case 2:
		values := make([]vector.Value, vectortest.Pick(r, 3, 12))
		for i := range values {
			values[i] = edgeOf(r, v)
		}
		slices.SortFunc(values, vector.Value.Compare)
		if values = slices.CompactFunc(values, func(a, b vector.Value) bool { return a.Compare(b) == 0 }); len(values) > 1 {
			return &expr.In{Arg: ref, Values: values, Not: r.IntN(2) == 0}
		}
	}
	return compare()
}

func TestFullBlocksOfExtremeValuesAgreeWithTheEvaluator(t *testing.T) {
	ids := vector.New(vector.Long)
	for row := range column.MaxRows {
		ids.AppendInt(int64(row))
	}
	for seed := range uint64(14) {
		r := rand.New(rand.NewPCG(seed, 8))
		typ := []vector.Type{vector.Long, vector.Double, vector.Long, vector.Float, vector.Long, vector.Double, vector.String}[seed%7]
		v := extremeColumn(r, typ)
		rows := &vector.Batch{Rows: v.Len(), Columns: []*vector.Vector{ids.Slice(0, v.Len()), v}}
		builder := segment.NewBuilder(segment.NewLayout([]segment.Field{{Name: "id", Type: vector.Long}, {Name: "x", Type: typ}}), nil)
		builder.Append(rows)
		plain := builder.View().EncodeThoroughly()
		indexes := []schema.Index{{Column: "x", Type: typ, Kind: schema.RangeIndex}, {Column: "x", Type: typ, Kind: schema.BloomIndex}}
		var file bytes.Buffer
		if _, err := segment.Write(&file, []*segment.Block{plain}, indexes...); err != nil {
			t.Fatal(err)
		}
		indexed, err := segment.Read("extremes", file.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		for range 12 {
			condition := edgeCondition(r, v)
			want, _ := expr.NewEvaluator(condition).Select(rows, nil)
			p := &plan.Scan{
				Table: &schema.Definition{Indexes: indexes}, Predicates: plan.PredicatesOf(condition),
				Columns: []*schema.Column{{Name: "id", Type: vector.Long}, {Name: "x", Type: typ}},
			}
			for form, b := range []*segment.Block{plain, indexed[0]} {
				if got := scanIntact(t, p, b, v); !slices.Equal(got, want) {
					t.Fatalf("seed %d, form %d: %s gave %d rows, want %d", seed, form, condition, len(got), len(want))
				}
			}
		}
	}
}

// scanIntact returns the ids that a scan finds, and checks that the value beside each is the one that was stored.
func scanIntact(t *testing.T, p *plan.Scan, stored *segment.Block, values *vector.Vector) (ids []uint32) {
	b := Block{view: &table.BlockView{Block: stored}}
	if b.isRuledOut(p, nil) {
		return nil
	}
	scanner := NewScanner(p, nil)
	defer scanner.Close()
	err := scanner.Scan(t.Context(), b, func(batch *vector.Batch) error {
		for i := range batch.Rows {
			id, got := int(batch.Columns[0].Ints[i]), batch.Columns[1]
			if got.IsNull(i) || vector.Compare(got, i, values, id) != 0 ||
				values.Type.Class() == vector.FloatClass && values.Floats[id] == 0 && math.Signbit(got.Value(i).Float) != math.Signbit(values.Floats[id]) {
				t.Fatalf("row %d is %v, want %v", id, got.Value(i), values.Value(id))
			}
			ids = append(ids, uint32(id))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return ids
}
