package registry

import (
	"slices"

	"github.com/gamay-db/gamay/internal/cluster/state"
)

// HomesOf returns the members on which all of a materialized view's tables are placed, and which therefore keep it.
func (v *View) HomesOf(view state.View) (members []string) {
	for i, table := range view.Inputs {
		g := v.GenerationOf(table)
		if g == nil || len(g.Shards) > 1 {
			return nil
		} else if i == 0 {
			members = slices.Clone(g.Shards[0].Members)
		}
		members = slices.DeleteFunc(members, func(member string) bool { return !g.Shards[0].Has(member) })
	}
	return members
}

// ReportOn returns what a member says of a materialized view. It is empty while one of the tables does not serve there.
func (v *View) ReportOn(view state.View, member string) state.Report {
	return v.Reports[state.Replica{Shard: view.Shard(), Member: member}]
}
