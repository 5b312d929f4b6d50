package bind

import (
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/logical"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

var setNames = [...]string{sql.Union: "UNION", sql.Intersect: "INTERSECT", sql.Except: "EXCEPT"}

// bindSetOp binds UNION, INTERSECT or EXCEPT. The first operand names the columns.
func (b *binder) bindSetOp(op *sql.SetOp, env environment) (*rows, error) {
	operands := make([]*rows, len(op.Operands))
	for i, body := range op.Operands {
		var err error
		if operands[i], err = b.bindBody(body, env); err != nil {
			return nil, err
		}
		if want, got := len(operands[0].columns), len(operands[i].columns); got != want {
			return nil, sql.Errorf(sql.Invalid, op.Span, "the first query of %s has %s, and query %d has %d", setNames[op.Kind], countOf(want, "column"), i+1, got)
		}
	}
	if err := b.unify(operands, op); err != nil {
		return nil, err
	}
	result, others := operands[0], operands[1:]
	switch op.Kind {
	case sql.Union:
		result, others = b.union(operands), nil
	case sql.Except:
		others = []*rows{b.union(others)}
	}
	if !op.All {
		result.node, result.columns = b.columns.Distinct(result.node, result.columns)
	}
	if len(others) == 0 {
		return result, nil
	}
	join := plan.Join{Kind: plan.Semi, Span: op.Span}
	if op.Kind == sql.Except {
		join.Kind = plan.Anti
	}
	keys := b.identify(result, op.All)
	for _, other := range others {
		if err := b.countJoin(op.Span); err != nil {
			return nil, err
		}
		join.Keys = logical.SameRows(keys, b.identify(other, op.All))
		result.node = logical.Join(result.node, other.node, new(join))
	}
	return result, nil
}

// identify returns the columns by which rows match. Where repeats count, the nth copy of a row matches only the nth.
func (b *binder) identify(r *rows, repeats bool) []*expr.Ref {
	if !repeats {
		return r.columns
	}
	var number *expr.Ref
	r.node, number = b.columns.Number(r.node, r.columns, nil)
	return append(slices.Clip(r.columns), number)
}

// unify casts each column of the operands to the type that they have in common.
func (b *binder) unify(operands []*rows, op *sql.SetOp) error {
	types, values := make([]vector.Type, len(operands[0].columns)), make([]expr.Expr, len(operands))
	for at := range types {
		for i, operand := range operands {
			if values[i] = operand.columns[at]; operand.exprs != nil {
				values[i] = operand.exprs[at]
			}
		}
		var err error
		if types[at], err = commonType(values, op.Span, at, setNames[op.Kind]); err != nil {
			return err
		}
	}
	for _, operand := range operands {
		if operand.exprs = nil; slices.EqualFunc(operand.columns, types, func(c *expr.Ref, t vector.Type) bool { return c.Typ == t }) {
			continue
		}
		cast := logical.Exprs(operand.columns)
		if err := b.castAll(cast, types, op.Span); err != nil {
			return err
		}
		operand.node, operand.columns = b.compute(operand.node, cast, operand.names)
	}
	return nil
}

func commonType(values []expr.Expr, at sql.Span, column int, of string) (vector.Type, error) {
	t, err := expr.CommonType(at, values...)
	if err != nil {
		return t, sql.Errorf(sql.Invalid, at, "in column %d of %s, %v", column+1, of, err)
	}
	return t, nil
}

// union returns all the rows of operands that have the same types.
func (b *binder) union(operands []*rows) *rows {
	if len(operands) == 1 {
		return operands[0]
	}
	nodes, sources := make([]*logical.Node, len(operands)), make([][]*expr.Ref, len(operands))
	for i, operand := range operands {
		nodes[i], sources[i] = operand.node, operand.columns
	}
	columns := logical.Like(&b.columns, sources[0])
	return &rows{node: logical.Union(nodes, sources, columns), columns: columns, names: operands[0].names}
}
