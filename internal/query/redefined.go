package query

import (
	"errors"
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/table"
)

// ErrUnfit is in the error of a server that cannot take part in a query as it was planned, though another may:
// it has another release, or another definition of a table.
var ErrUnfit = errors.New("the server does not fit the plan")

// unfit is an error that is also ErrUnfit.
type unfit struct{ error }

func (e unfit) Unwrap() []error { return []error{e.error, ErrUnfit} }

func redefined(what string) error {
	return unfit{&sql.Error{Code: sql.Runtime, Msg: what + " changed while the query was being planned", Hint: "run the query again"}}
}

// checkKeys fails if a table was dropped and made again, with another primary key or none, after it was planned for.
// A plan relies on the key wherever it leaves out a join, a group key or a test for nulls.
func checkKeys(root plan.Node, snapshots map[string]*table.Snapshot) (err error) {
	plan.WalkFragment(root, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok && !keepsKey(scan.Table, snapshots[scan.Table.Name].Definition) {
			what := "the primary key of table "
			if scan.Table.Materialized {
				what = "the materialized view "
			}
			err = redefined(what + scan.Table.Name)
		}
	})
	return err
}

// keepsKey also holds a materialized view to its columns, which have no defaults to stand in for one that has gone.
func keepsKey(planned, now *schema.Definition) bool {
	alike := func(a, b schema.Column) bool { return a.Name == b.Name && a.Type == b.Type }
	if planned.Materialized && planned != now && !slices.EqualFunc(planned.Columns, now.Columns, alike) {
		return false
	}
	return planned.Upsert == nil || now.Upsert != nil && slices.EqualFunc(planned.Key, now.Key, func(i, j int) bool {
		return planned.Columns[i].Name == now.Columns[j].Name && planned.Columns[i].Type == now.Columns[j].Type
	})
}

// checkColumns fails if a server holds a column under another type than the broker knows, for its values would read
// as missing. A column that the server lacks is no failure: its rows are from before the column, and read as such.
func (f *Fragment) checkColumns(snapshots map[string]*table.Snapshot) (err error) {
	check := func(table string, planned *schema.Column) {
		if slices.ContainsFunc(snapshots[table].Definition.Columns, func(c schema.Column) bool { return c.Name == planned.Name && c.Type != planned.Type }) {
			err = redefined("the type of column " + planned.Name + " of table " + table)
		}
	}
	if f.roots == nil {
		for _, column := range f.lookup.Columns {
			check(f.lookup.Table.Name, column)
		}
	}
	for _, n := range f.nodes() {
		if scan, ok := n.(*plan.Scan); ok {
			for _, column := range scan.Columns {
				if extraction := scan.Extracted[column]; extraction != nil {
					column = extraction.Document
				}
				check(scan.Table.Name, column)
			}
		}
	}
	return err
}
