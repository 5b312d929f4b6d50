package bind

import (
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/logical"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// subqueries collects those of some expressions. Each becomes a join below them, whose columns they read.
type subqueries struct {
	pending []*logical.Subquery
	results map[int]int // from a column to the subquery that gives it
}

func (q *subqueries) add(s *logical.Subquery, results ...*expr.Ref) {
	if q.results == nil {
		q.results = map[int]int{}
	}
	for _, result := range results {
		q.results[result.Index] = len(q.pending)
	}
	q.pending = append(q.pending, s)
}

// last returns the last subquery that an expression reads, or -1.
func (q *subqueries) last(e expr.Expr) int {
	last := -1
	for _, column := range expr.Refs(e) {
		if at, ok := q.results[column]; ok {
			last = max(last, at)
		}
	}
	return last
}

// apply joins the subqueries to the rows for which some expressions are computed.
func (q *subqueries) apply(b *binder, node *logical.Node, readers ...expr.Expr) *logical.Node {
	q.guard(readers)
	return q.applyAll(b, node)
}

func (q *subqueries) applyAll(b *binder, node *logical.Node) *logical.Node {
	for _, s := range q.pending {
		if s != nil {
			node = b.columns.Apply(node, *s)
		}
	}
	return node
}

// filter keeps the rows that meet a condition, which may be nil. Each conjunct is tested as early as it can be,
// so that a subquery is asked only about rows that are still in.
func (q *subqueries) filter(b *binder, node *logical.Node, condition expr.Expr) *logical.Node {
	if len(q.pending) == 0 {
		return logical.Filter(node, condition)
	}
	conjuncts := expr.Conjuncts(condition)
	q.guard(conjuncts)
	after, reached := make([][]expr.Expr, len(q.pending)+1), -1
	for _, conjunct := range conjuncts {
		last := q.last(conjunct)
		if reached = max(reached, last); expr.CanFail(conjunct) {
			last = reached
		}
		after[last+1] = append(after[last+1], conjunct)
	}
	node = logical.Filter(node, after[0]...)
	for i, s := range q.pending {
		if s != nil {
			node = b.columns.Apply(node, *s)
		}
		node = logical.Filter(node, after[i+1]...)
	}
	return node
}

func (s *scope) bindSubquery(e *sql.Subquery, over stage, c clause) (expr.Expr, error) {
	var left []expr.Expr
	if e.Kind == sql.Any {
		var err error
		if left, err = bindFields(over.bind(c), e.Left); err != nil {
			return nil, err
		}
	}
	result, err := s.bindInner(e, over, c, max(len(left), 1))
	if err != nil {
		return nil, err
	}
	if e.Kind == sql.Scalar {
		c.subqueries.add(single(result, e), result.columns...)
		return result.columns[0], nil
	}
	marked := &logical.Subquery{Rows: result.node, Join: plan.Join{Kind: plan.Mark, Span: e.Span()}, Mark: s.columns.New("exists", vector.Bool)}
	if e.Kind == sql.Any {
		operands := s.newOperands(e.Span())
		test := operands.call(e.Op, operands.of(left...), operands.of(logical.Exprs(result.columns)...))
		if marked.Join.Test, err = operands.BindCondition(test); err != nil {
			return nil, err
		}
		marked.Mark.Name = "any"
	}
	c.subqueries.add(marked, marked.Mark)
	return marked.Mark, nil
}

func single(result *rows, e *sql.Subquery) *logical.Subquery {
	return &logical.Subquery{Rows: result.node, Join: plan.Join{Kind: plan.Single, Span: e.Span()}}
}

// bindInner binds a subquery's query, which must have the given number of columns unless it is under EXISTS.
func (s *scope) bindInner(e *sql.Subquery, over stage, c clause, width int) (*rows, error) {
	if c.subqueries == nil {
		return nil, sql.Errorf(sql.Invalid, e.Span(), "a subquery cannot be used in %s", c.name)
	}
	if err := s.countJoin(e.Span()); err != nil {
		return nil, err
	}
	around := &outer{scope: s, binder: over.bind(clause{name: c.name}), parent: s.env.outer}
	result, err := s.bindQuery(e.Query, environment{with: s.env.with, outer: around})
	if err == nil && e.Kind != sql.Exists && len(result.columns) != width {
		return nil, sql.Errorf(sql.Invalid, e.Span(), "the subquery must have %s here, and it has %d", countOf(width, "column"), len(result.columns))
	}
	return result, err
}

// bindFields binds a row's fields, or one value.
func bindFields(b *expr.Binder, e sql.Expr) ([]expr.Expr, error) {
	fields := []sql.Expr{e}
	if isRow(e) {
		fields = e.(*sql.Call).Args
	}
	bound := make([]expr.Expr, len(fields))
	for i, field := range fields {
		var err error
		if bound[i], err = b.Bind(field); err != nil {
			return nil, err
		}
	}
	return bound, nil
}

func isRow(e sql.Expr) bool {
	call, ok := e.(*sql.Call)
	return ok && call.Name == sql.OpRow
}

var comparisons = []string{sql.OpEq, sql.OpNe, sql.OpLt, sql.OpLe, sql.OpGt, sql.OpGe, sql.OpIsDistinctFrom}

// compareWithRowSubquery binds (a, b) = (SELECT x, y ...) and the like. It returns nil for any other call.
func (s *scope) compareWithRowSubquery(call *sql.Call, over stage, c clause) (expr.Expr, error) {
	if len(call.Args) != 2 || !slices.Contains(comparisons, call.Name) {
		return nil, nil
	}
	side := slices.IndexFunc(call.Args, isRow)
	if side < 0 {
		return nil, nil
	}
	e, ok := call.Args[1-side].(*sql.Subquery)
	if !ok || e.Kind != sql.Scalar {
		return nil, nil
	}
	fields, err := bindFields(over.bind(c), call.Args[side])
	if err != nil {
		return nil, err
	}
	result, err := s.bindInner(e, over, c, len(fields))
	if err != nil {
		return nil, err
	}
	c.subqueries.add(single(result, e), result.columns...)
	operands, args := s.newOperands(call.Span()), make([]sql.Expr, 2)
	args[side], args[1-side] = operands.of(fields...), operands.of(logical.Exprs(result.columns)...)
	return operands.Bind(operands.call(call.Name, args...))
}
