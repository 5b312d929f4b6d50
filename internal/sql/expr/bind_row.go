package expr

import (
	"slices"

	"github.com/gamay-db/gamay/internal/sql"
)

var rowOperators = map[string]CompareOp{
	sql.OpEq: Eq, sql.OpNe: Ne, sql.OpLt: Lt, sql.OpLe: Le, sql.OpGt: Gt, sql.OpGe: Ge, sql.OpIn: Eq, sql.OpIsDistinctFrom: Ne,
}

func comparesRows(call *sql.Call) bool {
	_, compares := rowOperators[call.Name]
	return compares && len(call.Args) >= 2 && slices.ContainsFunc(call.Args, func(e sql.Expr) bool {
		row, ok := e.(*sql.Call)
		return ok && row.Name == sql.OpRow && len(row.Args) > 0
	})
}

// bindRows turns a comparison of rows into comparisons of their fields. A row is never a value of its own.
func (b *Binder) bindRows(call *sql.Call) (Expr, error) {
	left, err := b.bindAll(sql.RowFields(call.Args[0])...)
	if err != nil {
		return nil, err
	}
	return b.drawOnce(left, len(left), func(left []term) (Expr, error) { return b.compareWithRows(call, left) })
}

func (b *Binder) compareWithRows(call *sql.Call, left []term) (Expr, error) {
	var tests []Expr
	for _, other := range call.Args[1:] {
		right, err := b.bindAll(sql.RowFields(other)...)
		if err != nil {
			return nil, err
		}
		if len(left) != len(right) {
			return nil, sql.Errorf(sql.Invalid, other.Span(), "cannot compare a row of %d values with one of %d", len(left), len(right))
		}
		test, err := b.drawOnce(right, len(right), func(right []term) (Expr, error) { return b.compareRows(call, left, right) })
		if err != nil {
			return nil, err
		}
		tests = append(tests, test)
	}
	return AnyOf(tests...), nil
}

func (b *Binder) compareRows(call *sql.Call, left, right []term) (Expr, error) {
	const mostOrdered = 64 // each field nests the comparison of the next
	op := rowOperators[call.Name]
	if op != Eq && op != Ne && len(left) > mostOrdered {
		return nil, sql.Errorf(sql.ResourceLimit, call.Span(), "rows that are ordered can have at most %d values", mostOrdered)
	}
	tests := make([]Expr, len(left))
	for i := range left {
		err := b.repeat(left[i], 2)
		switch {
		case err != nil:
		case call.Name == sql.OpIsDistinctFrom:
			tests[i], err = b.bindIsDistinctFrom(call.Span(), []term{left[i], right[i]})
		default:
			tests[i], err = compare(op, left[i], right[i])
		}
		if err != nil {
			return nil, err
		}
	}
	switch op {
	case Eq:
		return AllOf(tests...), nil
	case Ne:
		return AnyOf(tests...), nil
	}
	return b.orderRows(op, left, right, tests[len(tests)-1])
}

// orderRows makes a <= x AND (a < x OR rest) of (a, b) < (x, y), so that a scan can use the bound on the first field.
func (b *Binder) orderRows(op CompareOp, left, right []term, rest Expr) (Expr, error) {
	strict, loose := Lt, Le
	if op == Gt || op == Ge {
		strict, loose = Gt, Ge
	}
	for i := len(left) - 2; i >= 0; i-- {
		if err := b.repeat(right[i], 2); err != nil {
			return nil, err
		}
		decides, err := compare(strict, left[i], right[i])
		if err != nil {
			return nil, err
		}
		allows, err := compare(loose, left[i], right[i])
		if err != nil {
			return nil, err
		}
		rest = AllOf(allows, AnyOf(decides, rest))
	}
	return rest, nil
}
