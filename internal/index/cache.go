package index

import (
	"math/rand/v2"
	"sync"

	"github.com/gamay-db/gamay/internal/machine"
)

// entryOverhead is charged for each entry, so that those that only count work are bounded too.
const entryOverhead = 256

// A Cache keeps what queries have extracted from blocks, up to a number of bytes. It is safe for concurrent use.
//
// It evicts at random: scans go round in circles, and under LRU one that is slightly too large would never get a hit.
type Cache struct {
	limit int

	mu      sync.Mutex
	size    int
	byBlock map[uint64]map[string]*cacheEntry
	all     []*cacheEntry
}

type cacheEntry struct {
	block uint64
	name  string
	place int // in all
	size  int

	value *Path
	asked int // rows, while there was no value
}

func newCache(limit int) *Cache {
	return &Cache{limit: limit, byBlock: map[uint64]map[string]*cacheEntry{}}
}

// Get returns the value that a block has under a name. If there is none, it notes that so many rows of it were wanted,
// and returns how many have been in all: the caller can then tell when making it would have paid.
func (c *Cache) Get(block uint64, name string, rows int) (value *Path, asked int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entryLocked(block, name)
	if e.value == nil {
		e.asked += rows
		c.trimLocked()
	}
	return e.value, e.asked
}

// Put keeps a value, which must borrow nothing from a file and never change.
func (c *Cache) Put(block uint64, name string, value *Path, size int) {
	if size > c.limit/4 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.entryLocked(block, name); e.value == nil {
		e.value, e.size, c.size = value, e.size+size, c.size+size
	}
	c.trimLocked()
}

// Forget drops all that is kept for a block.
func (c *Cache) Forget(block uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.byBlock[block] {
		c.removeLocked(e)
	}
}

func (c *Cache) entryLocked(block uint64, name string) *cacheEntry {
	e := c.byBlock[block][name]
	if e == nil {
		if c.byBlock[block] == nil {
			c.byBlock[block] = map[string]*cacheEntry{}
		}
		e = &cacheEntry{block: block, name: name, place: len(c.all), size: entryOverhead + len(name)}
		c.byBlock[block][name], c.all, c.size = e, append(c.all, e), c.size+e.size
	}
	return e
}

func (c *Cache) trimLocked() {
	for c.size > c.limit {
		c.removeLocked(c.all[rand.IntN(len(c.all))])
	}
}

func (c *Cache) removeLocked(e *cacheEntry) {
	last := len(c.all) - 1
	c.all[last].place, c.all[e.place] = e.place, c.all[last]
	c.all[last], c.all, c.size = nil, c.all[:last], c.size-e.size
	if delete(c.byBlock[e.block], e.name); len(c.byBlock[e.block]) == 0 {
		delete(c.byBlock, e.block)
	}
}

// Shared is the cache of all tables.
var Shared = newCache(machine.Cache.UpTo(256 << 20))
