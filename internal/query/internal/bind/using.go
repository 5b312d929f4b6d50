package bind

import (
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/query/internal/logical"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/suggest"
	"github.com/gamay-db/gamay/internal/vector"
)

// bindUsing equates the columns that USING names or NATURAL finds. Each pair then goes by one bare name, first in *.
func (j *joining) bindUsing() error {
	names := j.syntax.Using
	if j.syntax.Natural {
		names = j.commonNames()
	}
	var merged []*column
	var conditions []expr.Expr
	replaced := map[*column]bool{}
	for i, name := range names {
		if err := j.options.Stopped(); err != nil {
			return err
		}
		left, err := j.left.usingColumn(name, "left")
		if err != nil {
			return err
		}
		right, err := j.right.usingColumn(name, "right")
		if err != nil {
			return err
		}
		if replaced[left] {
			return sql.Errorf(sql.Invalid, name.Span, "USING names %q twice", name.Text)
		}
		op := expr.Eq
		if j.syntax.AsOf && j.syntax.Match == nil && i == len(names)-1 {
			op = expr.Ge // the last column of an ASOF join's USING is its time
		}
		condition, err := expr.Comparison(name.Span, op, left.value, right.value)
		if err != nil {
			return err
		}
		both, err := j.merge(left, right, name.Span)
		if err != nil {
			return err
		}
		merged, conditions, replaced[left], replaced[right] = append(merged, both), append(conditions, condition), true, true
	}
	j.op.Condition = logical.AllOf(conditions...)
	j.unqualified = slices.Concat(merged, slices.DeleteFunc(j.unqualified, func(c *column) bool { return replaced[c] }))
	return nil
}

func (j *joining) merge(left, right *column, at sql.Span) (*column, error) {
	if j.syntax.Kind == sql.RightJoin {
		return right, nil
	}
	if j.syntax.Kind != sql.FullJoin {
		return left, nil
	}
	operands := j.newOperands(at)
	either, err := operands.Bind(operands.call("coalesce", operands.of(left.value), operands.of(right.value)))
	return &column{name: left.name, value: either}, err
}

func (j *joining) commonNames() (names []sql.Name) {
	inRight := map[string]bool{}
	for _, c := range starOf(j.right.unqualified) {
		inRight[strings.ToLower(c.name)] = true
	}
	for _, c := range starOf(j.left.unqualified) {
		if inRight[strings.ToLower(c.name)] {
			names = append(names, sql.Name{Text: c.name, Span: j.syntax.Span})
		}
	}
	return names
}

func (s *scope) usingColumn(name sql.Name, side string) (*column, error) {
	found, err := s.lookup(&sql.Column{Node: sql.Node{At: name.Span}, Name: name.Text})
	if found != nil || err != nil {
		return found, err
	}
	var known []string
	for _, c := range s.unqualified {
		known = append(known, c.name)
	}
	missing := sql.Errorf(sql.UnknownColumn, name.Span, "the %s side of the join has no column %s", side, vector.Excerpt(name.Text))
	missing.Hint = suggest.Hint(name.Text, known)
	return nil, missing
}
