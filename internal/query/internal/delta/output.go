package delta

import (
	"slices"

	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
)

// The limits of a block. They are variables so that tests can close and compact blocks with few rows.
var (
	blockRows  = column.MaxRows
	blockBytes = 16 << 20
	// Up to so many dead rows, and bytes of them, are left in the open block, however few live ones it has.
	spareRows  = 1024
	spareBytes = 1 << 20
)

// An output stores the answer. A row is known by a handle of the caller's choosing. New rows go to the end of the open
// block and old ones are hidden, so a round costs what it changes, and what was published never changes.
type output struct {
	def     *schema.Definition
	columns []*schema.Column
	layout  *segment.Layout

	blocks []*block        // nil where one was compacted away
	open   *block          // nil until a row needs one
	places []place         // by handle
	latest *table.Snapshot // nil if there have been changes since

	key     []byte
	keys    []*vector.Vector
	hashes  []uint32
	readers []column.Reader
}

// A place is a row of a block. The zero value is nowhere.
type place struct{ blockPlusOne, row uint32 }

type block struct {
	slot    uint32
	builder *segment.Builder // nil once the block is closed
	data    *segment.Block
	handles []uint32  // by row
	index   *keyIndex // of the rows' keys, if the answer has a key
	dead    []uint64  // a bit for each row
	live    int
	hidden  *roaring.Bitmap // dead, as it was last published

	sizes                []uint32 // by row, roughly
	liveBytes, deadBytes int
}

func newOutput(def *schema.Definition) *output {
	o := &output{def: def, readers: make([]column.Reader, len(def.Columns))}
	var fields []segment.Field
	for i, c := range def.Columns {
		// Keyed spares the text compression, which rows that are replaced all the time would not repay.
		o.columns, fields = append(o.columns, &def.Columns[i]), append(fields, segment.Field{Name: c.Name, Type: c.Type, Keyed: !c.Type.IsList()})
	}
	o.layout = segment.NewLayout(fields)
	return o
}

func (o *output) newBatch() *vector.Batch {
	batch := &vector.Batch{}
	for _, c := range o.columns {
		batch.Columns = append(batch.Columns, vector.New(c.Type))
	}
	return batch
}

// put stores rows under handles that have none.
func (o *output) put(handles []uint32, rows *vector.Batch) {
	o.latest, o.places = nil, grown(o.places, int(slices.Max(handles))+1)
	for len(handles) > 0 {
		b := o.openBlock()
		n := min(len(handles), blockRows-len(b.handles))
		some := rows.Slice(0, n)
		for i, handle := range handles[:n] {
			o.places[handle] = place{b.slot + 1, uint32(len(b.handles) + i)}
			size := 0
			for _, v := range some.Columns {
				size += sizeOf(v, i)
			}
			b.sizes, b.liveBytes = append(b.sizes, uint32(size)), b.liveBytes+size
		}
		b.builder.Append(some)
		b.data, b.handles, b.live = b.builder.View(), append(b.handles, handles[:n]...), b.live+n
		if b.index != nil {
			b.index = &keyIndex{hashes: append(b.index.hashes, o.hashKeys(some)...)}
		}
		if len(b.handles) == blockRows || b.data.Size() >= blockBytes {
			b.data, b.builder, o.open = b.data.Encode(), nil, nil
			if b.index != nil {
				b.index.closed = true
			}
		}
		handles, rows = handles[n:], rows.Slice(n, rows.Rows)
	}
}

func sizeOf(v *vector.Vector, i int) int {
	size := 8
	switch v, i = v.At(i); {
	case v.IsNull(i):
	case v.Type.IsList():
		for element := v.Offsets[i]; element < v.Offsets[i+1]; element++ {
			size += sizeOf(v.Elems, int(element))
		}
	case v.Type.Class() == vector.TextClass:
		size += len(v.Bytes(i))
	}
	return size
}

func (o *output) openBlock() *block {
	if o.open == nil {
		slot := slices.Index(o.blocks, nil)
		if slot < 0 {
			slot, o.blocks = len(o.blocks), append(o.blocks, nil)
		}
		o.open = &block{slot: uint32(slot), builder: segment.NewBuilder(o.layout, nil)}
		if o.blocks[slot] = o.open; o.def.Key != nil {
			o.open.index = &keyIndex{}
		}
	}
	return o.open
}

func (o *output) hashKeys(rows *vector.Batch) []uint32 {
	o.keys, o.hashes = o.keys[:0], o.hashes[:0]
	for _, at := range o.def.Key {
		o.keys = append(o.keys, rows.Columns[at])
	}
	for row := range rows.Rows {
		o.key = equal.appendRow(o.key[:0], o.keys, row)
		o.hashes = append(o.hashes, hashOf(o.key))
	}
	return o.hashes
}

// drop hides the row of a handle, if it has one.
func (o *output) drop(handle uint32) {
	if int(handle) >= len(o.places) || o.places[handle] == (place{}) {
		return
	}
	at := o.places[handle]
	b := o.blocks[at.blockPlusOne-1]
	b.dead = grown(b.dead, int(at.row/64)+1)
	b.dead[at.row/64] |= 1 << (at.row % 64)
	size := int(b.sizes[at.row])
	b.live, b.liveBytes, b.deadBytes = b.live-1, b.liveBytes-size, b.deadBytes+size
	o.places[handle], o.latest = place{}, nil
}

// read appends the row of a handle to a batch.
func (o *output) read(dst *vector.Batch, handle uint32) error {
	at := o.places[handle]
	return appendStored(dst, o.blocks[at.blockPlusOne-1].data, o.columns, o.readers, []uint32{at.row})
}

// compact stores anew the live rows of the blocks whose bytes are mostly dead. So each byte that goes pays for one copy.
func (o *output) compact(pace func() error) error {
	defer forget(o.readers)
	if b := o.open; b != nil && b.isWasteful() {
		o.open = nil // first, or the others' rows would be copied twice
		if err := o.move(b, pace); err != nil {
			return err
		}
	}
	for _, b := range o.blocks {
		if b != nil && b.isWasteful() {
			if err := o.move(b, pace); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *block) isWasteful() bool {
	return b.deadBytes > b.liveBytes && (b.builder == nil || len(b.handles)-b.live > spareRows || b.deadBytes > spareBytes)
}

func (o *output) move(b *block, pace func() error) error {
	live := make([]uint32, 0, b.live)
	for row := range uint32(len(b.handles)) {
		if int(row/64) >= len(b.dead) || b.dead[row/64]>>(row%64)&1 == 0 {
			live = append(live, row)
		}
	}
	o.blocks[b.slot], o.latest = nil, nil
	batch := o.newBatch()
	var handles []uint32
	for rows := range slices.Chunk(live, vector.BatchRows) {
		batch.Reset()
		if err := appendStored(batch, b.data, o.columns, o.readers, rows); err != nil {
			return err
		}
		handles = vector.Gather(handles[:0], b.handles, rows)
		o.put(handles, batch)
		if err := pace(); err != nil {
			return err
		}
	}
	return nil
}

// publish returns the answer as it is now.
func (o *output) publish() *table.Snapshot {
	if o.latest != nil {
		return o.latest
	}
	f := &finder{}
	for _, b := range o.blocks {
		if b == nil || b.live == 0 {
			continue
		}
		if dead := uint64(len(b.handles) - b.live); dead > 0 && (b.hidden == nil || b.hidden.GetCardinality() != dead) {
			b.hidden = roaring.FromDense(b.dead, true)
		}
		f.blocks, f.indexes = append(f.blocks, table.DerivedBlock(b.data, b.hidden)), append(f.indexes, b.index)
	}
	var find table.Finder
	for _, at := range o.def.Key {
		f.columns, find = append(f.columns, o.columns[at]), f.find
	}
	o.latest = table.Derived(o.def, f.blocks, find)
	return o.latest
}

func (o *output) Size() int {
	size := 8 * cap(o.places)
	for _, b := range o.blocks {
		if b == nil {
			continue
		}
		if size += b.data.Size() + 4*(cap(b.handles)+cap(b.sizes)) + 16*cap(b.dead); b.index != nil {
			size += 12 * len(b.handles) // with the table that a lookup would make
		}
	}
	return size
}
