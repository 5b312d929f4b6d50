package expr

import (
	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/sql/wire"
	"github.com/gamay-db/gamay/internal/vector"
)

// kinds are numbered by their places, so a new one goes last.
var kinds = []wire.Kind[Expr]{
	wire.KindOf[Expr, Ref](), wire.KindOf[Expr, Const](), wire.KindOf[Expr, Compare](), wire.KindOf[Expr, In](),
	wire.KindOf[Expr, IsNull](), wire.KindOf[Expr, And](), wire.KindOf[Expr, Or](), wire.KindOf[Expr, Not](),
	wire.KindOf[Expr, Case](), wire.KindOf[Expr, Call](), wire.KindOf[Expr, anyElement](), wire.KindOf[Expr, failure](),
	wire.KindOf[Expr, lenient](), wire.KindOf[Expr, drawn](),
}

// A Coder writes or reads expressions over a batch of some number of columns.
type Coder struct {
	*wire.Coder
	Columns int
}

// Expr codes an expression.
func (c Coder) Expr(e *Expr) {
	if wire.OneOf(c.Coder, e, kinds) {
		c.Nested(func() { c.fields(*e) })
	}
}

// OptionalExpr codes an expression that may be nil.
func (c Coder) OptionalExpr(e *Expr) {
	if c.Is(*e != nil) {
		c.Expr(e)
	}
}

// Exprs codes a list of expressions.
func (c Coder) Exprs(list *[]Expr) { wire.List(c.Coder, list, c.Expr) }

func (c Coder) fields(e Expr) {
	switch e := e.(type) {
	case *Ref:
		c.Place(&e.Index, c.Columns)
		c.Text(&e.Name)
		c.Type(&e.Typ)
	case *Const:
		c.Value(&e.Value)
	case *Compare:
		wire.Enum(c.Coder, &e.Op, Ge)
		c.Expr(&e.Left)
		c.Expr(&e.Right)
	case *In:
		c.Expr(&e.Arg)
		wire.List(c.Coder, &e.Values, c.Value)
		c.Bool(&e.Not)
	case *IsNull:
		c.Expr(&e.Arg)
		c.Bool(&e.Not)
	case *And:
		c.Exprs(&e.Args)
	case *Or:
		c.Exprs(&e.Args)
	case *Not:
		c.Expr(&e.Arg)
	case *Case:
		wire.List(c.Coder, &e.Arms, func(arm *Arm) {
			c.OptionalExpr(&arm.If)
			c.Expr(&arm.Then)
		})
		c.Type(&e.Typ)
	case *Call:
		c.call(e)
	case *anyElement:
		c.Expr(&e.list)
		Coder{c.Coder, 1}.Expr(&e.test)
	case *drawn:
		c.Exprs(&e.values)
		Coder{c.Coder, len(e.values)}.Expr(&e.body)
	case *failure:
		c.failure(e)
	case *lenient:
		c.Expr(&e.test)
	}
}

func (c Coder) call(e *Call) {
	c.Text(&e.Name)
	c.Exprs(&e.Args)
	c.Span(&e.span)
	wire.List(c.Coder, &e.recipe.resolved, func(arg *function.Argument) {
		c.Type(&arg.Type)
		wire.Optional(c.Coder, &arg.Value, c.Value)
	})
	wire.Optional(c.Coder, &e.recipe.cast, func(cast *conversion) {
		wire.Enum(c.Coder, &cast.kind, nearestTimestamp)
		c.Type(&cast.from)
		c.Type(&cast.to)
		c.Int(&cast.precision)
		c.Int(&cast.scale)
		c.Bool(&cast.orNull)
	})
	result := e.form.Result
	if c.Type(&result); !c.Reading() || c.Failed() {
		return
	}
	var err error
	if e.form, err = e.recipe.form(e.Name); err != nil {
		c.Fail("%v", err)
	} else if e.form.Result != result || len(e.form.Params) != len(e.Args) {
		c.Fail("the function %s has other types in this release", vector.Excerpt(e.Name))
	}
}

// failure meets the error again, which keeps its identity as well as its text.
func (c Coder) failure(e *failure) {
	if (Coder{c.Coder, 0}).Expr(&e.of); !c.Reading() || c.Failed() {
		return
	}
	folded, _ := foldWithin(e.of, nil)
	if again, fails := folded.(*failure); fails {
		e.err = again.err
	} else {
		c.Fail("a constant that failed for the sender does not fail in this release")
	}
}
