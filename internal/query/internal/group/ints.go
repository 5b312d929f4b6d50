package group

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/gamay-db/gamay/internal/vector"
)

const (
	// An array may always have smallSpan places, and beyond that sparseness places for each key.
	// At that, its 4-byte places take as much memory as the 16-byte slots of a hash table that has just doubled.
	smallSpan  = 1 << 14
	sparseness = 16

	// A table that has numbered rowsPerPlace rows for each place may also have up to busySpan: it is worth clearing.
	busySpan     = 1 << 20
	rowsPerPlace = 2

	fewestSlots = 256
	// A hash table with fewer slots than this is kept an eighth full, not half, so that few keys are displaced.
	sparseSlots = 1 << 13
)

// multiplier differs from run to run, so that no set of keys always collides.
var multiplier = rand.Uint64() | 1

func hashInt(key int64) uint64 {
	high, low := bits.Mul64(uint64(key)^multiplier, 0x9E3779B97F4A7C15)
	return high ^ low
}

type intSlot struct {
	key int64
	id  uint32 // plus 1; 0 in a free slot
}

// An intTable numbers 64-bit keys. Either places or slots is in use.
type intTable struct {
	keys     []int64 // by number
	reserved int     // plus 1: a number that no key has

	grid
	places []uint32 // the number of the key at each place of the grid, plus 1
	slots  []intSlot
	missed []uint32

	rows    int // numbered so far
	arrayAt int // the rows at which a hash table is to be rebuilt as an array; 0 for never
}

// number writes the number of each key to ids.
func (t *intTable) number(keys []int64, ids []uint32) {
	if t.arrayAt > 0 && t.rows >= t.arrayAt {
		t.rebuild()
	}
	t.rows += len(keys)
	if len(keys) > 1 && allEqual(keys) { // sorted keys, such as buckets of time
		ids[0] = t.numberOne(keys[0])
		for done := 1; done < len(keys); done *= 2 {
			copy(ids[done:len(keys)], ids[:done])
		}
		return
	}
	for len(keys) > 0 {
		some := min(len(keys), vector.BatchRows)
		t.numberSome(keys[:some], ids[:some])
		keys, ids = keys[some:], ids[some:]
	}
}

func allEqual(keys []int64) bool {
	first := keys[0]
	if keys[len(keys)-1] != first {
		return false
	}
	for ; len(keys) >= 4; keys = keys[4:] {
		if (keys[0]^first)|(keys[1]^first)|(keys[2]^first)|(keys[3]^first) != 0 {
			return false
		}
	}
	return !slices.ContainsFunc(keys, func(key int64) bool { return key != first })
}

// numberSome first takes one look for each key, without a branch, so that the cache misses overlap and nothing is
// mispredicted. The keys that this misses, new or displaced, then go one by one.
func (t *intTable) numberSome(keys []int64, ids []uint32) {
	t.missed = vector.Resize(t.missed, len(keys))
	var missed []uint32
	if t.slots != nil {
		missed = lookInSlots(t.slots, keys, ids, t.missed)
	} else if !lookInPlaces(t.places, t.grid, keys, ids) {
		missed = unknownRows(ids, t.missed)
	}
	for len(missed) > 0 {
		if t.slots != nil {
			missed = t.addToSlots(keys, ids, missed)
		} else {
			missed = t.addToPlaces(keys, ids, missed)
		}
		if len(missed) > 0 {
			ids[missed[0]] = t.add(keys[missed[0]])
			t.rebuild()
			missed = missed[1:]
		}
	}
}

func (t *intTable) numberOne(key int64) uint32 {
	keys, ids := [1]int64{key}, [1]uint32{}
	t.numberSome(keys[:], ids[:])
	return ids[0]
}

// reset empties the table, and keeps its form and size for keys like those that it had.
func (t *intTable) reset() {
	t.keys, t.reserved = t.keys[:0], 0
	clear(t.places)
	clear(t.slots)
}

func (t *intTable) add(key int64) uint32 {
	t.keys = append(t.keys, key)
	return uint32(len(t.keys) - 1)
}

// reserve returns the one number that belongs to no key.
func (t *intTable) reserve() uint32 {
	if t.reserved == 0 {
		t.reserved = int(t.add(0)) + 1
	}
	return uint32(t.reserved - 1)
}

// rebuild chooses the form that suits the keys, with room to double, and fills it.
func (t *intTable) rebuild() {
	least, most, stride, first := int64(0), int64(0), uint64(0), true
	for id, key := range t.keys {
		if id+1 == t.reserved {
			continue
		}
		if key >>= t.shift; first {
			least, most, first = key, key, false
		}
		if stride != 1 {
			stride = gcd(stride, uint64(max(key, least)-min(key, least)))
		}
		least, most = min(least, key), max(most, key)
	}
	t.places, t.slots, t.arrayAt = nil, nil, 0
	if uint64(most-least) < smallSpan {
		stride = 1
	}
	if span := uint64(most-least) / stride; span < uint64(max(smallSpan, sparseness*len(t.keys), min(busySpan, t.rows/rowsPerPlace))) {
		margin := span/4 + 64
		t.grid, t.places = newGrid(t.shift, least-int64(margin*stride), stride), make([]uint32, span+2*margin)
	} else {
		t.slots = make([]intSlot, max(fewestSlots, min(sparseSlots, 8<<bits.Len(uint(len(t.keys)))), 2<<bits.Len(uint(len(t.keys)))))
		if span < busySpan {
			t.arrayAt = rowsPerPlace * int(span+1)
		}
	}
	wrap := uint64(len(t.slots) - 1)
	for id, key := range t.keys {
		switch {
		case id+1 == t.reserved:
		case t.slots == nil:
			t.places[t.place(key)] = uint32(id + 1)
		default:
			at := hashInt(key) & wrap
			for t.slots[at].id != 0 {
				at = (at + 1) & wrap
			}
			t.slots[at] = intSlot{key, uint32(id + 1)}
		}
	}
}

func (t *intTable) size() int { return 8*cap(t.keys) + 4*len(t.places) + 16*len(t.slots) }
