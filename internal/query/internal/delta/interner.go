package delta

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"

	"github.com/gamay-db/gamay/internal/vector"
)

var seed = maphash.MakeSeed()

func hashOf(key []byte) uint32 { return uint32(maphash.Bytes(seed, key)) }

// An interner gives each distinct string of bytes an id, from 1 up, and gives the ids of released ones out again.
// Unlike the tables of package group it can forget, which a query never needs. The zero value is empty.
type interner struct {
	slots []uint64 // open addressing: a hash in the upper half and an id in the lower, or 0
	cells []cell   // by id
	free  []uint32
	arena []byte // the long strings, each after its length
	waste int    // the bytes of arena that were released

	hashes []uint32
	warmth byte // keeps the compiler from dropping the loads that warm the cache
}

// A cell is a string of up to 7 bytes and then its length, or else an offset in the arena and then inArena.
type cell [8]byte

const (
	inArena  = 0xFF
	released = 0xFE
)

func (c *cell) offset() int { return int(binary.LittleEndian.Uint64(c[:]) << 8 >> 8) }

func (c *cell) point(offset int) { binary.LittleEndian.PutUint64(c[:], uint64(offset)|inArena<<56) }

// end returns a number above all ids.
func (t *interner) end() int { return len(t.cells) }

func (t *interner) has(id uint32) bool { return t.cells[id][7] != released }

// bytes returns the string of an id, lent until the interner changes.
func (t *interner) bytes(id uint32) []byte {
	c := &t.cells[id]
	if c[7] != inArena {
		return c[:c[7]]
	}
	stored := t.arena[c.offset():]
	size, n := binary.Uvarint(stored)
	return stored[n:][:size]
}

func (t *interner) intern(key []byte) uint32 { return t.internHashed(key, hashOf(key)) }

// internAll appends the id of each of keys. It first touches the memory of them all, so that those misses overlap.
func (t *interner) internAll(ids []uint32, keys *vector.Vector) []uint32 {
	t.hashes = vector.Resize(t.hashes, keys.Len())
	for i := range t.hashes {
		t.hashes[i] = hashOf(keys.Bytes(i))
	}
	if wrap := uint32(len(t.slots) - 1); len(t.slots) > 0 {
		for _, hash := range t.hashes {
			t.warmth += t.cells[uint32(t.slots[hash&wrap])][7]
		}
	}
	for i, hash := range t.hashes {
		ids = append(ids, t.internHashed(keys.Bytes(i), hash))
	}
	return ids
}

func (t *interner) internHashed(key []byte, hash uint32) uint32 {
	if 4*(len(t.cells)-len(t.free)) >= 3*len(t.slots) {
		t.grow()
	}
	slot := t.slotOf(key, hash)
	if *slot == 0 {
		*slot = uint64(hash)<<32 | uint64(t.store(key))
	}
	return uint32(*slot)
}

// find returns 0 for a string that has no id. The interner must have had one.
func (t *interner) find(key []byte) uint32 { return uint32(*t.slotOf(key, hashOf(key))) }

// slotOf returns the slot that a string has, or would have.
func (t *interner) slotOf(key []byte, hash uint32) *uint64 {
	wrap := uint32(len(t.slots) - 1)
	for at := hash & wrap; ; at = (at + 1) & wrap {
		if slot := t.slots[at]; slot == 0 || uint32(slot>>32) == hash && bytes.Equal(t.bytes(uint32(slot)), key) {
			return &t.slots[at]
		}
	}
}

func (t *interner) grow() {
	old := t.slots
	t.slots, t.cells = make([]uint64, max(8, 2*len(old))), grown(t.cells, 1)
	wrap := uint32(len(t.slots) - 1)
	for _, slot := range old {
		if slot != 0 {
			at := uint32(slot>>32) & wrap
			for t.slots[at] != 0 {
				at = (at + 1) & wrap
			}
			t.slots[at] = slot
		}
	}
}

func (t *interner) store(key []byte) (id uint32) {
	if last := len(t.free) - 1; last >= 0 {
		id, t.free = t.free[last], t.free[:last]
	} else {
		id, t.cells = uint32(len(t.cells)), append(t.cells, cell{})
	}
	if c := &t.cells[id]; len(key) < len(c) {
		c[7] = byte(copy(c[:], key))
	} else {
		c.point(len(t.arena))
		t.arena = appendSized(t.arena, key)
	}
	return id
}

func appendSized(dst, key []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(key))), key...)
}

// release forgets an id, and moves the slots after its own back over the gap.
func (t *interner) release(id uint32) {
	key, wrap := t.bytes(id), uint32(len(t.slots)-1)
	gap := hashOf(key) & wrap
	for uint32(t.slots[gap]) != id {
		gap = (gap + 1) & wrap
	}
	for at := (gap + 1) & wrap; t.slots[at] != 0; at = (at + 1) & wrap {
		if home := uint32(t.slots[at] >> 32); (at-home)&wrap >= (at-gap)&wrap {
			t.slots[gap], gap = t.slots[at], at
		}
	}
	if t.slots[gap] = 0; t.cells[id][7] == inArena {
		t.waste += 1 + len(key)
	}
	t.cells[id][7], t.free = released, append(t.free, id)
	if t.waste > len(t.arena)/2 && t.waste > len(t.cells) { // so that the waste pays for the walk
		t.compact()
	}
}

func (t *interner) compact() {
	arena := make([]byte, 0, len(t.arena)-t.waste)
	for id := range t.cells {
		if c := &t.cells[id]; c[7] == inArena {
			offset := len(arena)
			arena = appendSized(arena, t.bytes(uint32(id)))
			c.point(offset)
		}
	}
	t.arena, t.waste = arena, 0
}

func (t *interner) Size() int {
	return 8*(len(t.slots)+cap(t.cells)) + 4*cap(t.free) + cap(t.arena)
}

// grown returns s with at least n elements, of which the new ones are zero.
func grown[T any](s []T, n int) []T {
	if n <= len(s) {
		return s
	}
	return append(s, make([]T, n-len(s))...)
}
