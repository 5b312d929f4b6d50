package expr

import "github.com/gamay-db/gamay/internal/vector"

// A lenient is true where its test is true or cannot be computed, and false elsewhere.
type lenient struct{ test Expr }

// Lenient returns a condition that never fails, and rules out only rows for which test is false or null.
// It may thus run early, on rows that test itself would never have seen.
func Lenient(test Expr) Expr { return &lenient{test} }

// Strict returns the test that a Lenient condition was made of, or nil for any other expression.
func Strict(e Expr) Expr {
	if l, ok := e.(*lenient); ok {
		return l.test
	}
	return nil
}

func (*lenient) Type() vector.Type { return vector.Bool }

func (e *lenient) String() string { return "LENIENT(" + e.test.String() + ")" }

type lenientNode struct {
	*register
	test operand
}

func (n *lenientNode) eval(in *vector.Batch, skip []bool) (*vector.Vector, []Fault) {
	passed, faults := n.test.eval(in, skip)
	n.out.Reset(vector.Bool)
	n.out.Ints = append(n.out.Ints, passed.Ints[:in.Rows]...)
	for i, isNull := range passed.Nulls {
		n.out.Ints[i] &= bit(!isNull)
	}
	for _, fault := range faults {
		n.out.Ints[fault.Row] = 1
	}
	return &n.out, nil
}
