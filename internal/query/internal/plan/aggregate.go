package plan

import (
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/aggregate"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Stage says which part of an aggregation a node does.
type Stage uint8

// The stages. A Partial node produces the keys and each call's state columns, and a Final node reads just those.
// One group may have several rows of states.
const (
	Whole Stage = iota
	Partial
	Final
)

// An Aggregate produces a row for each distinct key, or exactly one if it has no keys: the keys, then the calls.
type Aggregate struct {
	Input Node
	Stage Stage
	Keys  []expr.Expr
	Calls []Call
	// Sets, if there are any, are grouping sets, each a list of places in Keys. The node then produces every set's
	// groups, with null in the keys that the set lacks, and an empty set has a row even if there is no input. The last
	// key is in no set: it is an INT constant, in whose place the node produces the number of the set.
	Sets [][]int
	// HasStrays says that the node was moved below a join, which drops some of its groups.
	HasStrays bool
}

// A Call is one aggregate function applied to the rows that pass its filter.
type Call struct {
	aggregate.Call
	Text   string // canonical: calls with equal texts are computed once
	Span   sql.Span
	Args   []expr.Expr // what is computed for each row, of the types ArgTypes; none for count(*)
	Filter expr.Expr   // may be nil
}

// Types implements Node.
func (n *Aggregate) Types() []vector.Type {
	types := n.KeyTypes()
	for _, call := range n.Calls {
		if n.Stage == Partial {
			types = append(types, call.StateTypes...)
		} else {
			types = append(types, call.Result)
		}
	}
	return types
}

// KeyTypes returns the types of the keys.
func (n *Aggregate) KeyTypes() []vector.Type { return typesOf(n.Keys) }

// HasTotal reports whether the node produces a row even if its input has none.
func (n *Aggregate) HasTotal() bool {
	return len(n.Keys) == 0 || slices.ContainsFunc(n.Sets, func(set []int) bool { return len(set) == 0 })
}

// Inputs implements Node.
func (n *Aggregate) Inputs() []*Node { return []*Node{&n.Input} }

// Exprs returns every expression over the input, for a rewrite to read or replace.
func (n *Aggregate) Exprs() []*expr.Expr {
	var all []*expr.Expr
	for i := range n.Keys {
		all = append(all, &n.Keys[i])
	}
	for i := range n.Calls {
		call := &n.Calls[i]
		for j := range call.Args {
			all = append(all, &call.Args[j])
		}
		if call.Filter != nil {
			all = append(all, &call.Filter)
		}
	}
	return all
}
