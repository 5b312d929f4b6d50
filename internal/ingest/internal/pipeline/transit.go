package pipeline

import (
	"maps"
	"slices"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
)

// InTransit returns a test for the keys that were changed to others whose create has not been seen and may still
// come, or nil if there is none. Their markers carry that create's unchanged values.
func InTransit(def *schema.Definition, cursors []table.Cursor) table.KeyTest {
	var partitions []*partition
	for _, c := range cursors {
		if c.Partition >= 0 && c.Next >= 0 {
			partitions = append(partitions, newPartition(c))
		}
	}
	leaving := map[uint64]upsert.Position{}
	for _, p := range partitions {
		maps.Copy(leaving, p.leaving)
	}
	maps.DeleteFunc(leaving, func(_ uint64, at upsert.Position) bool {
		return !slices.ContainsFunc(partitions, func(p *partition) bool { return !p.hasPassed(at) })
	})
	if len(leaving) == 0 {
		return nil
	}
	var hasher sequencer
	return func(columns []*vector.Vector, row int) bool {
		_, found := leaving[hasher.keyAt(def, columns, row).hash]
		return found
	}
}
