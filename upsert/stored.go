package upsert

import (
	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/schema"
	"github.com/gamay-db/gamay/segment"
)

// storedRows are the columns of a block that can settle an upsert, opened so that reading a cell is one step.
type storedRows struct {
	keys    []*column.Chunk
	order   *column.Chunk // nil if the table has no such column
	version [len(versionColumns)]*column.Chunk
}

// openRows gathers those columns through get, which is told their places among Fields.
func openRows(def *schema.Definition, get func(place int, c *schema.Column) (*column.Chunk, error)) (*storedRows, error) {
	var failed error
	open := func(place int, c *schema.Column) *column.Chunk {
		chunk, err := get(place, c)
		if err != nil {
			failed = err
		}
		return chunk
	}
	rows := &storedRows{}
	for _, place := range def.Key {
		rows.keys = append(rows.keys, open(place, &def.Columns[place]))
	}
	if place := orderOf(def).column; place >= 0 {
		rows.order = open(place, &def.Columns[place])
	}
	for i := range versionColumns {
		rows.version[i] = open(len(def.Columns)+i, &versionColumns[i])
	}
	return rows, failed
}

func openBlock(def *schema.Definition, block *segment.Block) (*storedRows, error) {
	return openRows(def, func(_ int, c *schema.Column) (*column.Chunk, error) { return block.Keyed(c) })
}

func openBatch(def *schema.Definition, batch *vector.Batch) *storedRows {
	rows, _ := openRows(def, func(place int, _ *schema.Column) (*column.Chunk, error) {
		return column.Wrap(batch.Columns[place]), nil
	})
	return rows
}

// hasKey reports whether a stored row has the key in row i of keys.
func (s *storedRows) hasKey(row int, keys []*vector.Vector, i int) bool {
	for k, key := range keys {
		if compareCells(key, i, s.keys[k], row) != 0 {
			return false
		}
	}
	return true
}

func (s *storedRows) position(row int) Position {
	p, epoch := sourceOf(s.version[sourceColumn].Int(row)).Position, s.version[epochColumn].Int(row)
	p.Epoch, p.Phase = uint32(epoch>>8), uint8(epoch)
	p.High, p.Low = uint64(s.version[highColumn].Int(row)), uint64(s.version[lowColumn].Int(row))
	return p
}
