package group

import "math/bits"

// A wordTable numbers 64-bit keys of which most are new. Its slots are a quarter of an intTable's, so that a shard's
// stay in the cache: each has a number plus 1 in the bits that count slots, and bits of the key's hash in the rest.
type wordTable struct {
	keys  []int64 // by number
	slots []uint32
}

func (t *wordTable) number(words []int64, ids []uint32) {
	if len(words) == 0 {
		return
	} else if most := len(t.keys) + len(words); 2*most > len(t.slots) {
		known := t.keys
		t.slots, t.keys = make([]uint32, 2<<bits.Len(uint(most))), make([]int64, 0, 1<<bits.Len(uint(most)))
		t.number(known, make([]uint32, len(known)))
	}
	slots, keys, count, ids := t.slots, t.keys[:cap(t.keys)], uint32(len(t.keys)), ids[:len(words)]
	wrap := uint32(len(slots) - 1)
	for i, word := range words {
		hash := hashInt(word)
		tag := uint32(hash>>32) &^ wrap
		for at := uint32(hash) & wrap; ; at = (at + 1) & wrap {
			slot := slots[at]
			if slot == 0 {
				keys[count], ids[i], slots[at] = word, count, tag|(count+1)
				count++
				break
			} else if id := (slot ^ tag) - 1; id < wrap && keys[id] == word {
				ids[i] = id
				break
			}
		}
	}
	t.keys = keys[:count]
}

func (t *wordTable) reset() {
	t.keys = t.keys[:0]
	clear(t.slots)
}

func (t *wordTable) size() int { return 8*cap(t.keys) + 4*len(t.slots) }
