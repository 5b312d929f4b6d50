package upsert

import "testing"

func TestMovesRememberOnlyTheLatest(t *testing.T) {
	const blockRows, blocks = 1000, 200
	at := func(n int) ref { // block numbers need not rise
		return newRef(Place{Block: uint32(blocks - n/blockRows), Row: uint16(n % blockRows)}, &Version{Origin: uint16(-n)}, n%3 == 0)
	}
	var m moves
	for n := 1; n < blocks*blockRows; n += 2 {
		m.add(at(n/2), at(n))
	}
	m.forget(func(block uint32) bool { return block == 7 })
	for n := 1; n < blocks*blockRows; n += 2 {
		age, forgotten := blocks*blockRows-n, at(n).place().Block == 7
		from, known := m.before(at(n))
		if known && (from != at(n/2) || forgotten || age > mostMoves+2*blockRows) || !known && !forgotten && age <= mostMoves {
			t.Fatalf("move %d: from %x, known %v", n, from, known)
		}
	}
}
