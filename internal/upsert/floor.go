package upsert

import (
	"errors"

	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/segment"
)

var errTruncated = errors.New("the table was truncated, which a backfill cannot undo; every row written since comes from the stream")

// isBelow reports whether a version that arrives after a truncate is from before it.
func (v *Version) isBelow(floor Position) bool {
	return !v.Unfloored && floor.Known && v.Position.Known && v.Position.Compare(floor) < 0
}

// Below returns the stored rows of a block that a truncate removes, or nil for none: those before its position and
// those without one, or all if its own is unknown. It reads rows only if the block's statistics straddle it.
func Below(block *segment.Block, floor Position) (*roaring.Bitmap, error) {
	rows := roaring.New()
	least, most := positionBounds(block)
	switch {
	case !floor.Known || most.Compare(floor) < 0:
		rows.AddRange(0, uint64(block.Rows()))
		return rows, nil
	case least.Compare(floor) >= 0 && least != positionOf(0, 0, 0): // which is how no position is stored
		return nil, nil
	}
	stored, err := openVersions(block)
	if err != nil {
		return nil, err
	}
	for row := range block.Rows() {
		if p := stored.position(row); !p.Known || p.Compare(floor) < 0 {
			rows.AddInt(row)
		}
	}
	if rows.IsEmpty() {
		return nil, nil
	}
	return rows, nil
}

// positionBounds returns positions that enclose all of a block's.
func positionBounds(block *segment.Block) (least, most Position) {
	epochFrom, epochTo := unsignedBounds(block.Stats(&versionColumns[epochColumn]))
	highFrom, highTo := unsignedBounds(block.Stats(&versionColumns[highColumn]))
	lowFrom, lowTo := unsignedBounds(block.Stats(&versionColumns[lowColumn]))
	return positionOf(epochFrom, highFrom, lowFrom), positionOf(epochTo, highTo, lowTo)
}

// unsignedBounds returns the bits of the least and the greatest value of a LONG column that holds unsigned numbers.
func unsignedBounds(s column.Stats) (least, most int64) {
	if !s.Bounded || s.Min.Int < 0 && s.Max.Int >= 0 {
		return 0, -1
	}
	return s.Min.Int, s.Max.Int
}
