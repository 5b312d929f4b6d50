package bind

import (
	"fmt"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/query/internal/aggregate"
	"github.com/gamay-db/gamay/query/internal/plan"
)

// bindCall binds a call of an aggregate, all but its OVER, with a binder for the rows that it reads.
func bindCall(source *sql.Call, rows *expr.Binder) (call plan.Call, err error) {
	function := aggregate.Lookup(source.Name)
	if len(source.Args) != 1 {
		return call, sql.Errorf(sql.Invalid, source.Span(), "%s takes one argument, not %d", function.Name, len(source.Args))
	}
	distinct, argument, text := source.Distinct || function.Distinct, vector.Null, "*"
	if _, star := source.Args[0].(*sql.Star); !star {
		arg, err := bindValue(rows, source.Args[0])
		if err != nil {
			return call, err
		}
		call.Args, argument, text = []expr.Expr{arg}, arg.Type(), arg.String()
	} else if function != aggregate.Count || distinct {
		return call, sql.Errorf(sql.Invalid, source.Span(), "only count(*) can take *")
	}
	var accepted bool
	if call.Call, accepted = function.Resolve(argument); !accepted {
		return call, sql.Errorf(sql.Invalid, source.Args[0].Span(), "%s takes %s, not %s", function.Name, function.Accepts, argument)
	}
	if distinct {
		if err := checkSingleValued(call.Args[0], source.Args[0], "DISTINCT"); err != nil {
			return call, err
		}
		call.Call, text = aggregate.Distinct(call.Call, argument), "distinct "+text
	}
	call.Text, call.Span = fmt.Sprintf("%s(%s)", function.Name, text), source.Span()
	if source.Filter != nil {
		if call.Filter, err = rows.BindCondition(source.Filter); err != nil {
			return call, err
		}
		call.Text += " filter " + call.Filter.String()
	}
	return call, nil
}
