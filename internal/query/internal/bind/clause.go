package bind

import (
	"github.com/gamay-db/gamay/internal/query/internal/aggregate"
	"github.com/gamay-db/gamay/internal/query/internal/window"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// A clause is a place where expressions stand, and what they may hold there.
type clause struct {
	name       string      // completes "cannot be used in"
	list       *selectList // whose aliases it can use; may be nil
	subqueries *subqueries // nil where there can be none
	windows    *windowed   // likewise
}

// A stage is the rows that a clause's expressions are computed for: a scope's, or their groups.
type stage interface {
	bind(clause) *expr.Binder
}

// windowed is a SELECT's window functions, and the subqueries inside them.
type windowed struct {
	*windows
	subqueries subqueries
}

func (c clause) withoutAliases() clause {
	c.list = nil
	return c
}

var aggregateNames = aggregate.Names()

func (b *binder) baseBinder() *expr.Binder {
	binder := &expr.Binder{IntegerDivision: b.options.MultiStage, OtherFunctions: aggregateNames, Meter: b.options.Meter}
	if !b.options.Timeless {
		binder.Now = &expr.Const{Value: vector.Value{Type: vector.Long, Int: b.options.Now.UnixMilli()}}
	}
	return binder
}

// bind returns the binder of expressions over single rows. A name that is no column may be an alias.
func (s *scope) bind(c clause) *expr.Binder {
	b := s.baseBinder()
	b.Column = func(name *sql.Column) (expr.Expr, error) {
		switch found, err := s.lookup(name); {
		case err != nil:
			return nil, err
		case found != nil:
			return found.value, nil
		}
		return s.bindAliasOrOuter(name, s, c)
	}
	b.Intercept = func(e sql.Expr) (expr.Expr, error) {
		if bound, err := s.intercept(e, s, c); bound != nil || err != nil {
			return bound, err
		}
		call, ok := e.(*sql.Call)
		switch {
		case !ok:
		case isAggregate(call):
			return nil, sql.Errorf(sql.Invalid, call.Span(), "the aggregate %s cannot be used in %s", call.Name, c.name)
		case isGroupingCall(call):
			return nil, sql.Errorf(sql.Invalid, call.Span(), "GROUPING belongs after a GROUP BY, and cannot be used in %s", c.name)
		case s.options.NullsAsDefault:
			return s.storedNullTest(call), nil
		}
		return nil, nil
	}
	return b
}

func (s *scope) bindAliasOrOuter(name *sql.Column, over stage, c clause) (expr.Expr, error) {
	at := c.list.aliased(name)
	if at < 0 {
		return s.bindOuter(name, c.list)
	}
	if err := c.list.checkUnambiguous(at, name); err != nil {
		return nil, err
	}
	e, err := c.list.expand(at, name)
	if err != nil {
		return nil, err
	}
	return over.bind(c.withoutAliases()).Bind(e)
}

// intercept binds what is alike at every stage: subqueries, window functions, and the aggregates of outer queries.
func (s *scope) intercept(e sql.Expr, over stage, c clause) (expr.Expr, error) {
	if err := s.options.Stopped(); err != nil {
		return nil, err
	}
	switch e := e.(type) {
	case *sql.Subquery:
		return s.bindSubquery(e, over, c)
	case *sql.Call:
		switch {
		case e.Over != nil && c.windows == nil:
			return nil, sql.Errorf(sql.Invalid, e.Span(), "the window function %s cannot be used in %s", e.Name, c.name)
		case e.Over != nil:
			return c.windows.call(e, over.bind(clause{name: "a window function", list: c.list, subqueries: &c.windows.subqueries}))
		case window.Lookup(e.Name) != nil && aggregate.Lookup(e.Name) == nil:
			return nil, sql.Errorf(sql.Invalid, e.Span(), "the window function %s needs OVER", e.Name)
		case isAggregate(e) && !s.aggregates(e):
			s.env.outer.used = true
			return s.env.outer.binder.Bind(e)
		}
		return s.compareWithRowSubquery(e, over, c)
	}
	return nil, nil
}

func isAggregate(call *sql.Call) bool { return call.Over == nil && aggregate.Is(call) }

// aggregates reports whether an aggregate is over this scope's rows. One that reads only outer columns is not.
func (s *scope) aggregates(call *sql.Call) bool {
	if s.env.outer == nil {
		return true
	}
	readsOuter := false
	return hasSubquery(call) || contains(call, func(e sql.Expr) bool {
		name, isName := e.(*sql.Column)
		readsOuter = readsOuter || isName
		return isName && (s.has(name) || s.owner(name) == nil)
	}) || !readsOuter
}

// storedNullTest binds column IS [NOT] NULL, which in Pinot sees the nulls even while they read as defaults.
func (s *scope) storedNullTest(call *sql.Call) expr.Expr {
	if call.Name != sql.OpIsNull && call.Name != sql.OpIsNotNull || len(call.Args) != 1 {
		return nil
	}
	if name, ok := call.Args[0].(*sql.Column); ok {
		if found, err := s.lookup(name); err == nil && found != nil && found.stored != nil {
			return &expr.IsNull{Arg: found.stored, Not: call.Name == sql.OpIsNotNull}
		}
	}
	return nil
}

// bindValue binds an expression whose value is shown, grouped or sorted. What jsonPath finds is then text.
func bindValue(b *expr.Binder, e sql.Expr) (expr.Expr, error) {
	bound, err := b.Bind(e)
	switch {
	case err != nil:
		return nil, err
	case bound.Type() == vector.Variant:
		return expr.Cast(bound, vector.String)
	case bound.Type() == vector.ListOf(vector.Variant):
		return expr.Cast(bound, vector.ListOf(vector.String))
	}
	return bound, nil
}

// bindCondition binds a condition that may be nil.
func bindCondition(b *expr.Binder, condition sql.Expr) (expr.Expr, error) {
	if condition == nil {
		return nil, nil
	}
	return b.BindCondition(condition)
}
