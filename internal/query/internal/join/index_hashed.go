package join

import (
	"context"
	"math/bits"
	"sync/atomic"

	"github.com/gamay-db/gamay/internal/vector"
)

// Both hash tables are open-addressed, at most half full, and sized once. All cores fill them at the same time:
// the row that claims a free slot gives the key its number.

func slotsFor(rows int) int { return 2 << bits.Len(uint(rows-1)) }

type intSlot struct {
	key int64
	row uint32 // plus 1; 0 in a free slot
}

// An intTable holds 64-bit keys in its slots, so that a lookup misses the cache once.
type intTable struct{ slots []intSlot }

func (t *Table) newIntTable(ctx context.Context, keys []int64, skip []bool, rows int, numbers []uint32) (keyTable, int, error) {
	if err := t.hold(16 * slotsFor(rows)); err != nil {
		return nil, 0, err
	}
	slots, wrap := make([]intSlot, slotsFor(rows)), uint64(slotsFor(rows)-1)
	var distinct atomic.Int64
	err := t.inStretches(ctx, func(from, to int) {
		claimed := 0
		for row := from; row < to; row++ {
			if row%warmRows == 0 {
				for _, key := range keys[row:min(row+warmRows, to)] {
					atomic.LoadUint32(&slots[hashInt(key)&wrap].row)
				}
			}
			if skip != nil && skip[row] {
				continue
			}
			for key, at := keys[row], hashInt(keys[row]); ; at++ {
				slot := &slots[at&wrap]
				if atomic.LoadUint32(&slot.row) == 0 && atomic.CompareAndSwapUint32(&slot.row, 0, uint32(row+1)) {
					slot.key, numbers[row] = key, uint32(row)
					claimed++
					break
				}
				if owner := atomic.LoadUint32(&slot.row) - 1; keys[owner] == key { // its owner may not have written slot.key yet
					numbers[row] = owner
					break
				}
			}
		}
		distinct.Add(int64(claimed))
	})
	return &intTable{slots}, int(distinct.Load()), err
}

// warmRows is how many slots are read ahead of being claimed: reads overlap their cache misses, and claims cannot.
const warmRows = 64

func (h *intTable) find(keys []*vector.Vector, numbers []uint32, s *scratch) {
	flat := keys[0].Flat(&s.flat)
	ints, slots, wrap := s.intsOf(flat), h.slots, uint64(len(h.slots)-1)
	s.rows = vector.Resize(s.rows, len(ints))
	// The first slot settles most keys, and is read without a branch. The others walk on afterwards.
	unsettled, count, numbers := s.rows, 0, numbers[:len(ints)]
	for i, key := range ints {
		slot := slots[hashInt(key)&wrap]
		numbers[i], unsettled[count] = slot.row-1, uint32(i)
		count += int(bit(slot.key != key) & bit(slot.row != 0))
	}
	for _, i := range unsettled[:count] {
		key := ints[i]
		at := (hashInt(key) + 1) & wrap
		for slots[at].row != 0 && slots[at].key != key {
			at = (at + 1) & wrap
		}
		numbers[i] = slots[at].row - 1
	}
	dropNulls(numbers, flat.Nulls)
}

// A rowTable serves keys of any types. A slot has the upper half of a key's hash, and below it a row plus 1.
// Null equals null here: where it must not, the build rows that have one are left out.
type rowTable struct {
	keys  []*vector.Vector
	slots []uint64
}

func (t *Table) newRowTable(ctx context.Context, keys []*vector.Vector, skip []bool, rows int, numbers []uint32) (keyTable, int, error) {
	if err := t.hold(8 * slotsFor(rows)); err != nil {
		return nil, 0, err
	}
	h := &rowTable{keys: keys, slots: make([]uint64, slotsFor(rows))}
	var distinct atomic.Int64
	err := t.inStretches(ctx, func(from, to int) {
		stretch := make([]*vector.Vector, len(keys))
		for i, key := range keys {
			stretch[i] = key.Slice(from, to)
		}
		hashes, claimed := new(scratch).hash(stretch), 0
		for i, hash := range hashes {
			if i%warmRows == 0 {
				for _, hash := range hashes[i:min(i+warmRows, len(hashes))] {
					atomic.LoadUint64(&h.slots[hash&uint64(len(h.slots)-1)])
				}
			}
			if row := from + i; skip == nil || !skip[row] {
				numbers[row] = h.claim(hash, row)
				claimed += int(bit(numbers[row] == uint32(row)))
			}
		}
		distinct.Add(int64(claimed))
	})
	return h, int(distinct.Load()), err
}

func (h *rowTable) claim(hash uint64, row int) uint32 {
	for at, wrap := hash, uint64(len(h.slots)-1); ; at++ {
		slot := &h.slots[at&wrap]
		if atomic.LoadUint64(slot) == 0 && atomic.CompareAndSwapUint64(slot, 0, hash>>32<<32|uint64(row+1)) {
			return uint32(row)
		}
		if taken := atomic.LoadUint64(slot); taken>>32 == hash>>32 && equalRows(h.keys, row, h.keys, int(uint32(taken)-1)) {
			return uint32(taken) - 1
		}
	}
}

func (h *rowTable) find(keys []*vector.Vector, numbers []uint32, s *scratch) {
	hashes, slots, wrap := s.hash(keys), h.slots, uint64(len(h.slots)-1)
	for i, hash := range hashes {
		numbers[i] = uint32(slots[hash&wrap]) - 1
	}
	// Each row takes the first slot with its hash, which is nearly always its key's. The keys are compared afterwards.
	for i, hash := range hashes {
		if numbers[i] != none {
			at := hash & wrap
			for slots[at] != 0 && slots[at]>>32 != hash>>32 {
				at = (at + 1) & wrap
			}
			numbers[i] = uint32(slots[at]) - 1
		}
	}
	s.rows = s.rows[:0]
	for k, key := range keys {
		s.rows = appendUnequal(s.rows, key, h.keys[k], numbers)
	}
	for _, i := range s.rows {
		numbers[i] = h.findOne(keys, int(i), hashes[i])
	}
}

func (h *rowTable) findOne(keys []*vector.Vector, i int, hash uint64) uint32 {
	for at, wrap := hash, uint64(len(h.slots)-1); ; at++ {
		slot := h.slots[at&wrap]
		if row := uint32(slot) - 1; slot == 0 || slot>>32 == hash>>32 && equalRows(keys, i, h.keys, int(row)) {
			return row
		}
	}
}
