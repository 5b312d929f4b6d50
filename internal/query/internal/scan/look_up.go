package scan

import (
	"cmp"
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
)

// A lookup takes about as long as sieving rowsPerLookup rows. So few keys are always looked up.
const (
	rowsPerLookup = 256
	fewKeys       = 16
	mostKeys      = 1 << 16
)

// joinedKeys returns the primary keys that one join wants from a scan, if it names every key column and they are few.
func joinedKeys(s *plan.Scan, filters []JoinFilter, rows int64) []*vector.Vector {
	if s.Table.Upsert == nil || s.Deletes || s.Replaced {
		return nil
	}
	for _, first := range filters {
		if first.Values == nil || int64(first.Values.Len()) > min(mostKeys, max(fewKeys, rows/rowsPerLookup)) {
			continue
		}
		var keys []*vector.Vector
		for _, place := range s.Table.Key {
			if at := slices.IndexFunc(filters, func(f JoinFilter) bool {
				return f.Join == first.Join && s.Columns[f.Column].Name == s.Table.Columns[place].Name
			}); at >= 0 {
				keys = append(keys, filters[at].Values)
			}
		}
		if len(keys) == len(s.Table.Key) {
			return keys
		}
	}
	return nil
}

// lookUp returns the rows of some primary keys, unless there are none or the index cannot tell.
func lookUp(keys []*vector.Vector, snapshot *table.Snapshot) ([]Block, bool) {
	if keys == nil {
		return nil, false
	}
	var places []table.Place
	for i := range keys[0].Len() {
		at, found, sure := snapshot.Find(keys, i)
		if !sure {
			return nil, false
		}
		if found {
			places = append(places, at)
		}
	}
	slices.SortFunc(places, func(a, b table.Place) int {
		return cmp.Or(cmp.Compare(a.Segment, b.Segment), cmp.Compare(a.Block, b.Block))
	})
	var blocks []Block
	for _, at := range places {
		segment := snapshot.Segments[at.Segment]
		if view := &segment.Blocks[at.Block]; len(blocks) == 0 || blocks[len(blocks)-1].view != view {
			blocks = append(blocks, Block{view: view, segment: segment, Segment: at.Segment})
		}
		last := &blocks[len(blocks)-1]
		last.only = append(last.only, at.Row)
	}
	return blocks, true
}
