package bind

import (
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/logical"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
)

// A selection binds one SELECT. Later clauses add to the aggregates and window functions that run before them,
// so all are bound before the operators are put together.
type selection struct {
	*scope
	syntax *sql.Select
	list   *selectList
	over   stage     // of HAVING and all after it
	groups *grouping // nil unless rows are grouped

	where, having, qualify condition
	windows                windowed
	// exprs and names are the select list, and then what only ORDER BY needs.
	exprs      []expr.Expr
	names      []string
	subqueries subqueries
	order      []plan.SortKey // of places in exprs
}

// A condition is a clause that filters rows.
type condition struct {
	test       expr.Expr // nil if the clause is missing
	subqueries subqueries
}

func (c *condition) bind(over stage, in clause, syntax sql.Expr) (err error) {
	if syntax != nil {
		in.subqueries = &c.subqueries
		c.test, err = over.bind(in).BindCondition(syntax)
	}
	return err
}

func (c *condition) apply(b *binder, node *logical.Node) *logical.Node {
	return c.subqueries.filter(b, node, c.test)
}

func (b *binder) bindSelect(syntax *sql.Select, orderBy []sql.OrderItem, env environment) (*rows, error) {
	if err := b.countSelect(syntax.Span); err != nil {
		return nil, err
	}
	from, err := b.bindSource(syntax.From, env, env.outer)
	if err != nil {
		return nil, err
	}
	return from.bindSelect(syntax, orderBy)
}

func (s *scope) bindSelect(syntax *sql.Select, orderBy []sql.OrderItem) (_ *rows, err error) {
	q := &selection{scope: s, syntax: syntax, over: s}
	if q.list, err = newSelectList(syntax.Items, s); err != nil {
		return nil, err
	}
	if err := q.where.bind(s, clause{name: "WHERE"}, syntax.Where); err != nil {
		return nil, err
	}
	if s.isGrouped(syntax, orderBy) {
		if q.groups, err = newGrouping(s, syntax, q.list); err != nil {
			return nil, err
		}
		q.over = q.groups
	}
	if err := q.having.bind(q.over, clause{name: "HAVING", list: q.list}, syntax.Having); err != nil {
		return nil, err
	}
	if q.windows.windows, err = newWindows(s.binder, syntax.Windows); err != nil {
		return nil, err
	}
	// Aliases can be used after the select list, but not within it.
	later := clause{name: "this place", list: q.list, subqueries: &q.subqueries, windows: &q.windows}
	listed := q.over.bind(later.withoutAliases())
	for i, out := range q.list.outputs {
		e, err := bindValue(listed, out.expr)
		if err != nil {
			return nil, err
		}
		q.exprs, q.names = append(q.exprs, e), append(q.names, s.name(out, i))
	}
	if err := q.qualify.bind(q.over, later, syntax.Qualify); err != nil {
		return nil, err
	}
	if err := q.bindOrder(orderBy, q.over.bind(later)); err != nil {
		return nil, err
	}
	return q.build(), nil
}

func (q *selection) build() *rows {
	b, width := q.binder, len(q.list.outputs)
	node := q.where.apply(b, q.node)
	if q.groups != nil {
		node = q.having.apply(b, q.groups.apply(node))
	}
	node = q.qualify.apply(b, q.windows.apply(q.windows.subqueries.applyAll(b, node)))
	node, columns := b.compute(q.subqueries.apply(b, node, q.exprs...), q.exprs, q.names)
	for i, out := range q.list.outputs {
		if isArrayToMV(out.expr) && columns[i].Typ.IsList() {
			b.columns.SetMultiValued(columns[i])
		}
	}
	exprs := q.exprs[:width]
	if q.syntax.Distinct {
		for i, c := range columns {
			if b.columns.IsMultiValued(c) {
				node, columns[i] = b.unnestOne(node, c, c.Name)
			}
		}
		node, columns = b.columns.Distinct(node, columns)
		exprs = nil
	}
	for i, key := range q.order {
		q.order[i].Column = columns[key.Column].Index
	}
	return &rows{node: logical.Sort(node, q.order), columns: columns[:width], names: q.names[:width], exprs: exprs}
}

// bindOrder binds ORDER BY, adding to the expressions whatever is sorted by but not selected.
func (q *selection) bindOrder(orderBy []sql.OrderItem, b *expr.Binder) error {
	var computed map[string]int // from canonical text to a place in exprs
	sorted := map[int]bool{}
	for _, item := range orderBy {
		if err := q.options.Stopped(); err != nil {
			return err
		}
		at, err := q.list.named(item.Expr, "ORDER BY")
		if err != nil {
			return err
		}
		if at < 0 {
			at = q.list.selected(item.Expr)
		}
		if at < 0 {
			e, err := bindValue(b, item.Expr)
			if err != nil {
				return err
			}
			if computed == nil {
				computed = placesOf(q.exprs)
			}
			text, known := e.String(), false
			if at, known = computed[text]; !known {
				if q.syntax.Distinct {
					return sql.Errorf(sql.Invalid, item.Expr.Span(), "with DISTINCT, ORDER BY can only use what is selected")
				}
				at, q.exprs, q.names = len(q.exprs), append(q.exprs, e), append(q.names, sql.PinotName(item.Expr))
				computed[text] = at
			}
		}
		if !sorted[at] { // a repeated key cannot break a tie
			sorted[at], q.order = true, append(q.order, plan.SortKey{Column: at, Desc: item.Desc, NullsFirst: item.NullsFirst})
		}
	}
	return nil
}

// placesOf maps the canonical text of each expression to the first place that has it.
func placesOf(exprs []expr.Expr) map[string]int {
	places := make(map[string]int, len(exprs))
	for at := len(exprs) - 1; at >= 0; at-- {
		places[exprs[at].String()] = at
	}
	return places
}

// compute adds a named column for each expression.
func (b *binder) compute(input *logical.Node, exprs []expr.Expr, names []string) (*logical.Node, []*expr.Ref) {
	columns := b.newColumns(exprs, names)
	return logical.Extend(input, exprs, slices.Clone(columns)), columns
}

func (b *binder) newColumns(exprs []expr.Expr, names []string) []*expr.Ref {
	columns := make([]*expr.Ref, len(exprs))
	for i, e := range exprs {
		columns[i] = b.columns.For(names[i], e)
	}
	return columns
}
