package plan

import (
	"slices"

	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/schema"
)

// A column is what the optimizer knows of a column number.
type column struct {
	typ vector.Type
	// scan and stored are set if the values are those of a table's column.
	scan   *Scan
	stored *schema.Column
	// like is a stored column whose statistics describe this one too, or -1.
	like int
}

// A columnSet reports whether it has a column.
type columnSet = func(id int) bool

func (o *optimizer) newColumn(t vector.Type) int {
	o.columns = append(o.columns, column{typ: t, like: -1})
	return len(o.columns) - 1
}

func (o *optimizer) newColumns(types []vector.Type) []int {
	ids := make([]int, len(types))
	for i, t := range types {
		ids[i] = o.newColumn(t)
	}
	return ids
}

// copiesOf returns new columns that will have the values of others.
func (o *optimizer) copiesOf(originals []int) []int {
	ids := make([]int, len(originals))
	for i, original := range originals {
		ids[i] = o.newColumn(o.columns[original].typ)
		o.columns[ids[i]].like = o.columns[original].like
	}
	return ids
}

func (o *optimizer) ref(id int) expr.Expr { return &expr.Ref{Index: id, Typ: o.columns[id].typ} }

// columnOf returns the column that e is, or -1 if it is something else.
func columnOf(e expr.Expr) int {
	if ref, ok := e.(*expr.Ref); ok {
		return ref.Index
	}
	return -1
}

// compute returns a node that adds a column for each expression.
func (o *optimizer) compute(input Node, ids []int, exprs []expr.Expr) Node {
	if len(ids) == 0 {
		return input
	}
	project := &Project{Input: input, Exprs: exprs}
	o.defines[project] = ids
	return project
}

// outputs returns the columns that can be read above n. The caller must not change the set.
func (o *optimizer) outputs(n Node) *roaring.Bitmap {
	if set := o.visible[n]; set != nil {
		return set
	}
	set := roaring.New()
	for _, input := range passedOn(n) {
		set.Or(o.outputs(*input))
	}
	for _, id := range o.defines[n] {
		set.AddInt(id)
	}
	if o.visible == nil {
		o.visible = map[Node]*roaring.Bitmap{}
	}
	o.visible[n] = set
	return set
}

// passedOn returns the inputs whose columns are n's too.
func passedOn(n Node) []*Node {
	switch n := n.(type) {
	case *Aggregate, *Union:
		return nil
	case *Join:
		if !n.pairs() {
			return []*Node{&n.Left}
		}
	}
	return n.Inputs()
}

// pairs reports whether the join's row has the right columns.
func (n *Join) pairs() bool { return n.Kind != Semi && n.Kind != Anti && n.Kind != Mark }

// from returns the set of n's columns.
func (o *optimizer) from(n Node) columnSet { return o.outputs(n).ContainsInt }

// readsOnly reports whether every column that e reads is in a set.
func readsOnly(e expr.Expr, set columnSet) bool {
	all := true
	expr.EachRef(e, func(id int) { all = all && set(id) })
	return all
}

// placesOf maps each column to its place in a list.
func placesOf(ids []int) map[int]int {
	places := make(map[int]int, len(ids))
	for at, id := range ids {
		places[id] = at
	}
	return places
}

func setOf(ids []int) columnSet {
	places := placesOf(ids)
	return func(id int) bool {
		_, ok := places[id]
		return ok
	}
}

// expressions returns the places that hold n's expressions, none of them nil.
func expressions(n Node) []*expr.Expr {
	var all []*expr.Expr
	add := func(list []expr.Expr) {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	switch n := n.(type) {
	case *Filter:
		return []*expr.Expr{&n.Condition}
	case *Project:
		add(n.Exprs)
	case *Unnest:
		add(n.Lists)
	case *Aggregate:
		return n.Exprs()
	case *Join:
		left, right := n.sideExpressions()
		return append(append(left, right...), n.pairExpressions()...)
	}
	return all
}

// sideExpressions returns the places that hold expressions over one input.
func (n *Join) sideExpressions() (left, right []*expr.Expr) {
	for i := range n.Keys {
		left, right = append(left, &n.Keys[i].Left), append(right, &n.Keys[i].Right)
	}
	if n.Nearest != nil {
		left, right = append(left, &n.Nearest.Left), append(right, &n.Nearest.Right)
	}
	return left, right
}

// pairExpressions returns the places that hold expressions over both inputs.
func (n *Join) pairExpressions() (all []*expr.Expr) {
	for _, e := range []*expr.Expr{&n.Condition, &n.Test} {
		if *e != nil {
			all = append(all, e)
		}
	}
	return all
}

// bareColumns returns the places where n names a column of its input without an expression.
func bareColumns(n Node) (all []*int) {
	switch n := n.(type) {
	case *Window:
		return n.Places()
	case *Sort:
		for i := range n.Keys {
			all = append(all, &n.Keys[i].Column)
		}
	}
	return all
}

// eachRead calls visit each time that n reads a column. A Union's reads are left out.
func eachRead(n Node, visit func(id int)) {
	for _, e := range expressions(n) {
		expr.EachRef(*e, visit)
	}
	for _, id := range bareColumns(n) {
		visit(*id)
	}
}

// moveReads makes n read each column from where to says.
func moveReads(n Node, to func(int) int) {
	move(expressions(n), to)
	for _, id := range bareColumns(n) {
		*id = to(*id)
	}
}

func move(exprs []*expr.Expr, to func(int) int) {
	for _, e := range exprs {
		*e = expr.MoveRefs(*e, to)
	}
}

func hasVolatile(n Node) bool {
	return slices.ContainsFunc(expressions(n), func(e *expr.Expr) bool { return expr.IsVolatile(*e) })
}
