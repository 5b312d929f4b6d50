package aggregate

import (
	"github.com/gamay-db/gamay/internal/vector"
)

// slots hold one value for each group, of any type, in one vector. A text or a list that is replaced stays behind
// as garbage, until there is as much of that as of the rest.
type slots struct {
	values *vector.Vector
	places []uint32 // plus 1; 0 until the group has a value
	limit  int      // the bytes at which garbage is next collected
}

func newSlots(t vector.Type) slots { return slots{values: vector.New(t)} }

func (s *slots) grow(groups int) { s.places = grow(s.places, groups) }

func (s *slots) has(group uint32) bool { return s.places[group] != 0 }

// compare orders row i of v against the group's value.
func (s *slots) compare(v *vector.Vector, i int, group uint32) int {
	return vector.Compare(v, i, s.values, int(s.places[group]-1))
}

func (s *slots) set(group uint32, v *vector.Vector, i int) {
	v, i = v.At(i)
	switch place, class := s.places[group], v.Type.Class(); {
	case place != 0 && class == vector.IntClass:
		s.values.Ints[place-1] = v.Ints[i]
	case place != 0 && class == vector.FloatClass:
		s.values.Floats[place-1] = v.Floats[i]
	default:
		s.values.AppendRow(v, i)
		if s.places[group] = uint32(s.values.Len()); place != 0 && held(s.values) > s.limit {
			s.collectGarbage()
		}
	}
}

func (s *slots) collectGarbage() {
	live := vector.New(s.values.Type)
	for g, place := range s.places {
		if place != 0 {
			live.AppendRow(s.values, int(place-1))
			s.places[g] = uint32(live.Len())
		}
	}
	s.values = live
	s.limit = 2*s.size() + 1<<14
}

// column returns each group's value, or null.
func (s *slots) column() *vector.Vector {
	out := vector.New(s.values.Type)
	for _, place := range s.places {
		if place == 0 {
			out.AppendNull()
		} else {
			out.AppendRow(s.values, int(place-1))
		}
	}
	return out
}

func (s *slots) size() int { return 4*cap(s.places) + held(s.values) }
