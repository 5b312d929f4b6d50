package upsert

import (
	"slices"

	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/vector"
)

// RowsOfKey returns the rows of an upsert table's block that have a key, hidden or not, in order. The index cannot
// tell, since it knows only a key's latest version. key has a vector of one value for each key column.
func RowsOfKey(def *schema.Definition, block *segment.Block, key []*vector.Vector) ([]uint32, error) {
	for k, place := range def.Key {
		value, stats := key[k].Value(0), block.Stats(&def.Columns[place])
		if stats.Bounded && (value.Compare(stats.Min) < 0 || value.Compare(stats.Max) > 0) {
			return nil, nil
		}
	}
	mask := column.NewMask(nil, block.Rows())
	chunks := make([]*column.Chunk, len(key))
	for k, place := range def.Key {
		var err error
		if chunks[k], err = block.Keyed(&def.Columns[place]); err != nil {
			return nil, err
		}
		if chunks[k].Type().Class() == vector.IntClass && chunks[k].Dictionary() == nil {
			chunks[k].KeepInts(mask, key[k].Ints[0], key[k].Ints[0])
		}
	}
	rows := mask.Picks(nil, 0)
	for k, chunk := range chunks {
		rows = slices.DeleteFunc(rows, func(row uint32) bool { return compareCells(key[k], 0, chunk, int(row)) != 0 })
	}
	return rows, nil
}

// VersionOf returns what an upsert table's block stores of a row's version.
func VersionOf(block *segment.Block, row int) (Version, error) {
	stored, err := openVersions(block)
	if err != nil {
		return Version{}, err
	}
	v := sourceOf(stored.version[sourceColumn].Int(row))
	v.Offset, v.Position = stored.version[offsetColumn].Int(row), stored.position(row)
	return v, nil
}

// CountPushed returns how many rows of an upsert table's block came from no partition. hidden, which may be nil,
// holds the rows to leave out.
func CountPushed(block *segment.Block, hidden *roaring.Bitmap) (pushed int, err error) {
	c := &versionColumns[sourceColumn]
	if stats := block.Stats(c); stats.Bounded && sourceOf(stats.Min.Int).Origin > 0 {
		return 0, nil
	}
	sources, err := block.Column(c)
	if err != nil {
		return 0, err
	}
	for row := range block.Rows() {
		if sourceOf(sources.Int(row)).Origin == 0 && (hidden == nil || !hidden.ContainsInt(row)) {
			pushed++
		}
	}
	return pushed, nil
}
