package bind

import (
	"fmt"

	"github.com/gamay-db/gamay/internal/query/internal/logical"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// bindUnnest repeats the input's rows for the elements of lists. The scope names only the new columns.
func (b *binder) bindUnnest(u *sql.Unnest, input *logical.Node, keepEmpty bool, env environment, beside *outer) (*scope, error) {
	var inside subqueries
	lists := (&scope{binder: b, env: environment{env.with, beside}}).bind(clause{name: "UNNEST", subqueries: &inside})
	op, result := &plan.Unnest{Ordinality: u.Ordinality, KeepEmpty: keepEmpty}, &rows{}
	for i, source := range u.Lists {
		list, err := bindValue(lists, source)
		if err != nil {
			return nil, err
		}
		if !list.Type().IsList() {
			return nil, sql.Errorf(sql.Invalid, source.Span(), "UNNEST takes an array or a multi-value column, not %s", list.Type())
		}
		name := "unnest"
		if i > 0 {
			name = fmt.Sprint(name, i+1)
		} else if len(u.Lists) == 1 && u.Alias.Name.Text != "" {
			name = u.Alias.Name.Text
		}
		op.Lists = append(op.Lists, list)
		result.add(b.columns.New(name, list.Type().Elem()))
	}
	if u.Ordinality {
		result.add(b.columns.New("ordinality", vector.Int))
	}
	result.node = logical.Unnest(inside.apply(b, input, op.Lists...), op, result.columns)
	return b.scopeOf(result, []string{"unnest"}, env).renamed(u.Alias)
}

// repeatsRows reports whether a join to UNNEST does no more than repeat each row, and perhaps filter the result.
func repeatsRows(j *sql.Join) bool {
	always := j.On == nil && len(j.Using) == 0 && !j.Natural
	if literal, ok := j.On.(*sql.Literal); ok {
		always = literal.Value.Type == vector.Bool && literal.Value.Int == 1
	}
	return !j.AsOf && (j.Kind == sql.InnerJoin || j.Kind == sql.LeftJoin && always)
}

// unnestOne repeats each row for the elements of a list, as Pinot does to group by a multi-value column.
// A row without elements stays, with a null.
func (b *binder) unnestOne(node *logical.Node, list expr.Expr, name string) (*logical.Node, *expr.Ref) {
	element := b.columns.New(name, list.Type().Elem())
	return logical.Unnest(node, &plan.Unnest{Lists: []expr.Expr{list}, KeepEmpty: true}, []*expr.Ref{element}), element
}
