package plan

import (
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/aggregate"
	"github.com/gamay-db/gamay/internal/sql/expr"
)

// dropDependentKeys groups by a table's primary key alone where GROUP BY also lists other columns of the same row,
// as in GROUP BY c.id, c.name. Those are then taken from any row of the group, instead of being hashed for each.
func (o *optimizer) dropDependentKeys(root Node) Node {
	each(o, root, func(n *Aggregate) {
		if n.Stage != Whole || n.Sets != nil || len(n.Keys) < 2 {
			return
		}
		ids := o.defines[n][:len(n.Keys)]
		isKey, stays := setOf(ids), make([]bool, len(ids))
		var dependent []int
		for i, id := range ids {
			var primary []int
			if scan := o.columns[id].scan; scan != nil {
				primary = o.determiningKey(scan, n.Input)
			}
			if stays[i] = primary == nil || slices.Contains(primary, id) || !all(primary, isKey); !stays[i] {
				dependent, n.Calls = append(dependent, id), append(n.Calls, anyValue(n.Keys[i]))
			}
		}
		n.Keys, o.defines[n] = keep(n.Keys, stays), slices.Concat(keep(ids, stays), o.defines[n][len(ids):], dependent)
	})
	return root
}

// determiningKey returns the columns whose values settle all of a scan's others in the rows of n, or nil.
// A view's key can be null, and then does not tell its row from the nulls with which an outer join pads.
func (o *optimizer) determiningKey(scan *Scan, n Node) []int {
	key := o.primaryKey(scan)
	if scan.Table.Materialized && !all(key, func(id int) bool { return o.neverNull(n, id) }) {
		return nil
	}
	return key
}

func anyValue(e expr.Expr) Call {
	return Call{Call: aggregate.AnyValue(e.Type()), Text: "anyValue(" + e.String() + ")", Args: []expr.Expr{e}}
}
