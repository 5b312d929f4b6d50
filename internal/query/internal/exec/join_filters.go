package exec

import (
	"context"
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/join"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/query/internal/scan"
	"github.com/gamay-db/gamay/internal/sql/expr"
)

// An origin is a column of a scan.
type origin struct {
	scan   *plan.Scan
	column int
	remote bool // the scan runs on another server
}

// filterScans tells the scans of a join's probe side which keys its table has. They have not started yet.
func (r *Run) filterScans(ctx context.Context, table *join.Table) error {
	joinNumber := len(r.toSend)
	return table.Sieves(ctx, func(column int, describe func(int64) (*scan.Sieve, error)) error {
		origins, rows := originsOf(table.ProbeInput, column), int64(0)
		if len(origins) == 0 {
			return nil
		}
		for _, o := range origins {
			if o.remote {
				rows = max(rows, join.WorthSieving(mostSentKeys))
			} else {
				rows += r.Snapshots[o.scan.Table.Name].Rows
			}
		}
		sieve, err := describe(rows)
		if sieve == nil || err != nil {
			return err
		}
		for _, o := range origins {
			if o.remote {
				r.want(o, sieve, joinNumber)
			} else {
				r.filters[o.scan] = append(r.filters[o.scan], scan.JoinFilter{Sieve: sieve, Column: o.column})
			}
		}
		return nil
	})
}

// originsOf returns the scanned columns that a node's column is a copy of, such that leaving out the rows with some
// value there takes away only the node's rows with that value, and changes no other.
func originsOf(n plan.Node, column int) (origins []origin) {
	switch n := n.(type) {
	case *plan.Scan:
		return []origin{{scan: n, column: column}}
	case *plan.Gather:
		if n.Routed {
			origins = originsOf(n.Input, column)
		}
		for i := range origins {
			origins[i].remote = true
		}
	case *plan.Filter:
		return originsOf(n.Input, column)
	case *plan.Project:
		return originsOfExpr(n.Input, n.Exprs[column])
	case *plan.Union:
		for _, operand := range n.Operands {
			origins = append(origins, originsOf(operand, column)...)
		}
	case *plan.Aggregate:
		if column >= len(n.Keys) || n.Sets != nil {
			return nil
		} else if n.Stage == plan.Final {
			return originsOf(n.Input, column)
		}
		return originsOfExpr(n.Input, n.Keys[column])
	case *plan.Window:
		if slices.Contains(n.PartitionBy, column) {
			return originsOf(n.Input, column)
		}
	case *plan.Unnest:
		if column < len(n.Input.Types()) {
			return originsOf(n.Input, column)
		}
	case *plan.Join:
		return originsInJoin(n, column)
	}
	return origins
}

func originsOfExpr(input plan.Node, e expr.Expr) []origin {
	if ref, ok := e.(*expr.Ref); ok {
		return originsOf(input, ref.Index)
	}
	return nil
}

// originsInJoin does not follow a side that the join pads with nulls: a row less there can be a padded row more.
func originsInJoin(n *plan.Join, column int) []origin {
	if n.Output != nil {
		column = n.Output[column]
	}
	switch left := len(n.Left.Types()); {
	case column < left && n.Kind != plan.Right && n.Kind != plan.Full:
		return originsOf(n.Left, column)
	case column >= left && n.Nearest == nil && (n.Kind == plan.Inner || n.Kind == plan.Right):
		return originsOf(n.Right, column-left)
	}
	return nil
}
