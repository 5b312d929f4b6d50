package exec

import (
	"context"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/query/internal/plan"
)

func (*Run) join(context.Context, *plan.Join, opener) error {
	return sql.Errorf(sql.Invalid, sql.Span{}, "JOIN is not supported")
}
