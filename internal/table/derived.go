package table

import (
	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Finder looks row i of keys up among the blocks of a derived snapshot, as Snapshot.Find does.
type Finder func(keys []*vector.Vector, i int) (at Place, found, sure bool)

// Derived returns a snapshot of blocks on the heap that no table owns, for queries to read as they would a table's.
// They form one segment. It needs no Release, and find may be nil.
func Derived(def *schema.Definition, blocks []BlockView, find Finder) *Snapshot {
	s, v := &Snapshot{Definition: def, find: find}, &SegmentView{Name: def.Name, Blocks: blocks}
	for _, b := range blocks {
		v.Bytes, v.rows, v.live = v.Bytes+int64(b.Size()), v.rows+b.Rows(), v.live+b.Live
	}
	if s.Rows, v.removed = int64(v.live), v.rows-v.live; len(blocks) > 0 {
		s.Segments = []*SegmentView{v}
	}
	return s
}

// DerivedBlock returns a block for Derived. Its hidden rows, nil for none, are not versions that a query could ask for.
func DerivedBlock(data *segment.Block, hidden *roaring.Bitmap) BlockView {
	return BlockView{Block: data, Hidden: hidden, Live: data.Rows() - count(hidden), removed: hidden}
}
