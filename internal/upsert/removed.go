package upsert

import "github.com/RoaringBitmap/roaring"

// Forget makes the keys whose latest versions are among some rows of a block as good as unknown.
func (x *Index) Forget(block uint32, rows *roaring.Bitmap) { x.removedOf(block).Or(rows) }

func (x *Index) removedOf(block uint32) *roaring.Bitmap {
	for int(block) >= len(x.removed) {
		x.removed = append(x.removed, nil)
	}
	if x.removed[block] == nil {
		x.removed[block] = roaring.New()
	}
	return x.removed[block]
}

func (x *Index) isRemoved(at Place) bool {
	return int(at.Block) < len(x.removed) && x.removed[at.Block] != nil && x.removed[at.Block].Contains(uint32(at.Row))
}
