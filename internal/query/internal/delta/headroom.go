package delta

import (
	"github.com/gamay-db/gamay/internal/machine"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
)

// A headroom is the meter of one of a view's expressions. The views' limit is checked only after a batch, which for a
// function such as repeat is too late, so what an expression takes on the way has a bound of its own.
type headroom struct{ held int64 }

func (h *headroom) Add(bytes int) error {
	if h.held += int64(bytes); h.held > machine.Expression.Bytes() {
		return sql.Errorf(sql.ResourceLimit, sql.Span{}, "an expression needs more than %d MiB for one batch of rows, which is a tenth of the memory",
			machine.Expression.Bytes()>>20)
	}
	return nil
}

func newEvaluator(e expr.Expr) *expr.Evaluator { return expr.NewEvaluator(e).Within(new(headroom)) }
