package group

import (
	"bytes"

	"github.com/zeebo/xxh3"

	"github.com/gamay-db/gamay/internal/vector"
)

type textSlot struct {
	hash uint32
	id   uint32 // plus 1; 0 in a free slot
}

// A textTable numbers byte strings, and keeps a copy of each.
type textTable struct {
	keys   *vector.Vector // by number
	null   uint32         // its number plus 1
	slots  []textSlot
	hashes []uint32
}

// number writes the number of each row of a flat vector to ids.
func (t *textTable) number(v *vector.Vector, ids []uint32) {
	for 2*(t.keys.Len()+len(ids)) > len(t.slots) {
		t.grow()
	}
	// Hashing first lets the processor overlap the cache misses of the probes.
	t.hashes = vector.Resize(t.hashes, len(ids))
	for i := range t.hashes {
		t.hashes[i] = uint32(xxh3.Hash(v.Data[v.Offsets[i]:v.Offsets[i+1]]))
	}
	slots, wrap, keys := t.slots, uint32(len(t.slots)-1), t.keys
	for i, hash := range t.hashes {
		if len(v.Nulls) > 0 && v.Nulls[i] {
			ids[i] = t.numberNull()
			continue
		}
		key := v.Data[v.Offsets[i]:v.Offsets[i+1]]
		slot := &slots[hash&wrap]
		for at := hash + 1; slot.id != 0; at, slot = at+1, &slots[at&wrap] {
			if slot.hash == hash && bytes.Equal(keys.Data[keys.Offsets[slot.id-1]:keys.Offsets[slot.id]], key) {
				break
			}
		}
		if slot.id == 0 {
			keys.AppendBytes(key)
			*slot = textSlot{hash, uint32(len(keys.Offsets) - 1)}
		}
		ids[i] = slot.id - 1
	}
}

func (t *textTable) numberNull() uint32 {
	if t.null == 0 {
		t.keys.AppendNull()
		t.null = uint32(t.keys.Len())
	}
	return t.null - 1
}

// reset frees the slots, and leaves the keys to the caller.
func (t *textTable) reset() {
	t.null = 0
	clear(t.slots)
}

func (t *textTable) grow() {
	slots := make([]textSlot, max(fewestSlots, 2*len(t.slots)))
	wrap := uint32(len(slots) - 1)
	for _, slot := range t.slots {
		if slot.id != 0 {
			at := slot.hash & wrap
			for slots[at].id != 0 {
				at = (at + 1) & wrap
			}
			slots[at] = slot
		}
	}
	t.slots = slots
}

func (t *textTable) size() int { return cap(t.keys.Data) + 4*cap(t.keys.Offsets) + 8*len(t.slots) }
