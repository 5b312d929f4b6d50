package plan

import (
	"slices"

	"github.com/gamay-db/gamay/internal/sql/expr"
)

// markUnread spares a scan from fetching columns that the node above it does not read.
func markUnread(n Node) Node {
	var readers []expr.Expr
	switch n := n.(type) {
	case *Project:
		readers = n.Exprs
	case *Aggregate:
		for _, e := range n.Exprs() {
			readers = append(readers, *e)
		}
	default:
		return n
	}
	scan, ok := (*n.Inputs()[0]).(*Scan)
	if !ok {
		return n
	}
	scan.Unread = slices.Repeat([]bool{true}, len(scan.Columns))
	for _, reader := range readers {
		if reader != nil {
			for _, column := range expr.Refs(reader) {
				scan.Unread[column] = false
			}
		}
	}
	return n
}
