package table

import (
	"context"
	"errors"
	"runtime/debug"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
)

// Found says what Lookup knows of a key.
type Found struct {
	Exists   bool // the key has a version, which may be a delete
	Deleted  bool
	Origin   uint16
	Position upsert.Position
}

// Lookup reads the latest applied version of each key, which queries may not see yet. keys has a vector for each key
// column. The result has def's columns, flat, and a row for each key: of nulls if it does not exist.
func (t *Table) Lookup(def *schema.Definition, keys []*vector.Vector) (rows *vector.Batch, found []Found, err error) {
	if err := t.lockWritable(context.Background()); err != nil {
		return nil, nil, err
	}
	defer t.mu.Unlock()
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // an unreadable page of a file fails this call, not the process
	if t.index == nil || len(keys) != len(t.Definition().Key) {
		return nil, nil, errors.New("a lookup needs the columns of the table's primary key")
	}
	found = make([]Found, keys[0].Len())
	places := make([]upsert.Place, len(found))
	for i := range found {
		at, v, exists, err := t.index.Latest(t.Definition(), keys, i)
		if err != nil {
			return nil, nil, err
		}
		places[i], found[i] = at, Found{Exists: exists, Deleted: v.Delete, Origin: v.Origin, Position: v.Position}
	}
	rows = &vector.Batch{Rows: len(found)}
	var reader column.Reader
	for c := range def.Columns {
		values := vector.New(def.Columns[c].Type)
		for i, at := range places {
			if !found[i].Exists {
				values.AppendNull()
			} else if err := appendStored(values, &reader, t.state.blocks[at.Block].data, &def.Columns[c], column.Run(int(at.Row), int(at.Row)+1)); err != nil {
				return nil, nil, err
			}
		}
		rows.Columns = append(rows.Columns, values)
	}
	return rows, found, nil
}

// appendStored copies rows of one column of a block to dst.
func appendStored(dst *vector.Vector, reader *column.Reader, block *segment.Block, c *schema.Column, rows column.Rows) error {
	chunk, err := block.Column(c)
	if err != nil {
		return err
	}
	values, err := reader.Read(chunk, rows)
	if err == nil {
		dst.AppendAll(values)
	}
	return err
}
