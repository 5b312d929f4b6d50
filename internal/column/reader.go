package column

import (
	"slices"

	"github.com/gamay-db/gamay/internal/simd"
	"github.com/gamay-db/gamay/internal/vector"
)

// Rows are the rows of a chunk that a read is for: a run, or a list in rising order.
type Rows struct {
	from, count int
	picks       []uint32
	mask        Mask // if set, the picks again, as bits that start at row from
}

// Run returns rows from:to.
func Run(from, to int) Rows { return Rows{from: from, count: to - from} }

// Pick returns the listed rows. It borrows the list.
func Pick(rows []uint32) Rows { return Rows{count: len(rows), picks: rows} }

// Len returns the number of rows.
func (r Rows) Len() int { return r.count }

// At returns the i'th row.
func (r Rows) At(i int) int {
	if r.picks == nil {
		return r.from + i
	}
	return int(r.picks[i])
}

// A Reader fetches rows of chunks as vectors, reusing its buffers. It serves one goroutine.
type Reader struct {
	view  vector.Vector // the result: it points into the chunk where it can, else into owned
	owned vector.Vector
	nulls []bool
	page  pageCache

	narrow []uint32 // packed numbers, on their way
	codes  []byte   // of symbols
	ends   []uint32 // of each symbol's text
	marks  Mask     // the stored bytes at which a search may succeed
	search symbolSearch

	elemReader *Reader
	elemPicks  []uint32
}

// Read returns rows of c, dictionary-coded if c is. The result is read-only, and lent until the next call.
func (r *Reader) Read(c *Chunk, rows Rows) (*vector.Vector, error) {
	r.view = vector.Vector{Type: c.typ, Nulls: r.readNulls(c, rows)}
	switch {
	case c.dict != nil:
		var codes simd.Packed // those of a constant have no bits
		if c.ints != nil {
			codes = c.ints.Packed
		}
		r.owned.Codes = unpack(r.owned.Codes, codes, rows)
		r.view.Codes, r.view.Dict = r.owned.Codes, c.dict
	case c.ints != nil:
		r.view.Ints = r.readInts(c.ints, rows)
	case c.floats != nil:
		r.view.Floats = c.floats.read(r, rows)
	case c.elems != nil:
		return &r.view, r.readLists(c, rows)
	case c.symbols != nil:
		r.readSymbols(c, rows)
	case c.pages != nil:
		return &r.view, r.readPages(c, rows)
	case rows.picks != nil:
		r.owned.Offsets = vector.Resize(r.owned.Offsets, rows.count+1)
		r.owned.Data = gatherText(r.owned.Data, r.owned.Offsets, c.data, c.offsets, rows.picks, 0)
		r.view.Offsets, r.view.Data = r.owned.Offsets, r.owned.Data
	default:
		r.view.Offsets, r.view.Data = c.offsets[rows.from:rows.from+rows.count+1], c.data
	}
	return &r.view, nil
}

// Forget drops what the reader holds of chunks, whose files may then be unmapped, and keeps its own buffers.
func (r *Reader) Forget() {
	r.view, r.page.chunk = vector.Vector{}, nil
	if r.elemReader != nil {
		r.elemReader.Forget()
	}
}

// Size returns roughly the bytes of the reader's buffers.
func (r *Reader) Size() int {
	size := cap(r.owned.Data) + cap(r.page.text) + 8*(cap(r.owned.Ints)+cap(r.owned.Floats)) + 4*(cap(r.owned.Codes)+cap(r.ends)+cap(r.elemPicks))
	if r.elemReader != nil {
		size += r.elemReader.Size()
	}
	return size
}

func (r *Reader) readNulls(c *Chunk, rows Rows) []bool {
	switch {
	case len(c.nulls) > 0 && rows.picks == nil:
		return c.nulls[rows.from : rows.from+rows.count]
	case len(c.nulls) > 0:
		r.nulls = vector.Gather(r.nulls[:0], c.nulls, rows.picks)
		return r.nulls
	case len(c.validity) == 0:
		return nil
	}
	r.nulls = vector.Resize(r.nulls, rows.count+simd.Slack)
	nulls, validity, mask := r.nulls[:rows.count], c.validity, rows.mask
	if rows.picks == nil && rows.from%wordBits == 0 {
		r.marks = NewMask(r.marks, rows.count)
		mask = r.marks
	}
	if len(mask) > 0 {
		simd.SelectClear(r.nulls, validity[rows.from/8:], mask)
		return nulls
	}
	for i := range nulls {
		row := uint(rows.At(i))
		nulls[i] = validity[row/8]&(1<<(row%8)) == 0
	}
	return nulls
}

// gatherText copies some rows of text into scratch's memory, and sets their offsets. starts begins at row first.
func gatherText(scratch []byte, offsets []uint32, data []byte, starts, picks []uint32, first uint32) []byte {
	type short = [32]byte // copying so much whatever the length spares a call and its branches
	out, at := scratch[:cap(scratch)], 0
	offsets[0] = 0
	for i, row := range picks {
		from, to := int(starts[row-first]), int(starts[row-first+1])
		if room := to - from + len(short{}); at+room > len(out) {
			out = slices.Grow(out[:at], room)
			out = out[:cap(out)]
		}
		if to-from <= len(short{}) && from+len(short{}) <= len(data) {
			head, tail := [16]byte(data[from:]), [16]byte(data[from+16:])
			*(*[16]byte)(out[at:]), *(*[16]byte)(out[at+16:]) = head, tail
		} else {
			copy(out[at:], data[from:to])
		}
		at += to - from
		offsets[i+1] = uint32(at)
	}
	return out[:at]
}

func (r *Reader) readPages(c *Chunk, rows Rows) error {
	offsets, data := vector.Resize(r.owned.Offsets, rows.count+1), r.owned.Data[:0]
	offsets[0] = 0
	for i := range rows.count {
		value, err := r.page.value(c, rows.At(i))
		if err != nil {
			return err
		}
		data = append(data, value...)
		offsets[i+1] = uint32(len(data))
	}
	r.owned.Offsets, r.owned.Data = offsets, data
	r.view.Offsets, r.view.Data = offsets, data
	return nil
}

func (r *Reader) readLists(c *Chunk, rows Rows) error {
	if r.elemReader == nil {
		r.elemReader = &Reader{}
	}
	r.owned.Offsets, r.elemPicks = append(r.owned.Offsets[:0], 0), r.elemPicks[:0]
	for i := range rows.count {
		for row, e := rows.At(i), c.offsets[rows.At(i)]; e < c.offsets[row+1]; e++ {
			r.elemPicks = append(r.elemPicks, e)
		}
		r.owned.Offsets = append(r.owned.Offsets, uint32(len(r.elemPicks)))
	}
	elems, err := r.elemReader.Read(c.elems, Pick(r.elemPicks))
	if err != nil {
		return err
	}
	if r.owned.Elems == nil {
		r.owned.Elems = &vector.Vector{}
	}
	r.view.Offsets, r.view.Elems = r.owned.Offsets, elems.Flat(r.owned.Elems)
	return nil
}
