package expr

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

func texts(values ...string) *vector.Vector {
	v := vector.New(vector.String)
	for _, value := range values {
		v.AppendText(value)
	}
	return v
}

func TestDictionaryIsComputedOnce(t *testing.T) {
	tb := &table{}
	tb.add("s", &vector.Vector{Type: vector.String, Codes: []uint32{2, 0, 2}, Dict: texts("1", "unused", "3")})
	ev := NewEvaluator(tb.mustBind(t, "CAST(s AS INT) * 2"))
	first, faults := ev.Eval(&tb.batch)
	dict := first.Dict
	if second, _ := ev.Eval(&tb.batch); dict == nil || second.Dict != dict || len(faults) > 0 {
		t.Fatalf("dictionaries %p and %p, faults %v", dict, second.Dict, faults)
	}

	tb.batch.Columns[0].Dict = texts("5", "6", "x")
	if got := withoutReasons(outcomes(t, ev, &tb.batch)); !slices.Equal(got, []string{"!", "10", "!"}) || dict.Ints[0] != 2 {
		t.Errorf("got %q, and the earlier dictionary is now %v", got, dict.Ints)
	}

	tb.batch.Columns[0].Dict = texts(slices.Repeat([]string{"7"}, 1000)...)
	if result, _ := ev.Eval(&tb.batch); result.Dict != nil {
		t.Error("1000 entries were computed for 3 rows")
	}
}

func TestFaultsPointAtTheirCall(t *testing.T) {
	const text = "1 +\n  length(s) % 0"
	tb := &table{}
	tb.add("s", texts("a"))
	_, faults := NewEvaluator(tb.mustBind(t, text)).Eval(&tb.batch)
	if got := sql.Locate(faults[0].Err, text).Error(); got != "line 2:3: mod: division by zero" {
		t.Error(got)
	}
}

func TestSelectDropsFaultsOfRowsThatNullRulesOut(t *testing.T) {
	tb := &table{}
	tb.add("s", texts("x", "x"))
	tb.add("n", vector.Of(vector.Int, vector.NullValue(vector.Int), vector.Value{Int: 1}))
	rows, faults := NewEvaluator(tb.mustBind(t, "CAST(s AS INT) > 1 AND n > 0")).Select(&tb.batch, nil)
	if len(rows) != 0 || len(faults) != 1 || faults[0].Row != 1 {
		t.Errorf("rows %v, faults %v", rows, faults)
	}
}

func TestLongListsStayFlat(t *testing.T) {
	const n = 20_000
	tb := &table{}
	tb.add("a", vector.Of(vector.Long, vector.Value{Int: n - 1}, vector.Value{Int: n}))
	tb.add("b", vector.Of(vector.Long, vector.Value{}, vector.Value{}))
	for _, shape := range [][3]string{{"", "a = %d OR ", "false"}, {"a + b IN (", "%d, ", "-1)"}, {"", "a = %d AND b = 0 OR ", "false"}} {
		var text strings.Builder
		for i := range n {
			fmt.Fprintf(&text, shape[1], i)
		}
		e := tb.mustBind(t, shape[0]+text.String()+shape[2])
		c := &compiler{gauge: new(gauge), inputs: map[Expr]int{}}
		c.node(e, 0)
		if got := outcomes(t, NewEvaluator(e), &tb.batch); !slices.Equal(got, []string{"true", "false"}) || len(c.registers) > 8 || len(e.String()) > 60*n {
			t.Errorf("%s: got %q with %d registers", shape[1], got, len(c.registers))
		}
	}
}

var hotExpressions = []string{
	"qty > 3 AND price < 50.0", "qty * price * (1 - 0.05)", "id % 10 = 3", "qty IN (1, 5, 7)", "dateTrunc('hour', ts)", "dateTrunc('month', ts)",
	"hour(ts)", "year(ts)", "CASE WHEN price > 50 THEN 'high' WHEN price > 10 THEN 'mid' ELSE 'low' END", "CASE WHEN qty > 4 THEN price ELSE 0 END",
	"upper(status) = 'PAID'", "note LIKE '%77%'", "lower(note) || status", "amount * qty", "CAST(amount AS DOUBLE)",
	"jsonExtractScalar(note, '$.n', 'LONG')",
}

func shop() *table {
	r := rand.New(rand.NewPCG(1, 1))
	batch := vector.NewBatch([]vector.Type{vector.Long, vector.Int, vector.Double, vector.Timestamp, vector.String, vector.Decimal})
	status := &vector.Vector{Type: vector.String, Dict: texts("new", "paid", "shipped")}
	for i := range vector.BatchRows {
		batch.Columns[0].AppendInt(int64(i))
		batch.Columns[1].AppendInt(r.Int64N(9))
		batch.Columns[2].AppendFloat(100 * r.Float64())
		batch.Columns[3].AppendInt(17e14 + r.Int64N(1e14))
		batch.Columns[4].AppendText(fmt.Sprintf(`{"by":"Web","n":%d}`, r.IntN(1e6)))
		_ = batch.Columns[5].AppendParsed(fmt.Sprintf("%.2f", 100*r.Float64()))
		status.Codes = append(status.Codes, r.Uint32N(3))
	}
	tb := &table{}
	for i, name := range strings.Fields("id qty price ts note amount") {
		tb.add(name, batch.Columns[i])
	}
	tb.add("status", status)
	return tb
}

func TestSteadyStateAllocatesNothing(t *testing.T) {
	tb := shop()
	for _, text := range hotExpressions {
		ev := NewEvaluator(tb.mustBind(t, text))
		if allocations := testing.AllocsPerRun(3, func() { ev.Eval(&tb.batch) }); allocations > 0 {
			t.Errorf("%s: %v allocations a batch", text, allocations)
		}
	}
}

func BenchmarkEval(b *testing.B) {
	tb := shop()
	for _, text := range hotExpressions {
		b.Run(text, func(b *testing.B) { measure(b, tb, text) })
	}
}

func FuzzBindAndEval(f *testing.F) {
	for _, e := range entries() {
		f.Add(e.example.SQL)
	}
	for _, text := range hotExpressions {
		f.Add(text)
	}
	tb := shop()
	tb.batch = *tb.batch.Slice(0, 3)
	f.Fuzz(func(t *testing.T, text string) {
		if e, err := tb.bind(text); err == nil {
			outcomes(t, NewEvaluator(e), &tb.batch)
		}
	})
}

func TestOperatorsThatWereNotFoldedAnswerEveryRow(t *testing.T) {
	const rows = 20
	tb := &table{}
	tb.add("s", texts(slices.Repeat([]string{"a"}, rows)...))
	unknown, no, s := tb.mustBind(t, "CAST(NULL AS BOOLEAN)"), tb.mustBind(t, "false"), tb.mustBind(t, "s")
	a, noText := tb.mustBind(t, "'a'"), tb.mustBind(t, "CAST(NULL AS STRING)")
	for _, c := range []struct {
		unfolded Expr
		want     string
	}{
		{&Not{Arg: no}, "true"},
		{&Not{Arg: unknown}, "CAST(NULL AS BOOLEAN)"},
		{&Not{Arg: &Case{Arms: []Arm{{Then: &Not{Arg: unknown}}, {Then: no}}, Typ: vector.Bool}}, "true"},
		{&IsNull{Arg: unknown}, "true"},
		{&IsNull{Arg: unknown, Not: true}, "false"},
		{&Compare{Op: Eq, Left: a, Right: a}, "true"},
		{&Compare{Op: Eq, Left: a, Right: s}, "true"},
		{&Compare{Op: Ne, Left: s, Right: noText}, "CAST(NULL AS BOOLEAN)"},
		{&In{Arg: a, Values: []vector.Value{a.(*Const).Value}}, "true"},
	} {
		got, want := outcomes(t, NewEvaluator(c.unfolded), &tb.batch), outcomes(t, NewEvaluator(tb.mustBind(t, c.want)), &tb.batch)
		if len(got) != rows || !slices.Equal(got, want) {
			t.Errorf("%s gives %q, want %s in each row", c.unfolded, got, c.want)
		}
	}
}
