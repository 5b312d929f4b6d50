package segment

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Block is at most column.MaxRows rows, column by column. It never changes, and is safe for concurrent use.
type Block struct {
	layout *Layout
	rows   int
	size   int
	file   *file // that the chunks lie in; nil on the heap
	chunks []chunk
	void   []string // the stored columns that read as absent

	indexes []*storedIndex

	absent   sync.Map // absentColumn to *column.Chunk
	cacheKey atomic.Uint64
}

// A chunk is one column of a block: either plain, or encoded in data.
type chunk struct {
	plain *vector.Vector

	data     []byte
	offset   int // in the file
	checksum uint32
	stats    column.Stats

	once   sync.Once
	opened *column.Chunk
	err    error
}

// An absentColumn is a column that the block predates, with the value that it reads as.
type absentColumn struct {
	name, value string
	typ         vector.Type
	null        bool
}

// Rows returns the number of rows, hidden ones included.
func (b *Block) Rows() int { return b.rows }

// Size returns the bytes that the columns occupy.
func (b *Block) Size() int { return b.size }

// Column returns a column by its name and type, the same pointer each time. Its checksum is verified on first use.
// A column that the block predates reads as null, or as its default if it is not nullable.
func (b *Block) Column(c *schema.Column) (*column.Chunk, error) {
	if i, ok := b.find(c); ok {
		return b.open(i)
	}
	value := Absent(c)
	key := absentColumn{name: c.Name, value: value.String(), typ: c.Type, null: value.Null}
	constant, ok := b.absent.Load(key)
	if !ok {
		constant, _ = b.absent.LoadOrStore(key, column.Constant(value, b.rows))
	}
	return constant.(*column.Chunk), nil
}

// Keyed is Column for a caller that reads single rows. Text that was not stored for that is decoded on each call.
func (b *Block) Keyed(c *schema.Column) (*column.Chunk, error) {
	opened, err := b.Column(c)
	i, stored := b.find(c)
	if err != nil || !stored || b.layout.fields[i].Keyed || c.Type.Class() != vector.TextClass {
		return opened, err
	}
	values, err := opened.Decode()
	if err != nil {
		return nil, err
	}
	return column.Wrap(values), nil
}

// Stats summarises a column without opening it. The rows of a builder's view have no bounds.
func (b *Block) Stats(c *schema.Column) column.Stats {
	i, ok := b.find(c)
	if !ok {
		stats := column.StatsOf(vector.Of(c.Type, Absent(c)))
		stats.Nulls *= b.rows
		return stats
	}
	if plain := b.chunks[i].plain; plain != nil {
		return column.Stats{Nulls: plain.NullCount()}
	}
	return b.chunks[i].stats
}

// Has reports whether the block stores a column.
func (b *Block) Has(c *schema.Column) bool {
	_, ok := b.find(c)
	return ok
}

// StoredFields returns every column that the block has bytes of, void ones too. The result is read-only.
func (b *Block) StoredFields() []Field { return b.layout.fields }

// Without returns the same rows, in which the named columns read as if the block predated them.
func (b *Block) Without(names []string) *Block {
	return &Block{layout: b.layout, rows: b.rows, size: b.size, file: b.file, chunks: b.chunks, indexes: b.indexes, void: names}
}

func (b *Block) find(c *schema.Column) (int, bool) {
	i, ok := b.layout.Find(c.Name, c.Type)
	return i, ok && !slices.Contains(b.void, c.Name)
}

// Absent returns what a column holds in the rows that were written without it.
func Absent(c *schema.Column) vector.Value {
	if c.Nullable {
		return vector.NullValue(c.Type)
	}
	value := c.Default
	value.Type = c.Type
	return value
}

func (b *Block) open(i int) (*column.Chunk, error) {
	if err := b.file.checkEnd(); err != nil {
		return nil, err
	}
	c := &b.chunks[i]
	c.once.Do(func() { c.err = b.file.firstUse(func() error { return b.verify(c, b.layout.fields[i]) }) })
	return c.opened, c.err
}

// verify sets c.opened, if the chunk is sound.
func (b *Block) verify(c *chunk, f Field) (err error) {
	switch {
	case c.plain != nil:
		c.opened = column.Wrap(c.plain)
		return nil
	case b.file == nil:
		c.opened, err = column.Open(c.data)
		return err
	case codec.Checksum(c.data) != c.checksum:
		return codec.Damage(b.file.path, c.offset, "column %q fails its checksum", f.Name)
	}
	opened, err := column.Open(c.data)
	if err != nil || opened.Type() != f.Type || opened.Rows() != b.rows {
		return codec.Damage(b.file.path, c.offset, "column %q is malformed", f.Name)
	}
	c.opened = opened
	return nil
}
