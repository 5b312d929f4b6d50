package segment

import (
	"bufio"
	"encoding/binary"
	"io"
	"math"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/schema"
)

const (
	magic       = "GAMAYSEG"
	trailerSize = 16 // the footer's length and checksum, then the magic
)

// Write writes blocks as a segment file, and returns its size. It builds the given indexes, and copies no others.
func Write(w io.Writer, blocks []*Block, indexes ...schema.Index) (int64, error) {
	out := bufio.NewWriterSize(w, 64<<10) // remembers its first error for Flush
	_, _ = out.Write(codec.Header(magic))
	offset, footer := codec.HeaderSize, codec.AppendUint(nil, len(blocks))
	write := func(data []byte) (at int) {
		_, _ = out.Write(data)
		at, offset = offset, offset+len(data)
		return at
	}
	var indexFooter []byte
	for i, b := range blocks {
		b = b.Encode()
		newLayout := i == 0 || !b.layout.Equal(blocks[i-1].layout)
		if footer = codec.AppendBool(codec.AppendUint(footer, b.rows), newLayout); newLayout {
			footer = b.layout.Append(footer)
		}
		for j := range b.chunks {
			c := &b.chunks[j]
			footer = codec.AppendUint(codec.AppendUint(footer, write(c.data)), len(c.data))
			footer = c.stats.Append(codec.AppendUint(footer, c.checksum))
		}
		var err error
		if indexFooter, err = b.buildIndexes(indexFooter, indexes, write); err != nil {
			return 0, err
		}
	}
	footer = append(footer, indexFooter...)
	tail := binary.LittleEndian.AppendUint32(footer, uint32(len(footer)))
	tail = append(binary.LittleEndian.AppendUint32(tail, codec.Checksum(footer)), magic...)
	_, _ = out.Write(tail)
	return int64(offset + len(tail)), out.Flush()
}

// Read returns the blocks of a segment file. They borrow data, which must be 8-aligned, for as long as they are
// used. The path is for errors.
func Read(path string, data []byte) (blocks []*Block, err error) {
	err = bug.Guard(func() (err error) {
		blocks, err = (&file{path: path, data: data}).readFooter()
		return err
	})
	return blocks, err
}

func (f *file) readFooter() ([]*Block, error) {
	path, data := f.path, f.data
	if err := codec.CheckHeader(path, data, magic); err != nil {
		return nil, err
	}
	if err := f.checkEnd(); err != nil {
		return nil, err
	}
	end := len(data) - trailerSize
	start := end - int(binary.LittleEndian.Uint32(data[end:]))
	if start < codec.HeaderSize || codec.Checksum(data[start:end]) != binary.LittleEndian.Uint32(data[end+4:]) {
		return nil, codec.Damage(path, max(start, 0), "its footer fails its checksum")
	}
	r := codec.NewReader(path, data, start, end)
	var blocks []*Block
	var layout *Layout
	for range r.Count() {
		b := &Block{file: f, rows: r.UpTo(column.MaxRows)}
		if r.Bool() {
			layout = ReadLayout(r)
		}
		if layout == nil || len(layout.fields) == 0 || b.rows == 0 {
			r.Fail("a block has no columns or no rows")
			break
		}
		b.locateChunks(r, layout, data[:start])
		blocks = append(blocks, b)
	}
	for _, b := range blocks {
		b.locateIndexes(r, start)
	}
	if r.End(); r.Err() != nil {
		return nil, r.Err()
	}
	return blocks, nil
}

func (b *Block) locateChunks(r *codec.Reader, layout *Layout, data []byte) {
	b.layout, b.chunks = layout, make([]chunk, len(layout.fields))
	for i, f := range layout.fields {
		c := &b.chunks[i]
		c.offset = r.UpTo(len(data))
		c.data = data[c.offset:][:r.UpTo(len(data)-c.offset)]
		c.checksum = uint32(r.UpTo(math.MaxUint32))
		stats, rest, err := column.ReadStats(f.Type, r.Rest())
		if err != nil || stats.Nulls > b.rows || c.offset%8 != 0 {
			r.Fail("the entry of column %q is malformed", f.Name)
			return
		}
		r.Take(len(r.Rest()) - len(rest))
		c.stats = stats
		b.size += len(c.data)
	}
}
