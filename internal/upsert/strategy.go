package upsert

import (
	"fmt"
	"math"
	"slices"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/vector"
)

// A cell is one value of a flat vector. The zero cell is null.
type cell struct {
	*vector.Vector
	row int
}

func (c cell) isNull() bool                { return c.Vector == nil || c.IsNull(c.row) }
func (c cell) compare(d cell) int          { return vector.Compare(c.Vector, c.row, d.Vector, d.row) }
func (c cell) appendTo(out *vector.Vector) { out.AppendRow(c.Vector, c.row) }

// elements appends those of a list.
func (c cell) elements(dst []cell) []cell {
	for e := c.Offsets[c.row]; e < c.Offsets[c.row+1]; e++ {
		dst = append(dst, cell{c.Elems, int(e)})
	}
	return dst
}

// needsOld reports whether the old value can matter, since reading it may mean unpacking a page of text.
func needsOld(s schema.Strategy, next cell) bool {
	return s != schema.ForceOverwrite && (s != schema.Overwrite || next.isNull())
}

// combine appends what a strategy makes of an old and a new value. The old one is null unless needsOld, and may lie
// in out. The only error is a sum that does not fit.
func combine(out *vector.Vector, c *schema.Column, s schema.Strategy, old, next cell) error {
	switch {
	case old.isNull() && next.isNull():
		out.AppendValue(segment.Absent(c))
	case old.isNull():
		next.appendTo(out)
	case next.isNull(), s == schema.Ignore, s == schema.Max && old.compare(next) >= 0, s == schema.Min && old.compare(next) <= 0:
		old.appendTo(out)
	case s == schema.Increment:
		if !appendSum(out, old, next) {
			return fmt.Errorf("INCREMENT of %s by %s overflows %s", old.Value(old.row), next.Value(next.row), out.Type)
		}
	case s == schema.Append, s == schema.Union:
		elements := next.elements(old.elements(nil))
		if s == schema.Union {
			slices.SortStableFunc(elements, cell.compare)
			elements = slices.CompactFunc(elements, func(a, b cell) bool { return a.compare(b) == 0 })
		}
		for _, e := range elements {
			e.appendTo(out.Elems)
		}
		out.EndList()
	default:
		next.appendTo(out)
	}
	return nil
}

// appendSum reports false if the sum does not fit the type.
func appendSum(out *vector.Vector, a, b cell) bool {
	switch out.Type.Class() {
	case vector.IntClass:
		x, y := a.Ints[a.row], b.Ints[b.row]
		sum := x + y
		out.AppendInt(sum)
		return (sum > x) == (y > 0) && (out.Type != vector.Int || sum == int64(int32(sum)))
	case vector.FloatClass:
		x, y := a.Floats[a.row], b.Floats[b.row]
		sum := x + y
		if out.Type == vector.Float {
			sum = float64(float32(x) + float32(y))
		}
		out.AppendFloat(sum)
		return !math.IsInf(sum, 0) || math.IsInf(x, 0) || math.IsInf(y, 0)
	}
	sum, err := vector.EncodeDecimal(nil, vector.DecodeDecimal(a.Bytes(a.row)).Add(vector.DecodeDecimal(b.Bytes(b.row))))
	out.AppendBytes(sum)
	return err == nil
}
