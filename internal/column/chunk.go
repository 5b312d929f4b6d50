package column

import (
	"github.com/gamay-db/gamay/internal/vector"
)

// MaxRows is the most rows that a block holds: one roaring container, and few enough for 16-bit dictionary codes.
const MaxRows = 1 << 16

// A Chunk is one column of one block.
type Chunk struct {
	typ  vector.Type
	rows int

	// validity is Arrow's bitmap, and nulls its counterpart in a wrapped vector. Both are empty if no row is null,
	// and for a dictionary, whose nulls are entries.
	validity []byte
	nulls    []bool

	ints    *integers // packed values, or a dictionary's codes; nil for a constant
	floats  floats
	dict    *vector.Vector
	offsets []uint32
	data    []byte   // text, its symbols' codes, or compressed pages
	pages   []uint32 // pairs of end row and end in data
	symbols *symbolTable
	starts  *integers // in place of offsets, where there are symbols
	elems   *Chunk
}

// Wrap presents a flat vector as a chunk, without copying it. v must not change afterwards.
func Wrap(v *vector.Vector) *Chunk {
	c := &Chunk{typ: v.Type, rows: v.Len(), nulls: v.Nulls}
	switch v.Type.Class() {
	case vector.IntClass:
		c.ints = plainIntegers(v.Ints)
	case vector.FloatClass:
		c.floats = doubles(v.Floats)
	case vector.TextClass:
		c.offsets, c.data = v.Offsets, v.Data
	case vector.ListClass:
		c.offsets, c.elems = v.Offsets, Wrap(v.Elems)
	}
	return c
}

// Constant returns a chunk whose every row is x.
func Constant(x vector.Value, rows int) *Chunk {
	return &Chunk{typ: x.Type, rows: rows, dict: vector.Of(x.Type, x)}
}

// Type returns the type of the values.
func (c *Chunk) Type() vector.Type { return c.typ }

// Rows returns the number of rows.
func (c *Chunk) Rows() int { return c.rows }

// Dictionary returns the distinct values of a dictionary-coded or constant chunk, else nil.
func (c *Chunk) Dictionary() *vector.Vector { return c.dict }

// IsNull reports whether a row is null.
func (c *Chunk) IsNull(row int) bool {
	switch {
	case c.dict != nil:
		return c.dict.IsNull(c.code(row))
	case len(c.validity) > 0:
		return c.validity[row/8]&(1<<(row%8)) == 0
	}
	return len(c.nulls) > 0 && c.nulls[row]
}

// Int returns a row of a chunk of the integer class.
func (c *Chunk) Int(row int) int64 {
	if c.dict != nil {
		return c.dict.Ints[c.code(row)]
	}
	return c.ints.at(row)
}

// Float returns a row of a chunk of the float class.
func (c *Chunk) Float(row int) float64 {
	if c.dict != nil {
		return c.dict.Floats[c.code(row)]
	}
	return c.floats.at(row)
}

// Bytes returns a row of a chunk of the text class, sharing its memory. The chunk must be of Quick or Keyed effort.
func (c *Chunk) Bytes(row int) []byte {
	switch {
	case c.dict != nil:
		return c.dict.Bytes(c.code(row))
	case c.pages != nil || c.symbols != nil:
		panic("column: Bytes of a compressed chunk")
	}
	return c.data[c.offsets[row]:c.offsets[row+1]]
}

// Decode returns all rows as a flat vector that owns its memory.
func (c *Chunk) Decode() (*vector.Vector, error) {
	v, err := new(Reader).Read(c, Run(0, c.rows))
	if err != nil {
		return nil, err
	}
	return v.Clone(), nil
}

func (c *Chunk) code(row int) int {
	if c.ints == nil {
		return 0
	}
	return int(c.ints.At(row))
}

// offset returns where a row of text starts in data.
func (c *Chunk) offset(row int) uint32 {
	if c.starts != nil {
		return uint32(c.starts.at(row))
	}
	return c.offsets[row]
}
