package upsert

import "sort"

// mostMoves bounds what an index remembers, to 1 MiB. It covers the changes that arrive between a query's snapshot
// and its lookups for a fifth of a second at full speed, and for minutes on an ordinary table.
const mostMoves = 1 << 16

// A move is a key getting a new latest version. from is zero for a new key.
type move struct{ from, to ref }

// moves are the latest ones, in a ring. Rows are only ever appended, so they are in the order of their new places.
type moves struct {
	ring   []move
	oldest int
}

func (m *moves) add(from, to ref) {
	if len(m.ring) < mostMoves {
		m.ring = append(m.ring, move{from, to})
		return
	}
	m.ring[m.oldest], m.oldest = move{from, to}, (m.oldest+1)%mostMoves
}

// before returns what a key's entry held before it held r, unless that is forgotten.
func (m *moves) before(r ref) (earlier ref, known bool) {
	at := func(i int) move { return m.ring[(m.oldest+i)%len(m.ring)] }
	i := sort.Search(len(m.ring), func(i int) bool { return at(i).to.position() >= r.position() })
	if i == len(m.ring) || at(i).to != r {
		return 0, false
	}
	return at(i).from, true
}

// put gives a key's slot a new entry. The caller holds the lock.
func (x *Index) put(s *shard, slot int, e entry, listed bool) {
	var from ref
	if listed {
		from = s.entries[slot].ref
	}
	x.moves.add(from, e.ref)
	s.put(slot, e, listed)
}

// rewind follows a key back to the latest of its versions that a reader sees, or to zero if it sees none.
func (x *Index) rewind(r ref, sees func(Place) bool) (seen ref, known bool) {
	for known = true; known && r != 0 && !sees(r.place()); {
		x.mu.RLock()
		r, known = x.moves.before(r)
		x.mu.RUnlock()
	}
	return r, known
}
