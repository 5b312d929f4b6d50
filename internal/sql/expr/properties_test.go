package expr

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/sql"
)

// The planner runs what cannot fail on rows that a join or a subquery would have left out.
func TestWhatCannotFailHasNoFaults(t *testing.T) {
	tb := awkwardTable(t)
	var calls []string // of one column, %s
	for _, name := range FunctionNames() {
		calls = append(calls, `"`+name+`"(%s)`)
	}
	for _, to := range strings.Fields("BOOLEAN INT LONG FLOAT DOUBLE DECIMAL DECIMAL(3,2) TIMESTAMP STRING JSON BYTES UUID LONG_ARRAY") {
		calls = append(calls, "CAST(%s AS "+to+")")
	}
	for _, op := range []string{sql.OpPlus, sql.OpMinus, sql.OpTimes, sql.OpDivide, sql.OpMod, sql.OpLike, sql.OpILike, sql.OpLt} {
		for _, other := range slices.Concat(tb.names, []string{"0", "2", "0.5", "'a'"}) {
			calls = append(calls, `"`+op+`"(%s, `+other+")")
		}
	}
	for _, call := range calls {
		for _, column := range tb.names {
			text := fmt.Sprintf(call, column)
			e, err := tb.bind(text)
			if err != nil || CanFail(e) {
				continue
			}
			if _, faults := NewEvaluator(e).Eval(&tb.batch); len(faults) > 0 {
				t.Errorf("%s is said not to fail, and gives: %v", text, faults[0].Err)
			}
		}
	}
}
