package delta

import (
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
)

// mostOperators bounds a tree in which each entry of WITH stands as often as it is read.
const mostOperators = 512

const useOutside = "make the view without it, and use it in the queries that read the view"

func refuse(at sql.Span, what, hint string) error {
	return &sql.Error{Code: sql.Invalid, Span: at, Msg: "a materialized view cannot " + what, Hint: hint}
}

// A shapeCheck finds the first reason why a tree cannot be kept up to date.
type shapeCheck struct {
	optimized bool // joins have their keys, and a condition that is never true may have left Values
	operators int
}

// check is given top if there are only filters and projections above n.
func (c *shapeCheck) check(n plan.Node, top bool) error {
	if c.operators++; c.operators > mostOperators {
		return refuse(sql.Span{}, "have so many operators", "split it into several")
	}
	var exprs []expr.Expr
	switch n := n.(type) {
	case *plan.Scan:
		if slices.Contains(n.Columns, plan.SegmentName) {
			return refuse(sql.Span{}, "read $segmentName, which changes while the row does not", "")
		}
		exprs = conditionsOf(n)
	case *plan.Filter:
		exprs = []expr.Expr{n.Condition}
	case *plan.Project:
		exprs = n.Exprs
	case *plan.Reread:
		return c.check(n.Of.Input, top)
	case *plan.Join:
		if err := c.checkJoin(n); err != nil {
			return err
		}
		exprs, top = []expr.Expr{n.Condition}, false
		for _, key := range n.Keys {
			exprs = append(exprs, key.Left, key.Right)
		}
	case *plan.Aggregate:
		if err := checkAggregate(n, top); err != nil {
			return err
		}
		for _, e := range n.Exprs() {
			exprs = append(exprs, *e)
		}
		top = false
	case *plan.Values:
		if !c.optimized || n.Rows.Rows > 0 {
			return refuse(sql.Span{}, "read VALUES, or have no FROM", "read a table")
		}
	default:
		return refuseOperator(n)
	}
	if slices.ContainsFunc(exprs, func(e expr.Expr) bool { return e != nil && expr.IsVolatile(e) }) {
		return refuse(sql.Span{}, "call a volatile function, which gives another result for the same row", useOutside)
	}
	for _, input := range n.Inputs() {
		if err := c.check(*input, top); err != nil {
			return err
		}
	}
	return nil
}

func refuseOperator(n plan.Node) error {
	switch n.(type) {
	case *plan.Sort:
		return refuse(sql.Span{}, "have ORDER BY, since its rows have no order", useOutside)
	case *plan.Limit:
		return refuse(sql.Span{}, "have LIMIT or OFFSET", useOutside)
	case *plan.Window:
		return refuse(sql.Span{}, "have a window function", useOutside)
	case *plan.Union:
		return refuse(sql.Span{}, "have UNION, INTERSECT or EXCEPT", "make a view of each part, and combine those in a plain view")
	case *plan.Unnest:
		return refuse(sql.Span{}, "have UNNEST, or group by a multi-value column", useOutside)
	}
	return refuse(sql.Span{}, "keep this kind of query up to date", "")
}

func (c *shapeCheck) checkJoin(n *plan.Join) error {
	switch {
	case n.Nearest != nil:
		return refuse(n.Span, "have an ASOF join", "")
	case n.Kind == plan.Right:
		return refuse(n.Span, "have a RIGHT join", "swap the tables, and write LEFT JOIN")
	case n.Kind == plan.Full:
		return refuse(n.Span, "have a FULL join", "only inner and left joins are kept up to date")
	case n.Kind != plan.Inner && n.Kind != plan.Left:
		return refuse(n.Span, "have a subquery in an expression, or a semi or anti join", "write an inner or left join")
	case c.optimized && len(n.Keys) == 0 && !isEmpty(n.Left) && !isEmpty(n.Right):
		return refuse(n.Span, "have a join without an equality between its two sides", "")
	}
	return nil
}

func isEmpty(n plan.Node) bool {
	_, empty := n.(*plan.Values)
	return empty
}

func checkAggregate(n *plan.Aggregate, top bool) error {
	if n.Sets != nil {
		return refuse(sql.Span{}, "have GROUPING SETS, ROLLUP or CUBE", "group by all the keys, and roll the view up in the queries that read it")
	} else if !top {
		return refuse(sql.Span{}, "join or group again what it has grouped or made DISTINCT", "make a view of the inner query, and do the rest in a plain view")
	}
	for _, call := range n.Calls {
		if newRetractor(&Circuit{}, call.Call) == nil {
			what := call.Spec.Name
			if len(call.ArgTypes) > 0 && call.ArgTypes[0].IsList() {
				what += " of a multi-value column"
			}
			return refuse(call.Span, "compute "+what, "it has count, sum, avg, min and max, with or without DISTINCT, and the array, text and JSON aggregates")
		}
	}
	return nil
}

func conditionsOf(n *plan.Scan) (conditions []expr.Expr) {
	for _, p := range n.Predicates {
		conditions = append(conditions, p.Condition)
	}
	return conditions
}
