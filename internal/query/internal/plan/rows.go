package plan

import (
	"slices"

	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// Values is rows that the plan itself holds. A query without FROM reads one row of no columns.
type Values struct{ Rows *vector.Batch }

// OneRow returns the input of a query without FROM.
func OneRow() *Values { return &Values{Rows: &vector.Batch{Rows: 1}} }

// A Union produces the rows of all its operands, which have the same types, the first one's first.
type Union struct{ Operands []Node }

// A Shared is rows that are computed once, however many Rereads produce them.
type Shared struct {
	Name  string
	Input Node

	settled bool
	types   []vector.Type
}

// Settle notes the types of an Input that is final, after those of the Shareds that it reads. Otherwise each reader
// works them out again, and a chain of Shareds that each read the one before twice takes exponential time.
func (s *Shared) Settle() { s.types, s.settled = s.Input.Types(), true }

// A Reread produces a Shared's rows. It is a leaf: what a rewrite does for one reader must not reach the others.
type Reread struct{ Of *Shared }

// An Unnest repeats each row for the elements of some lists, taken side by side until the longest ends.
// It produces the input's columns, an element of each list, and with Ordinality an INT that counts from 1.
type Unnest struct {
	Input      Node
	Lists      []expr.Expr
	Ordinality bool
	// KeepEmpty gives a row that has no elements once, with nulls.
	KeepEmpty bool
}

// Types implements Node.
func (n *Values) Types() []vector.Type {
	types := make([]vector.Type, len(n.Rows.Columns))
	for i, column := range n.Rows.Columns {
		types[i] = column.Type
	}
	return types
}

// Types implements Node.
func (n *Union) Types() []vector.Type { return n.Operands[0].Types() }

// Types implements Node.
func (n *Reread) Types() []vector.Type {
	if n.Of.settled {
		return slices.Clone(n.Of.types)
	}
	return n.Of.Input.Types()
}

// Types implements Node.
func (n *Unnest) Types() []vector.Type {
	types := n.Input.Types()
	for _, list := range n.Lists {
		types = append(types, list.Type().Elem())
	}
	if n.Ordinality {
		types = append(types, vector.Int)
	}
	return types
}

// Inputs implements Node.
func (*Values) Inputs() []*Node { return nil }

// Inputs implements Node.
func (n *Union) Inputs() []*Node {
	places := make([]*Node, len(n.Operands))
	for i := range places {
		places[i] = &n.Operands[i]
	}
	return places
}

// Inputs implements Node.
func (*Reread) Inputs() []*Node { return nil }

// Inputs implements Node.
func (n *Unnest) Inputs() []*Node { return []*Node{&n.Input} }
