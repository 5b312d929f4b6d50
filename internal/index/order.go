package index

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/gamay-db/gamay/internal/vector"
)

// Order returns the rows of a vector of single values in ascending order, with nulls last. Equal rows keep their order.
func Order(v *vector.Vector) []uint32 {
	sorted := sortValues(v)
	rows := make([]uint32, len(sorted), v.Len())
	for i, e := range sorted {
		rows[i] = e.at
	}
	for row := 0; len(rows) < cap(rows); row++ {
		if v.IsNull(row) {
			rows = append(rows, uint32(row))
		}
	}
	return rows
}

// A ranked is a place in a vector, with a number that orders as its value does.
type ranked struct {
	rank uint64
	at   uint32
}

// sortValues sorts the places that are not null, stably. Two of them have the same rank just if their values are equal.
func sortValues(v *vector.Vector) []ranked {
	const signBit = 1 << 63
	all := make([]ranked, 0, v.Len())
	add := func(rankOf func(int) uint64) {
		for i := range v.Len() {
			if !v.IsNull(i) {
				all = append(all, ranked{rankOf(i), uint32(i)})
			}
		}
	}
	switch {
	case v.Dict != nil:
		ranks := make([]uint64, v.Dict.Len())
		for _, e := range sortValues(v.Dict) {
			ranks[e.at] = e.rank
		}
		add(func(i int) uint64 { return ranks[v.Codes[i]] })
	case v.Type.Class() == vector.IntClass:
		add(func(i int) uint64 { return uint64(v.Ints[i]) ^ signBit })
	case v.Type.Class() == vector.FloatClass:
		add(func(i int) uint64 { return uint64(vector.FloatRank(v.Floats[i])) ^ signBit })
	default:
		add(func(int) uint64 { return 0 })
		sortText(v, all)
		return all
	}
	sortByRank(all)
	return all
}

// sortText sorts by the first eight bytes that differ anywhere, and compares whole values only where those are equal.
func sortText(v *vector.Vector, all []ranked) {
	if len(all) == 0 {
		return
	}
	text := func(e ranked) []byte { return v.Bytes(int(e.at)) }
	shared := text(all[0])
	for _, e := range all {
		for !bytes.HasPrefix(text(e), shared) {
			shared = shared[:len(shared)-1]
		}
	}
	for i, e := range all {
		var head [8]byte
		copy(head[:], text(e)[len(shared):])
		all[i].rank = binary.BigEndian.Uint64(head[:])
	}
	sortByRank(all)
	var rank uint64
	for rest := all; len(rest) > 0; {
		ties := rest[:equalRanks(rest)]
		slices.SortFunc(ties, func(a, b ranked) int { return cmp.Or(bytes.Compare(text(a), text(b)), cmp.Compare(a.at, b.at)) })
		for i := range ties {
			if i == 0 || !bytes.Equal(text(ties[i-1]), text(ties[i])) {
				rank++
			}
			ties[i].rank = rank
		}
		rest = rest[len(ties):]
	}
}

// equalRanks counts the entries that have the rank of the first.
func equalRanks(sorted []ranked) int {
	n := 1
	for n < len(sorted) && sorted[n].rank == sorted[0].rank {
		n++
	}
	return n
}

// sortByRank is a stable radix sort, which passes over the bytes in which all ranks agree.
func sortByRank(all []ranked) {
	var differing uint64
	inOrder := true
	for i := 1; i < len(all); i++ {
		differing, inOrder = differing|(all[i].rank^all[0].rank), inOrder && all[i-1].rank <= all[i].rank
	}
	if inOrder {
		return
	}
	from, to := all, make([]ranked, len(all))
	for shift := 0; shift < 64; shift += 8 {
		if uint8(differing>>shift) == 0 {
			continue
		}
		var starts [256]int
		for _, e := range from {
			starts[uint8(e.rank>>shift)]++
		}
		total := 0
		for digit, n := range starts {
			starts[digit], total = total, total+n
		}
		for _, e := range from {
			start := &starts[uint8(e.rank>>shift)]
			to[*start] = e
			*start++
		}
		from, to = to, from
	}
	copy(all, from)
}
