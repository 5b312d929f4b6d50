package group

import (
	"math/bits"
	"math/rand/v2"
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

	base   int64
	places []uint32 // the number of key base+i, plus 1
	slots  []intSlot

	rows    int // numbered so far
	arrayAt int // the rows at which a hash table is to be rebuilt as an array; 0 for never
}

// number writes the number of each key to ids.
func (t *intTable) number(keys []int64, ids []uint32) {
	if t.arrayAt > 0 && t.rows >= t.arrayAt {
		t.rebuild()
	}
	defer func(rows int) { t.rows += rows }(len(keys))
	for len(keys) > 0 {
		var done int
		if t.slots == nil {
			done = t.numberByPlace(keys, ids)
		} else {
			done = t.numberByHash(keys, ids)
		}
		if keys, ids = keys[done:], ids[done:]; len(keys) > 0 {
			ids[0] = t.add(keys[0])
			t.rebuild()
			keys, ids = keys[1:], ids[1:]
		}
	}
}

// numberByPlace stops at the first key that lies outside the array.
func (t *intTable) numberByPlace(keys []int64, ids []uint32) int {
	places, base, ids := t.places, t.base, ids[:len(keys)]
	for i, key := range keys {
		at := uint64(key - base)
		if at >= uint64(len(places)) {
			return i
		}
		if places[at] == 0 {
			places[at] = t.add(key) + 1
		}
		ids[i] = places[at] - 1
	}
	return len(keys)
}

// numberByHash stops at the first new key for which the table is too full.
func (t *intTable) numberByHash(keys []int64, ids []uint32) int {
	slots, wrap, ids := t.slots, uint64(len(t.slots)-1), ids[:len(keys)]
	for i, key := range keys {
		at := hashInt(key) & wrap
		for slots[at].key != key && slots[at].id != 0 {
			at = (at + 1) & wrap
		}
		if slots[at].id == 0 {
			if 2*len(t.keys) >= len(slots) {
				return i
			}
			slots[at] = intSlot{key, t.add(key) + 1}
		}
		ids[i] = slots[at].id - 1
	}
	return len(keys)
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
	least, most, first := int64(0), int64(0), true
	for id, key := range t.keys {
		if id+1 == t.reserved {
			continue
		}
		if first {
			least, most, first = key, key, false
		}
		least, most = min(least, key), max(most, key)
	}
	t.places, t.slots, t.arrayAt = nil, nil, 0
	if span := uint64(most - least); span < uint64(max(smallSpan, sparseness*len(t.keys), min(busySpan, t.rows/rowsPerPlace))) {
		margin := span/4 + 64
		t.base, t.places = least-int64(margin), make([]uint32, span+2*margin)
	} else {
		t.slots = make([]intSlot, max(fewestSlots, 2<<bits.Len(uint(len(t.keys)))))
		if span < busySpan {
			t.arrayAt = rowsPerPlace * int(span+1)
		}
	}
	wrap := uint64(len(t.slots) - 1)
	for id, key := range t.keys {
		switch {
		case id+1 == t.reserved:
		case t.slots == nil:
			t.places[key-t.base] = uint32(id + 1)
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
