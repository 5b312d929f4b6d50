package upsert

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/vector"
)

// An Index knows where the latest version of each key of a table is.
// One goroutine at a time may change it; Find and Size may be called by any, at any time.
type Index struct {
	hasher hasher

	// These belong to the goroutine that changes the index.
	blocks   []attached        // by block number
	batches  int               // the calls of Resolve
	removed  []*roaring.Bitmap // by block number, as far as any block has some: rows whose entries count for nothing
	resolver resolver

	mu     sync.RWMutex // held for a stride of rows at a time, so that Find never waits for a batch
	shards shards
	moves  moves

	forward           *forwarding // nil unless entries may still point at blocks that a merge replaced
	merges, repointed int         // the calls of Replace, and the last of them for which Repoint has begun
}

// An attached block is opened when an upsert first has to look at one of its rows.
type attached struct {
	block *segment.Block
	rows  *storedRows
	def   *schema.Definition // what rows was opened for
	whole int                // the latest of the batches for which its file was seen to be
}

// NewIndex returns an empty index for an upsert or dedup table. Later definitions must keep the key.
func NewIndex(def *schema.Definition) *Index {
	exact := len(def.Key) == 1 && def.Columns[def.Key[0]].Type.Class() == vector.IntClass
	x := &Index{hasher: hasher{seed: rand.Uint64(), exact: exact, keep: math.MaxUint64}}
	for n := range x.shards {
		x.shards.reserve(n, 1)
	}
	return x
}

// Attach tells the index where to read the rows of a block from now on: after they grew, were encoded or sealed.
func (x *Index) Attach(number uint32, block *segment.Block) {
	for int(number) >= len(x.blocks) {
		x.blocks = append(x.blocks, attached{})
	}
	x.blocks[number] = attached{block: block}
}

// Size returns the number of keys, deleted ones included, and the bytes that their entries take.
func (x *Index) Size() (keys int, bytes int64) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for n := range x.shards {
		keys += x.shards[n].used
		bytes += int64(len(x.shards[n].entries)) * entryBytes
	}
	return keys, bytes
}

// Find looks up row i of keys, for a reader that sees the table as it was at some earlier moment, after so many
// calls of Replace. blockOf returns the block in which that reader sees a place, or nil if the row came later.
//
// A key only ever moves to a newer row, so a place that the reader can see was the key's place at that moment too.
// A key that has moved past the reader is followed back. sure is false if that was too many changes ago, if a later
// merge may have moved or dropped its entry, or if its row cannot be read.
// A row that is found may have been removed: the reader's own bitmaps tell.
func (x *Index) Find(def *schema.Definition, keys []*vector.Vector, i, merges int, blockOf func(Place) *segment.Block) (at Place, found, sure bool) {
	for _, key := range keys {
		if key.IsNull(i) {
			return Place{}, false, true
		}
	}
	var hash [1]uint64
	var room [2]ref
	refs, sure := x.candidates(room[:0], x.hasher.hash(hash[:0], keys, i, i+1)[0], merges)
	for _, r := range refs {
		r, known := x.rewind(r, func(at Place) bool { return blockOf(at) != nil })
		if sure = sure && known; r == 0 {
			continue
		}
		if same, err := x.confirm(def, blockOf(r.place()), int(r.place().Row), keys, i); err != nil {
			sure = false
		} else if same {
			return r.place(), !r.isMarker(), true
		}
	}
	return Place{}, false, sure
}

// Latest returns the place, origin and position of the latest version of row i of keys, and whether it is a delete.
// Only the goroutine that changes the index may call it.
func (x *Index) Latest(def *schema.Definition, keys []*vector.Vector, i int) (at Place, v Version, found bool, err error) {
	if slices.ContainsFunc(keys, func(key *vector.Vector) bool { return key.IsNull(i) }) {
		return Place{}, Version{}, false, nil
	}
	var hash [1]uint64
	var room [2]ref
	refs, _ := x.candidates(room[:0], x.hasher.hash(hash[:0], keys, i, i+1)[0], x.merges)
	for _, r := range refs {
		at = r.place()
		if x.isRemoved(at) {
			continue
		}
		rows, err := x.open(def, at.Block)
		if err != nil {
			return Place{}, Version{}, false, err
		}
		if rows.hasKey(int(at.Row), keys, i) {
			return at, Version{Origin: r.origin(), Delete: r.isMarker(), Position: rows.position(int(at.Row))}, true, nil
		}
	}
	return Place{}, Version{}, false, nil
}

// Move points the keys of some live rows of a block at their copies, which are in the same order from next on.
func (x *Index) Move(def *schema.Definition, copies *vector.Batch, block uint32, rows []uint32, next Place) {
	hashes := x.hasher.hash(nil, keyColumns(def, copies), 0, copies.Rows)
	x.mu.Lock()
	defer x.mu.Unlock()
	for i, hash := range hashes {
		s, from := &x.shards[shardOf(hash)], Place{Block: block, Row: uint16(rows[i])}
		for slot := s.seek(hash); s.holds(slot, hash); slot++ {
			if r := x.forward.apply(s.entries[slot].ref); r != 0 && r.place() == from {
				x.put(s, slot, entry{hash: hash, ref: r.movedTo(Place{Block: next.Block, Row: next.Row + uint16(i)})}, true)
			}
		}
	}
}

func keyColumns(def *schema.Definition, rows *vector.Batch) []*vector.Vector {
	keys := make([]*vector.Vector, len(def.Key))
	for k, place := range def.Key {
		keys[k] = rows.Columns[place]
	}
	return keys
}

// candidates appends the entries that have a hash, as a reader after so many merges needs them.
func (x *Index) candidates(dst []ref, hash uint64, merges int) (refs []ref, complete bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	s := &x.shards[shardOf(hash)]
	for slot := s.seek(hash); s.holds(slot, hash); slot++ {
		r := s.entries[slot].ref
		if merges == x.merges {
			r = x.forward.apply(r)
		}
		if r != 0 {
			dst = append(dst, r)
		}
	}
	return dst, merges >= x.repointed
}

func (x *Index) confirm(def *schema.Definition, block *segment.Block, row int, keys []*vector.Vector, i int) (bool, error) {
	if x.hasher.exact {
		return true, nil
	}
	for k, place := range def.Key {
		stored, err := block.Keyed(&def.Columns[place])
		if err != nil || compareCells(keys[k], i, stored, row) != 0 {
			return false, err
		}
	}
	return true, nil
}
