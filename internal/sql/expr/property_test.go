package expr

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vector/vectortest"
)

// grammar expands B, N and S into conditions, numbers and text. The first two choices of each end the recursion.
var grammar = map[string][]string{
	"B": {"b", "s = t", "(B AND B)", "(B OR B OR B)", "(NOT B)", "(N < N)", "(N >= 3)", "(S <= S)", "(N IS NULL)", "(N IN (0, 1, 2, NULL))",
		"(S NOT IN ('a', '1'))", "(S LIKE '%1%')", "(N BETWEEN N AND N)", "coalesce(B, B)", "(tags = 'a')", "(tags > 1)", "(B AND NULL)"},
	"N": {"i", "l", "d", "m", "2", "(N + N)", "(N * N)", "(7 - N)", "(N % N)", "(N / N)", "(-N)", "CAST(S AS INT)", "length(S)", "(1 % 0)",
		"CASE WHEN B THEN N WHEN B THEN N END", "coalesce(N, N)", "nullIf(N, N)", "dateTrunc('day', i)"},
	"S": {"s", "t", "'12'", "upper(S)", "(S || S)", "CAST(N AS STRING)", "substr(S, 1)", "CASE WHEN B THEN 'a' ELSE '1' END",
		"CASE WHEN B THEN S WHEN B THEN 'x' ELSE S END", "coalesce(S, S)", "jsonPathString(S, '$.a', S)"},
}

var symbol = regexp.MustCompile(`\b[BNS]\b`)

func expand(r *rand.Rand, text string, depth int) string {
	return symbol.ReplaceAllStringFunc(text, func(name string) string {
		if depth == 0 {
			return grammar[name][r.IntN(2)]
		}
		return expand(r, vectortest.Pick(r, grammar[name]...), depth-1)
	})
}

func randomTable(r *rand.Rand, rows int) *table {
	tb := &table{integerDivision: true}
	types := []vector.Type{vector.Bool, vector.Int, vector.Long, vector.Double, vector.Decimal, vector.String, vector.String, vector.ListOf(vector.String)}
	for i, name := range strings.Fields("b i l d m s t tags") {
		tb.add(name, vectortest.Random(r, types[i], rows))
	}
	return tb
}

// withoutReasons drops the text of faults: which of a row's several faults is reported is not promised.
func withoutReasons(rows []string) []string {
	for i, row := range rows {
		if strings.HasPrefix(row, "!") {
			rows[i] = "!"
		}
	}
	return rows
}

func TestArrangementDoesNotMatter(t *testing.T) {
	for seed := range uint64(1000) {
		r := rand.New(rand.NewPCG(seed, 1))
		tb, kind := randomTable(r, 24), vectortest.Pick(r, "B", "B", "N", "S")
		text := expand(r, kind, 1+r.IntN(4))
		e, err := tb.bind(text)
		if err != nil { // a constant that does not convert
			continue
		}
		var want []string
		for i := range tb.batch.Rows {
			want = append(want, withoutReasons(outcomes(t, NewEvaluator(e), tb.batch.Slice(i, i+1)))...)
		}
		ev := NewEvaluator(e)
		for round := range 3 {
			mixed := vector.Batch{Rows: tb.batch.Rows}
			for _, column := range tb.batch.Columns {
				if round > 0 && r.IntN(3) > 0 {
					column = vectortest.Coded(r, column)
				}
				mixed.Columns = append(mixed.Columns, column)
			}
			for from, to := 0, 0; from < mixed.Rows; from = to {
				to = min(from+r.IntN(16), mixed.Rows)
				batch := mixed.Slice(from, to)
				if got := withoutReasons(outcomes(t, ev, batch)); !slices.Equal(got, want[from:to]) {
					t.Fatalf("seed %d: %s\n got %q\nwant %q", seed, text, got, want[from:to])
				}
				if kind == "B" {
					checkSelect(t, ev, batch, want[from:to])
				}
			}
		}
	}
}

func checkSelect(t *testing.T, ev *Evaluator, batch *vector.Batch, values []string) {
	want := []uint32{99}
	for i, value := range values {
		if value == "true" {
			want = append(want, uint32(i))
		}
	}
	got, faults := ev.Select(batch, []uint32{99})
	if !slices.Equal(got, want) {
		t.Fatalf("%s: selected %v, want %v", ev.expr, got, want)
	}
	_, isAnd := ev.expr.(*And)
	for i, value := range values {
		faulted := slices.ContainsFunc(faults, func(f Fault) bool { return f.Row == i })
		if faulted && value != "!" || !faulted && value == "!" && !isAnd {
			t.Fatalf("%s: row %d is %s, but its fault in Select is %t", ev.expr, i, value, faulted)
		}
	}
}

func TestComparisonsFollowTheOrderOfValues(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 2))
		typ := vectortest.Pick(r, vectortest.Types...)
		a, b := vectortest.Random(r, typ, 30), vectortest.Random(r, typ, 30)
		pivot := r.IntN(30)
		for op, holds := range [][3]bool{Eq: {1: true}, Ne: {true, false, true}, Lt: {true}, Le: {true, true}, Gt: {2: true}, Ge: {false, true, true}} {
			for _, right := range []Expr{&Ref{Index: 1, Typ: typ}, &Const{a.Value(pivot)}} {
				e, err := compare(CompareOp(op), term{Expr: &Ref{Typ: typ}}, term{Expr: right})
				if err != nil {
					t.Fatal(err)
				}
				for i, got := range outcomes(t, NewEvaluator(e), &vector.Batch{Rows: 30, Columns: []*vector.Vector{a, b}}) {
					other, j, want := b, i, "NULL"
					if isConst(right) {
						other, j = a, pivot
					}
					if !a.IsNull(i) && !other.IsNull(j) {
						want = fmt.Sprint(holds[1+vector.Compare(a, i, other, j)])
					}
					if got != want {
						t.Fatalf("seed %d: %s of %s and %s is %s", seed, e, a.Value(i), other.Value(j), got)
					}
				}
			}
		}
	}
}

func TestInIsAnyEquality(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 3))
		column := vectortest.Random(r, vectortest.Pick(r, vector.Int, vector.Long, vector.Double, vector.String), 40)
		var members []int
		var values []vector.Value
		for range 6 {
			if i := r.IntN(40); !column.IsNull(i) {
				members, values = append(members, i), append(values, column.Value(i))
			}
		}
		if len(values) == 0 {
			continue
		}
		e := membership(&Ref{Typ: column.Type}, values, false)
		for i, got := range outcomes(t, NewEvaluator(e), &vector.Batch{Rows: 40, Columns: []*vector.Vector{column}}) {
			want := "NULL"
			if !column.IsNull(i) {
				want = fmt.Sprint(slices.ContainsFunc(members, func(j int) bool { return vector.Compare(column, i, column, j) == 0 }))
			}
			if got != want {
				t.Fatalf("seed %d: %s of %s is %s", seed, e, column.Value(i), got)
			}
		}
	}
}

func TestIntegerArithmeticIsExactOrFails(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	random := func() vector.Value {
		return vector.Value{Type: vector.Long, Int: int64(r.Uint64())>>r.IntN(64) + int64(r.IntN(2))}
	}
	plain := map[string]func(z, x, y *big.Int) *big.Int{
		"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul, "/": (*big.Int).Quo, "%": (*big.Int).Rem,
	}
	for range 400 {
		x, y := random(), random()
		tb := &table{integerDivision: true}
		tb.add("x", vector.Of(vector.Long, x, x))
		tb.add("y", vector.Of(vector.Long, y, y))
		for op, compute := range plain {
			want := "!"
			if y.Int != 0 || op != "/" && op != "%" {
				if exact := compute(new(big.Int), big.NewInt(x.Int), big.NewInt(y.Int)); exact.IsInt64() {
					want = exact.String()
				}
			}
			for _, sides := range [][2]string{{"x", "y"}, {x.String(), "y"}, {"x", y.String()}} {
				text := sides[0] + " " + op + " " + sides[1]
				if got := withoutReasons(outcomes(t, NewEvaluator(tb.mustBind(t, text)), &tb.batch))[1]; got != want {
					t.Fatalf("%s with x = %s and y = %s is %s, want %s", text, x, y, got, want)
				}
			}
		}
	}
}

var settingSamples = map[string][]string{
	"path": {"$", "$.a", "$[*]"}, "pattern": {"yyyy-MM-dd", "%1_", "'"}, "escape": {"!"}, "regexp": {"(.)1*", ""}, "flags": {"i"}, "side": {"both"},
	"unit": {"microsecond", "hour", "week", "month", "year"}, "zone": {"UTC", "Europe/Paris"}, "width": {"7m"}, "field": {"epoch", "week"},
	"type": {"INT", "STRING", "DOUBLE_ARRAY"}, "inputUnit": {"SECONDS", "NANOSECONDS"}, "outputUnit": {"DAYS", "NANOSECONDS"},
	"fromUnit": {"DAYS"}, "toUnit": {"SECONDS"}, "inputFormat": {"EPOCH|DAYS|2", "SIMPLE_DATE_FORMAT|yyyy"},
	"outputFormat": {"EPOCH", "SIMPLE_DATE_FORMAT|E MMM w"}, "granularity": {"5:DAYS", "7:HOURS", "SECONDS"}, "bucketZone": {"Asia/Tokyo"},
	"filter": {`"$[*]" > 1 OR a IS NULL`}, "options": {"", "dotNotation=true"}, "from": {"Europe/Paris"}, "to": {"-03:30"}, "network": {"::/0"},
	"form": {"NFKD"},
}

// Every form of every function, on random and extreme values, must give for a constant what it gives for a column.
func TestConstantsActAsColumns(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	for _, scalar := range function.All() {
		if slices.Contains([]string{"repeat", "lpad", "rpad", "generateArray"}, scalar.Name) { // random sizes would take gigabytes
			continue
		}
		for _, form := range scalar.Forms {
			for round := 0; round < 20 && !form.Volatile; round++ {
				checkConstantsActAsColumns(t, r, scalar, form)
			}
		}
	}
}

func checkConstantsActAsColumns(t *testing.T, r *rand.Rand, scalar *function.Scalar, form function.Form) {
	const rows = 8
	anyType := vectortest.Pick(r, vector.Long, vector.Double, vector.Decimal)
	batch := &vector.Batch{Rows: rows}
	var columns, mixed []term
	for i, param := range form.Params {
		typ := param.Type
		if (param.Name == "array" || param.Name == "other") && typ == vector.Null {
			typ = vector.ListOf(anyType)
		} else if typ == vector.Null {
			typ = anyType
		}
		column := vectortest.Random(r, typ, rows)
		if param.Role == function.Setting || param.Role == function.Constant {
			column = vector.Of(typ, slices.Repeat([]vector.Value{{Text: vectortest.Pick(r, settingSamples[param.Name]...)}}, rows)...)
		}
		ref, constant := term{Expr: &Ref{Index: i, Typ: typ}}, term{Expr: &Const{column.Value(0)}}
		if param.Role == function.Constant {
			ref = constant
		}
		if columns, mixed = append(columns, ref), append(mixed, ref); r.IntN(2) == 0 {
			mixed[i], column = constant, vector.Of(typ, slices.Repeat([]vector.Value{column.Value(0)}, rows)...)
		}
		batch.Columns = append(batch.Columns, column)
	}
	withColumns, err := apply(scalar, term{}.at, columns...)
	if err != nil {
		t.Fatal(err)
	}
	want := withoutReasons(outcomes(t, NewEvaluator(withColumns), batch))
	if withConstants, err := apply(scalar, term{}.at, mixed...); err == nil { // else a constant was refused outright
		if got := withoutReasons(outcomes(t, NewEvaluator(withConstants), batch)); !slices.Equal(got, want) {
			t.Fatalf("%s\n got %q\nwant %q", withConstants, got, want)
		}
	}
}

func TestEveryCastRuns(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	for _, from := range vectortest.Types {
		for _, to := range append([]vector.Type{vector.Variant}, vectortest.Types...) {
			e, err := Cast(&Ref{Typ: from}, to)
			if err != nil && (to == vector.String || from == vector.String) {
				t.Errorf("%s to %s: %v", from, to, err)
			} else if err == nil {
				outcomes(t, NewEvaluator(e), &vector.Batch{Rows: 50, Columns: []*vector.Vector{vectortest.Random(r, from, 50)}})
			}
		}
	}
}
