package plan

import (
	"slices"

	"github.com/gamay-db/gamay/internal/sql/expr"
)

// What follows is proved from the plan and the tables' keys, never from statistics, since answers depend on it.

// mostJoinsSearched bounds how deep unique looks: it tries each join both ways.
const mostJoinsSearched = 6

// unique reports whether no two of n's rows have the same values in a set of columns.
func (o *optimizer) unique(n Node, set columnSet) bool {
	return o.uniqueWithin(n, set, mostJoinsSearched)
}

func (o *optimizer) uniqueWithin(n Node, set columnSet, joins int) bool {
	switch n := n.(type) {
	case *Scan:
		key := o.primaryKey(n)
		return key != nil && all(key, set)
	case *Aggregate:
		return n.Stage == Whole && n.Sets == nil && all(o.defines[n][:len(n.Keys)], set)
	case *Values:
		return n.Rows.Rows <= 1
	case *Limit:
		return n.Count == 1 || o.uniqueWithin(n.Input, set, joins)
	case *Filter, *Project, *Sort, *Window:
		return o.uniqueWithin(*n.Inputs()[0], set, joins)
	case *Reread:
		var ids []int
		for at, id := range o.defines[n] {
			if set(id) {
				ids = append(ids, o.results[n.Of][at])
			}
		}
		return o.uniqueWithin(n.Of.Input, setOf(ids), joins)
	case *Join:
		if !n.Kind.ShowsRight() || n.Kind == Single || n.Nearest != nil {
			return o.uniqueWithin(n.Left, set, joins)
		}
		keeps := func(side, other Node) bool {
			return o.uniqueWithin(side, set, joins-1) && o.uniqueWithin(other, o.keyColumns(n, other), joins-1)
		}
		return joins > 0 && n.Kind != Full && (keeps(n.Left, n.Right) || n.Kind == Inner && keeps(n.Right, n.Left))
	}
	return false
}

// matchesOnce reports whether at most one row of one of a join's inputs matches any row of the other.
func (o *optimizer) matchesOnce(n *Join, input Node) bool {
	return o.unique(input, o.keyColumns(n, input))
}

// keyColumns returns the columns of one of a join's inputs that are equal to something of the other.
func (o *optimizer) keyColumns(n *Join, input Node) columnSet {
	keys, _ := o.equalities(n)
	var ids []int
	for _, key := range keys {
		if input == n.Left {
			ids = append(ids, columnOf(key.Left))
		} else {
			ids = append(ids, columnOf(key.Right))
		}
	}
	return setOf(ids)
}

// primaryKey returns the columns that tell a scan's rows apart, or nil if it does not have them all.
func (o *optimizer) primaryKey(n *Scan) (ids []int) {
	if n.Table.Upsert == nil || n.Replaced {
		return nil
	}
	for _, place := range n.Table.Key {
		at := slices.Index(n.Columns, &n.Table.Columns[place])
		if at < 0 {
			return nil
		}
		ids = append(ids, o.defines[n][at])
	}
	return ids
}

// neverNull reports whether a column of n has a value in every row. A column that is not Nullable may still have
// nulls from before its table's config was changed, so only keys and conditions count.
func (o *optimizer) neverNull(n Node, id int) bool {
	rejected := func(condition expr.Expr) bool {
		return condition != nil && expr.RejectsNulls(condition, func(other int) bool { return other == id })
	}
	switch n := n.(type) {
	case *Scan:
		return !n.Table.Materialized && slices.Contains(o.primaryKey(n), id)
	case *Filter:
		return rejected(n.Condition) || o.neverNull(n.Input, id)
	case *Project, *Sort, *Limit, *Window, *Unnest, *Aggregate:
		return o.neverNull(*n.Inputs()[0], id)
	case *Join:
		if (n.Kind == Inner || n.Kind == Semi) && rejected(n.Condition) {
			return true
		}
		return n.Kind != Full && o.neverNull(n.Left, id) || n.Kind == Inner && o.neverNull(n.Right, id)
	}
	return false
}

func all(ids []int, set columnSet) bool {
	return !slices.ContainsFunc(ids, func(id int) bool { return !set(id) })
}
