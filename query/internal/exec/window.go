package exec

import (
	"context"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/query/internal/plan"
)

func (*Run) window(context.Context, *plan.Window, opener) error {
	return sql.Errorf(sql.Invalid, sql.Span{}, "WINDOW is not supported")
}
