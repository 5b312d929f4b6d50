package segment

import (
	"bytes"
	"slices"
	"sync"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/turn"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Builder is the block that rows are being added to. One goroutine appends; any may read its views.
type Builder struct {
	layout *Layout
	batch  vector.Batch
}

// NewBuilder returns an empty builder. Given the builder before it, it reserves the room that that one came to
// need, which spares a steady stream the copying of growing columns.
func NewBuilder(layout *Layout, previous *Builder) *Builder {
	b := &Builder{layout: layout}
	for i, f := range layout.fields {
		v := vector.New(f.Type)
		if previous != nil && previous.layout.Equal(layout) {
			reserveLike(v, previous.batch.Columns[i])
		}
		b.batch.Columns = append(b.batch.Columns, v)
	}
	return b
}

func reserveLike(v, model *vector.Vector) {
	v.Nulls = slices.Grow(v.Nulls, len(model.Nulls))
	v.Ints = slices.Grow(v.Ints, len(model.Ints))
	v.Floats = slices.Grow(v.Floats, len(model.Floats))
	v.Offsets = slices.Grow(v.Offsets, len(model.Offsets))
	v.Data = slices.Grow(v.Data, len(model.Data)+len(model.Data)/8)
	if v.Elems != nil {
		reserveLike(v.Elems, model.Elems)
	}
}

// Reopen returns a builder that holds a copy of a block's rows.
func Reopen(block *Block) (*Builder, error) {
	b := &Builder{layout: block.layout, batch: vector.Batch{Rows: block.rows}}
	for i := range block.chunks {
		opened, err := block.open(i)
		if err != nil {
			return nil, err
		}
		values, err := opened.Decode()
		if err != nil {
			return nil, err
		}
		b.batch.Columns = append(b.batch.Columns, values)
	}
	return b, nil
}

// Layout returns the fields that Append expects.
func (b *Builder) Layout() *Layout { return b.layout }

// Append copies rows, which have a column for each field.
func (b *Builder) Append(rows *vector.Batch) {
	for i, v := range b.batch.Columns {
		more := rows.Columns[i]
		v.Ints, v.Floats, v.Offsets = doubled(v.Ints, rows.Rows), doubled(v.Floats, rows.Rows), doubled(v.Offsets, rows.Rows)
		if v.Type.Class() == vector.TextClass {
			v.Data = doubled(v.Data, more.FlatSize()-4*rows.Rows)
		}
	}
	b.batch.AppendAll(rows)
}

// doubled makes room in a slice that is in use. Growing by a quarter, as append does, would copy each value five times.
func doubled[T any](s []T, more int) []T {
	if len(s) == 0 || len(s)+more <= cap(s) {
		return s
	}
	return slices.Grow(s, max(len(s), more))
}

// View returns the rows so far, without copying them. Later appends leave it as it is.
func (b *Builder) View() *Block {
	rows := b.batch.Slice(0, b.batch.Rows)
	block := &Block{layout: b.layout, rows: rows.Rows, size: rows.Size(), chunks: make([]chunk, len(rows.Columns))}
	for i, values := range rows.Columns {
		block.chunks[i].plain = values
	}
	return block
}

// scratch holds a chunk while it is encoded, so that the block can keep a copy of the exact size.
var scratch = sync.Pool{New: func() any { return new([]byte) }}

// Encode returns a builder's view in its stored form, on the heap. Any other block is returned as it is.
func (b *Block) Encode() *Block { return b.encode(column.Compact) }

// EncodeThoroughly is Encode for a merge, which has the time to compress short text too.
func (b *Block) EncodeThoroughly() *Block { return b.encode(column.Thorough) }

// MayShrink reports whether EncodeThoroughly might store the same rows in less.
func (b *Block) MayShrink() bool {
	for i, f := range b.layout.fields {
		if !f.Keyed && f.Type.Class() == vector.TextClass && column.MayShrink(b.chunks[i].data) {
			return true
		}
	}
	return false
}

func (b *Block) encode(effort column.Effort) *Block {
	if len(b.chunks) == 0 || b.chunks[0].plain == nil {
		return b
	}
	buffer := scratch.Get().(*[]byte)
	defer scratch.Put(buffer)
	encoded := &Block{layout: b.layout, rows: b.rows, chunks: make([]chunk, len(b.chunks))}
	share := turn.Begin()
	for i, f := range b.layout.fields {
		share.GiveWay()
		plain, c := b.chunks[i].plain, &encoded.chunks[i]
		*buffer = column.Encode((*buffer)[:0], plain, f.effort(effort))
		c.data, c.checksum, c.stats = bytes.Clone(*buffer), codec.Checksum(*buffer), statsOf(plain, *buffer)
		encoded.size += len(c.data)
	}
	return encoded
}

// statsOf takes the bounds of text from its dictionary, if it got one, rather than from every row.
func statsOf(plain *vector.Vector, encoded []byte) column.Stats {
	if plain.Type.Class() == vector.TextClass && column.HasDictionary(encoded) {
		if opened, err := column.Open(encoded); err == nil {
			stats := column.StatsOf(opened.Dictionary())
			stats.Nulls = plain.NullCount()
			return stats
		}
	}
	return column.StatsOf(plain)
}
