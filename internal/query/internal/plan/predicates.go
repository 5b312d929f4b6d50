package plan

import (
	"math"
	"slices"

	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// require gives a scan a predicate for each operand of a condition's AND.
// Comparisons with constants become ranges, which prune blocks and are tested on packed values.
func (n *Scan) require(all expr.Expr) {
	exact := map[int]int{} // from a column to the predicate with its exact range
	for _, condition := range operandsOfAnd(all) {
		p := Predicate{Condition: condition, Inputs: expr.Refs(condition), Range: rangeOf(condition)}
		if p.Range != nil && p.Range.Exact {
			if at, ok := exact[p.Inputs[0]]; ok {
				n.Predicates[at].narrow(p)
				continue
			}
			exact[p.Inputs[0]] = len(n.Predicates)
		}
		n.Predicates = append(n.Predicates, p)
	}
}

// PredicatesOf splits a condition as a scan's is split, for a scan that looks inside an OR.
func PredicatesOf(condition expr.Expr) []Predicate {
	var n Scan
	n.require(condition)
	return n.Predicates
}

// narrow joins two exact ranges of one column, so that BETWEEN is a single pass.
func (p *Predicate) narrow(other Predicate) {
	if and, ok := p.Condition.(*expr.And); ok {
		and.Args = append(and.Args, other.Condition)
	} else {
		p.Condition = &expr.And{Args: []expr.Expr{p.Condition, other.Condition}}
	}
	if least := other.Range.Least; p.Range.Least.Null || !least.Null && least.Compare(p.Range.Least) > 0 {
		p.Range.Least = least
	}
	if most := other.Range.Most; p.Range.Most.Null || !most.Null && most.Compare(p.Range.Most) < 0 {
		p.Range.Most = most
	}
}

func rangeOf(condition expr.Expr) *Range {
	if _, values := allowedValues(condition); len(values) > 1 {
		return &Range{Least: values[0], Most: values[len(values)-1]}
	}
	comparison, ok := condition.(*expr.Compare)
	if !ok || comparison.Op == expr.Ne {
		return nil
	}
	_, isColumn := comparison.Left.(*expr.Ref)
	constant, isConstant := comparison.Right.(*expr.Const)
	if !isColumn || !isConstant || constant.Type().IsList() || math.IsNaN(constant.Value.Float) {
		return nil
	}
	x, open := constant.Value, vector.NullValue(constant.Type())
	r := &Range{Least: x, Most: x, Exact: x.Type.Class() != vector.TextClass}
	switch comparison.Op {
	case expr.Lt:
		r.Least, r.Exact = open, r.Exact && nudge(&r.Most, -1)
	case expr.Le:
		r.Least = open
	case expr.Gt:
		r.Most, r.Exact = open, r.Exact && nudge(&r.Least, 1)
	case expr.Ge:
		r.Most = open
	default:
	}
	return r
}

// nudge moves a number to its neighbour in a direction, and reports whether it has one.
func nudge(x *vector.Value, direction int) bool {
	if x.Type.Class() == vector.FloatClass {
		if math.IsInf(x.Float, direction) {
			return false
		}
		x.Float = math.Nextafter(x.Float, math.Inf(direction))
		return true
	}
	next := x.Int + int64(direction)
	if (next > x.Int) != (direction > 0) {
		return false
	}
	x.Int = next
	return true
}

// allowedValues returns the column and the ascending constants of column = constant or column IN (constants).
func allowedValues(condition expr.Expr) (column int, values []vector.Value) {
	var subject expr.Expr
	switch c := condition.(type) {
	case *expr.In:
		if !c.Not {
			subject, values = c.Arg, c.Values
		}
	case *expr.Compare:
		if constant, ok := c.Right.(*expr.Const); ok && c.Op == expr.Eq {
			subject, values = c.Left, []vector.Value{constant.Value}
		}
	}
	ref, ok := subject.(*expr.Ref)
	if !ok || slices.ContainsFunc(values, func(x vector.Value) bool { return x.Type.IsList() }) {
		return 0, nil
	}
	return ref.Index, values
}
