package bind

import (
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/logical"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// mostGuardTerms bounds a guard, since each subquery of a long CASE would repeat all the conditions before it.
const mostGuardTerms = 32

// drawnColumn stands in a term for a volatile operand that its expression computes once, so no guard can repeat it.
const drawnColumn = -1

// A guarding finds, for each subquery, the conditions under which CASE, AND and OR read its result.
type guarding struct {
	*subqueries
	guards map[int][]expr.Expr
}

// guard sets the guards of the subqueries, given all the expressions that read them, and drops those that none reads.
func (q *subqueries) guard(readers []expr.Expr) {
	if len(q.pending) == 0 {
		return
	}
	g := guarding{q, map[int][]expr.Expr{}}
	for _, reader := range readers {
		g.walk(reader, nil)
	}
	for at, s := range slices.Backward(q.pending) {
		terms, read := g.guards[at]
		if !read || s == nil {
			q.pending[at] = nil
			continue
		}
		if s.Join.Test != nil {
			g.walk(s.Join.Test, terms)
		}
		// A guard is computed apart from the expression, and before this subquery's join.
		unfit := func(term expr.Expr) bool {
			return q.last(term) >= at || expr.IsVolatile(term) || slices.Contains(expr.Refs(term), drawnColumn)
		}
		s.Guard = logical.AllOf(slices.DeleteFunc(slices.Clone(terms), unfit)...)
	}
}

// walk visits an expression whose value counts only where all the terms are true.
func (g guarding) walk(e expr.Expr, terms []expr.Expr) {
	each := func(operands ...expr.Expr) {
		for _, operand := range operands {
			g.walk(operand, terms)
		}
	}
	if plain := expr.Undrawn(e, func(operand expr.Expr) expr.Expr {
		each(operand)
		return &expr.Ref{Index: drawnColumn, Typ: operand.Type()}
	}); plain != nil {
		each(plain)
		return
	}
	switch e := e.(type) {
	case *expr.Case:
		for _, arm := range e.Arms {
			if arm.If == nil {
				g.walk(arm.Then, terms)
				terms = and(terms, &expr.IsNull{Arg: arm.Then})
				continue
			}
			g.walk(arm.If, terms)
			g.walk(arm.Then, and(terms, arm.If))
			terms = and(terms, notTrue(arm.If))
		}
	case *expr.And:
		for _, operand := range e.Args {
			g.walk(operand, terms)
			terms = and(terms, notTrue(&expr.Not{Arg: operand}))
		}
	case *expr.Or:
		for _, operand := range e.Args {
			g.walk(operand, terms)
			terms = and(terms, notTrue(operand))
		}
	case *expr.Call:
		each(e.Args...)
	case *expr.Compare:
		each(e.Left, e.Right)
	case *expr.Not:
		each(e.Arg)
	default:
		for _, column := range expr.Refs(e) {
			if at, ok := g.results[column]; ok {
				g.note(at, terms)
			}
		}
	}
}

// note keeps the terms that all places which read a subquery have in common.
func (g guarding) note(at int, terms []expr.Expr) {
	if before, read := g.guards[at]; read {
		terms = slices.DeleteFunc(slices.Clone(terms), func(term expr.Expr) bool { return !slices.Contains(before, term) })
	}
	g.guards[at] = terms
}

func and(terms []expr.Expr, term expr.Expr) []expr.Expr {
	if len(terms) == mostGuardTerms {
		terms = terms[1:]
	}
	return append(slices.Clip(terms), term)
}

func notTrue(condition expr.Expr) expr.Expr {
	return &expr.Not{Arg: logical.OrElse(condition, &expr.Const{Value: vector.BoolValue(false)})}
}
