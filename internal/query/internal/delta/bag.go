package delta

import (
	"iter"

	"github.com/gamay-db/gamay/internal/vector"
)

// A tally counts the copies of each distinct row of each owner: a group, or a join key. The zero value is empty.
type tally struct {
	interner
	counts []int64 // by id
	key    []byte
}

// A turnover says whether a change brought the first copy of a row, or took its last.
type turnover int8

const (
	came   turnover = 1
	stayed turnover = 0
	went   turnover = -1
)

// change adds weight to the count of a row. The id of one that went is free for the next that comes.
func (t *tally) change(owner uint32, q equality, columns []*vector.Vector, row int, weight int64) (uint32, turnover) {
	t.key = q.appendRow(appendOwner(t.key[:0], owner), columns, row)
	return t.changeKey(t.key, weight)
}

func (t *tally) changeKey(key []byte, weight int64) (uint32, turnover) {
	id := t.intern(key)
	t.counts = grown(t.counts, t.end())
	switch t.counts[id] += weight; {
	case t.counts[id] < 0:
		panic("delta: a row went that had not come")
	case t.counts[id] == 0:
		t.release(id)
		return id, went
	case t.counts[id] == weight:
		return id, came
	}
	return id, stayed
}

func (t *tally) Size() int { return t.interner.Size() + 8*cap(t.counts) }

// A bag is a tally that can list an owner's rows, in the order in which they came.
type bag struct {
	tally
	first []uint32 // by owner; 0 for none
	links []link   // by id; an owner's form a ring
}

type link struct{ previous, next uint32 }

func (b *bag) change(owner uint32, columns []*vector.Vector, row int, weight int64) uint32 {
	id, turn := b.tally.change(owner, identical, columns, row, weight)
	b.first, b.links = grown(b.first, int(owner)+1), grown(b.links, b.end())
	switch first, own := b.first[owner], b.links[id]; {
	case turn == came && first == 0:
		b.first[owner], b.links[id] = id, link{id, id}
	case turn == came:
		last := b.links[first].previous
		b.links[id], b.links[last].next, b.links[first].previous = link{last, first}, id, id
	case turn == went && own.next == id:
		b.first[owner] = 0
	case turn == went:
		if b.links[own.previous].next, b.links[own.next].previous = own.next, own.previous; first == id {
			b.first[owner] = own.next
		}
	}
	return id
}

func (b *bag) isEmpty(owner uint32) bool { return int(owner) >= len(b.first) || b.first[owner] == 0 }

// rows lists the ids of an owner's rows. The bag must not change meanwhile.
func (b *bag) rows(owner uint32) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		if b.isEmpty(owner) {
			return
		}
		for id := b.first[owner]; yield(id); {
			if id = b.links[id].next; id == b.first[owner] {
				return
			}
		}
	}
}

// decode appends the values of a row to flat columns.
func (b *bag) decode(columns []*vector.Vector, id uint32) {
	decodeRow(columns, withoutOwner(b.bytes(id)))
}

func (b *bag) Size() int { return b.tally.Size() + 4*cap(b.first) + 8*cap(b.links) }
