package wire

import (
	"math"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// Span codes a place in the statement, which only the broker has the text of.
func (c *Coder) Span(x *sql.Span) {
	c.Int(&x.From)
	c.Int(&x.To)
	c.Check(x.From >= 0, "a span starts before the statement")
}

// Type codes a SQL type.
func (c *Coder) Type(t *vector.Type) {
	Enum(c, t, math.MaxUint8)
	c.Check(t.Elem() <= vector.Variant, "a type is unknown")
}

// Value codes a value of any type.
func (c *Coder) Value(x *vector.Value) {
	c.Type(&x.Type)
	c.Bool(&x.Null)
	switch class := x.Type.Class(); {
	case x.Null:
	case class == vector.IntClass:
		c.Int64(&x.Int)
	case class == vector.FloatClass:
		c.Float(&x.Float)
	case class == vector.TextClass:
		c.Text(&x.Text)
	default:
		c.Nested(func() { List(c, &x.Elems, c.Value) })
	}
}

// Vector codes a column, which is flat once it is read.
func (c *Coder) Vector(v **vector.Vector) {
	if c.Reading() {
		var t vector.Type
		c.Type(&t)
		*v = vector.New(t)
		c.readRows(*v)
	} else {
		c.Type(&(*v).Type)
		c.writeRows(*v, 0, (*v).Len())
	}
}

func (c *Coder) writeRows(v *vector.Vector, from, to int) {
	c.count(to - from)
	for row := from; row < to; row++ {
		switch flat, i := v.At(row); {
		case c.Is(flat.IsNull(i)):
		case v.Type.Class() == vector.IntClass:
			c.Int64(&flat.Ints[i])
		case v.Type.Class() == vector.FloatClass:
			c.Float(&flat.Floats[i])
		case v.Type.Class() == vector.TextClass:
			c.out = codec.AppendBytes(c.out, flat.Bytes(i))
		default:
			c.writeRows(flat.Elems, int(flat.Offsets[i]), int(flat.Offsets[i+1]))
		}
	}
}

func (c *Coder) readRows(v *vector.Vector) {
	for left := c.in.Count(); left > 0 && !c.Failed(); left-- {
		switch class := v.Type.Class(); {
		case c.in.Bool():
			v.AppendNull()
		case class == vector.IntClass:
			v.AppendInt(c.in.Int())
		case class == vector.FloatClass:
			var x float64
			c.Float(&x)
			v.AppendFloat(x)
		case class == vector.TextClass:
			v.AppendBytes(c.in.Bytes())
		default:
			c.readRows(v.Elems)
			v.EndList()
		}
	}
}

// Batch codes rows.
func (c *Coder) Batch(b *vector.Batch) {
	c.Place(&b.Rows, math.MaxInt32)
	List(c, &b.Columns, func(column **vector.Vector) {
		c.Vector(column)
		c.Check((*column).Len() == b.Rows, "a column has the wrong number of rows")
	})
}
