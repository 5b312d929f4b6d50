package expr

import (
	"slices"

	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
)

// A drawn computes its values once for each row, and then its body, in which Ref i is value i.
type drawn struct {
	values []Expr
	body   Expr
}

func (e *drawn) Type() vector.Type { return e.body.Type() }

func (e *drawn) String() string { return string(appendExpr(nil, e)) }

// drawOnce binds a rewrite that repeats the first few of its operands, so that all the copies of a volatile one agree:
// CASE floor(rand() * 2) WHEN 0 THEN ... WHEN 1 THEN ... always takes an arm.
func (b *Binder) drawOnce(args []term, repeated int, rewrite func([]term) (Expr, error)) (Expr, error) {
	if !slices.ContainsFunc(args[:repeated], func(arg term) bool { return IsVolatile(arg.Expr) }) {
		return rewrite(args)
	}
	var values []Expr
	args, places := slices.Clone(args), map[int]int{}
	for i, arg := range args[:repeated] {
		if IsVolatile(arg.Expr) {
			b.standIn--
			places[b.standIn], values = len(values), append(values, arg.Expr)
			args[i].Expr = &Ref{Index: b.standIn, Typ: arg.Type()}
		}
	}
	body, err := rewrite(args)
	if err != nil || isConst(body) {
		return body, err
	}
	body = ReplaceRefs(body, func(ref *Ref) Expr {
		if _, known := places[ref.Index]; !known {
			places[ref.Index], values = len(values), append(values, ref)
		}
		return &Ref{Index: places[ref.Index], Name: ref.Name, Typ: ref.Typ}
	})
	return &drawn{values, body}, nil
}

// Undrawn takes apart a CASE, IN or the like that computes its volatile operands once. It returns the plain expression,
// with what replace makes of each such operand in all of its places, or nil for any other expression.
func Undrawn(e Expr, replace func(operand Expr) Expr) Expr {
	d, ok := e.(*drawn)
	if !ok {
		return nil
	}
	values := slices.Clone(d.values)
	for i, value := range values {
		if IsVolatile(value) {
			values[i] = replace(value)
		}
	}
	return ReplaceRefs(d.body, func(ref *Ref) Expr { return values[ref.Index] })
}

type drawnNode struct {
	*register
	values []operand
	body   operand
	batch  vector.Batch
}

func (c *compiler) drawnNode(e *drawn, slot int) node {
	n := &drawnNode{register: c.register(slot)}
	for _, value := range e.values {
		slot++
		n.values = append(n.values, c.column(value, slot))
	}
	outer := c.oneColumn
	c.oneColumn = false
	n.body = c.column(e.body, slot+1)
	c.oneColumn = outer
	return n
}

func (n *drawnNode) eval(in *vector.Batch, skip []bool) (*vector.Vector, []Fault) {
	n.marks[0], n.faults = startMask(n.marks[0], in.Rows, skip), n.faults[:0]
	n.batch.Rows, n.batch.Columns = in.Rows, n.batch.Columns[:0]
	for _, value := range n.values {
		column, faults := value.eval(in, skip)
		n.batch.Columns, n.faults = append(n.batch.Columns, column.Vector), append(n.faults, faults...)
	}
	for _, fault := range n.faults {
		n.marks[0][fault.Row] = true
	}
	result, faults := n.body.eval(&n.batch, n.marks[0])
	if n.room.Fit(function.Bulk(result.Vector, 0, in.Rows)) != nil {
		return n.failAll(result.Type, in.Rows, skip, errBatchTooLarge)
	}
	n.out.Reset(result.Type)
	n.out.AppendAll(result.Vector)
	for _, fault := range n.faults {
		n.out.SetNull(fault.Row)
	}
	n.faults = append(n.faults, faults...)
	return &n.out, n.faults
}
