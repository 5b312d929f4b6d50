package upsert

import (
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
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
	Remove ChangeKind = 3 // a row that is no marker has left the table, and does not count as a version any more
)

// A Horizon is what a table no longer holds.
type Horizon struct {
	Floor   *Position                            // of the highest truncate; nil if there has been none
	Expired func(rows *vector.Batch, i int) bool // nil without retention
	Forgot  bool                                 // some deletes have been dropped at the MarkerHorizon

	// CountCrossed asks for Outcome.Crossed, which may take a look at the stored row.
	CountCrossed bool
}

// An Outcome says what to do with new rows.
type Outcome struct {
	Taken   int           // the rows that were settled: fewer than all only if merging made them large
	Keep    []uint32      // those to store, in order
	Merged  *vector.Batch // if not nil, what to store in their place
	Changes []Change      // in order, to be made once the rows are stored
	Refused map[int]error // the rows that could not be merged, and backfills that the table can no longer place
	Crossed int           // the rows that met their key from another origin, where the order of arrival decides the result
}

// A resolver is one call of Resolve. The index keeps it for the sake of its buffers.
type resolver struct {
	Outcome
	Horizon
	index  *Index
	def    *schema.Definition
	order  order
	hashes []uint64
	merger *merger // nil if rows are stored as they come

	next       Place
	rows       *vector.Batch
	batch      *storedRows // rows again, which later ones among them may have to look at
	keys       []*vector.Vector
	deleteFlag *vector.Vector
}

// Resolve makes new rows the latest versions of their keys, where they win. rows has the columns of Fields(def),
// and a dedup table needs no versions.
// The caller must store the kept rows in one block from next on, and Attach that block before the next call.
// The outcome is lent until then. After an error, which is a damaged file's, only Find may be trusted.
func (x *Index) Resolve(def *schema.Definition, rows *vector.Batch, versions []Version, next Place, h Horizon) (*Outcome, error) {
	x.batches++
	r := &x.resolver
	*r = resolver{
		Outcome: Outcome{Keep: r.Keep[:0], Changes: r.Changes[:0]}, Horizon: h, hashes: r.hashes,
		index: x, def: def, order: orderOf(def), next: next, rows: rows, batch: openBatch(def, rows), keys: keyColumns(def, rows),
	}
	defer func() { *r = resolver{Outcome: r.Outcome, hashes: r.hashes} }() // the rows were only borrowed
	if def.Upsert != nil && def.Upsert.DeleteColumn >= 0 {
		r.deleteFlag = rows.Columns[def.Upsert.DeleteColumn]
	}
	if r.merger = newMerger(r); r.merger != nil {
		r.Merged = r.merger.out
	}
	for r.Taken < rows.Rows && !r.merger.full() {
		if err := r.settleStride(versions, min(r.Taken+stride, rows.Rows)); err != nil {
			return nil, err
		}
	}
	return &r.Outcome, nil
}

func (r *resolver) settleStride(versions []Version, to int) (err error) {
	x := r.index
	r.hashes = x.hasher.hash(r.hashes[:0], r.keys, r.Taken, to)
	x.shards.touch(r.hashes)
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, hash := range r.hashes {
		if r.def.Upsert == nil {
			err = r.keepIfFirst(r.Taken, hash, versions)
		} else {
			err = r.settle(r.Taken, hash, &versions[r.Taken])
		}
		if r.Taken++; err != nil || r.merger.full() {
			break
		}
	}
	return err
}

// keepIfFirst is all of dedup.
func (r *resolver) keepIfFirst(i int, hash uint64, versions []Version) error {
	if r.Expired != nil && r.Expired(r.rows, i) {
		return nil
	}
	s, slot, stored, err := r.lookUp(i, hash)
	if err != nil {
		return err
	}
	var v Version
	if i < len(versions) {
		v.Origin = versions[i].Origin + 1 // no row stores it, so 0 is left for the keys that were loaded
	}
	if stored == 0 || r.index.isRemoved(stored.place()) {
		r.index.put(s, slot, entry{hash: hash, ref: newRef(r.keep(i), &v, false)}, stored != 0)
	} else if r.CountCrossed && stored.origin() != 0 && stored.origin() != v.Origin {
		r.Crossed++
	}
	return nil
}

// settle decides between row i and the stored version of its key.
func (r *resolver) settle(i int, hash uint64, v *Version) error {
	if r.Floor != nil && v.Backfill {
		r.refuse(i, errTruncated)
		return nil
	}
	if r.Floor != nil && v.isBelow(*r.Floor) {
		return nil
	}
	s, slot, stored, err := r.lookUp(i, hash)
	if err != nil {
		return err
	}
	listed, wins := stored != 0, true
	if listed && r.index.isRemoved(stored.place()) {
		stored = 0
	} else if listed {
		if wins, err = r.wins(i, v, stored); err != nil {
			return err
		}
		if r.CountCrossed && stored.origin() != v.Origin && r.dependsOnArrival(i, v, stored) {
			r.Crossed++
		}
		// A tombstone has no position of its own, so it must not move the marker that its delete left.
		if v.Tombstone && (!wins || stored.isMarker() && stored.origin() == v.Origin) || !wins && r.def.Upsert.DropOutOfOrder {
			return nil
		}
	}
	if stored == 0 && v.Backfill && !v.Recent && r.Forgot {
		r.refuse(i, errForgotten)
		return nil
	}
	marker := v.Delete || r.deleteFlag != nil && saysDelete(r.deleteFlag, i)
	if r.merger != nil {
		if added, err := r.merger.add(i, v, stored, wins, marker); !added {
			return err
		}
	}
	at := r.keep(i)
	switch {
	case r.Expired != nil && (!wins || !marker) && r.expired(i):
		// It still replaces the stored version, which is then no longer the key's state.
		r.Changes = append(r.Changes, Change{at, Remove})
		r.index.removedOf(at.Block).Add(uint32(at.Row))
	case !wins:
		r.Changes = append(r.Changes, Change{at, Hide})
	case marker:
		r.Changes = append(r.Changes, Change{at, Mark})
	}
	if !wins {
		return nil
	}
	r.index.put(s, slot, entry{hash: hash, ref: newRef(at, v, marker)}, listed)
	if stored.isMarker() {
		r.Changes = append(r.Changes, Change{stored.place(), Unmark})
	} else if stored != 0 {
		r.Changes = append(r.Changes, Change{stored.place(), Hide})
	}
	return nil
}

func (o *Outcome) refuse(i int, cause error) {
	if o.Refused == nil {
		o.Refused = map[int]error{}
	}
	o.Refused[i] = cause
}

// keep returns the place that row i will have.
func (r *resolver) keep(i int) Place {
	r.Keep = append(r.Keep, uint32(i))
	return Place{Block: r.next.Block, Row: r.next.Row + uint16(len(r.Keep)-1)}
}

// expired reports whether row i, the last one kept, is past retention as it will be stored.
func (r *resolver) expired(i int) bool {
	if r.Merged != nil {
		return r.Expired(r.Merged, r.Merged.Rows-1)
	}
	return r.Expired(r.rows, i)
}

// lookUp returns the slot of row i's key and what it holds, or zero and the slot where the key belongs.
func (r *resolver) lookUp(i int, hash uint64) (s *shard, slot int, stored ref, err error) {
	shards, n := &r.index.shards, shardOf(hash)
	if s = &shards[n]; s.used == s.limit {
		shards.reserve(n, s.used+1)
	}
	for slot = s.seek(hash); s.holds(slot, hash); slot++ {
		if stored = r.index.forward.apply(s.entries[slot].ref); stored == 0 {
			continue // its row is gone, and Repoint will drop it
		} else if r.index.hasher.exact {
			return s, slot, stored, nil
		}
		if rows, row, err := r.locate(stored.place()); err != nil || rows.hasKey(row, r.keys, i) {
			return s, slot, stored, err
		}
	}
	return s, slot, 0, nil
}

func (r *resolver) wins(i int, v *Version, stored ref) (bool, error) {
	test := r.order.testFor(v, stored)
	if test == byArrival && !v.Backfill {
		return true, nil
	}
	rows, row, err := r.locate(stored.place())
	switch {
	case err != nil:
		return false, err
	case v.Backfill != rows.isBackfill(row):
		return !v.Backfill, nil
	case test == byArrival:
		return true, nil
	case test == byPosition:
		position := rows.position(row)
		return !position.Known || v.Position.Compare(position) >= 0, nil
	case r.merger != nil: // a new row's value may have been carried over
		return r.merger.reaches(i, r.order.columnOf(r.def, r.rows, i), stored.place())
	}
	return compareCells(r.rows.Columns[r.order.columns[0]], i, rows.order, row) >= 0, nil
}

// dependsOnArrival reports whether row i and the stored version could leave another row had they come the other way
// round. A row that cannot be read is left to whatever needs it.
func (r *resolver) dependsOnArrival(i int, v *Version, stored ref) bool {
	if r.merger != nil {
		return true
	}
	rows, row, err := r.locate(stored.place())
	if err != nil || v.Backfill || rows.isBackfill(row) {
		return false
	}
	switch r.order.testFor(v, stored) {
	case byPosition:
		return !rows.position(row).Known
	case byValue:
		return compareCells(r.rows.Columns[r.order.columns[0]], i, rows.order, row) == 0
	}
	return !v.Delete || !stored.isMarker()
}

func (r *resolver) isNew(at Place) bool { return at.Block == r.next.Block && at.Row >= r.next.Row }

// locate finds a row, which is either stored or among the new ones.
func (r *resolver) locate(at Place) (*storedRows, int, error) {
	if r.isNew(at) {
		return r.batch, int(r.Keep[at.Row-r.next.Row]), nil
	}
	rows, err := r.index.open(r.def, at.Block)
	return rows, int(at.Row), err
}
