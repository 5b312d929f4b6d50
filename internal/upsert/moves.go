package upsert

// mostMoves is how many of the latest changes an index remembers at least, in about 1 MiB. It covers those that arrive
// between a query's snapshot and its lookups for a tenth of a second at full speed, and for minutes on an ordinary table.
const mostMoves = 1 << 16

// moves say, for the rows of the latest blocks, what their keys' entries held before: zero for a new key.
type moves struct {
	full    map[uint32][]ref // by block number, then by row
	order   []uint32         // the blocks in full, oldest first
	counted int              // the rows in full

	block uint32 // that takes rows now
	rows  []ref
}

func (m *moves) add(from, to ref) {
	at := to.place()
	if at.Block != m.block {
		m.turnTo(at.Block)
	}
	for len(m.rows) < int(at.Row) {
		m.rows = append(m.rows, 0) // a row that lost, which nobody asks for
	}
	m.rows = append(m.rows, from)
}

func (m *moves) turnTo(block uint32) {
	if len(m.rows) > 0 {
		if m.full == nil {
			m.full = map[uint32][]ref{}
		}
		m.full[m.block], m.order = m.rows, append(m.order, m.block)
		m.counted += len(m.rows)
	}
	m.block, m.rows = block, nil
	for len(m.order) > 0 && m.counted-len(m.full[m.order[0]]) >= mostMoves {
		oldest := m.full[m.order[0]]
		m.counted, m.rows = m.counted-len(oldest), oldest[:0]
		delete(m.full, m.order[0])
		m.order = m.order[1:]
	}
}

// forget drops what is known of some blocks, whose numbers may be used again.
func (m *moves) forget(gone func(block uint32) bool) {
	if gone(m.block) {
		m.rows = nil
	}
	kept := m.order[:0]
	for _, block := range m.order {
		if gone(block) {
			m.counted -= len(m.full[block])
			delete(m.full, block)
		} else {
			kept = append(kept, block)
		}
	}
	m.order = kept
}

// before returns what a key's entry held before it held r, unless that is forgotten or a merge put it there.
func (m *moves) before(r ref) (earlier ref, known bool) {
	at, rows := r.place(), m.rows
	if at.Block != m.block {
		rows = m.full[at.Block]
	}
	if int(at.Row) >= len(rows) {
		return 0, false
	}
	return rows[at.Row], true
}

// put gives a key's slot a new entry. The caller holds the lock.
func (x *Index) put(s *shard, slot int, e entry, listed bool) {
	var from ref
	if listed {
		from = x.forward.apply(s.entries[slot].ref)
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
