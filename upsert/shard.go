package upsert

import (
	"math"
	"math/bits"
)

const (
	shardBits  = 8
	shardCount = 1 << shardBits

	// A shard is between maxLoad/growth and maxLoad full, so a key costs 19 to 23.8 bytes.
	maxLoad    = 0.84
	growth     = 1.25
	firstSlots = 8
	entryBytes = 16
)

// An entry holds no pointer, so the collector never scans the index.
type entry struct {
	hash uint64
	ref  ref
}

// A shard is a hash table with linear probing. Its size is no power of two: a hash is scaled to a slot, which also
// keeps entries nearly in the order of their hashes, so that growing reads and writes memory front to back.
type shard struct {
	entries []entry
	used    int
	limit   int
}

// shards spread keys by the top bits of their hashes, so that growing moves a 256th of the keys at a time.
type shards [shardCount]shard

func shardOf(hash uint64) int { return int(hash >> (64 - shardBits)) }

// home returns the slot at which the search for a hash starts.
func (s *shard) home(hash uint64) int {
	slot, _ := bits.Mul64(hash<<shardBits, uint64(len(s.entries)))
	return int(slot)
}

// seek returns the first slot from the given one on that is free or holds the hash. There is always a free one.
func (s *shard) seek(slot int, hash uint64) int {
	entries := s.entries
	for ; ; slot++ {
		if slot >= len(entries) {
			slot = 0
		}
		if e := entries[slot]; e.ref == 0 || e.hash == hash {
			return slot
		}
	}
}

// put stores an entry whose key is not in the shard, and does not count it.
func (s *shard) put(e entry) {
	entries, slot := s.entries, s.home(e.hash)
	for entries[slot].ref != 0 {
		if slot++; slot == len(entries) {
			slot = 0
		}
	}
	entries[slot] = e
}

// reserve makes room for a number of keys in the n'th shard. Each shard has its own series of sizes, a little
// above its neighbour's: they fill at one pace, and would otherwise all grow at the same moment.
func (t *shards) reserve(n, keys int) {
	s := &t[n]
	if keys <= s.limit {
		return
	}
	slots := firstSlots * math.Pow(growth, float64(n)/shardCount)
	for int(math.Floor(slots)*maxLoad) < keys {
		slots *= growth
	}
	old := s.entries
	s.entries, s.limit = make([]entry, int(slots)), int(math.Floor(slots)*maxLoad)
	for _, e := range old {
		if e.ref != 0 {
			s.put(e)
		}
	}
}

// touch loads the slots where the searches for some hashes will start. These loads do not depend on each other,
// so their cache misses overlap, where the searches would suffer them one by one.
//
//go:noinline
func (t *shards) touch(hashes []uint64) (sum ref) {
	const entriesPerLine = 64 / entryBytes
	for _, hash := range hashes {
		s := &t[shardOf(hash)]
		slot := s.home(hash)
		sum += s.entries[slot].ref + s.entries[min(slot+entriesPerLine, len(s.entries)-1)].ref
	}
	return sum
}
