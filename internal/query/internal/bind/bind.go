package bind

import (
	"time"

	"github.com/gamay-db/gamay/internal/query/internal/logical"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
)

// Options are the query options that change what a query means.
type Options struct {
	MultiStage        bool // integer division, and EXPR$n for names
	NullsAsDefault    bool
	Deletes, Replaced bool // as in plan.Scan
	Now               time.Time
	Timeless          bool // the query may not read the clock
	// Stopped returns why the query should go no further, if it should not. Binding a large one takes a while.
	Stopped func() error
	// Meter, if set, is told of the memory of large constants.
	Meter expr.Meter
}

// A Query is a bound query. Root produces the named columns, and after them any that only its sort needs.
type Query struct {
	Root  *plan.Limit
	Names []string
}

// A binder serves one statement, and the views that it uses.
type binder struct {
	options Options
	find    Finder
	columns logical.Columns
	budget  budget
	// starred has the column that each name which came from a * stands for, however ambiguous the name is.
	starred map[*sql.Column]*column
	views   map[string]*namedRows
	inViews []string // those that are being bound, outermost first
}

// rows are a bound query, or a part of one that has a select list.
type rows struct {
	node    *logical.Node
	columns []*expr.Ref
	names   []string
	// exprs, unless nil, computed the columns. Those that are constants can adapt their types to other rows'.
	exprs []expr.Expr
}

// An environment is what a query sees of those around it.
type environment struct {
	with  *withScope
	outer *outer
}

// Bind binds a query.
func Bind(q *sql.Query, find Finder, options Options) (*Query, error) {
	b := &binder{options: options, find: find, starred: map[*sql.Column]*column{}, views: map[string]*namedRows{}}
	result, err := b.bindQuery(q, environment{})
	if err != nil {
		return nil, err
	}
	root, err := b.columns.Lower(result.node, result.columns)
	if err != nil {
		return nil, err
	}
	limit, limited := root.(*plan.Limit)
	if !limited {
		limit = &plan.Limit{Input: root, Count: plan.Unlimited}
	}
	return &Query{Root: limit, Names: result.names}, nil
}

func (r *rows) add(column *expr.Ref) {
	r.columns, r.names = append(r.columns, column), append(r.names, column.Name)
}
