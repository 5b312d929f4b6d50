package column

import (
	"github.com/gamay-db/gamay/internal/vector"
)

// Rows are the rows of a chunk that a read is for: a run, or a list in rising order.
type Rows struct {
	from, count int
	picks       []uint32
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

	elemReader *Reader
	elemPicks  []uint32
}

// Read returns rows of c, dictionary-coded if c is. The result is read-only, and lent until the next call.
func (r *Reader) Read(c *Chunk, rows Rows) (*vector.Vector, error) {
	r.view = vector.Vector{Type: c.typ, Nulls: r.readNulls(c, rows)}
	switch {
	case c.dict != nil:
		r.owned.Codes = vector.Resize(r.owned.Codes, rows.count)
		if c.ints == nil {
			clear(r.owned.Codes)
		} else {
			c.ints.codes(r.owned.Codes, rows)
		}
		r.view.Codes, r.view.Dict = r.owned.Codes, c.dict
	case c.ints != nil:
		r.view.Ints = c.ints.values64(&r.owned.Ints, rows)
	case c.floats != nil:
		r.view.Floats = c.floats.values64(&r.owned.Floats, rows)
	case c.elems != nil:
		return &r.view, r.readLists(c, rows)
	case c.pages != nil || rows.picks != nil:
		return &r.view, r.copyText(c, rows)
	default:
		r.view.Offsets, r.view.Data = c.offsets[rows.from:rows.from+rows.count+1], c.data
	}
	return &r.view, nil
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
	r.nulls = vector.Resize(r.nulls, rows.count)
	nulls, validity := r.nulls, c.validity
	if rows.picks == nil {
		for i := range nulls {
			row := uint(rows.from + i)
			nulls[i] = validity[row/8]&(1<<(row%8)) == 0
		}
		return nulls
	}
	for i, row := range rows.picks[:len(nulls)] {
		nulls[i] = validity[row/8]&(1<<(row%8)) == 0
	}
	return nulls
}

func (r *Reader) copyText(c *Chunk, rows Rows) error {
	offsets, data := vector.Resize(r.owned.Offsets, rows.count+1), r.owned.Data[:0]
	offsets[0] = 0
	for i := range rows.count {
		if row := rows.At(i); c.pages == nil {
			data = append(data, c.data[c.offsets[row]:c.offsets[row+1]]...)
		} else {
			value, err := r.page.value(c, row)
			if err != nil {
				return err
			}
			data = append(data, value...)
		}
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
