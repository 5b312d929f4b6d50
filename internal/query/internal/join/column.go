package join

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/group"
	"github.com/gamay-db/gamay/internal/vector"
)

// mostEntries bounds a dictionary, as in a stored block. Whoever reads one may compute an expression for all its
// entries, or keep an array as long as it is.
const mostEntries = math.MaxUint16 + 1

// A column is one column of the build side, in one of three forms.
type column struct {
	typ vector.Type

	// Numbers, lists and text with many values are flat.
	flat *vector.Vector
	rows []uint32 // if set, where flat holds each position: moving text would cost more than it saves

	// Other text is coded, so that operators above the join work on small numbers too.
	dict   *vector.Vector
	narrow []uint8
	wide   []uint16

	// A column of one row is repeated ahead of time.
	repeated *vector.Vector
}

// An order is a permutation of the build rows. The row of nulls stays last.
type order struct {
	positions []uint32 // by row
	rows      []uint32 // by position
}

func (t *Table) newColumn(ctx context.Context, typ vector.Type, parts []*vector.Vector, o *order) (c *column, err error) {
	rows := 0
	for _, part := range parts {
		rows += part.Len()
	}
	switch class := typ.Class(); {
	case rows == 1:
		only := parts[slices.IndexFunc(parts, func(v *vector.Vector) bool { return v.Len() == 1 })]
		c = &column{typ: typ, repeated: repeat(only.Clone())}
		return c, t.hold(only.FlatSize() + c.repeated.Size())
	case class == vector.TextClass:
		if c, err := t.newCodedColumn(ctx, typ, parts, rows, o); c != nil || err != nil {
			return c, err
		}
	case class != vector.ListClass && o != nil:
		return t.newOrderedColumn(typ, parts, rows, o)
	}
	if c = (&column{typ: typ}); o != nil {
		c.rows = o.rows
	}
	c.flat, err = t.concatenate(ctx, typ, parts)
	return c, err
}

// concatenate returns the parts as one flat vector, which has Nulls only if a row is null.
func (t *Table) concatenate(ctx context.Context, typ vector.Type, parts []*vector.Vector) (*vector.Vector, error) {
	rows, size := 0, 0
	for _, part := range parts {
		rows, size = rows+part.Len(), size+part.FlatSize()
	}
	if err := t.hold(size); err != nil {
		return nil, err
	}
	all := vector.New(typ)
	switch typ.Class() {
	case vector.IntClass:
		all.Ints = make([]int64, 0, rows)
	case vector.FloatClass:
		all.Floats = make([]float64, 0, rows)
	case vector.TextClass:
		all.Data = make([]byte, 0, min(size-4*rows, math.MaxUint32))
		fallthrough
	default:
		all.Offsets = slices.Grow(all.Offsets, rows)
	}
	for _, part := range parts {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		all.AppendAll(part)
	}
	if !slices.Contains(all.Nulls, true) {
		all.Nulls = nil
	}
	return all, nil
}

func (t *Table) newOrderedColumn(typ vector.Type, parts []*vector.Vector, rows int, o *order) (*column, error) {
	if err := t.hold(9 * rows); err != nil {
		return nil, err
	}
	all, first := &vector.Vector{Type: typ}, 0
	if typ.Class() == vector.IntClass {
		all.Ints = make([]int64, rows)
	} else {
		all.Floats = make([]float64, rows)
	}
	for _, part := range parts {
		positions := o.positions[first:]
		scatter(all.Ints, part.Ints, positions)
		scatter(all.Floats, part.Floats, positions)
		if slices.Contains(part.Nulls, true) {
			if all.Nulls == nil {
				all.Nulls = make([]bool, rows)
			}
			scatter(all.Nulls, part.Nulls, positions)
		}
		first += part.Len()
	}
	return &column{typ: typ, flat: all}, nil
}

func scatter[T any](dst, values []T, positions []uint32) {
	for i, position := range positions[:len(values)] {
		dst[position] = values[i]
	}
}

// newCodedColumn returns nil if the text has too many values.
func (t *Table) newCodedColumn(ctx context.Context, typ vector.Type, parts []*vector.Vector, rows int, o *order) (*column, error) {
	working, err := t.borrow(2 * rows)
	defer working.Release()
	if err != nil {
		return nil, err
	}
	values, codes, first := group.NewValues(typ), make([]uint16, rows), 0
	var ids []uint32
	for _, part := range parts {
		ids = vector.Resize(ids, part.Len())
		if values.Number(part, ids); values.Len() > mostEntries {
			return nil, nil
		}
		if err := cmp.Or(context.Cause(ctx), working.Set(2*rows+values.Size())); err != nil {
			return nil, err
		}
		for i, id := range ids {
			if o == nil {
				codes[first+i] = uint16(id)
			} else {
				codes[o.positions[first+i]] = uint16(id)
			}
		}
		first += len(ids)
	}
	c := &column{typ: typ, dict: values.Vector(), wide: codes}
	if values.Len() <= math.MaxUint8+1 {
		c.narrow, c.wide = make([]uint8, rows), nil
		for i, code := range codes {
			c.narrow[i] = uint8(code)
		}
	}
	working.Release()
	return c, t.hold(len(c.narrow) + 2*len(c.wide) + c.dict.Size())
}

// take returns the rows at some positions, in scratch's memory or its own.
func (c *column) take(positions []uint32, scratch *vector.Vector) *vector.Vector {
	switch {
	case c.repeated != nil:
		return c.repeated.Slice(0, len(positions))
	case c.dict != nil:
		scratch.Type, scratch.Dict, scratch.Codes = c.typ, c.dict, vector.Resize(scratch.Codes, len(positions))
		if c.narrow != nil {
			gatherCodes(scratch.Codes, c.narrow, positions)
		} else {
			gatherCodes(scratch.Codes, c.wide, positions)
		}
		return scratch
	case c.rows != nil:
		scratch.Codes = vector.Gather(scratch.Codes[:0], c.rows, positions) // a flat vector has no other use for it
		positions = scratch.Codes
	}
	return c.flat.Take(positions, scratch)
}

func gatherCodes[T uint8 | uint16](dst []uint32, codes []T, positions []uint32) {
	for i, position := range positions[:len(dst)] {
		dst[i] = uint32(codes[position])
	}
}

// zeros is a batch of row 0, or of code 0. Nothing writes to it.
var zeros = make([]uint32, vector.BatchRows)

// repeat returns a whole batch of a flat vector's one row.
func repeat(one *vector.Vector) *vector.Vector {
	if one.Type.Class() >= vector.TextClass {
		return &vector.Vector{Type: one.Type, Codes: zeros, Dict: one}
	}
	return one.Take(zeros, &vector.Vector{})
}

// widestOf returns the most bytes that copying one row of v takes, if that depends on the row. v may be nil.
func widestOf(v *vector.Vector) int {
	if v == nil || v.Dict != nil || v.Type.Class() < vector.TextClass {
		return 0
	}
	widest := 0
	for i := range v.Len() {
		from, to := v.Offsets[i], v.Offsets[i+1]
		switch {
		case !v.Type.IsList():
			widest = max(widest, int(to-from))
		case v.Elems.Type.Class() == vector.TextClass:
			widest = max(widest, 4*int(to-from)+int(v.Elems.Offsets[to]-v.Elems.Offsets[from]))
		default:
			widest = max(widest, 8*int(to-from))
		}
	}
	return widest
}
