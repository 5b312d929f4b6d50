package upsert

import (
	"errors"

	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/internal/segment"
)

var errForgotten = errors.New("the table has let go of deletes that are over 7 days old, so it cannot tell whether this key was deleted; " +
	"if the rows were read from their source in the last 7 days, push them again with backfill=true&recent=true")

// A MarkerHorizon says which deletes no longer hold anything off.
type MarkerHorizon struct {
	// Offsets has, by origin, the offset below which a partition's messages are old enough.
	Offsets map[uint16]int64
	// Passed is a position that every partition has reached, so that none has an earlier change still to come.
	Passed Position
}

// Outlived returns those of a block's markers that are behind the horizon, or nil for none.
//
// Only a Debezium delete from Kafka can be: whatever follows it in its partition wins anyway. A pushed one has no
// age, and one by deleteRecordColumn competes by value with rows that may come at any time.
func (h *MarkerHorizon) Outlived(block *segment.Block, markers *roaring.Bitmap) (*roaring.Bitmap, error) {
	if len(h.Offsets) == 0 || markers == nil {
		return nil, nil
	}
	stored, err := openVersions(block)
	if err != nil {
		return nil, err
	}
	outlived := roaring.New()
	for _, row := range markers.ToArray() {
		v, at := sourceOf(stored.version[sourceColumn].Int(int(row))), stored.position(int(row))
		limit, streamed := h.Offsets[v.Origin]
		if v.Event && v.Delete && streamed && stored.version[offsetColumn].Int(int(row)) < limit &&
			(!at.Known || h.Passed.Known && at.Compare(h.Passed) <= 0) {
			outlived.Add(row)
		}
	}
	if outlived.IsEmpty() {
		return nil, nil
	}
	return outlived, nil
}
