package bind

import (
	"slices"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/query/internal/aggregate"
	"github.com/gamay-db/gamay/query/internal/plan"
)

// A grouping binds the expressions that are computed once for each group, and collects their aggregates.
type grouping struct {
	from *columns
	node *plan.Aggregate
	// keys and calls map canonical texts to places in the node.
	keys, calls map[string]int
}

func isGrouped(s *sql.Select, orderBy []sql.OrderItem) bool {
	return len(s.GroupBy) > 0 || s.Having != nil ||
		slices.ContainsFunc(s.Items, func(item sql.SelectItem) bool { return hasAggregate(item.Expr) }) ||
		slices.ContainsFunc(orderBy, func(item sql.OrderItem) bool { return hasAggregate(item.Expr) })
}

func hasAggregate(e sql.Expr) (found bool) {
	sql.Walk(e, func(inner sql.Expr) bool {
		if call, ok := inner.(*sql.Call); ok && aggregate.Lookup(call.Name) != nil {
			found = true
		}
		return !found
	})
	return found
}

// newGrouping binds GROUP BY. As in Pinot, a bare name there is an alias before it is a column.
func newGrouping(input plan.Node, from *columns, groupBy []sql.Expr, list *selectList) (*grouping, error) {
	g := &grouping{from: from, node: &plan.Aggregate{Input: input}, keys: map[string]int{}, calls: map[string]int{}}
	for _, source := range groupBy {
		at, err := list.named(source, "GROUP BY")
		if err != nil {
			return nil, err
		}
		if at >= 0 {
			selected, err := list.expand(at, source)
			if err != nil {
				return nil, err
			}
			if name, isName := source.(*sql.Column); !isName || from.find(name.Name) == nil || !hasAggregate(selected) {
				source = selected
			}
		}
		key, err := bindValue(from.binder("GROUP BY", list), source)
		if err != nil {
			return nil, err
		}
		if err := checkSingleValued(key, source, "GROUP BY"); err != nil {
			return nil, err
		}
		if _, repeated := g.keys[key.String()]; !repeated {
			g.keys[key.String()], g.node.Keys = len(g.node.Keys), append(g.node.Keys, key)
		}
	}
	return g, nil
}

// binder binds expressions over groups. A name that is no key may be an alias in list, which may be nil.
func (g *grouping) binder(list *selectList) *expr.Binder {
	b, rows := g.from.baseBinder(), g.from.binder("GROUP BY", nil)
	b.Intercept = func(e sql.Expr) (expr.Expr, error) {
		if err := g.from.options.Stopped(); err != nil {
			return nil, err
		}
		if call, ok := e.(*sql.Call); ok && aggregate.Lookup(call.Name) != nil {
			return g.call(call)
		}
		if _, literal := e.(*sql.Literal); literal || len(g.keys) == 0 {
			return nil, nil
		}
		// What cannot be bound over rows is no key. Its parts get their turn, and report any real mistake.
		if bound, err := bindValue(rows, e); err == nil {
			if at, isKey := g.keys[bound.String()]; isKey && len(expr.Refs(bound)) > 0 {
				return &expr.Ref{Index: at, Name: sql.PinotName(e), Typ: bound.Type()}, nil
			} else if isKey {
				return rows.Bind(e) // a key that folds to a constant stays one, whatever columns its text names
			}
		}
		return nil, nil
	}
	b.Column = func(name *sql.Column) (expr.Expr, error) {
		if at := list.aliased(name); at >= 0 {
			e, err := list.expand(at, name)
			if err != nil {
				return nil, err
			}
			return g.binder(nil).Bind(e)
		}
		_, column, err := g.from.resolve(name, list)
		if err != nil {
			return nil, err
		}
		return nil, sql.Errorf(sql.Invalid, name.Span(), "column %q must be in GROUP BY or inside an aggregate", column.Name)
	}
	return b
}

// call returns a reference to an aggregate's result.
func (g *grouping) call(source *sql.Call) (expr.Expr, error) {
	call, err := bindCall(source, g.from.binder("another aggregate", nil))
	if err != nil {
		return nil, err
	}
	at, known := g.calls[call.Text]
	if !known {
		at, g.node.Calls = len(g.node.Calls), append(g.node.Calls, call)
		g.calls[call.Text] = at
	}
	return &expr.Ref{Index: len(g.node.Keys) + at, Name: sql.CanonicalName(source.Name), Typ: call.Result}, nil
}
