package bind

import (
	"errors"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/query/internal/aggregate"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// bindCall binds a call of an aggregate, all but its OVER, with a binder for the rows that it reads.
func bindCall(source *sql.Call, rows *expr.Binder) (plan.Call, error) {
	function := aggregate.Lookup(source.Name)
	c := callBinder{
		function: function, rows: rows, at: source.Span(), args: source.Args, order: source.OrderBy,
		spec: aggregate.Spec{Name: function.Name, Distinct: source.Distinct},
	}
	for _, step := range []func() error{c.arrange, c.bindArgs, c.bindOrder, c.resolve} {
		if err := step(); err != nil {
			return plan.Call{}, err
		}
	}
	c.call.Text, c.call.Span = c.text(), c.at
	if source.Filter != nil {
		var err error
		if c.call.Filter, err = rows.BindCondition(source.Filter); err != nil {
			return plan.Call{}, err
		}
		c.call.Text += " filter " + c.call.Filter.String()
	}
	return c.call, nil
}

// A callBinder builds one call.
type callBinder struct {
	function *aggregate.Function
	rows     *expr.Binder
	at       sql.Span
	args     []sql.Expr
	order    []sql.OrderItem
	params   int // how many of args are computed for each row

	spec                 aggregate.Spec
	call                 plan.Call
	argTexts, orderTexts []string
}

// arrange brings the special ways to write a call into the plain one, and checks the number of arguments.
func (c *callBinder) arrange() error {
	f := c.function
	if f.WithinGroup && len(c.order) > 0 {
		if len(c.order) > 1 {
			return sql.Errorf(sql.Invalid, c.order[1].Expr.Span(), "%s orders by one value", f.Name)
		}
		c.args, c.spec.Descending, c.order = slices.Concat([]sql.Expr{c.order[0].Expr}, c.args), c.order[0].Desc, nil
	}
	if f.Refusal != "" {
		return sql.Errorf(sql.Invalid, c.at, "%s is not supported: %s", f.Name, f.Refusal)
	}
	if f == aggregate.Count && c.spec.Distinct && len(c.args) == 1 {
		if row, ok := c.args[0].(*sql.Call); ok && row.Name == sql.OpRow && len(row.Args) > 1 {
			c.args, c.spec.Row = row.Args, true
		}
	}
	if c.params = len(f.Params); f == aggregate.Count && c.spec.Distinct && len(c.args) > 1 {
		c.params = len(c.args)
	} else if !f.Takes(len(c.args)) {
		if len(f.Params) == 1 && len(f.Constants) == 0 {
			return sql.Errorf(sql.Invalid, c.at, "%s takes one argument, not %d", f.Name, len(c.args))
		}
		return sql.Errorf(sql.Invalid, c.at, "wrong number of arguments: write %s", f.Usage())
	}
	if _, star := c.args[0].(*sql.Star); star {
		if f != aggregate.Count || c.spec.Distinct {
			return sql.Errorf(sql.Invalid, c.at, "only count(*) can take *")
		}
		c.args, c.argTexts = nil, []string{"*"}
	}
	return nil
}

func (c *callBinder) bindArgs() error {
	for i, source := range c.args {
		bind := bindValue
		if i < len(c.function.Params) && c.function.Params[i].Nests {
			bind = (*expr.Binder).Bind
		}
		arg, err := bind(c.rows, source)
		if err != nil {
			return err
		}
		if i < c.params {
			c.call.Args, c.spec.Args = append(c.call.Args, arg), append(c.spec.Args, arg.Type())
		} else if err := c.addConstant(c.function.Constants[i-c.params], arg, source.Span()); err != nil {
			return err
		}
		c.argTexts = append(c.argTexts, arg.String())
	}
	return nil
}

func (c *callBinder) addConstant(declared aggregate.Constant, arg expr.Expr, at sql.Span) error {
	if value, ok := arg.(*expr.Const); !ok || value.Value.Null {
		return sql.Errorf(sql.Invalid, at, "the %s of %s must be a constant that is not null", declared.Name, c.function.Name)
	}
	var err error
	if declared.Type != vector.Null {
		arg, err = expr.Cast(arg, declared.Type)
	}
	value, ok := arg.(*expr.Const)
	if err != nil || !ok {
		return sql.Errorf(sql.Invalid, at, "the %s of %s must be a %s", declared.Name, c.function.Name, declared.Type)
	}
	c.spec.Constants = append(c.spec.Constants, value.Value)
	return nil
}

func (c *callBinder) bindOrder() error {
	for _, item := range c.order {
		key, err := bindValue(c.rows, item.Expr)
		switch {
		case err != nil:
			return err
		case !c.function.Ordered:
			continue
		case !c.spec.Distinct:
			c.call.Args = append(c.call.Args, key)
		case key.String() != c.argTexts[0]:
			return sql.Errorf(sql.Invalid, item.Expr.Span(), "with DISTINCT, %s can be ordered only by its argument", c.function.Name)
		}
		c.spec.Order = append(c.spec.Order, aggregate.OrderKey{Type: key.Type(), Desc: item.Desc, NullsFirst: item.NullsFirst})
		text := key.String()
		if item.Desc {
			text += " desc"
		}
		if item.NullsFirst {
			text += " nulls first"
		}
		c.orderTexts = append(c.orderTexts, text)
	}
	return nil
}

// resolve settles the function, and casts the arguments to what it reads.
func (c *callBinder) resolve() (err error) {
	if c.call.Call, err = c.spec.Resolve(); err != nil {
		at := c.at
		if blamed, ok := errors.AsType[*aggregate.ArgumentError](err); ok && blamed.Index < len(c.args) {
			at = c.args[blamed.Index].Span()
		}
		return sql.Errorf(sql.Invalid, at, "%v", err)
	}
	c.call.Args = c.call.Args[:len(c.call.ArgTypes)]
	for i, t := range c.call.ArgTypes {
		if arg := c.call.Args[i]; arg.Type() != t {
			if c.call.Args[i], err = expr.Cast(arg, t); err != nil {
				return sql.Errorf(sql.Invalid, c.at, "%s cannot read %s as %s", c.function.Name, arg.Type(), t)
			}
		}
	}
	return nil
}

func (c *callBinder) text() string {
	text := strings.Join(c.argTexts, ", ")
	if c.spec.Row {
		text = "(" + text + ")"
	}
	if c.spec.Distinct || c.function.Distinct {
		text = "distinct " + text
	}
	if c.spec.Descending {
		text += " desc"
	}
	if len(c.orderTexts) > 0 {
		text += " order by " + strings.Join(c.orderTexts, ", ")
	}
	return c.function.Name + "(" + text + ")"
}
