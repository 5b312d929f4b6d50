package expr

import "github.com/gamay-db/gamay/internal/vector"

// fold computes an expression whose operands are all constants, unless the result is large.
func fold(e Expr) Expr {
	folded, _ := foldWithin(e, InPassing)
	return folded
}

// foldWithin returns the expression as it is beside the meter's refusal.
func foldWithin(e Expr, meter Meter) (Expr, error) {
	for _, operand := range operands(e) {
		if !isConst(operand) {
			return e, nil
		}
	}
	evaluator := NewEvaluator(e).Within(meter)
	result, faults := evaluator.Eval(&vector.Batch{Rows: 1})
	if err := evaluator.Refusal(); err != nil {
		return e, err
	} else if len(faults) > 0 {
		return &failure{e, faults[0].Err}, nil
	}
	return &Const{result.Value(0)}, nil
}

func null(t vector.Type) Expr { return &Const{vector.NullValue(t)} }

func boolean(b bool) Expr { return &Const{vector.BoolValue(b)} }

func textConst(s string) Expr { return &Const{vector.Value{Type: vector.String, Text: s}} }

func isConst(e Expr) bool {
	_, ok := e.(*Const)
	return ok
}

// anyIsNull reports whether one of the expressions is known to be NULL in every row.
func anyIsNull(list ...Expr) bool {
	for _, e := range list {
		if c, ok := e.(*Const); ok && c.Value.Null || e.Type() == vector.Null {
			return true
		}
	}
	return false
}
