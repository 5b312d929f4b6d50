package expr

import (
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
)

// Coalesce is SQL's COALESCE. Its errors have no position.
func Coalesce(args ...Expr) (Expr, error) {
	terms := make([]term, len(args))
	for i, arg := range args {
		terms[i].Expr = arg
	}
	return choose(sql.Span{}, nil, terms)
}

func (b *Binder) bindCase(e *sql.Case) (Expr, error) {
	var parts []sql.Expr
	for _, when := range e.Whens {
		parts = append(parts, when.If, when.Then)
	}
	if e.Else != nil {
		parts = append(parts, e.Else)
	}
	if e.Operand != nil {
		parts = append([]sql.Expr{e.Operand}, parts...)
	}
	args, err := b.bindAll(parts...)
	if err != nil {
		return nil, err
	}
	if e.Operand == nil {
		return bindCaseWhen(b, e.Span(), args)
	}
	return b.drawOnce(args, 1, func(args []term) (Expr, error) { return b.bindSimpleCase(e, args[0], args[1:]) })
}

func (b *Binder) bindSimpleCase(e *sql.Case, operand term, args []term) (Expr, error) {
	err := b.repeat(operand, len(e.Whens))
	for i := 0; i < len(e.Whens) && err == nil; i++ {
		args[2*i].Expr, err = compare(Eq, operand, args[2*i])
	}
	if err != nil {
		return nil, err
	}
	return bindCaseWhen(b, e.Span(), args)
}

// bindCaseWhen takes conditions and results in turn, and perhaps one more result.
func bindCaseWhen(_ *Binder, at sql.Span, args []term) (Expr, error) {
	var tests, results []term
	for ; len(args) >= 2; args = args[2:] {
		tests, results = append(tests, args[0]), append(results, args[1])
	}
	ifs, err := conditions(tests)
	if err != nil {
		return nil, err
	}
	return choose(at, ifs, append(results, args...))
}

func (b *Binder) bindNullIf(at sql.Span, args []term) (Expr, error) {
	if err := b.repeat(args[0], 2); err != nil {
		return nil, err
	}
	equal, err := compare(Eq, args[0], args[1])
	if err != nil {
		return nil, err
	}
	return choose(at, []Expr{equal}, []term{{null(vector.Null), at}, args[0]})
}

// choose builds a Case. The results beyond the last condition apply where they are not null.
func choose(at sql.Span, ifs []Expr, results []term) (Expr, error) {
	t, err := function.CommonType(arguments(exprsOf(results)))
	if err != nil {
		return nil, invalid(at, err)
	}
	arms := make([]Arm, len(results))
	for i, result := range results {
		if i < len(ifs) {
			arms[i].If = ifs[i]
		}
		if arms[i].Then, err = widen(result, t); err != nil {
			return nil, err
		}
	}
	return newCase(arms, t), nil
}

// newCase drops the arms that constants rule out.
func newCase(arms []Arm, t vector.Type) Expr {
	var live []Arm
	for _, arm := range arms {
		test, settled := arm.If.(*Const)
		if settled && (test.Value.Null || test.Value.Int == 0) || arm.If == nil && anyIsNull(arm.Then) {
			continue
		}
		if settled {
			arm.If = nil
		}
		if live = append(live, arm); settled || arm.If == nil && isConst(arm.Then) {
			break
		}
	}
	switch {
	case len(live) == 0:
		return null(t)
	case len(live) == 1 && live[0].If == nil && live[0].Then.Type() == t:
		return live[0].Then
	}
	return fold(&Case{live, t})
}
