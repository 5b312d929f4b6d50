package expr

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestAVolatileOperandIsDrawnOnceForEachRow(t *testing.T) {
	const coin = "CAST(floor(rand() * 2) AS INT)"
	tb := shop()
	for text, want := range map[string]string{
		"CASE coin WHEN 0 THEN 'heads' WHEN 1 THEN 'tails' END":                         "heads tails",
		"CASE coin WHEN id - id THEN status = status WHEN 1 THEN qty < 0 END":           "false true",
		"CASE coin WHEN 0 THEN CASE coin WHEN 0 THEN 1 WHEN 1 THEN 2 END ELSE 3 END":    "1 2 3",
		"CASE 1 % coin WHEN 0 THEN 'whole' WHEN 1 THEN 'never' ELSE 'nor' END":          "! whole",
		"CASE coin WHEN 0 THEN 1 % (id - id) WHEN 1 THEN 5 WHEN 2 THEN 1 % 0 END":       "! 5",
		"CASE WHEN id < 0 THEN CASE 1 % (coin * 0) WHEN 0 THEN 1 WHEN 1 THEN 2 END END": "NULL",
		"coin * 2 BETWEEN 1 AND 1": "false",
		"coin IN (id - id, 1)":     "true",
		"nullIf(coin, 0)":          "1 NULL",
		"nullIf(coin, 0) IS NOT DISTINCT FROM nullIf(coin, 0) + 1": "false true",
		"(coin, 1) IN ((0, 1), (1, 1))":                            "true",
		"(coin * 2, 1) < (1, coin)":                                "false true",
		"(coin, 0) <= (coin + 1, 0)":                               "true",
	} {
		e := tb.sent(t, tb.mustBind(t, strings.ReplaceAll(text, "coin", coin)))
		seen := map[string]bool{}
		for _, outcome := range outcomes(t, NewEvaluator(e), &tb.batch) {
			if strings.HasPrefix(outcome, "!") {
				outcome = "!"
			}
			seen[strings.Trim(outcome, `"`)] = true
		}
		if got := strings.Join(slices.Sorted(maps.Keys(seen)), " "); got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
		if draws := strings.Count(Readable(e, tb.names), "rand()"); draws != strings.Count(text, "coin") {
			t.Errorf("%s is drawn %d times: %s", text, draws, Readable(e, tb.names))
		}
	}
}

// A planner puts constants in place of columns, which can leave nothing to draw.
func TestAVolatileArmStaysVolatileOnceItsOperandIsConstant(t *testing.T) {
	tb := shop()
	for _, arm := range []string{"rand() < 0.5", "status <> '?' AND rand() < 0.5"} {
		bound := tb.mustBind(t, "CASE rand() * id WHEN -1 THEN false WHEN -2 THEN false ELSE "+arm+" END")
		e, _ := Substitute(bound, func(ref *Ref) Expr {
			if tb.names[ref.Index] == "id" {
				return null(ref.Typ)
			}
			return ref
		})
		seen := outcomes(t, NewEvaluator(e), &tb.batch)
		if !IsVolatile(e) || !HasCall(e) || !slices.Contains(seen, "true") || !slices.Contains(seen, "false") {
			t.Errorf("%s is not new for each row", e)
		}
		if column := (&compiler{inputs: map[Expr]int{}}).soleInput(e); column != manyInputs {
			t.Errorf("%s would be computed once for each value of the column %d", e, column)
		}
	}
}
