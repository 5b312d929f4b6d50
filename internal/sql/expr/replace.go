package expr

// ReplaceRefs returns e with each reference replaced by an expression of the same class. It folds nothing.
func ReplaceRefs(e Expr, replace func(*Ref) Expr) Expr {
	one := func(e Expr) Expr { return ReplaceRefs(e, replace) }
	all := func(list []Expr) []Expr {
		replaced := make([]Expr, len(list))
		for i, e := range list {
			replaced[i] = one(e)
		}
		return replaced
	}
	switch e := e.(type) {
	case *Ref:
		return replace(e)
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
	case *Case:
		arms := make([]Arm, len(e.Arms))
		for i, arm := range e.Arms {
			arms[i] = Arm{If: one(arm.If), Then: one(arm.Then)}
		}
		return &Case{Arms: arms, Typ: e.Typ}
	}
	return e
}

// MoveRefs returns e reading each column from the place that to gives for it.
func MoveRefs(e Expr, to func(place int) int) Expr {
	return ReplaceRefs(e, func(ref *Ref) Expr { return &Ref{Index: to(ref.Index), Name: ref.Name, Typ: ref.Typ} })
}
