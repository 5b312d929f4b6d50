package broker

import (
	"context"
	"strings"
	"time"

	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// operatorColumns are those of Pinot's single-stage engine, which counts from 1 and gives the root the parent 0.
var operatorColumns = []Column{{"Operator", vector.String}, {"Operator_Id", vector.Int}, {"Parent_Id", vector.Int}}

func operatorRow(at int, operator query.Operator) []vector.Value {
	return []vector.Value{textValue(strings.Repeat("  ", operator.Depth) + operator.Text), intValue(at + 1), intValue(operator.Parent + 1)}
}

func (c *call) explain(ctx context.Context, explain *sql.Explain) (*query.Result, error) {
	plan, err := c.plan(ctx, explain.Query)
	switch {
	case err != nil:
		return nil, err
	case explain.Analyze:
		return c.analyze(ctx, plan)
	case c.options.MultiStage: // that engine's clients expect one row, with the plan as a text under this heading
		out := newListing(Column{"SQL", vector.String}, Column{"PLAN", vector.String})
		out.add(textValue(c.request.SQL), textValue("Execution Plan\n"+plan.String()))
		return out.Result, nil
	}
	out := newListing(operatorColumns...)
	for at, operator := range plan.Operators() {
		out.add(operatorRow(at, operator)...)
	}
	return out.Result, nil
}

func (c *call) analyze(ctx context.Context, plan *query.Plan) (*query.Result, error) {
	operators, stats, err := plan.Analyze(ctx, c.scatter)
	if err != nil {
		return nil, err
	}
	out := newListing(append(operatorColumns, Column{"Rows", vector.Long}, Column{"Time_Ms", vector.Double})...)
	out.Stats = stats
	for at, operator := range operators {
		millis := float64(operator.Elapsed.Round(time.Microsecond)) / float64(time.Millisecond)
		out.add(append(operatorRow(at, operator), vector.Value{Type: vector.Long, Int: operator.Rows}, vector.Value{Type: vector.Double, Float: millis})...)
	}
	return out.Result, nil
}
