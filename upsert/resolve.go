package upsert

import (
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/schema"
)

// stride is the number of rows that are hashed, touched and settled under one hold of the lock.
// Their slots fit the first-level cache.
const stride = 128

// A Change is what becomes of a row.
type Change struct {
	Place
	Kind ChangeKind
}

// A ChangeKind is stored in logs, so its numbers never change.
type ChangeKind uint8

// The kinds of change.
const (
	Hide   ChangeKind = 0 // a live row was replaced, or a new one lost
	Mark   ChangeKind = 1 // a new row is a delete: hidden, but its key's latest version
	Unmark ChangeKind = 2 // such a row was replaced
)

// An Outcome says what to do with new rows.
type Outcome struct {
	Keep    []uint32 // the rows to store, in order: all but tombstones that change nothing
	Changes []Change // in order, to be made once those rows are stored
}

// A resolver is one call of Resolve. The index keeps it for the sake of its buffers.
type resolver struct {
	Outcome
	index  *Index
	def    *schema.Definition
	order  order
	hashes []uint64

	next       Place
	batch      *storedRows // the new rows, which later ones among them may have to look at
	keys       []*vector.Vector
	orderValue *vector.Vector
	deleteFlag *vector.Vector
}

// Resolve makes new rows the latest versions of their keys, where they win. rows has the columns of Fields(def).
// The caller must store the kept rows in one block from next on, and Attach that block before the next call.
// The outcome is lent until then. After an error, which is a damaged file's, only Find may be trusted.
func (x *Index) Resolve(def *schema.Definition, rows *vector.Batch, versions []Version, next Place) (*Outcome, error) {
	r := &x.resolver
	*r = resolver{
		Outcome: Outcome{Keep: r.Keep[:0], Changes: r.Changes[:0]}, hashes: r.hashes,
		index: x, def: def, order: orderOf(def), next: next, batch: openBatch(def, rows),
	}
	defer func() { *r = resolver{Outcome: r.Outcome, hashes: r.hashes} }() // the rows were only borrowed
	for _, place := range def.Key {
		r.keys = append(r.keys, rows.Columns[place])
	}
	if r.order.column >= 0 {
		r.orderValue = rows.Columns[r.order.column]
	}
	if def.Upsert.DeleteColumn >= 0 {
		r.deleteFlag = rows.Columns[def.Upsert.DeleteColumn]
	}
	for from := 0; from < rows.Rows; from += stride {
		if err := r.settleStride(versions, from, min(from+stride, rows.Rows)); err != nil {
			return nil, err
		}
	}
	return &r.Outcome, nil
}

func (r *resolver) settleStride(versions []Version, from, to int) error {
	x := r.index
	r.hashes = x.hasher.hash(r.hashes[:0], r.keys, from, to)
	x.shards.touch(r.hashes)
	x.mu.Lock()
	defer x.mu.Unlock()
	for i, hash := range r.hashes {
		if err := r.settle(from+i, hash, &versions[from+i]); err != nil {
			return err
		}
	}
	return nil
}

// settle decides between row i and the stored version of its key.
func (r *resolver) settle(i int, hash uint64, v *Version) error {
	shards, n := &r.index.shards, shardOf(hash)
	s := &shards[n]
	if s.used == s.limit {
		shards.reserve(n, s.used+1)
	}
	slot, stored, err := r.lookUp(s, i, hash)
	if err != nil {
		return err
	}
	wins := true
	if stored != 0 {
		if wins, err = r.wins(i, v, stored); err != nil {
			return err
		}
		// A tombstone has no position of its own, so it must not move the marker that its delete left.
		if v.Tombstone && (!wins || stored.isMarker() && stored.origin() == v.Origin) {
			return nil
		}
	}
	at := Place{Block: r.next.Block, Row: r.next.Row + uint16(len(r.Keep))}
	r.Keep = append(r.Keep, uint32(i))
	if !wins {
		r.Changes = append(r.Changes, Change{at, Hide})
		return nil
	}
	marker := v.Delete || r.deleteFlag != nil && saysDelete(r.deleteFlag, i)
	if marker {
		r.Changes = append(r.Changes, Change{at, Mark})
	}
	latest := entry{hash: hash, ref: newRef(at, v, marker)}
	if stored == 0 {
		s.insert(slot, latest)
		return nil
	}
	replaced := Change{stored.place(), Hide}
	if stored.isMarker() {
		replaced.Kind = Unmark
	}
	s.entries[slot], r.Changes = latest, append(r.Changes, replaced)
	return nil
}

// lookUp returns the slot of row i's key and what it holds, or zero and the slot where the key belongs.
func (r *resolver) lookUp(s *shard, i int, hash uint64) (int, ref, error) {
	slot := s.seek(hash)
	for ; s.holds(slot, hash); slot++ {
		stored := s.entries[slot].ref
		if r.index.hasher.exact {
			return slot, stored, nil
		}
		if rows, row, err := r.locate(stored.place()); err != nil || rows.hasKey(row, r.keys, i) {
			return slot, stored, err
		}
	}
	return slot, 0, nil
}

func (r *resolver) wins(i int, v *Version, stored ref) (bool, error) {
	test := r.order.testFor(v, stored)
	if test == byArrival {
		return true, nil
	}
	rows, row, err := r.locate(stored.place())
	if err != nil {
		return false, err
	}
	if test == byValue {
		return compareCells(r.orderValue, i, rows.order, row) >= 0, nil
	}
	position := rows.position(row)
	return !position.Known || v.Position.Compare(position) >= 0, nil
}

// locate finds a row, which is either stored or among the new ones.
func (r *resolver) locate(at Place) (*storedRows, int, error) {
	if at.Block == r.next.Block && at.Row >= r.next.Row {
		return r.batch, int(r.Keep[at.Row-r.next.Row]), nil
	}
	a := &r.index.blocks[at.Block]
	if a.def != r.def {
		rows, err := openBlock(r.def, a.block)
		if err != nil {
			return nil, 0, err
		}
		a.rows, a.def = rows, r.def
	}
	return a.rows, int(at.Row), nil
}
