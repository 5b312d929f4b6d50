// Package bind turns a parsed SELECT into a plain plan. It settles every name, type and cast, so that no later stage
// guesses, and it is where a mistake in a query gets its position and a near name.
//
// select.go builds the tree, clause by clause, and outputs.go knows the select list's aliases and positions.
// Names mean a table's columns (columns.go) until rows are grouped,
// and keys and aggregates afterwards (grouping.go).
package bind

import (
	"cmp"
	"fmt"
	"time"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/query/internal/plan"
)

// Options are the query options that change what a query means.
type Options struct {
	MultiStage        bool // integer division, and EXPR$n for names
	NullsAsDefault    bool
	Deletes, Replaced bool // as in plan.Scan
	Now               time.Time
	// Stopped returns why the query should go no further, if it should not. Binding a large one takes a while.
	Stopped func() error
}

// A Query is a bound SELECT. Root produces the named columns, and after them any that only its sort needs.
type Query struct {
	Root  *plan.Limit
	Names []string
}

// Bind binds a query.
func Bind(q *sql.Query, find Finder, options Options) (*Query, error) {
	s, _ := q.Body.(*sql.Select)
	ref, _ := s.From.(*sql.TableRef)
	var relation Relation
	if ref != nil {
		var err error
		if relation, err = find(ref); err != nil {
			return nil, err
		}
	}
	from := newColumns(ref, cmp.Or(relation.Realtime, relation.Offline), options)
	list, err := newSelectList(s.Items, from)
	if err != nil {
		return nil, err
	}
	node, err := filter(from.node(), from.binder("WHERE", nil), s.Where)
	if err != nil {
		return nil, err
	}
	// Aliases can be used after the select list, but not within it.
	listed, later := from.binder("this place", nil), from.binder("this place", list)
	if isGrouped(s, q.OrderBy) {
		groups, err := newGrouping(node, from, s.GroupBy, list)
		if err != nil {
			return nil, err
		}
		listed, later = groups.binder(nil), groups.binder(list)
		if node, err = filter(groups.node, later, s.Having); err != nil {
			return nil, err
		}
	}
	project := &plan.Project{Input: node}
	names := make([]string, len(list.outputs))
	for i, out := range list.outputs {
		e, err := bindValue(listed, out.expr)
		if err != nil {
			return nil, err
		}
		project.Exprs, names[i] = append(project.Exprs, e), from.name(out, i)
	}
	keys, err := sortKeys(s, q.OrderBy, list, later, project)
	if err != nil {
		return nil, err
	}
	if node = project; s.Distinct {
		if node, err = distinct(project, list.outputs, names); err != nil {
			return nil, err
		}
	}
	if len(keys) > 0 {
		node = &plan.Sort{Input: node, Keys: keys, Count: plan.Unlimited}
	}
	return &Query{Root: &plan.Limit{Input: node, Offset: q.Offset, Count: q.Limit}, Names: names}, nil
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
func sortKeys(s *sql.Select, orderBy []sql.OrderItem, list *selectList, b *expr.Binder, project *plan.Project) ([]plan.SortKey, error) {
	var keys []plan.SortKey
	var projected map[string]int // from canonical text to a place in the projection
	sorted := map[int]bool{}
	for _, item := range orderBy {
		column, err := list.named(item.Expr, "ORDER BY")
		if err != nil {
			return nil, err
		}
		if column < 0 {
			e, err := bindValue(b, item.Expr)
			if err != nil {
				return nil, err
			}
			if projected == nil {
				projected = placesOf(project.Exprs)
			}
			text, known := e.String(), false
			if column, known = projected[text]; !known {
				if s.Distinct {
					return nil, sql.Errorf(sql.Invalid, item.Expr.Span(), "with DISTINCT, ORDER BY can only use what is selected")
				}
				column, project.Exprs = len(project.Exprs), append(project.Exprs, e)
				projected[text] = column
			}
		}
		if !sorted[column] { // a repeated key cannot break a tie
			sorted[column], keys = true, append(keys, plan.SortKey{Column: column, Desc: item.Desc, NullsFirst: item.NullsFirst})
		}
	}
	return keys, nil
}

// placesOf maps the canonical text of each expression to the first place that has it.
func placesOf(exprs []expr.Expr) map[string]int {
	places := make(map[string]int, len(exprs))
	for at := len(exprs) - 1; at >= 0; at-- {
		places[exprs[at].String()] = at
	}
	return places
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
