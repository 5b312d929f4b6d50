package upsert

import "testing"

func TestMovesRememberOnlyTheLatest(t *testing.T) {
	const count = 2*mostMoves + 100
	at := func(n int) ref {
		return newRef(Place{Block: uint32(n >> 16), Row: uint16(n)}, &Version{Origin: uint16(-n)}, n%3 == 0)
	}
	var m moves
	for n := range count {
		m.add(at(n), at(2*n+1))
	}
	for n := range count {
		if from, known := m.before(at(2*n + 1)); known != (n >= count-mostMoves) || known && from != at(n) {
			t.Fatalf("move %d: from %x, known %v", n, from, known)
		}
		if _, known := m.before(at(2 * n)); known {
			t.Fatalf("a move to row %d, which no key took", 2*n)
		}
	}
}
