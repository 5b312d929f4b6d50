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
	tailStep   = 8
	entryBytes = 16
)

// An entry holds no pointer, so the collector never scans the index.
type entry struct {
	hash uint64
	ref  ref
}

// A shard is a hash table with linear probing whose entries stay in the order of their hashes. A hash is scaled to
// its home slot, so sizes need not be powers of two, and growing is one pass from front to back without a search.
// Probes do not wrap around: they run on into a short tail, whose last slot is always free.
type shard struct {
	entries []entry
	homes   int // the slots before the tail
	used    int
	limit   int
}

// shards spread keys by the top bits of their hashes, so that growing moves a 256th of the keys at a time.
type shards [shardCount]shard

func shardOf(hash uint64) int { return int(hash >> (64 - shardBits)) }

// home returns the slot at which the search for a hash starts.
func (s *shard) home(hash uint64) int {
	slot, _ := bits.Mul64(hash<<shardBits, uint64(s.homes))
	return int(slot)
}

// seek returns the slot where the entries with a hash begin, or would.
func (s *shard) seek(hash uint64) int {
	entries, slot := s.entries, s.home(hash)
	for entries[slot].hash < hash && entries[slot].ref != 0 {
		slot++
	}
	return slot
}

func (s *shard) holds(slot int, hash uint64) bool {
	return s.entries[slot].hash == hash && s.entries[slot].ref != 0
}

// put replaces the entry in a slot, or inserts one there.
func (s *shard) put(slot int, e entry, replace bool) {
	if replace {
		s.entries[slot] = e
	} else {
		s.insert(slot, e)
	}
}

// insert puts an entry in the slot where it belongs, and moves those in its way up by one.
func (s *shard) insert(slot int, e entry) {
	entries := s.entries
	for ; e.ref != 0; slot++ {
		e, entries[slot] = entries[slot], e
	}
	if s.used++; slot == len(entries) {
		s.entries = make([]entry, len(entries)+tailStep)
		copy(s.entries, entries)
	}
}

// homesFor returns the size of the n'th shard for a number of keys. Each shard has its own series of sizes, a little
// above its neighbour's: they fill at one pace, and would otherwise all grow at the same moment.
func homesFor(n, keys int) (homes, limit int) {
	size := firstSlots * math.Pow(growth, float64(n)/shardCount)
	for int(math.Floor(size)*maxLoad) < keys {
		size *= growth
	}
	return int(size), int(math.Floor(size) * maxLoad)
}

// shrink gives the n'th shard the size that it would have grown to for the keys that are left.
func (t *shards) shrink(n int) {
	s, old := &t[n], t[n].entries
	homes, limit := homesFor(n, s.used)
	if homes >= s.homes {
		return
	}
	*s = shard{entries: make([]entry, homes+tailStep), homes: homes, limit: limit}
	free := 0
	for _, e := range old {
		if e.ref != 0 {
			slot := max(s.home(e.hash), free)
			s.insert(slot, e)
			free = slot + 1
		}
	}
}

// reserve makes room for a number of keys in the n'th shard.
func (t *shards) reserve(n, keys int) {
	s := &t[n]
	if keys <= s.limit {
		return
	}
	// With more homes no entry's is nearer the end than it was, so the old tail is long enough.
	old, tail := s.entries, max(len(s.entries)-s.homes, 1)
	s.homes, s.limit = homesFor(n, keys)
	s.entries = make([]entry, s.homes+tail)
	entries, free := s.entries, 0
	for _, e := range old {
		// A free slot is copied too, harmlessly, to the next free one: that spares an unpredictable branch.
		slot := max(s.home(e.hash), free)
		entries[slot], free = e, slot+int(e.ref>>usedShift)
	}
}

// touch loads the slots where the searches for some hashes will start. These loads do not depend on each other,
// so their cache misses overlap, where the searches would suffer them one by one.
//
//nolint:unparam // returning the sum, from a function that is not inlined, is what keeps the loads
//go:noinline
func (t *shards) touch(hashes []uint64) (sum ref) {
	const entriesPerLine = 64 / entryBytes
	for _, hash := range hashes {
		s := &t[shardOf(hash)]
		slot := s.home(hash)
		entries, last := s.entries, len(s.entries)-1
		sum += entries[slot].ref + entries[min(slot+entriesPerLine, last)].ref + entries[min(slot+2*entriesPerLine, last)].ref
	}
	return sum
}
