package bind

import (
	"maps"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/suggest"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/query/internal/aggregate"
	"github.com/gamay-db/gamay/query/internal/plan"
	"github.com/gamay-db/gamay/schema"
)

// columns resolves names against the table of the FROM clause, and adds each column that is used to its scan.
type columns struct {
	ref     *sql.TableRef
	scan    *plan.Scan // nil without FROM
	options Options
}

func newColumns(ref *sql.TableRef, table *schema.Definition, options Options) *columns {
	c := &columns{ref: ref, options: options}
	if table != nil {
		c.scan = &plan.Scan{Table: table, Deletes: options.Deletes, Replaced: options.Replaced}
	}
	return c
}

func (c *columns) node() plan.Node {
	if c.scan == nil {
		return plan.OneRow()
	}
	return c.scan
}

// binder binds expressions over single rows, in a clause where aggregates are an error.
// A name that is no column may be an alias in list, which may be nil.
func (c *columns) binder(clause string, list *selectList) *expr.Binder {
	b := c.baseBinder()
	b.Column = func(name *sql.Column) (expr.Expr, error) {
		if at := list.aliased(name); at >= 0 && c.find(name.Name) == nil {
			e, err := list.expand(at, name)
			if err != nil {
				return nil, err
			}
			return c.binder(clause, nil).Bind(e)
		}
		ref, column, err := c.resolve(name, list)
		if err != nil || !c.options.NullsAsDefault || !column.Nullable {
			return ref, err
		}
		return expr.Coalesce(ref, &expr.Const{Value: column.Default})
	}
	b.Intercept = func(e sql.Expr) (expr.Expr, error) {
		if err := c.options.Stopped(); err != nil {
			return nil, err
		}
		call, ok := e.(*sql.Call)
		switch {
		case !ok:
		case aggregate.Lookup(call.Name) != nil:
			return nil, sql.Errorf(sql.Invalid, call.Span(), "the aggregate %s cannot be used in %s", call.Name, clause)
		case c.options.NullsAsDefault:
			return c.storedNullTest(call)
		}
		return nil, nil
	}
	return b
}

func (c *columns) baseBinder() *expr.Binder {
	return &expr.Binder{
		IntegerDivision: c.options.MultiStage,
		Now:             &expr.Const{Value: vector.Value{Type: vector.Long, Int: c.options.Now.UnixMilli()}},
		OtherFunctions:  aggregateNames,
	}
}

var aggregateNames = aggregate.Names()

// storedNullTest binds column IS [NOT] NULL, which in Pinot sees the nulls even while they read as defaults.
func (c *columns) storedNullTest(call *sql.Call) (expr.Expr, error) {
	if call.Name != sql.OpIsNull && call.Name != sql.OpIsNotNull || len(call.Args) != 1 {
		return nil, nil
	}
	name, ok := call.Args[0].(*sql.Column)
	if !ok || c.find(name.Name) == nil {
		return nil, nil
	}
	ref, _, err := c.resolve(name, nil)
	return &expr.IsNull{Arg: ref, Not: call.Name == sql.OpIsNotNull}, err
}

// resolve returns a reference to a column. The aliases in list only add to the near names.
func (c *columns) resolve(name *sql.Column, list *selectList) (*expr.Ref, *schema.Column, error) {
	if c.scan == nil {
		return nil, nil, sql.Errorf(sql.UnknownColumn, name.Span(), "there is no column %q, because the query has no FROM", name.Name)
	}
	// A flattened field's own name has dots in it.
	column := c.find(name.Table + "." + name.Name)
	if column == nil {
		if err := c.checkQualifier(name.Table, name.Span()); err != nil {
			return nil, nil, err
		}
		if column = c.find(name.Name); column == nil {
			return nil, nil, c.unknown(name, list)
		}
	}
	index := slices.Index(c.scan.Columns, column)
	if index < 0 {
		index, c.scan.Columns = len(c.scan.Columns), append(c.scan.Columns, column)
	}
	return &expr.Ref{Index: index, Name: column.Name, Typ: column.Type}, column, nil
}

// find returns the column with a name in any letter case, or nil. A schema has no two names that differ only so.
func (c *columns) find(name string) *schema.Column {
	if c.scan == nil {
		return nil
	}
	if strings.EqualFold(name, plan.SegmentName.Name) {
		return plan.SegmentName
	}
	for i := range c.scan.Table.Columns {
		if column := &c.scan.Table.Columns[i]; strings.EqualFold(column.Name, name) {
			return column
		}
	}
	return nil
}

func (c *columns) unknown(name *sql.Column, list *selectList) error {
	var known []string
	for _, column := range c.scan.Table.Columns {
		known = append(known, column.Name)
	}
	if list != nil {
		known = append(known, slices.Sorted(maps.Keys(list.exact))...)
	}
	err := sql.Errorf(sql.UnknownColumn, name.Span(), "table %q has no column %s", c.scan.Table.Name, vector.Excerpt(name.Name))
	err.Hint = suggest.Hint(name.Name, append(known, plan.SegmentName.Name))
	return err
}

func (c *columns) checkQualifier(qualifier string, at sql.Span) error {
	names := []string{c.ref.Alias.Name.Text}
	if c.ref.Alias.Name.Text == "" {
		names = []string{c.ref.Name, c.scan.Table.Name}
	}
	if qualifier == "" || slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, qualifier) }) {
		return nil
	}
	return sql.Errorf(sql.UnknownTable, at, "the query has no table %s; it reads from %q", vector.Excerpt(qualifier), names[0])
}
