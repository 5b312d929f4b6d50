package broker

import "github.com/gamay-db/gamay/internal/sql"

// hiddenLimit is the LIMIT that Pinot's single-stage engine gives a query that has none.
const hiddenLimit = 10

// withHiddenLimit cuts a query only if that engine could have run it. Pinot gives anything else to its multi-stage
// engine, which cuts nothing.
func (c *call) withHiddenLimit(q *sql.Query) *sql.Query {
	selected, ok := q.Body.(*sql.Select)
	if !ok || q.Limit >= 0 || q.With != nil || selected.Sets != nil || selected.Qualify != nil {
		return q
	}
	if from, ok := selected.From.(*sql.TableRef); !ok || c.catalog.resolve(from.Name).view != "" {
		return q
	}
	exprs := append([]sql.Expr{selected.Where, selected.Having}, selected.GroupBy...)
	for _, item := range selected.Items {
		exprs = append(exprs, item.Expr)
	}
	for _, key := range q.OrderBy {
		exprs = append(exprs, key.Expr)
	}
	for _, e := range exprs {
		if needsStages(e) {
			return q
		}
	}
	limited := *q
	limited.Limit = hiddenLimit
	return &limited
}

// needsStages reports whether an expression holds a subquery or a window function.
func needsStages(e sql.Expr) (found bool) {
	sql.Walk(e, func(e sql.Expr) bool {
		switch e := e.(type) {
		case *sql.Subquery:
			found = true
		case *sql.Call:
			found = found || e.Over != nil
		}
		return !found
	})
	return found
}
