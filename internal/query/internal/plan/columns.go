package plan

import (
	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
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
		if !n.Kind.ShowsRight() {
			return []*Node{&n.Left}
		}
	}
	return n.Inputs()
}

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
