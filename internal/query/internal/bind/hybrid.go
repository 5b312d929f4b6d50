package bind

import (
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/logical"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// hybrid reads the offline half up to a value of the time column, and the realtime half after it.
// A row without a time lies on no side, and shows from either. A null boundary lies before all times.
func (b *binder) hybrid(offline, realtime *schema.Definition, newer *rows, boundary vector.Value, at sql.Span) (*rows, error) {
	older := b.scan(offline)
	before, err := b.onSide(offline, older, sql.OpLe, boundary, at)
	if err != nil {
		return nil, err
	}
	after := newer.node
	if !boundary.Null {
		if after, err = b.onSide(realtime, newer, sql.OpGt, boundary, at); err != nil {
			return nil, err
		}
	}
	columns := logical.Like(&b.columns, newer.columns)
	union := logical.Union([]*logical.Node{before, after}, [][]*expr.Ref{older.columns, newer.columns}, columns)
	return &rows{node: union, columns: columns, names: newer.names}, nil
}

// onSide keeps the rows whose time compares so with the boundary, or is null, or is the default that stands for null.
func (b *binder) onSide(table *schema.Definition, half *rows, op string, boundary vector.Value, at sql.Span) (*logical.Node, error) {
	operands := b.newOperands(at)
	time := operands.of(half.columns[table.TimeColumn])
	condition := operands.call(sql.OpIsNull, time)
	if c := &table.Columns[table.TimeColumn]; !c.Nullable {
		condition = operands.call(sql.OpEq, time, &sql.Literal{Value: c.Default})
	}
	if !boundary.Null {
		condition = operands.call(sql.OpOr, operands.call(op, time, &sql.Literal{Value: boundary}), condition)
	}
	bound, err := operands.BindCondition(condition)
	return logical.Filter(half.node, bound), err
}

// withColumnsOf gives the offline half the realtime one's columns: a change of their schema reaches them one by one.
func withColumnsOf(offline, realtime *schema.Definition) *schema.Definition {
	aligned := *offline
	aligned.Columns, aligned.TimeColumn = slices.Clone(realtime.Columns), realtime.TimeColumn
	for i, c := range aligned.Columns {
		if i < len(offline.Columns) && offline.Columns[i].Name == c.Name && offline.Columns[i].Type == c.Type {
			aligned.Columns[i] = offline.Columns[i] // the halves may handle nulls differently
		}
	}
	return &aligned
}
