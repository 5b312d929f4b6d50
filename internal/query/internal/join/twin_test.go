package join_test

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

type row []vector.Value

func (r row) String() string {
	var b strings.Builder
	for _, x := range r {
		switch {
		case x.Null:
			b.WriteString("NULL ")
		case x.Type.IsList():
			b.WriteString("[" + row(x.Elems).String() + "] ")
		default:
			b.WriteString(strconv.FormatInt(x.Int, 10) + "/" + strconv.FormatFloat(x.Float, 'g', -1, 64) + "/" + x.Text + " ")
		}
	}
	return b.String()
}

func compareValues(a, b vector.Value) int {
	if a.Type.IsList() {
		return slices.CompareFunc(a.Elems, b.Elems, compareValues)
	}
	return a.Compare(b)
}

func holds(op expr.CompareOp, order int) bool {
	return [...]bool{expr.Eq: order == 0, expr.Ne: order != 0, expr.Lt: order < 0, expr.Le: order <= 0, expr.Gt: order > 0, expr.Ge: order >= 0}[op]
}

// evaluate computes the few kinds of expression that the tests use, for one row.
func evaluate(e expr.Expr, r row) vector.Value {
	switch e := e.(type) {
	case *expr.Ref:
		return r[e.Index]
	case *expr.Compare:
		a, b := evaluate(e.Left, r), evaluate(e.Right, r)
		if a.Null || b.Null {
			return vector.NullValue(vector.Bool)
		}
		return vector.BoolValue(holds(e.Op, compareValues(a, b)))
	case *expr.And:
		result := vector.BoolValue(true)
		for _, arg := range e.Args {
			if x := evaluate(arg, r); x.Null {
				result = x
			} else if x.Int == 0 {
				return x
			}
		}
		return result
	}
	panic(e)
}

func pairMatches(n *plan.Join, l, r row) bool {
	for _, key := range n.Keys {
		a, b := evaluate(key.Left, l), evaluate(key.Right, r)
		if a.Null != b.Null || a.Null && !key.NullsEqual || !a.Null && compareValues(a, b) != 0 {
			return false
		}
	}
	if near := n.Nearest; near != nil {
		if a, b := evaluate(near.Left, l), evaluate(near.Right, r); a.Null || b.Null || !holds(near.Op, compareValues(a, b)) {
			return false
		}
	}
	return n.Condition == nil || evaluate(n.Condition, slices.Concat(l, r)).Int == 1
}

func nullsOf(n plan.Node) (nulls row) {
	for _, typ := range n.Types() {
		nulls = append(nulls, vector.NullValue(typ))
	}
	return nulls
}

func closest(near *plan.Nearest, matches []row) row {
	compare := func(a, b row) int { return compareValues(evaluate(near.Right, a), evaluate(near.Right, b)) }
	if near.Op == expr.Lt || near.Op == expr.Le {
		return slices.MinFunc(matches, compare)
	}
	return slices.MaxFunc(matches, compare)
}

func markOf(n *plan.Join, l row, matches []row) vector.Value {
	mark := vector.BoolValue(n.Test == nil && len(matches) > 0)
	for i := 0; n.Test != nil && i < len(matches) && mark.Int == 0; i++ {
		if x := evaluate(n.Test, slices.Concat(l, matches[i])); x.Null || x.Int == 1 {
			mark = x
		}
	}
	return mark
}

// nestedLoop is plan.Join's comments as code. ok is false if a Single has a second match.
func nestedLoop(n *plan.Join, left, right []row) (rows []row, ok bool) {
	matched := make([]bool, len(right))
	for _, l := range left {
		var matches []row
		for i, r := range right {
			if pairMatches(n, l, r) {
				matches, matched[i] = append(matches, r), true
			}
		}
		if n.Nearest != nil && len(matches) > 0 {
			matches = []row{closest(n.Nearest, matches)}
		}
		switch {
		case n.Kind == plan.Single && len(matches) > 1:
			return nil, false
		case n.Kind == plan.Mark:
			rows = append(rows, slices.Concat(l, row{markOf(n, l, matches)}))
		case n.Kind == plan.Semi || n.Kind == plan.Anti:
			if (len(matches) > 0) == (n.Kind == plan.Semi) {
				rows = append(rows, l)
			}
		case len(matches) == 0 && n.Kind != plan.Inner && n.Kind != plan.Right:
			rows = append(rows, slices.Concat(l, nullsOf(n.Right)))
		default:
			for _, r := range matches {
				rows = append(rows, slices.Concat(l, r))
			}
		}
	}
	for i, r := range right {
		if !matched[i] && (n.Kind == plan.Right || n.Kind == plan.Full) {
			rows = append(rows, slices.Concat(nullsOf(n.Left), r))
		}
	}
	for i := 0; n.Output != nil && i < len(rows); i++ {
		var kept row
		for _, place := range n.Output {
			kept = append(kept, rows[i][place])
		}
		rows[i] = kept
	}
	return rows, true
}
