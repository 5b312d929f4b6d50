package segment

import (
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/index"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/turn"
)

// An indexName tells one index of a block from all others, and from the same one with other options.
type indexName struct {
	field   int
	form    index.Form
	options string
}

// A storedIndex is an index in a file. It has no bytes if it was asked for but could never beat a scan.
type storedIndex struct {
	indexName
	inOrder      bool
	offset, size int
	checksum     uint32

	once   sync.Once
	opened index.Opened
	err    error
}

// nameOf reports false if the block does not store the index's column.
func (b *Block) nameOf(x *schema.Index) (name indexName, ok bool) {
	name.field, ok = b.find(&schema.Column{Name: x.Column, Type: x.Type})
	name.form, name.options = index.FormOf(x)
	return name, ok
}

func (b *Block) storedIndex(field int, form index.Form) *storedIndex {
	for _, stored := range b.indexes {
		if stored.field == field && stored.form == form {
			return stored
		}
	}
	return nil
}

// HasIndexes reports whether the block was written with just these indexes.
func (b *Block) HasIndexes(wanted []schema.Index) bool {
	var names []indexName
	for i := range wanted {
		if name, ok := b.nameOf(&wanted[i]); ok && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return len(names) == len(b.indexes) && !slices.ContainsFunc(b.indexes, func(x *storedIndex) bool { return !slices.Contains(names, x.indexName) })
}

// InOrder reports whether the rows are known to stand in the order of a sorted index.
func (b *Block) InOrder(x *schema.Index) bool {
	name, ok := b.nameOf(x)
	stored := b.storedIndex(name.field, name.form)
	return !ok || stored != nil && stored.inOrder
}

// IndexSize returns the bytes of an index, and whether the block needs no rewriting to get it.
func (b *Block) IndexSize(x *schema.Index) (size int, current bool) {
	name, ok := b.nameOf(x)
	if stored := b.storedIndex(name.field, name.form); ok && stored != nil {
		return stored.size, stored.indexName == name
	}
	return 0, !ok
}

// Index returns a column's index of one form, or the zero value if it has none. Its checksum is verified on first use.
func (b *Block) Index(c *schema.Column, form index.Form) (index.Opened, error) {
	if len(b.indexes) == 0 {
		return index.Opened{}, nil
	}
	field, ok := b.find(c)
	x := b.storedIndex(field, form)
	if !ok || x == nil {
		return index.Opened{}, nil
	}
	return b.openIndex(x)
}

func (b *Block) openIndex(x *storedIndex) (index.Opened, error) {
	if err := b.file.checkEnd(); err != nil || x.size == 0 {
		return index.Opened{}, err
	}
	x.once.Do(func() { x.err = b.file.firstUse(func() error { return b.verifyIndex(x) }) })
	return x.opened, x.err
}

// verifyIndex sets x.opened, if the index is sound.
func (b *Block) verifyIndex(x *storedIndex) error {
	f := b.layout.fields[x.field]
	if codec.Checksum(b.file.data[x.offset:][:x.size]) != x.checksum {
		return codec.Damage(b.file.path, x.offset, "an index of column %q fails its checksum", f.Name)
	}
	r := codec.NewReader(b.file.path, b.file.data, x.offset, x.offset+x.size)
	if opened := index.Open(x.form, r, f.Type, b.rows); r.Err() == nil {
		x.opened = opened
	}
	return r.Err()
}

var lastCacheKey atomic.Uint64

// CacheKey returns the number under which index.Shared keeps what is extracted from the block, until it is collected.
func (b *Block) CacheKey() uint64 {
	if b.cacheKey.Load() == 0 && b.cacheKey.CompareAndSwap(0, lastCacheKey.Add(1)) {
		runtime.AddCleanup(b, index.Shared.Forget, b.cacheKey.Load())
	}
	return b.cacheKey.Load()
}

// buildIndexes hands write the bytes of each index, and appends their entries in the footer. write returns an offset.
func (b *Block) buildIndexes(footer []byte, wanted []schema.Index, write func([]byte) int) ([]byte, error) {
	var names []indexName
	var entries []byte
	share := turn.Begin()
	for i := range wanted {
		share.GiveWay()
		name, ok := b.nameOf(&wanted[i])
		if !ok || slices.Contains(names, name) {
			continue
		}
		opened, err := b.open(name.field)
		if err != nil {
			return nil, err
		}
		built, err := index.Build(&wanted[i], opened, len(b.chunks[name.field].data))
		if err != nil {
			return nil, err
		}
		names = append(names, name)
		entries = codec.AppendBytes(codec.AppendUint(codec.AppendUint(entries, name.field), name.form), name.options)
		entries = codec.AppendUint(codec.AppendBool(entries, built.InOrder), write(built.Data))
		entries = codec.AppendUint(codec.AppendUint(entries, len(built.Data)), codec.Checksum(built.Data))
	}
	return append(codec.AppendUint(footer, len(names)), entries...), nil
}

// locateIndexes reads the entries of indexes that lie before end.
func (b *Block) locateIndexes(r *codec.Reader, end int) {
	for range r.Count() {
		x := &storedIndex{}
		x.field, x.form, x.options = r.UpTo(len(b.chunks)-1), index.Form(r.UpTo(math.MaxUint8)), r.Text()
		x.inOrder, x.offset = r.Bool(), r.UpTo(end)
		x.size, x.checksum = r.UpTo(end-x.offset), uint32(r.UpTo(math.MaxUint32))
		if x.offset%8 != 0 || !x.form.IsKnown() {
			r.Fail("the entry of an index is malformed")
		}
		b.indexes = append(b.indexes, x)
	}
}
