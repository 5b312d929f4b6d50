package upsert

import (
	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/vector"
)

// storedRows are the columns of a block that can settle an upsert, opened so that reading a cell is one step.
type storedRows struct {
	keys    []*column.Chunk
	order   *column.Chunk                      // nil unless the table has exactly one such column
	version [len(versionColumns)]*column.Chunk // nil in a dedup table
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
	if def.Upsert == nil {
		return rows, failed
	}
	if places := orderOf(def).columns; len(places) == 1 {
		rows.order = open(places[0], &def.Columns[places[0]])
	}
	for i := range versionColumns {
		rows.version[i] = open(len(def.Columns)+i, &versionColumns[i])
	}
	return rows, failed
}

func openBlock(def *schema.Definition, block *segment.Block) (*storedRows, error) {
	return openRows(def, func(_ int, c *schema.Column) (*column.Chunk, error) { return block.Keyed(c) })
}

// openVersions opens nothing but the hidden columns.
func openVersions(block *segment.Block) (stored *storedRows, err error) {
	stored = &storedRows{}
	for i := range versionColumns {
		if stored.version[i], err = block.Column(&versionColumns[i]); err != nil {
			return nil, err
		}
	}
	return stored, nil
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

func (s *storedRows) isBackfill(row int) bool {
	return s.version[sourceColumn].Int(row)&flagBackfill != 0
}

func (s *storedRows) position(row int) Position {
	if s.version[sourceColumn] == nil || s.version[sourceColumn].Int(row)&flagKnown == 0 {
		return Position{}
	}
	return positionOf(s.version[epochColumn].Int(row), s.version[highColumn].Int(row), s.version[lowColumn].Int(row))
}

// open returns an attached block's rows.
func (x *Index) open(def *schema.Definition, number uint32) (*storedRows, error) {
	a := &x.blocks[number]
	if a.def != def {
		rows, err := openBlock(def, a.block)
		if err != nil {
			return nil, err
		}
		a.rows, a.def = rows, def
	} else if a.whole != x.batches {
		if err := a.block.CheckLength(); err != nil { // a key that read as zeros would be stored a second time
			return nil, err
		}
	}
	a.whole = x.batches
	return a.rows, nil
}
