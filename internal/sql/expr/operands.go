package expr

import "slices"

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

// operands returns the expressions directly inside e that read the same batch.
func operands(e Expr) []Expr {
	switch e := e.(type) {
	case *Compare:
		return []Expr{e.Left, e.Right}
	case *In:
		return []Expr{e.Arg}
	case *IsNull:
		return []Expr{e.Arg}
	case *And:
		return e.Args
	case *Or:
		return e.Args
	case *Not:
		return []Expr{e.Arg}
	case *Call:
		return e.Args
	case *anyElement:
		return []Expr{e.list}
	case *drawn:
		return e.values
	case *lenient:
		return []Expr{e.test}
	case *Case:
		var all []Expr
		for _, arm := range e.Arms {
			if arm.If != nil {
				all = append(all, arm.If)
			}
			all = append(all, arm.Then)
		}
		return all
	}
	return nil
}

// withOperands returns a copy of e in which each operand is what one makes of it.
func withOperands(e Expr, one func(Expr) Expr) Expr {
	all := func(list []Expr) []Expr {
		replaced := make([]Expr, len(list))
		for i, e := range list {
			replaced[i] = one(e)
		}
		return replaced
	}
	switch e := e.(type) {
	case *Compare:
		return &Compare{Op: e.Op, Left: one(e.Left), Right: one(e.Right)}
	case *In:
		return &In{Arg: one(e.Arg), Values: e.Values, Not: e.Not}
	case *IsNull:
		return &IsNull{Arg: one(e.Arg), Not: e.Not}
	case *And:
		return &And{Args: all(e.Args)}
	case *Or:
		return &Or{Args: all(e.Args)}
	case *Not:
		return &Not{Arg: one(e.Arg)}
	case *Call:
		call := *e
		call.Args = all(e.Args)
		return &call
	case *anyElement:
		return &anyElement{list: one(e.list), test: e.test}
	case *drawn:
		return &drawn{all(e.values), e.body}
	case *lenient:
		return &lenient{one(e.test)}
	case *Case:
		arms := make([]Arm, len(e.Arms))
		for i, arm := range e.Arms {
			if arms[i].Then = one(arm.Then); arm.If != nil {
				arms[i].If = one(arm.If)
			}
		}
		return &Case{Arms: arms, Typ: e.Typ}
	}
	return e
}

// walk visits e and all the expressions inside it that read the same batch.
func walk(e Expr, visit func(Expr)) {
	visit(e)
	for _, operand := range operands(e) {
		walk(operand, visit)
	}
}

// Refs returns the indexes of the columns that e reads, ascending and distinct.
func Refs(e Expr) []int {
	var refs []int
	walk(e, func(e Expr) {
		if ref, ok := e.(*Ref); ok {
			refs = append(refs, ref.Index)
		}
	})
	slices.Sort(refs)
	return slices.Compact(refs)
}

// EachRef calls visit with the index of every reference in e.
func EachRef(e Expr, visit func(index int)) {
	walk(e, func(e Expr) {
		if ref, ok := e.(*Ref); ok {
			visit(ref.Index)
		}
	})
}
