package index

import (
	"cmp"
	"math"

	"github.com/gamay-db/gamay/internal/vector"
)

// An Interval is the values from Least to Most, of the class of the column that it is for. A null bound leaves its side
// open, and null is in no interval.
type Interval struct {
	Least, Most                 vector.Value
	ExcludesLeast, ExcludesMost bool
}

// Point returns the interval that holds x alone.
func Point(x vector.Value) Interval { return Interval{Least: x, Most: x} }

// IsPoint reports whether the interval holds at most one value, its Least.
func (in *Interval) IsPoint() bool {
	return !in.Least.Null && !in.Most.Null && in.Least.Compare(in.Most) == 0
}

// Intersect returns the values that are in both intervals.
func (in *Interval) Intersect(other *Interval) Interval {
	both := *in
	if order := compareBounds(in.Least, other.Least, -1); order < 0 || order == 0 && other.ExcludesLeast {
		both.Least, both.ExcludesLeast = other.Least, other.ExcludesLeast
	}
	if order := compareBounds(in.Most, other.Most, 1); order > 0 || order == 0 && other.ExcludesMost {
		both.Most, both.ExcludesMost = other.Most, other.ExcludesMost
	}
	return both
}

// compareBounds orders two bounds of one side, on which a null lies in the direction of open.
func compareBounds(a, b vector.Value, open int) int {
	switch {
	case a.Null:
		return open
	case b.Null:
		return -open
	}
	return a.Compare(b)
}

// has reports whether a row of v, which is not null, is in the interval.
func (in *Interval) has(v *vector.Vector, row int) bool {
	v, row = v.At(row)
	if !in.Least.Null {
		if order := CompareTo(v, row, &in.Least); order < 0 || order == 0 && in.ExcludesLeast {
			return false
		}
	}
	if in.Most.Null {
		return true
	}
	order := CompareTo(v, row, &in.Most)
	return order < 0 || order == 0 && !in.ExcludesMost
}

// integers returns the interval's first and last value, if v is flat integers and no bound is excluded.
func (in *Interval) integers(v *vector.Vector) (least, most int64, ok bool) {
	least, most = in.Least.Int, in.Most.Int
	if in.Least.Null {
		least = math.MinInt64
	}
	if in.Most.Null {
		most = math.MaxInt64
	}
	return least, most, v.Dict == nil && v.Type.Class() == vector.IntClass && !in.ExcludesLeast && !in.ExcludesMost
}

// hasAny is has for a row that may be a list.
func (in *Interval) hasAny(v *vector.Vector, row int) bool {
	if !v.Type.IsList() {
		return in.has(v, row)
	}
	v, row = v.At(row)
	for e := v.Offsets[row]; e < v.Offsets[row+1]; e++ {
		if in.has(v.Elems, int(e)) {
			return true
		}
	}
	return false
}

// CompareTo orders a row of a flat vector and a single value of its class, as vector.Compare does. Neither is null.
func CompareTo(flat *vector.Vector, row int, x *vector.Value) int {
	switch flat.Type.Class() {
	case vector.IntClass:
		return cmp.Compare(flat.Ints[row], x.Int)
	case vector.FloatClass:
		return vector.CompareFloats(flat.Floats[row], x.Float)
	default:
		switch text := flat.Bytes(row); {
		case string(text) < x.Text:
			return -1
		case string(text) == x.Text:
			return 0
		}
		return 1
	}
}
