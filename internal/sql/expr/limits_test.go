package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

func isLimit(err error) bool {
	e, ok := errors.AsType[*sql.Error](err)
	return ok && e.Code == sql.ResourceLimit
}

func nest(wrapper, inner string, levels int) string {
	for range levels {
		inner = fmt.Sprintf(wrapper, inner)
	}
	return inner
}

func TestExponentialGrowthIsRefused(t *testing.T) {
	tb := &table{}
	tb.add("a", vector.Of(vector.Bool))
	tb.add("s", texts())
	tb.add("tags", vector.New(vector.ListOf(vector.String)))
	var list strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&list, "'%d', ", i)
	}
	for _, wrapper := range []string{
		"(%s BETWEEN a AND a)", "(%s IN (a, NOT a))", "nullIf(%s, a)", "(%s IS DISTINCT FROM a)", "CASE %s WHEN a THEN a WHEN NOT a THEN a END",
	} {
		// A few nodes can weigh as much as many, through the constants that they hold.
		for inner, levels := range map[string]int{
			"a": 100, "(s = repeat('x', 1000000))": 10, "(s IN (" + list.String() + "''))": 10, "(tags = repeat('x', 1000000))": 10,
			"(length(repeat(repeat('x', 1000000), 100)) > 0)": 10,
		} {
			if _, err := tb.bind(nest(wrapper, inner, levels)); !isLimit(err) {
				t.Errorf("%s around %.40s: got %v", wrapper, inner, err)
			}
		}
	}
	if _, err := tb.bind("repeat('x', 1000000) IN (" + list.String() + "'')"); !isLimit(err) {
		t.Errorf("a long constant against a long list: got %v", err)
	}
}

// A value that is held once, as a constant or in a dictionary, is copied for each row by whatever reads it next.
func TestOneLongValueCannotFillABatch(t *testing.T) {
	tb := &table{}
	tb.add("s", &vector.Vector{Type: vector.String, Codes: make([]uint32, vector.BatchRows), Dict: texts("x")})
	tb.add("flat", texts(slices.Repeat([]string{"y"}, vector.BatchRows)...))
	for _, text := range []string{
		"repeat('x', 270000)", "repeat(s, 270000)", "ARRAY[repeat(s, 270000)]",
		"CASE WHEN flat = 'y' THEN repeat('x', 270000) END", "CASE WHEN flat = 'y' THEN repeat('x', 270000) ELSE flat END",
	} {
		if _, faults := NewEvaluator(tb.mustBind(t, text)).Eval(&tb.batch); len(faults) == 0 || !isLimit(faults[0].Err) {
			t.Errorf("%s: %d faults", text, len(faults))
		}
	}
	const unneeded = "CASE WHEN flat = 'y' THEN 1 ELSE strcmp(repeat(s, 270000), flat) END"
	if _, faults := NewEvaluator(tb.mustBind(t, unneeded)).Eval(&tb.batch); len(faults) > 0 {
		t.Errorf("rows that do not need the value fail: %v", faults[0].Err)
	}
}

func TestOneRowIsBounded(t *testing.T) {
	tb := &table{}
	tb.add("s", texts(strings.Repeat("x", 1<<20)))
	for _, text := range []string{
		"ARRAY[" + strings.Repeat("s, ", 70) + "s]",
		"regexpReplace(s, '" + strings.Repeat("()", 8) + "', '')",
	} {
		if _, faults := NewEvaluator(tb.mustBind(t, text)).Eval(&tb.batch); len(faults) == 0 || !isLimit(faults[0].Err) {
			t.Errorf("%.40s: faults %v", text, faults)
		}
	}
}

// Were the cost the product of the lengths, each of these would outlast the test run's own deadline.
func TestLongCharacterSetsCostLinearTime(t *testing.T) {
	tb := &table{batch: vector.Batch{Rows: 1}}
	for text, want := range map[string]string{
		"length(translate(repeat('é', 1000000) || 'ab', repeat('ü', 1000000) || 'éa', 'x'))": "1",
		"TRIM(BOTH repeat('ü', 1000000) || 'é' FROM repeat('é', 1000000) || 'aé')":           "a",
	} {
		if got, ok := tb.check(t, text, want); !ok {
			t.Errorf("%s: got %.40s", text, got)
		}
	}
}
