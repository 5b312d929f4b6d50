package scan

import (
	"context"
	"math"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
)

// shortList is the longest IN list that takes a pass for each value.
const shortList = 6

// A kernel narrows a mask by one chunk that has no dictionary, unless it reports that it would rather not.
type kernel func(ctx context.Context, s *Scanner, chunk *column.Chunk, mask column.Mask, rows int) (applied bool, err error)

// always makes a kernel of a function that never declines.
func always(keep func(s *Scanner, chunk *column.Chunk, mask column.Mask) error) kernel {
	return func(_ context.Context, s *Scanner, chunk *column.Chunk, mask column.Mask, rows int) (bool, error) {
		s.ValuesInFilter += int64(rows)
		return true, keep(s, chunk, mask)
	}
}

// kernelOf returns the kernel for a predicate, or nil. A rough one keeps some rows that fail.
func kernelOf(p plan.Predicate) (k kernel, rough bool) {
	if len(p.Inputs) != 1 {
		return nil, false
	}
	if p.Range != nil && p.Range.Exact {
		return within(p.Range), false
	}
	switch e := p.Condition.(type) {
	case *expr.Ref:
		yes := vector.Value{Type: vector.Bool, Int: 1}
		return within(&plan.Range{Least: yes, Most: yes}), false
	case *expr.IsNull:
		if isColumn(e.Arg) {
			return always(func(_ *Scanner, chunk *column.Chunk, mask column.Mask) error {
				chunk.KeepNulls(mask, !e.Not)
				return nil
			}), false
		}
	case *expr.Compare:
		return comparing(e, p.Range), false
	case *expr.In:
		return listing(e), false
	case *expr.Call:
		return searching(e)
	case *expr.Not:
		if call, ok := e.Arg.(*expr.Call); ok {
			if k, rough := searching(call); k == nil || rough {
				return nil, false
			}
		} else if !isColumn(e.Arg) {
			return nil, false
		}
		return without(e.Arg), false
	}
	return nil, false
}

func within(r *plan.Range) kernel {
	return always(func(s *Scanner, chunk *column.Chunk, mask column.Mask) error { return s.keepRange(chunk, mask, r) })
}

// keepRange keeps the rows within a range. The chunk has no dictionary.
func (s *Scanner) keepRange(chunk *column.Chunk, mask column.Mask, r *plan.Range) error {
	least, most := r.Least, r.Most
	if least.Null {
		least.Int, least.Float, least.Text = math.MinInt64, math.Inf(-1), ""
	}
	if most.Null {
		most.Int, most.Float = math.MaxInt64, math.NaN()
	}
	switch class := chunk.Type().Class(); {
	case class == vector.IntClass:
		chunk.KeepInts(mask, least.Int, most.Int)
	case class == vector.FloatClass:
		chunk.KeepFloats(mask, least.Float, most.Float)
	case most.Null:
		return s.searcher.KeepTexts(chunk, mask, []byte(least.Text), nil)
	default:
		return s.searcher.KeepTexts(chunk, mask, []byte(least.Text), append([]byte{}, most.Text...))
	}
	return nil
}

// without keeps the rows that are not null and fail a condition, which is null for null alone.
func without(condition expr.Expr) kernel {
	opposite := newTest(plan.PredicatesOf(condition)[0])
	var passing column.Mask
	return func(ctx context.Context, s *Scanner, chunk *column.Chunk, mask column.Mask, rows int) (bool, error) {
		passing = append(passing[:0], mask...)
		exact, err := s.apply(ctx, opposite, passing, rows)
		if exact {
			chunk.KeepNulls(mask, false)
			mask.Remove(passing)
		}
		return exact, err
	}
}

// comparing serves the comparisons with a constant that are no exact range.
func comparing(e *expr.Compare, r *plan.Range) kernel {
	constant, ok := e.Right.(*expr.Const)
	if !ok || !isColumn(e.Left) || constant.Value.Null || constant.Type().IsList() {
		return nil
	}
	opposites := map[expr.CompareOp]expr.CompareOp{expr.Ne: expr.Eq, expr.Lt: expr.Ge, expr.Gt: expr.Le}
	switch op, strict := opposites[e.Op]; {
	case strict:
		return without(&expr.Compare{Op: op, Left: e.Left, Right: e.Right})
	case constant.Type().Class() != vector.TextClass || r == nil:
		return nil
	case e.Op == expr.Eq:
		return matching(function.Literal{Text: constant.Value.Text, AtStart: true, AtEnd: true})
	}
	return within(r)
}

// listing serves NOT IN, and a long list of integers that lie close enough together for a bit each.
func listing(e *expr.In) kernel {
	const bitsPerRow, mostBits = 256, 1 << 24
	switch {
	case !isColumn(e.Arg) || e.Arg.Type().IsList():
		return nil
	case e.Not:
		return without(&expr.In{Arg: e.Arg, Values: e.Values})
	case len(e.Values) <= shortList || e.Arg.Type().Class() != vector.IntClass:
		return nil
	}
	least := e.Values[0].Int
	span := uint64(e.Values[len(e.Values)-1].Int - least)
	var members column.Mask
	return func(_ context.Context, s *Scanner, chunk *column.Chunk, mask column.Mask, rows int) (bool, error) {
		if members == nil {
			if span >= min(mostBits, bitsPerRow*uint64(rows)) {
				return false, nil
			}
			members = make(column.Mask, span/64+2)
			for _, x := range e.Values {
				members.Add(int(x.Int - least))
			}
		}
		chunk.KeepMembers(mask, least, members)
		s.ValuesInFilter += int64(rows)
		return true, nil
	}
}

// searching serves LIKE and its kin.
func searching(e *expr.Call) (k kernel, rough bool) {
	if len(e.Args) < 2 || !isColumn(e.Args[0]) || e.Args[0].Type().Class() != vector.TextClass {
		return nil, false
	}
	var constants []string
	for _, arg := range e.Args[1:] {
		constant, ok := arg.(*expr.Const)
		if !ok || constant.Value.Null {
			return nil, false
		}
		constants = append(constants, constant.Value.Text)
	}
	literal, ok := function.RequiredLiteral(e.Name, constants)
	if !ok || literal.Text == "" && !literal.Sufficient {
		return nil, false
	}
	return matching(literal), !literal.Sufficient
}

func matching(l function.Literal) kernel {
	pattern := column.Pattern{Part: []byte(l.Text), AtStart: l.AtStart, AtEnd: l.AtEnd}
	return always(func(s *Scanner, chunk *column.Chunk, mask column.Mask) error {
		return s.searcher.KeepMatches(chunk, mask, pattern)
	})
}
