package expr

// MapOperands returns e with each expression directly inside it replaced by one of the same type. It folds nothing.
// needed tells replace whether a fault of that operand is always a fault of e.
func MapOperands(e Expr, replace func(operand Expr, needed bool) Expr) Expr {
	return withOperands(e, func(operand Expr) Expr {
		switch e := e.(type) {
		case *And, *Or, *lenient:
			return replace(operand, false)
		case *Case:
			return replace(operand, operand == e.Arms[0].If || e.Arms[0].If == nil && operand == e.Arms[0].Then)
		}
		return replace(operand, true)
	})
}

// AnyElement takes apart a condition that is true where some element of a list passes a test, in which Ref 0 is the
// element. It returns nils for any other expression.
func AnyElement(e Expr) (list, test Expr) {
	if some, ok := e.(*anyElement); ok {
		return some.list, some.test
	}
	return nil, nil
}
