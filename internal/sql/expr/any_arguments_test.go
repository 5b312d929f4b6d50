package expr

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

var awkwardColumns = [][2]string{
	{"BOOLEAN", "true | false | true | false"},
	{"INT", "-2147483648 | -1 | 0 | 2"},
	{"LONG", "-9223372036854775808 | 9223372036854775807 | -1 | 1"},
	{"FLOAT", "NaN | -0.5 | 3e38 | 0"},
	{"DOUBLE", "-Infinity | NaN | 1e-300 | 2.5"},
	{"DECIMAL", "1e40 | -0.001 | 0 | 12"},
	{"TIMESTAMP", "-9223372036854775 | 9223372036854775 | -1 | 1711848600000"},
	{"STRING", " | é🍇 a | 7 | [1, {}]"},
	{"STRING", "day | $[0] | UTC | (a)|"},
	{"JSON", `{"a": [1]} | null | "x" | 1.5`},
	{"VARIANT", `[1,"a"] | true | "2024-01-01" | -3`},
	{"BYTES", " | ff | c3 | 00000000000000000000000000000001"},
	{"STRING_ARRAY", "[] | [a b] | [7] | [é]"},
	{"LONG_ARRAY", "[1 2] | [] | [-9223372036854775808] | [0]"},
}

func awkwardTable(t *testing.T) *table {
	tb := &table{}
	for i, column := range awkwardColumns {
		tb.add(string(rune('a'+i)), parseColumn(t, column[0], strings.Split(column[1]+" | NULL", " | ")))
	}
	return tb
}

var awkwardSettings = []string{
	"NULL", "'day'", "'month'", "'SECONDS'", "'America/St_Johns'", "'$.a'", "'LONG_ARRAY'", "'yyyy-MM-dd ww E a z'", "'1:DAYS:EPOCH'", "'5:HOURS'", "'1h'", "2", "0.5",
}

// Whatever types the binder lets through, a call gives a row of its type for each row, and its text is UTF-8.
func TestAnyFunctionOfAnyArguments(t *testing.T) {
	tb := awkwardTable(t)
	r, pool := rand.New(rand.NewPCG(3, 3)), slices.Concat(awkwardSettings, tb.names)
	for _, name := range FunctionNames() {
		for range 200 {
			args := make([]string, 1+r.IntN(4))
			for i := range args {
				args[i] = pool[r.IntN(len(pool))]
			}
			text := `"` + name + `"(` + strings.Join(args, ", ") + ")"
			e, err := tb.bind(text)
			if err != nil {
				continue
			}
			if got := strings.Join(outcomes(t, NewEvaluator(tb.sent(t, e)), &tb.batch), " | "); !utf8.ValidString(got) {
				t.Errorf("%s: got %q", text, got)
			}
		}
	}
}
