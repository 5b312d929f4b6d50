package main

import (
	"iter"
	"math"
	"math/bits"
)

const (
	seed    = 20250101
	scatter = 0x9e3779b97f4a7c15

	rowsPerDelete = 20
	gone          = math.MaxUint8 // in place of the version of a deleted order
)

// dice is SplitMix64: it costs nothing to seed, which every order does.
type dice uint64

func newDice(stream, n uint64) dice {
	d := dice(seed + stream<<48 + n)
	return dice(d.next())
}

func (d *dice) next() uint64 {
	*d += scatter
	z := uint64(*d)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

func (d *dice) below(n int) int {
	high, _ := bits.Mul64(d.next(), uint64(n))
	return int(high)
}

// skewed favours small numbers.
func (d *dice) skewed(n int) int { return min(d.below(n), d.below(n)) }

// A history is the life of an orders table. Orders are inserted by id, with updates and deletes spread evenly between
// the inserts. Two updates in three go to a recent order, and the third, like every delete, to any order: so dead rows
// lie all over the table.
type history struct {
	rows, inserts, updates int64
	versions               []uint8 // the last version of each order, by id
}

// newHistory returns so many changes that leave so many rows. There must be at least 1.1 changes for each row.
func newHistory(rows, changes int64) *history {
	deletes := rows / rowsPerDelete
	h := &history{rows: rows, inserts: rows + deletes, updates: changes - rows - 2*deletes}
	h.versions = h.walk(func(int64, uint8, bool) bool { return true })
	return h
}

func (h *history) length() int64 { return h.inserts + h.updates + h.inserts - h.rows }

// walk visits the changes in order, and returns the last versions.
func (h *history) walk(visit func(id int64, version uint8, deleted bool) bool) []uint8 {
	versions, random := make([]uint8, h.inserts+1), newDice(0, 0)
	change := func(newest int64, deleted bool) bool {
		for {
			span := newest
			if !deleted && random.below(3) > 0 {
				span = min(newest, h.inserts/50)
			}
			id := newest - int64(random.below(int(span)))
			if versions[id] >= gone-1 {
				continue
			}
			versions[id]++
			version := versions[id]
			if deleted {
				versions[id] = gone
			}
			return visit(id, version, deleted)
		}
	}
	var updates, deletes int64
	for id := int64(1); id <= h.inserts; id++ {
		more := visit(id, 0, false)
		for ; more && updates*h.inserts < h.updates*id; updates++ {
			more = change(id, false)
		}
		for ; more && (deletes+1)*h.inserts <= (h.inserts-h.rows)*id; deletes++ {
			more = change(id, true)
		}
		if !more {
			break
		}
	}
	return versions
}

// changes yields every version of every order, as they happened.
func (h *history) changes() iter.Seq[order] {
	return func(yield func(order) bool) {
		h.walk(func(id int64, version uint8, deleted bool) bool {
			o := h.order(id, version)
			o.deleted = deleted
			return yield(o)
		})
	}
}

// final yields the last version of every order that is left, by id.
func (h *history) final() iter.Seq[order] {
	return func(yield func(order) bool) {
		for id := int64(1); id <= h.inserts; id++ {
			if version := h.versions[id]; version != gone && !yield(h.order(id, version)) {
				return
			}
		}
	}
}

// survivor returns the first order that is left, from an id on and around the end.
func (h *history) survivor(id int64) order {
	for h.versions[id] == gone {
		id = id%h.inserts + 1
	}
	return h.order(id, h.versions[id])
}

const checksumQuery = "SELECT count(*), sum(id), sum(id * version) FROM orders"

// checksum is the answer to checksumQuery from a table that has the last version of every order, and no other row.
func (h *history) checksum() answer {
	var ids, weighted int64
	for id, version := range h.versions {
		if version != gone {
			ids, weighted = ids+int64(id), weighted+int64(id)*int64(version)
		}
	}
	return answer{{{kind: integer, integer: h.rows}, {kind: integer, integer: ids}, {kind: integer, integer: weighted}}}
}
