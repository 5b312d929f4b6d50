package route

import (
	"hash/maphash"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gamay-db/gamay/internal/vector"
)

// homeSlots is how many keys' shards are remembered, in 4 MiB.
const homeSlots = 1 << 20

// keyHomes remembers in which shard keys were found. That cannot be computed: Kafka's producer hashes the bytes of the
// record's key, which the table never sees as such. It is only a guess, so keys may share a slot and overwrite it.
type keyHomes struct {
	once  sync.Once
	slots []atomic.Uint32 // 16 bits of the key's hash, and its shard plus one
}

var keySeed = maphash.MakeSeed()

func hashKeys(generation string, keys [][]vector.Value) []uint64 {
	hashes := make([]uint64, len(keys))
	var h maphash.Hash
	for i, key := range keys {
		h.SetSeed(keySeed)
		h.WriteString(generation)
		for _, value := range key {
			maphash.WriteComparable(&h, [2]uint64{uint64(value.Int), math.Float64bits(value.Float)})
			h.WriteString(value.Text)
		}
		hashes[i] = h.Sum64()
	}
	return hashes
}

func (k *keyHomes) slot(key uint64) (slot *atomic.Uint32, tag uint32) {
	k.once.Do(func() { k.slots = make([]atomic.Uint32, homeSlots) })
	return &k.slots[key%homeSlots], uint32(key>>48) << 16
}

// guess returns those of a table's shards that had some keys, or all if it does not know where one was.
func (k *keyHomes) guess(keys []uint64, shards []int) (homes []int) {
	for _, key := range keys {
		slot, tag := k.slot(key)
		home := int(slot.Load()^tag) - 1
		if home < 0 || home >= len(shards) {
			return shards
		}
		if !slices.Contains(homes, home) {
			homes = append(homes, home)
		}
	}
	if len(homes) == 0 {
		return shards
	}
	return homes
}

// learn remembers where keys were found, and reports whether there are some and all of them were.
func (k *keyHomes) learn(keys []uint64, answers []answer) (all bool) {
	found := make([]bool, len(keys))
	for shard, a := range answers {
		if a.part == nil {
			continue
		}
		for _, place := range a.part.Found() {
			slot, tag := k.slot(keys[place])
			slot.Store(tag | uint32(uint16(shard+1)))
			found[place] = true
		}
	}
	return len(keys) > 0 && !slices.Contains(found, false)
}
