package table

import (
	"context"
	"errors"
	"slices"

	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
)

// A copier fills a merge's blocks. It may be given rows in any order, and notes where each one went.
type copier struct {
	*merge
	layout         *segment.Layout // the fields to copy
	markers        bool            // what is being copied are
	builder, model *segment.Builder
	filled         extent // of builder
	readers        []column.Reader
}

// copyRows copies the live rows. The markers follow in blocks of their own, which queries skip whole, and whose
// invented values widen no live block's bounds.
func (g *merge) copyRows(ctx context.Context) error {
	c := &copier{merge: g, layout: g.layout, readers: make([]column.Reader, len(g.layout.Fields()))}
	if err := c.copyLive(ctx); err != nil {
		return err
	}
	c.endBlock()
	if err := c.copyMarkers(ctx); err != nil {
		return err
	}
	if c.endBlock(); len(g.written) > upsert.MaxMergedBlocks {
		return errors.New("the merged segment would have too many blocks")
	}
	return nil
}

// copyLive keeps the order of the table, so that what pruned before still does, unless the config names another.
func (c *copier) copyLive(ctx context.Context) error {
	if by := c.Definition().SortedBy(); by != nil {
		return c.copySorted(ctx, by)
	}
	for _, source := range c.from {
		if err := c.copy(ctx, source, source.live()); err != nil {
			return err
		}
	}
	return nil
}

// copy adds some rows of a block, or none for nil.
func (c *copier) copy(ctx context.Context, source *mergeSource, set *roaring.Bitmap) error {
	if set == nil {
		return nil
	}
	if source.to == nil {
		source.to = make([]upsert.Destination, source.rows)
	}
	layout := c.layoutOf(source.data)
	if c.builder != nil && !c.builder.Layout().Equal(layout) {
		c.endBlock()
	}
	for rows := set.ToArray(); len(rows) > 0; {
		n := c.fitting(len(rows))
		if err := c.add(source, layout, rows[:n]); err != nil {
			return err
		}
		rows = rows[n:]
	}
	c.pace.rest(ctx)
	return ctx.Err()
}

// layoutOf returns the fields to copy that a block has. One that it lacks stays absent, and follows its column's default.
func (c *copier) layoutOf(data *segment.Block) *segment.Layout {
	lacks := func(f segment.Field) bool { return !data.Has(&schema.Column{Name: f.Name, Type: f.Type}) }
	fields := c.layout.Fields()
	if present := slices.DeleteFunc(slices.Clone(fields), lacks); len(present) > 0 && len(present) < len(fields) {
		return segment.NewLayout(present)
	}
	return c.layout
}

func (c *copier) add(source *mergeSource, layout *segment.Layout, rows []uint32) error {
	batch, bytes := &vector.Batch{Rows: len(rows)}, 0
	for i, f := range layout.Fields() {
		chunk, err := source.data.Column(c.columnOf(f))
		if err != nil {
			return err
		}
		values, err := c.readers[i].Read(chunk, column.Pick(rows))
		if err != nil {
			return err
		}
		batch.Columns = append(batch.Columns, values)
		bytes += values.FlatSize()
	}
	for i, row := range rows {
		source.to[row] = c.destination(i)
	}
	c.append(layout, batch, bytes)
	return nil
}

// fitting returns how many of some rows the next batch may have.
func (c *copier) fitting(rows int) int {
	return min(rows, vector.BatchRows, c.limits.blockRows-c.filled.rows)
}

// destination returns where row i of the next batch goes.
func (c *copier) destination(i int) upsert.Destination {
	return upsert.DestinationOf(len(c.written), c.filled.rows+i)
}

// append adds a batch that takes so many bytes when flat, and ends the block if that fills it.
func (c *copier) append(layout *segment.Layout, batch *vector.Batch, bytes int) {
	if c.builder == nil {
		c.builder = segment.NewBuilder(layout, c.model)
	}
	c.builder.Append(batch)
	c.filled = c.filled.plus(extent{rows: batch.Rows, bytes: bytes})
	if c.filled.rows == c.limits.blockRows || c.filled.bytes >= c.limits.blockBytesFor(layout) {
		c.endBlock()
	}
}

// columnOf gives a field its default, which matters only for a block that has none of the table's columns left.
func (c *copier) columnOf(f segment.Field) *schema.Column {
	columns := c.Definition().Columns
	if i := slices.IndexFunc(columns, func(c schema.Column) bool { return c.Name == f.Name && c.Type == f.Type }); i >= 0 {
		return &columns[i]
	}
	return &schema.Column{Name: f.Name, Type: f.Type, Nullable: true}
}

func (c *copier) endBlock() {
	if c.builder == nil {
		return
	}
	b := &mergedBlock{data: c.builder.View().EncodeThoroughly()}
	if c.markers {
		all := firstRows(c.filled.rows)
		b.hidden, b.markers = setOf(all), setOf(all)
	}
	c.written = append(c.written, b)
	c.builder, c.model, c.filled = nil, c.builder, extent{}
}
