// Package bind turns a parsed SELECT into a plain plan. It settles every name, type and cast, so that no later stage
// guesses, and it is where a mistake in a query gets its position and a near name.
//
// select.go builds the tree, clause by clause. Names mean a table's columns (columns.go) until rows are grouped,
// and keys and aggregates afterwards (grouping.go).
package bind

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/query/internal/plan"
	"github.com/gamay-db/gamay/schema"
)

// Options are the query options that change what a query means.
type Options struct {
	MultiStage     bool // integer division, and EXPR$n for names
	NullsAsDefault bool
	Now            time.Time
}

// A Query is a bound SELECT. Root produces the named columns, and after them any that only its sort needs.
type Query struct {
	Root  *plan.Limit
	Names []string
}

// An output is one column of the result, with * expanded.
type output struct {
	expr  sql.Expr
	alias string
}

// Select binds a query over a table, which is nil if the query has no FROM.
func Select(s *sql.Select, table *schema.Definition, options Options) (*Query, error) {
	from := newColumns(s.From, table, options)
	outputs, err := from.expand(s.Items)
	if err != nil {
		return nil, err
	}
	node, err := filter(from.node(), from.binder("WHERE", nil), s.Where)
	if err != nil {
		return nil, err
	}
	// Aliases can be used after the select list, but not within it.
	listed, later := from.binder("this place", nil), from.binder("this place", outputs)
	if isGrouped(s) {
		groups, err := newGrouping(node, from, s.GroupBy, outputs)
		if err != nil {
			return nil, err
		}
		listed, later = groups.binder(nil), groups.binder(outputs)
		if node, err = filter(groups.node, later, s.Having); err != nil {
			return nil, err
		}
	}
	project := &plan.Project{Input: node}
	names := make([]string, len(outputs))
	for i, out := range outputs {
		e, err := bindValue(listed, out.expr)
		if err != nil {
			return nil, err
		}
		project.Exprs, names[i] = append(project.Exprs, e), from.name(out, i)
	}
	keys, err := sortKeys(s, outputs, later, project)
	if err != nil {
		return nil, err
	}
	if node = project; s.Distinct {
		if node, err = distinct(project, outputs, names); err != nil {
			return nil, err
		}
	}
	if len(keys) > 0 {
		node = &plan.Sort{Input: node, Keys: keys, Count: plan.Unlimited}
	}
	return &Query{Root: &plan.Limit{Input: node, Offset: s.Offset, Count: s.Limit}, Names: names}, nil
}

func filter(input plan.Node, b *expr.Binder, condition sql.Expr) (plan.Node, error) {
	if condition == nil {
		return input, nil
	}
	bound, err := b.BindCondition(condition)
	return &plan.Filter{Input: input, Condition: bound}, err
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

// sortKeys binds ORDER BY, adding to the projection whatever is sorted by but not selected.
func sortKeys(s *sql.Select, outputs []output, b *expr.Binder, project *plan.Project) ([]plan.SortKey, error) {
	var keys []plan.SortKey
	for _, item := range s.OrderBy {
		column, err := outputNamed(item.Expr, outputs, "ORDER BY")
		if err != nil {
			return nil, err
		}
		if column < 0 {
			e, err := bindValue(b, item.Expr)
			if err != nil {
				return nil, err
			}
			text := e.String()
			if column = slices.IndexFunc(project.Exprs, func(other expr.Expr) bool { return other.String() == text }); column < 0 {
				if s.Distinct {
					return nil, sql.Errorf(sql.Invalid, item.Expr.Span(), "with DISTINCT, ORDER BY can only use what is selected")
				}
				column, project.Exprs = len(project.Exprs), append(project.Exprs, e)
			}
		}
		keys = append(keys, plan.SortKey{Column: column, Desc: item.Desc, NullsFirst: item.NullsFirst})
	}
	return keys, nil
}

// outputNamed returns the output that e stands for if it is a position or an alias, else -1.
func outputNamed(e sql.Expr, outputs []output, clause string) (int, error) {
	switch e := e.(type) {
	case *sql.Literal:
		if !e.Value.Type.IsInteger() {
			break
		}
		if e.Value.Int < 1 || e.Value.Int > int64(len(outputs)) {
			return 0, sql.Errorf(sql.Invalid, e.Span(), "%s %d is not a position in the select list, which has %d", clause, e.Value.Int, len(outputs))
		}
		return int(e.Value.Int - 1), nil
	case *sql.Column:
		return aliased(e, outputs), nil
	}
	return -1, nil
}

// aliased returns the output whose alias is the column's name, or -1. The exact spelling is preferred.
func aliased(c *sql.Column, outputs []output) int {
	if c.Table != "" || c.Name == "" {
		return -1
	}
	if at := slices.IndexFunc(outputs, func(out output) bool { return out.alias == c.Name }); at >= 0 {
		return at
	}
	return slices.IndexFunc(outputs, func(out output) bool { return strings.EqualFold(out.alias, c.Name) })
}

func distinct(project *plan.Project, outputs []output, names []string) (plan.Node, error) {
	node := &plan.Aggregate{Input: project}
	for i, e := range project.Exprs {
		if err := checkSingleValued(e, outputs[i].expr, "DISTINCT"); err != nil {
			return nil, err
		}
		node.Keys = append(node.Keys, &expr.Ref{Index: i, Name: names[i], Typ: e.Type()})
	}
	return node, nil
}

func checkSingleValued(e expr.Expr, source sql.Expr, clause string) error {
	if e.Type().IsList() {
		return sql.Errorf(sql.Invalid, source.Span(), "%s on a multi-value column is not supported", clause)
	}
	return nil
}

// name returns the name of a result column, as the engine that the request asked for would give it.
func (c *columns) name(out output, position int) string {
	column, isColumn := out.expr.(*sql.Column)
	switch {
	case out.alias != "":
		return out.alias
	case isColumn:
		return cmp.Or(c.find(column.Table+"."+column.Name), c.find(column.Name)).Name
	case c.options.MultiStage:
		return fmt.Sprintf("EXPR$%d", position)
	}
	return sql.PinotName(out.expr)
}
