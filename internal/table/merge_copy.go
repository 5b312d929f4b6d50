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
		all := roaring.New()
		all.AddRange(0, uint64(source.rows))
		if err := c.copy(ctx, source, difference(all, source.hidden)); err != nil {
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
		n := min(len(rows), vector.BatchRows, c.limits.blockRows-c.filled.rows)
		if err := c.add(source, layout, rows[:n]); err != nil {
			return err
		}
		if rows = rows[n:]; c.filled.rows == c.limits.blockRows || c.filled.bytes >= c.limits.blockBytesFor(layout) {
			c.endBlock()
		}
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
	batch := &vector.Batch{Rows: len(rows)}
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
		c.filled.bytes += values.FlatSize()
	}
	if c.builder == nil {
		c.builder = segment.NewBuilder(layout, c.model)
	}
	c.builder.Append(batch)
	for i, row := range rows {
		source.to[row] = upsert.DestinationOf(len(c.written), c.filled.rows+i)
	}
	c.filled.rows += len(rows)
	return nil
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
		all := roaring.New()
		all.AddRange(0, uint64(c.filled.rows))
		b.hidden, b.markers = setOf(all), setOf(all)
	}
	c.written = append(c.written, b)
	c.builder, c.model, c.filled = nil, c.builder, extent{}
}
