package exec

import (
	"context"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/query/internal/plan"
)

func (*Run) unnest(context.Context, *plan.Unnest, opener) error {
	return sql.Errorf(sql.Invalid, sql.Span{}, "UNNEST is not supported")
}
