package bind

import (
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/logical"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// A valuesRow is one bound row of VALUES.
type valuesRow struct {
	exprs      []expr.Expr
	subqueries subqueries
}

// bindValues makes a batch of each run of constant rows, and an operator of each other row.
func (b *binder) bindValues(values *sql.Values, env environment) (*rows, error) {
	bound, err := b.bindValuesRows(values, env)
	if err != nil {
		return nil, err
	}
	width := len(values.Rows[0])
	types, names, column := make([]vector.Type, width), make([]string, width), make([]expr.Expr, len(bound))
	for at := range types {
		for i, row := range bound {
			column[i] = row.exprs[at]
		}
		if types[at], err = commonType(column, values.Span, at, "VALUES"); err != nil {
			return nil, err
		}
		names[at] = positionalName(at)
	}
	var parts []*rows
	var run *vector.Batch
	for i, row := range bound {
		at := values.Rows[i][0].Span()
		if err := b.castAll(row.exprs, types, at); err != nil {
			return nil, err
		}
		part := &rows{names: names}
		if slices.ContainsFunc(row.exprs, varies) {
			if err := b.countSelect(at); err != nil {
				return nil, err
			}
			part.node, part.columns = b.compute(row.subqueries.apply(b, logical.OneRow(), row.exprs...), row.exprs, names)
			parts, run = append(parts, part), nil
			continue
		}
		if run == nil {
			run, part.columns = vector.NewBatch(types), b.newColumns(row.exprs, names)
			part.node, parts = logical.Values(run, part.columns), append(parts, part)
		}
		for at, e := range row.exprs {
			run.Columns[at].AppendValue(e.(*expr.Const).Value)
		}
		run.Rows++
	}
	return b.union(parts), nil
}

func (b *binder) bindValuesRows(values *sql.Values, env environment) ([]valuesRow, error) {
	var inside subqueries
	fields := (&scope{binder: b, env: env}).bind(clause{name: "VALUES", subqueries: &inside})
	bound := make([]valuesRow, len(values.Rows))
	for i, row := range values.Rows {
		if want := len(values.Rows[0]); len(row) != want {
			return nil, sql.Errorf(sql.Invalid, row[0].Span(), "the first row of VALUES has %s, and row %d has %d", countOf(want, "value"), i+1, len(row))
		}
		for _, field := range row {
			e, err := bindValue(fields, field)
			if err != nil {
				return nil, err
			}
			bound[i].exprs = append(bound[i].exprs, e)
		}
		bound[i].subqueries, inside = inside, subqueries{}
	}
	return bound, nil
}

func varies(e expr.Expr) bool {
	_, constant := e.(*expr.Const)
	return !constant
}
