package bind

import (
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/logical"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
)

var joinKinds = [...]plan.JoinKind{
	sql.InnerJoin: plan.Inner, sql.LeftJoin: plan.Left, sql.RightJoin: plan.Right, sql.FullJoin: plan.Full,
	sql.SemiJoin: plan.Semi, sql.AntiJoin: plan.Anti,
}

// A joining binds one join.
type joining struct {
	*scope      // of the pairs
	syntax      *sql.Join
	left, right *scope
	op          plan.Join
	lateral     bool // the right rows read the left ones
	subqueries  subqueries
}

func (b *binder) bindJoin(syntax *sql.Join, env environment, beside *outer) (*scope, error) {
	if err := b.countJoin(syntax.Span); err != nil {
		return nil, err
	}
	left, err := b.bindSource(syntax.Left, env, beside)
	if err != nil {
		return nil, err
	}
	j := &joining{syntax: syntax, left: left, op: plan.Join{Kind: joinKinds[syntax.Kind], Span: syntax.Span}}
	around := &outer{scope: left, binder: left.bind(clause{name: "FROM"}), parent: beside}
	list, unnests := syntax.Right.(*sql.Unnest)
	if unnests = unnests && repeatsRows(syntax); unnests {
		j.right, err = b.bindUnnest(list, left.node, syntax.Kind == sql.LeftJoin, env, around)
	} else {
		j.right, err = b.bindSource(syntax.Right, env, around)
	}
	if err != nil {
		return nil, err
	}
	if j.lateral = around.used; j.lateral && (syntax.Kind == sql.RightJoin || syntax.Kind == sql.FullJoin) {
		return nil, sql.Errorf(sql.Invalid, syntax.Span, "the right side of a RIGHT or FULL join cannot read the left side's columns")
	}
	if err := j.bindConditions(); err != nil {
		return nil, err
	}
	if unnests {
		j.node = j.subqueries.filter(b, j.right.node, j.op.Condition)
	} else if j.node, err = j.build(); err != nil {
		return nil, err
	}
	if syntax.Kind == sql.SemiJoin || syntax.Kind == sql.AntiJoin {
		j.sources, j.unqualified = left.sources, left.unqualified
	}
	return j.scope, nil
}

func (j *joining) bindConditions() (err error) {
	kind := j.syntax.Kind
	if kind == sql.RightJoin || kind == sql.FullJoin {
		j.left.storeValues()
	}
	if kind == sql.LeftJoin || kind == sql.FullJoin {
		j.right.storeValues()
	}
	j.scope = &scope{
		binder: j.left.binder, env: j.left.env,
		sources: slices.Concat(j.left.sources, j.right.sources), unqualified: slices.Concat(j.left.unqualified, j.right.unqualified),
	}
	if j.syntax.Natural || len(j.syntax.Using) > 0 {
		err = j.bindUsing()
	} else {
		j.op.Condition, err = bindCondition(j.bind(clause{name: "ON", subqueries: &j.subqueries}), j.syntax.On)
	}
	if always, ok := j.op.Condition.(*expr.Const); ok && !always.Value.Null && always.Value.Int != 0 {
		j.op.Condition = nil
	}
	if err == nil && j.syntax.AsOf {
		err = j.bindAsOf()
	}
	return err
}

// storeValues computes the columns that stand for expressions, which an outer join must then be able to make null.
func (s *scope) storeValues() {
	var exprs []expr.Expr
	var refs []*expr.Ref
	store := func(columns []*column) {
		for _, c := range columns {
			if _, isRef := c.value.(*expr.Ref); !isRef {
				ref := s.columns.For(c.name, c.value)
				exprs, refs, c.value = append(exprs, c.value), append(refs, ref), ref
			}
		}
	}
	store(s.unqualified)
	for _, from := range s.sources {
		store(from.columns)
	}
	s.node = logical.Extend(s.node, exprs, refs)
}

func (j *joining) build() (*logical.Node, error) {
	left, right, op := j.left.node, j.right.node, j.op
	if op.Kind == plan.Inner && op.Nearest == nil && len(j.subqueries.pending) > 0 {
		op.Condition = nil
		return j.subqueries.filter(j.binder, j.pair(left, right, op), j.op.Condition), nil
	}
	// A subquery that reads one side is joined to that side first.
	for at, s := range j.subqueries.pending {
		switch {
		case !j.columns.Reads(*s, right):
			left = j.columns.Apply(left, *s)
		case !j.columns.Reads(*s, left):
			right = j.columns.Apply(right, *s)
		case op.Kind == plan.Full:
			return nil, sql.Errorf(sql.Invalid, s.Join.Span, "a subquery in the ON of a FULL join can read the columns of only one side")
		default:
			return j.filterEach(left, right), nil
		}
		j.subqueries.pending[at] = nil
	}
	return j.pair(left, right, op), nil
}

// filterEach joins each row of the side that is kept to the other side's rows, filtered for it.
func (j *joining) filterEach(kept, other *logical.Node) *logical.Node {
	op := plan.Join{Kind: j.op.Kind, Span: j.op.Span}
	if op.Kind == plan.Right {
		kept, other, op.Kind = other, kept, plan.Left
	}
	return j.columns.Apply(kept, logical.Subquery{Rows: j.subqueries.filter(j.binder, other, j.op.Condition), Join: op})
}

func (j *joining) pair(left, right *logical.Node, op plan.Join) *logical.Node {
	if j.lateral {
		return j.columns.Apply(left, logical.Subquery{Rows: right, Join: op})
	}
	return logical.Join(left, right, &op)
}
