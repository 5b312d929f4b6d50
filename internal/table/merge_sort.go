package table

import (
	"cmp"
	"context"
	"slices"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/index"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
)

// An origin is a row that a merge keeps: its place among some sources, and in that source.
type origin uint32

func (o origin) split() (source, row int) { return int(o / column.MaxRows), int(o % column.MaxRows) }

// mostSorted is how many blocks an origin can tell apart.
const mostSorted = 1 << 16

// unindexed reports whether writing a sealed segment again would change its indexes, or put its rows in order.
func (v *SegmentView) unindexed(def *schema.Definition) bool {
	by := def.SortedBy()
	return slices.ContainsFunc(v.Blocks, func(b BlockView) bool {
		return !b.HasIndexes(def.Indexes) || by != nil && b.Live > 0 && !b.InOrder(by)
	})
}

// copySorted copies the live rows in the order of a column. Blocks that lack some column are sorted among themselves.
func (c *copier) copySorted(ctx context.Context, by *schema.Index) error {
	for rest := c.from; len(rest) > 0; {
		layout, n := c.layoutOf(rest[0].data), 1
		for n < min(len(rest), mostSorted) && c.layoutOf(rest[n].data).Equal(layout) {
			n++
		}
		sources := rest[:n]
		origins, err := sortLiveRows(sources, c.columnOf(segment.Field{Name: by.Column, Type: by.Type}))
		if err != nil {
			return err
		}
		// A source's length is a number of rows that is known to fit in memory, however wide they are.
		longest := slices.MaxFunc(sources, func(a, b *mergeSource) int { return cmp.Compare(a.rows, b.rows) })
		for piece := range slices.Chunk(origins, longest.rows) {
			if err := c.copyPiece(sources, layout, piece); err != nil {
				return err
			}
			if c.pace.rest(ctx); ctx.Err() != nil {
				return ctx.Err()
			}
		}
		c.endBlock()
		rest = rest[n:]
	}
	return nil
}

func sortLiveRows(sources []*mergeSource, by *schema.Column) ([]origin, error) {
	var origins []origin
	var reader column.Reader
	keys := vector.New(by.Type)
	for i, source := range sources {
		live := source.live()
		if live == nil {
			continue
		}
		rows := live.ToArray()
		if err := appendStored(keys, &reader, source.data, by, column.Pick(rows)); err != nil {
			return nil, err
		}
		for _, row := range rows {
			origins = append(origins, origin(i)*column.MaxRows+origin(row))
		}
		source.to = make([]upsert.Destination, source.rows)
	}
	return vector.Gather(nil, origins, index.Order(keys)), nil
}

// copyPiece reads some rows source by source, so that no page is decompressed twice, and adds them in their own order.
func (c *copier) copyPiece(sources []*mergeSource, layout *segment.Layout, piece []origin) error {
	stored := slices.Sorted(slices.Values(piece))
	read := &vector.Batch{Rows: len(piece)}
	for _, f := range layout.Fields() {
		read.Columns = append(read.Columns, vector.New(f.Type))
	}
	var rows []uint32
	for i, o := range stored {
		source, row := o.split()
		if rows = append(rows, uint32(row)); i+1 < len(stored) && stored[i+1]/column.MaxRows == o/column.MaxRows {
			continue
		}
		for j, f := range layout.Fields() {
			if err := appendStored(read.Columns[j], &c.readers[j], sources[source].data, c.columnOf(f), column.Pick(rows)); err != nil {
				return err
			}
		}
		rows = rows[:0]
	}
	for len(piece) > 0 {
		n := c.fitting(len(piece))
		c.addSorted(sources, layout, read, stored, piece[:n])
		piece = piece[n:]
	}
	return nil
}

// addSorted adds the next rows of a batch that has the rows of stored.
func (c *copier) addSorted(sources []*mergeSource, layout *segment.Layout, read *vector.Batch, stored, next []origin) {
	places := make([]uint32, len(next))
	for i, o := range next {
		place, _ := slices.BinarySearch(stored, o)
		source, row := o.split()
		places[i], sources[source].to[row] = uint32(place), c.destination(i)
	}
	batch := &vector.Batch{}
	for _, values := range read.Columns {
		batch.Columns = append(batch.Columns, vector.New(values.Type))
	}
	batch.AppendRows(read, places)
	c.append(layout, batch, batch.Size())
}
