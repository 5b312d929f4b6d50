package bind

import (
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/query/internal/logical"
)

// windows collects the window functions of one SELECT.
type windows struct{}

func newWindows(*binder, []sql.NamedWindow) (*windows, error) { return &windows{}, nil }

// call returns a reference to a window function's result.
func (*windows) call(source *sql.Call, _ *expr.Binder) (expr.Expr, error) {
	return nil, sql.Errorf(sql.Invalid, source.Span(), "window functions are not supported")
}

// apply adds the results to the rows.
func (*windows) apply(input *logical.Node) *logical.Node { return input }
