package window

import (
	"bytes"
	"cmp"

	"github.com/shopspring/decimal"

	"github.com/gamay-db/gamay/internal/query/internal/order"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// findRange finds one end of frames that reach a distance from the current row's key. A null key reaches its peers.
func (f *framer) findRange(ends []uint32, s *step, bound Bound, side int) {
	key, peers, seek := f.orderBy[0], s.peers(), &f.seeker
	seek.reset(f.rows.Columns[key.Column], key, bound, side)
	place := f.reached[side]
	for i := range ends {
		row, from, to := s.first+i, s.partition.from[i], s.partition.to[i]
		switch {
		case seek.keys.IsNull(row):
			if place = peers.from[i]; side == 1 {
				place = peers.to[i]
			}
		case peers.from[i] == uint32(row):
			seek.aim(row)
			place = max(place, from)
			for place < to && seek.passes(place) {
				place++
			}
		}
		ends[i] = place
	}
	f.reached[side] = place
}

// A seeker tells on which side of one end of a frame a row lies.
type seeker struct {
	keys      *vector.Vector
	class     vector.Class
	key       order.Key
	bound     Bound
	subtracts bool
	side      int
	offset    decimal.Decimal

	// The key at that end. Beyond is its sign if it is past all that the type holds, else 0.
	target struct {
		integer int64
		float   float64
		decimal []byte
		beyond  int
	}
}

func (s *seeker) reset(keys *vector.Vector, key order.Key, bound Bound, side int) {
	s.keys, s.class, s.key, s.bound, s.side = keys, keys.Type.Class(), key, bound, side
	if s.subtracts = (bound.Kind == sql.Preceding) != key.Desc; s.class != vector.TextClass {
		return
	}
	if s.offset = vector.DecodeDecimal([]byte(bound.Offset.Text)); s.subtracts {
		s.offset = s.offset.Neg()
	}
}

// aim sets the target for a row's frame.
func (s *seeker) aim(row int) {
	sign, fits := int64(1), true
	if s.subtracts {
		sign = -1
	}
	switch s.class {
	case vector.IntClass:
		x := s.keys.Ints[row]
		s.target.integer = x + sign*s.bound.Offset.Int
		fits = s.target.integer == x || s.target.integer < x == s.subtracts
	case vector.FloatClass:
		s.target.float = s.keys.Floats[row] + float64(sign)*s.bound.Offset.Float
	default:
		var err error
		s.target.decimal, err = vector.EncodeDecimal(s.target.decimal[:0], vector.DecodeDecimal(s.keys.Bytes(row)).Add(s.offset))
		fits = err == nil
	}
	if s.target.beyond = 0; !fits {
		s.target.beyond = int(sign)
	}
}

// passes reports whether a row comes before the end that was aimed at.
func (s *seeker) passes(row uint32) bool {
	var sign int
	switch {
	case len(s.keys.Nulls) > 0 && s.keys.Nulls[row]:
		return s.key.NullsFirst
	case s.target.beyond != 0:
		sign = -s.target.beyond
	case s.class == vector.IntClass:
		sign = cmp.Compare(s.keys.Ints[row], s.target.integer)
	case s.class == vector.FloatClass:
		sign = vector.CompareFloats(s.keys.Floats[row], s.target.float)
	default:
		sign = bytes.Compare(s.keys.Bytes(int(row)), s.target.decimal)
	}
	if s.key.Desc {
		sign = -sign
	}
	return sign < s.side
}
