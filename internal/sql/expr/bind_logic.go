package expr

import (
	"slices"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// condition converts a term to BOOLEAN. As in Pinot, an integer will do.
func condition(t term) (Expr, error) {
	switch from := t.Type(); {
	case from == vector.Bool, from == vector.Null, from == vector.Variant, from.IsInteger(),
		from == vector.String && isConst(t.Expr):
		return castTo(t, vector.Bool)
	}
	return nil, sql.Errorf(sql.Invalid, t.at, "a condition must be BOOLEAN, and this is %s", t.Type())
}

func conditions(terms []term) ([]Expr, error) {
	list := make([]Expr, len(terms))
	for i, t := range terms {
		var err error
		if list[i], err = condition(t); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// AllOf returns the AND of any number of conditions.
func AllOf(conditions ...Expr) Expr { return connect(false, conditions) }

// Conjuncts returns the conditions that must all hold for a condition to, which may be nil.
func Conjuncts(condition Expr) []Expr {
	if and, ok := condition.(*And); ok {
		return and.Args
	}
	if condition == nil {
		return nil
	}
	return []Expr{condition}
}

// AnyOf returns the OR of any number of conditions.
func AnyOf(conditions ...Expr) Expr { return connect(true, conditions) }

// connect builds an Or, which one true operand decides, or an And, which one false operand decides.
func connect(decisive bool, list []Expr) Expr {
	var args []Expr
	for _, e := range list {
		if or, ok := e.(*Or); ok && decisive {
			args = append(args, or.Args...)
		} else if and, ok := e.(*And); ok && !decisive {
			args = append(args, and.Args...)
		} else if c, ok := e.(*Const); !ok || c.Value.Null {
			args = append(args, e)
		} else if (c.Value.Int != 0) == decisive {
			return e
		}
	}
	switch args = mergeEqualities(args, !decisive); {
	case len(args) == 0:
		return boolean(!decisive)
	case len(args) == 1:
		return args[0]
	case decisive:
		return fold(&Or{args})
	}
	return fold(&And{args})
}

// mergeEqualities turns x = 1 OR x = 2 into x IN (1, 2), or x <> 1 AND x <> 2 into x NOT IN (1, 2).
func mergeEqualities(args []Expr, not bool) []Expr {
	merged, sets := args[:0], map[string]*In{}
	for _, e := range args {
		arg, values := asMembership(e, not)
		if arg == nil {
			merged = append(merged, e)
			continue
		}
		key := arg.String()
		if sets[key] == nil {
			sets[key] = &In{Arg: arg, Not: not}
			merged = append(merged, sets[key])
		}
		sets[key].Values = append(sets[key].Values, values...)
	}
	for i, e := range merged {
		if in, ok := e.(*In); ok && in.Not == not {
			merged[i] = membership(in.Arg, in.Values, not)
		}
	}
	return merged
}

func asMembership(e Expr, not bool) (Expr, []vector.Value) {
	switch e := e.(type) {
	case *In:
		if e.Not == not {
			return e.Arg, e.Values
		}
	case *Compare:
		if c, ok := e.Right.(*Const); ok && e.Op == equality(not) && !c.Type().IsList() {
			return e.Left, []vector.Value{c.Value}
		}
	}
	return nil, nil
}

func equality(not bool) CompareOp {
	if not {
		return Ne
	}
	return Eq
}

// membership tests arg against one or more scalar values of its class, which it may reorder.
func membership(arg Expr, values []vector.Value, not bool) Expr {
	slices.SortFunc(values, vector.Value.Compare)
	values = slices.CompactFunc(values, func(a, b vector.Value) bool { return a.Compare(b) == 0 })
	if len(values) == 1 {
		return fold(&Compare{equality(not), arg, &Const{values[0]}})
	}
	return fold(&In{arg, values, not})
}

var opposites = [...]CompareOp{Eq: Ne, Ne: Eq, Lt: Ge, Le: Gt, Gt: Le, Ge: Lt}

// negate is NOT. Values are totally ordered, NaN included, so a comparison can take it in.
func negate(e Expr) Expr {
	switch e := e.(type) {
	case *Compare:
		return &Compare{opposites[e.Op], e.Left, e.Right}
	case *In:
		return &In{e.Arg, e.Values, !e.Not}
	case *IsNull:
		return &IsNull{e.Arg, !e.Not}
	case *Not:
		return e.Arg
	}
	return fold(&Not{e})
}

func isNull(e Expr) Expr { return fold(&IsNull{Arg: e}) }

// orElse is a condition that is never null: where e is, fallback stands in.
func orElse(e, fallback Expr) Expr { return newCase([]Arm{{Then: e}, {Then: fallback}}, vector.Bool) }

func (b *Binder) bindIsDistinctFrom(at sql.Span, args []term) (Expr, error) {
	for _, arg := range args {
		if err := b.repeat(arg, 2); err != nil {
			return nil, err
		}
	}
	differ, err := compare(Ne, args[0], args[1])
	if err != nil {
		return nil, err
	}
	oneIsNull, err := compare(Ne, term{isNull(args[0].Expr), at}, term{isNull(args[1].Expr), at})
	if err != nil {
		return nil, err
	}
	return orElse(differ, oneIsNull), nil
}
