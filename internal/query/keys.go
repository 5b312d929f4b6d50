package query

import (
	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
)

// Keys returns the only primary keys that a fragment can read, or nil if it has no such list. A key lives in one shard,
// so once each has been [Part.Found], the other shards have nothing to add. A key may be listed twice.
func (f *Fragment) Keys() (keys [][]vector.Value) {
	for _, columns := range f.keyColumns() {
		for row := range columns[0].Len() {
			key := make([]vector.Value, len(columns))
			for i, column := range columns {
				key[i] = column.Value(row)
			}
			keys = append(keys, key)
		}
	}
	return keys
}

// Found returns the places, among its fragment's Keys, of those that the part's shard is known to hold live.
func (p *Part) Found() []int { return p.found }

// keyColumns returns the keys of each scan, if all have some and read the same table.
func (f *Fragment) keyColumns() (all [][]*vector.Vector) {
	if f.roots == nil {
		return [][]*vector.Vector{f.lookup.Key}
	}
	var name string
	for _, n := range f.nodes() {
		if scan, ok := n.(*plan.Scan); ok {
			if scan.Keys == nil || all != nil && scan.Table.Name != name {
				return nil
			}
			all, name = append(all, scan.Keys), scan.Table.Name
		}
	}
	return all
}

// findKeys asks the key index, and not the rows that came out, since a key's row may have failed another condition.
func (p *Part) findKeys(snapshots map[string]*table.Snapshot) error {
	if p.of.roots == nil {
		if len(p.outputs[0].pieces) > 0 {
			p.found = []int{0}
		}
		return nil
	}
	return bug.Guard(func() error {
		place, tables := 0, p.of.Tables()
		for _, columns := range p.of.keyColumns() {
			snapshot := snapshots[tables[0]]
			for row := range columns[0].Len() {
				if _, found, sure := snapshot.Find(columns, row); found && sure {
					p.found = append(p.found, place)
				}
				place++
			}
		}
		return nil
	})
}
