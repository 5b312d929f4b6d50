package bind

import (
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/query/internal/logical"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
)

// A grouping binds the expressions that are computed once for each group, and collects their aggregates.
type grouping struct {
	from    *scope
	node    *plan.Aggregate
	columns []*expr.Ref // for each key, then for each call
	// keys and calls map canonical texts to places in columns.
	keys, calls map[string]int
	// spelt has the keys of grouping sets. Two that only simplify to the same, such as a and coalesce(a, NULL),
	// stay apart, since a set may have one without the other.
	spelt map[spelling]int
	// written has the keys that hold subqueries. They are known by their syntax, since each binding of one is new.
	written    []writtenKey
	subqueries subqueries // in the keys and the aggregates
}

// A spelling is a key's canonical text, and how it was written but for tables and letter case.
type spelling struct{ bound, written string }

func spell(bound expr.Expr, source sql.Expr) spelling {
	return spelling{bound.String(), strings.ToLower(sql.PinotName(source))}
}

type writtenKey struct {
	syntax sql.Expr
	at     int
}

func (s *scope) isGrouped(q *sql.Select, orderBy []sql.OrderItem) bool {
	inOrder := func(item sql.OrderItem) bool { return s.hasAggregate(item.Expr) }
	return len(q.GroupBy) > 0 || q.Sets != nil || q.Having != nil || s.hasAggregate(q.Qualify) ||
		slices.ContainsFunc(q.Items, func(item sql.SelectItem) bool { return s.hasAggregate(item.Expr) }) ||
		slices.ContainsFunc(orderBy, inOrder) ||
		slices.ContainsFunc(q.Windows, func(w sql.NamedWindow) bool { return s.hasAggregate(&sql.Call{Over: w.Window}) })
}

func (s *scope) hasAggregate(e sql.Expr) bool {
	return contains(e, func(inner sql.Expr) bool {
		call, ok := inner.(*sql.Call)
		return ok && isAggregate(call) && s.aggregates(call)
	})
}

// newGrouping binds GROUP BY. As in Pinot, a bare name there is an alias before it is a column.
func newGrouping(from *scope, q *sql.Select, list *selectList) (*grouping, error) {
	g := &grouping{from: from, node: &plan.Aggregate{}, keys: map[string]int{}, calls: map[string]int{}, spelt: map[spelling]int{}}
	rows, places := from.bind(clause{name: "GROUP BY", list: list, subqueries: &g.subqueries}), make([]int, len(q.GroupBy))
	for i, source := range q.GroupBy {
		at, err := list.named(source, "GROUP BY")
		if err != nil {
			return nil, err
		}
		if at >= 0 {
			selected, err := list.expand(at, source)
			if err != nil {
				return nil, err
			}
			if name, isName := source.(*sql.Column); !isName || !from.has(name) || !from.hasAggregate(selected) && !hasWindow(selected) {
				source = selected
			}
		}
		key, err := bindValue(rows, source)
		if err != nil {
			return nil, err
		}
		if q.Sets != nil {
			g.keepApart(spell(key, source))
		}
		if places[i] = g.addKey(key, source); hasSubquery(source) {
			g.written = append(g.written, writtenKey{source, places[i]})
		}
	}
	if q.Sets == nil {
		return g, nil
	}
	return g, g.bindSets(q.Sets, places, q.Span)
}

// addKey returns the place of a key, which may be there already.
func (g *grouping) addKey(key expr.Expr, source sql.Expr) int {
	text := key.String()
	if _, repeated := g.keys[text]; !repeated {
		t := key.Type()
		if isArrayToMV(source) || g.from.columns.IsMultiValued(key) {
			t = t.Elem()
		}
		g.keys[text], g.node.Keys, g.columns = len(g.columns), append(g.node.Keys, key), append(g.columns, g.from.columns.New(sql.PinotName(source), t))
	}
	return g.keys[text]
}

// keepApart makes addKey reuse only a key of this spelling.
func (g *grouping) keepApart(s spelling) {
	if at, known := g.spelt[s]; known {
		g.keys[s.bound] = at
		return
	}
	delete(g.keys, s.bound)
	g.spelt[s] = len(g.columns)
}

// isSplit reports whether a key is an array that is grouped by element.
func (g *grouping) isSplit(key int) bool {
	return g.node.Keys[key].Type().IsList() && !g.columns[key].Typ.IsList()
}

// isArrayToMV reports whether an expression asks for its array to be grouped by element. Binding leaves no trace of that.
func isArrayToMV(e sql.Expr) bool {
	call, ok := e.(*sql.Call)
	return ok && sql.CanonicalName(call.Name) == "arraytomv"
}

// keyOf returns the place of the key that an expression is, or -1, and the expression as bound over rows.
// What cannot be bound so is no key: its parts get their turn, and report any real mistake.
func (g *grouping) keyOf(e sql.Expr) (at int, bound expr.Expr) {
	for _, key := range g.written {
		if sameSyntax(key.syntax, e) {
			return key.at, g.node.Keys[key.at]
		}
	}
	if bound, err := bindValue(g.from.bind(clause{}), e); err == nil {
		if at, isKey := g.keys[bound.String()]; isKey {
			if exact, known := g.spelt[spell(bound, e)]; known {
				at = exact
			}
			return at, bound
		}
	}
	return -1, nil
}

// bind returns the binder of expressions over groups. A name that is no key may be an alias.
func (g *grouping) bind(c clause) *expr.Binder {
	b := g.from.baseBinder()
	b.Intercept = func(e sql.Expr) (expr.Expr, error) {
		if call, ok := e.(*sql.Call); ok {
			if isAggregate(call) && g.from.aggregates(call) {
				return g.call(call)
			}
			if bound, err := g.groupingCall(call, c.list); bound != nil || err != nil {
				return bound, err
			}
		}
		if _, literal := e.(*sql.Literal); !literal && len(g.keys) > 0 {
			if at, bound := g.keyOf(e); at >= 0 && (varies(bound) || g.node.Sets != nil || bound.Type().IsList()) {
				return g.columns[at], nil
			} else if at >= 0 {
				return bound, nil // a key that folds to a constant stays one, whatever columns its text names
			}
		}
		return g.from.intercept(e, g, c)
	}
	b.Column = func(name *sql.Column) (expr.Expr, error) {
		found, err := g.from.lookup(name)
		switch {
		case c.list.aliased(name) >= 0 || found == nil && err == nil:
			return g.from.bindAliasOrOuter(name, g, c)
		case err != nil:
			return nil, err
		}
		return nil, sql.Errorf(sql.Invalid, name.Span(), "column %q must be in GROUP BY or inside an aggregate", found.name)
	}
	return b
}

// call returns a reference to an aggregate's result.
func (g *grouping) call(source *sql.Call) (expr.Expr, error) {
	call, err := bindCall(source, g.from.bind(clause{name: "another aggregate", subqueries: &g.subqueries}))
	if err != nil {
		return nil, err
	}
	if _, known := g.calls[call.Text]; !known {
		g.calls[call.Text], g.node.Calls = len(g.columns), append(g.node.Calls, call)
		g.columns = append(g.columns, g.from.columns.New(sql.CanonicalName(source.Name), call.Result))
	}
	return g.columns[g.calls[call.Text]], nil
}

// apply groups the rows, once every expression over the groups has been bound.
func (g *grouping) apply(node *logical.Node) *logical.Node {
	var readers []expr.Expr
	for _, e := range g.node.Exprs() {
		readers = append(readers, *e)
	}
	node = g.subqueries.apply(g.from.binder, node, readers...)
	for i, key := range g.node.Keys {
		if g.isSplit(i) {
			node, g.node.Keys[i] = g.from.unnestOne(node, key, g.columns[i].Name)
		}
	}
	return logical.Aggregate(node, g.node, g.columns)
}
