package query

import (
	"slices"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/query/internal/plan"
	"github.com/gamay-db/gamay/schema"
)

// checkKeys fails if a table was dropped and made again, with another primary key or none, after it was planned for.
// A plan relies on the key wherever it leaves out a join, a group key or a test for nulls.
func checkKeys(root plan.Node, snapshots map[string]*table.Snapshot) (err error) {
	plan.Walk(root, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok && !keepsKey(scan.Table, snapshots[scan.Table.Name].Definition) {
			err = &sql.Error{
				Code: sql.Runtime, Hint: "run the query again",
				Msg: "the primary key of table " + scan.Table.Name + " changed while the query was being planned",
			}
		}
	})
	return err
}

func keepsKey(planned, now *schema.Definition) bool {
	return planned.Upsert == nil || now.Upsert != nil && slices.EqualFunc(planned.Key, now.Key, func(i, j int) bool {
		return planned.Columns[i].Name == now.Columns[j].Name && planned.Columns[i].Type == now.Columns[j].Type
	})
}
