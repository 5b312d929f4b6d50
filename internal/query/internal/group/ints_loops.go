package group

import "math"

// unknown is what a look gives for a key that has no number yet: 0 less 1.
const unknown = math.MaxUint32

// unknownRows lists the rows whose number is unknown, in a buffer of their length.
func unknownRows(ids, rows []uint32) []uint32 {
	n := uint64(0)
	for i, id := range ids {
		rows[n] = uint32(i)
		n += (uint64(id) + 1) >> 32
	}
	return rows[:n]
}

// lookInPlaces reports whether it found all keys.
//
//go:noinline
func lookInPlaces(places []uint32, g grid, keys []int64, ids []uint32) bool {
	ids = ids[:len(keys)]
	var all uint32
	if base := g.base; g.isPlain() {
		for i, key := range keys {
			id := uint32(unknown)
			if at := uint64(key - base); at < uint64(len(places)) {
				id = places[at] - 1
			}
			ids[i], all = id, all|id
		}
		return all>>31 == 0
	}
	for i, key := range keys {
		id := uint32(unknown)
		if at := g.place(key); at < uint64(len(places)) {
			id = places[at] - 1
		}
		ids[i], all = id, all|id
	}
	return all>>31 == 0
}

// lookInSlots returns the rows whose key is not in its first slot.
func lookInSlots(slots []intSlot, keys []int64, ids, missed []uint32) []uint32 {
	wrap, ids := uint64(len(slots)-1), ids[:len(keys)]
	var all uint32
	for i, key := range keys {
		slot := &slots[hashInt(key)&wrap]
		id := slot.id - 1
		var other uint32
		if slot.key != key {
			other = 1
		}
		id |= -other
		ids[i], all = id, all|id
	}
	if all>>31 == 0 {
		return nil
	}
	return unknownRows(ids, missed)
}

// addToPlaces numbers some rows. It stops at the first whose key lies outside the array, and returns those left.
func (t *intTable) addToPlaces(keys []int64, ids, rows []uint32) []uint32 {
	places, grid := t.places, t.grid
	for i, row := range rows {
		at := grid.place(keys[row])
		if at >= uint64(len(places)) {
			return rows[i:]
		}
		if places[at] == 0 {
			places[at] = t.add(keys[row]) + 1
		}
		ids[row] = places[at] - 1
	}
	return nil
}

// addToSlots is addToPlaces for the hash table. It stops at the first new key for which the table is too full.
func (t *intTable) addToSlots(keys []int64, ids, rows []uint32) []uint32 {
	slots, wrap := t.slots, uint64(len(t.slots)-1)
	room := len(slots) / 2
	if len(slots) < sparseSlots {
		room /= 4
	}
	for i, row := range rows {
		key := keys[row]
		at := hashInt(key) & wrap
		for slots[at].id != 0 && slots[at].key != key {
			at = (at + 1) & wrap
		}
		if slots[at].id == 0 {
			if len(t.keys) >= room {
				return rows[i:]
			}
			slots[at] = intSlot{key, t.add(key) + 1}
		}
		ids[row] = slots[at].id - 1
	}
	return nil
}
