package expr

// ReplaceRefs returns e with each reference replaced by an expression of the same class. It folds nothing.
func ReplaceRefs(e Expr, replace func(*Ref) Expr) Expr {
	if ref, ok := e.(*Ref); ok {
		return replace(ref)
	}
	return withOperands(e, func(operand Expr) Expr { return ReplaceRefs(operand, replace) })
}

// MoveRefs returns e reading each column from the place that to gives for it.
func MoveRefs(e Expr, to func(place int) int) Expr {
	return ReplaceRefs(e, func(ref *Ref) Expr { return &Ref{Index: to(ref.Index), Name: ref.Name, Typ: ref.Typ} })
}

// Substitute is ReplaceRefs for replacements that may be constants or conditions: it folds what the binder would have.
// It gives up if a function refuses a constant, such as a bad pattern, since as a column that fails only row by row.
func Substitute(e Expr, replace func(*Ref) Expr) (result Expr, ok bool) {
	ok = true
	var substitute func(Expr) Expr
	substitute = func(e Expr) Expr {
		if ref, isRef := e.(*Ref); isRef {
			return replace(ref)
		}
		e = withOperands(e, substitute)
		if call, isCall := e.(*Call); isCall && (call.form.SeesNulls || !anyIsNull(call.Args...)) {
			_, err := call.form.NewKernel(arguments(call.Args))
			ok = ok && err == nil
		}
		if !ok {
			return e
		}
		return refold(e)
	}
	result = substitute(e)
	return result, ok
}

// refold restores what the node types promise about their operands.
func refold(e Expr) Expr {
	switch e := e.(type) {
	case *Const, *failure:
		return e
	case *Compare:
		if anyIsNull(e.Left, e.Right) {
			return null(e.Type())
		}
		if isConst(e.Left) {
			return fold(&Compare{e.Op.Mirrored(), e.Right, e.Left})
		}
	case *And:
		return AllOf(e.Args...)
	case *Or:
		return AnyOf(e.Args...)
	case *Not:
		return negate(e.Arg)
	case *Case:
		return newCase(e.Arms, e.Typ)
	case *Call:
		if !e.form.SeesNulls && anyIsNull(e.Args...) {
			return null(e.Type())
		}
		if e.form.Volatile {
			return e
		}
	case *drawn:
		if IsVolatile(e.body) {
			return e
		}
	}
	return fold(e)
}
