package order

import (
	"math"
	"slices"

	"github.com/gamay-db/gamay/internal/vector"
)

const (
	// RunRows is how many rows should become a run: they are rearranged within the cache, and each bucket still gets
	// several cache lines of each column.
	RunRows = 1 << 16
	// RunBytes is the size at which fewer should.
	RunBytes = 8 << 20

	bucketBits = 9
	buckets    = 1 << bucketBits
)

// A Run is some rows that a core has kept, bucket after bucket.
type Run struct {
	// Order places the run among the others, as the order of the piece that its rows came in.
	Order int

	rows    int
	columns []keptColumn
	starts  []uint32 // where each bucket begins, and the last ends; nil if all rows are in the first
}

// A keptColumn holds integers that lie close together in half the space. Memory that a query touches for the first
// time costs more than the work that is done on it.
type keptColumn struct {
	vector.Vector
	least  int64
	excess []uint32 // over least; if set, it stands for Ints
}

// Size returns the bytes that the run holds.
func (r *Run) Size() int {
	size := 4 * len(r.starts)
	for i := range r.columns {
		size += r.columns[i].Size() + 4*len(r.columns[i].excess) + columnOverhead
	}
	return size
}

const columnOverhead = 200

// Fill makes the run a copy of a batch of flat columns, laid out as the router says. Without one, all rows go to the
// first bucket. It reuses the run's memory.
func (r *Run) Fill(b *vector.Batch, router *Router) {
	r.rows, r.starts = b.Rows, nil
	var rows []uint32
	if router != nil {
		rows, r.starts = router.route(b)
	}
	if r.columns == nil {
		r.columns = make([]keptColumn, len(b.Columns))
	}
	for i, v := range b.Columns {
		r.columns[i].fill(v, rows)
	}
}

// fill copies the given rows, or all of them.
func (c *keptColumn) fill(v *vector.Vector, rows []uint32) {
	c.Reset(v.Type)
	if v.Type.Class() == vector.IntClass && c.fillNarrow(v, rows) {
		return
	}
	if c.excess = nil; v.Type.Class() == vector.TextClass {
		c.Data = slices.Grow(c.Data, len(v.Data))
	}
	if rows == nil {
		c.AppendAll(v)
	} else {
		c.AppendRows(v, rows)
	}
}

func (c *keptColumn) fillNarrow(v *vector.Vector, rows []uint32) bool {
	ints, least, most := v.Ints, int64(math.MaxInt64), int64(math.MinInt64)
	for _, x := range ints {
		least, most = min(least, x), max(most, x)
	}
	if uint64(most-least) > math.MaxUint32 {
		return false
	}
	c.least, c.excess = least, vector.Resize(c.excess, len(ints))
	if rows == nil {
		excess := c.excess[:len(ints)]
		for i, x := range ints {
			excess[i] = uint32(x - least)
		}
		c.Nulls = append(c.Nulls, v.Nulls...)
		return true
	}
	excess := c.excess[:len(rows)]
	for i, row := range rows {
		excess[i] = uint32(ints[row] - least)
	}
	if len(v.Nulls) > 0 {
		c.Nulls = vector.Gather(c.Nulls, v.Nulls, rows)
	}
	return true
}

// span returns the rows that buckets from:to hold.
func (r *Run) span(from, to int) (int, int) {
	switch {
	case r.starts != nil:
		return int(r.starts[from]), int(r.starts[to])
	case from == 0:
		return 0, r.rows
	}
	return 0, 0
}

// appendTo copies rows from:to to the end of b.
func (r *Run) appendTo(b *vector.Batch, from, to int) {
	for i, v := range b.Columns {
		c := &r.columns[i]
		if c.excess == nil {
			v.AppendRange(&c.Vector, from, to)
			continue
		}
		v.Ints = slices.Grow(v.Ints, to-from)[:b.Rows+to-from]
		excess, least := c.excess[from:to], c.least
		ints := v.Ints[b.Rows:][:len(excess)]
		for j, x := range excess {
			ints[j] = least + int64(x)
		}
		if len(c.Nulls) > 0 {
			v.Nulls = append(append(v.Nulls, make([]bool, b.Rows-len(v.Nulls))...), c.Nulls[from:to]...)
		} else if len(v.Nulls) > 0 {
			v.Nulls = append(v.Nulls, make([]bool, to-from)...)
		}
	}
	b.Rows += to - from
}

// Reroute lays a run out anew, in the memory that it has.
func (r *Run) Reroute(router *Router, scratch *vector.Batch) {
	Empty(scratch, r.rows)
	r.appendTo(scratch, 0, r.rows)
	r.Fill(scratch, router)
}

// Empty is Reset for a batch that is about to take so many rows.
func Empty(b *vector.Batch, room int) {
	b.Reset()
	for _, v := range b.Columns {
		switch v.Type.Class() {
		case vector.IntClass:
			v.Ints = slices.Grow(v.Ints, room)
		case vector.FloatClass:
			v.Floats = slices.Grow(v.Floats, room)
		default:
			v.Offsets = slices.Grow(v.Offsets, room)
		}
	}
}
