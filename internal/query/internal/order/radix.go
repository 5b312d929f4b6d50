package order

import (
	"math/bits"

	"github.com/gamay-db/gamay/internal/vector"
)

const (
	// fewEntries is the most that are sorted by counting, which is quadratic and has no branch to mispredict.
	fewEntries = 24
	// mostDigitBits keeps a pass's counts, and the places that it writes to, in the first-level cache.
	mostDigitBits = 11
	// spareBits is how many more bits than it takes to number the rows are sorted at once, so that few rows tie.
	spareBits = 4
)

// sortEntries turns ranks into entries, which hold the leading bits in which the ranks differ and then the row, and
// sorts them. They end in one of the two buffers. Exact says that no bits were left out. The rows must be ascending.
func (s *Sorter) sortEntries(ranks, spare []uint64, rows []uint32, least, most uint64) (sorted []uint64, exact bool) {
	width, rowBits := bits.Len64(most-least), bits.Len(uint(len(rows)))
	taken, passes := min(width, 32), 0
	if len(rows) > fewEntries {
		digit := min(rowBits, mostDigitBits)
		passes = (min(taken, rowBits+spareBits) + digit - 1) / digit
		taken = min(taken, passes*digit)
	}
	shift, rows := (width-taken)&63, rows[:len(ranks)]
	for i, rank := range ranks {
		ranks[i] = (rank-least)>>shift<<32 | uint64(rows[i])
	}
	if passes == 0 {
		placeByCounting(spare, ranks)
		return spare, shift == 0
	}
	digit := (taken + passes - 1) / passes
	s.counts = vector.Resize(s.counts, 1<<digit)
	for pass := 0; pass < passes && s.mayGoOn(len(rows)); pass++ {
		placeByDigit(spare, ranks, s.counts, 32+pass*digit)
		ranks, spare = spare, ranks
	}
	return ranks, shift == 0
}

// placeByCounting puts each of some distinct entries after all that are less.
func placeByCounting(to, from []uint64) {
	for _, entry := range from {
		var place uint64
		for _, other := range from {
			_, less := bits.Sub64(other, entry, 0)
			place += less
		}
		to[place] = entry
	}
}

// placeByDigit is one stable pass of a radix sort. The length of counts is a power of two, and the digit's range.
func placeByDigit(to, from []uint64, counts []uint32, shift int) {
	clear(counts)
	mask, shift := uint64(len(counts)-1), shift&63
	for _, entry := range from {
		counts[entry>>shift&mask]++
	}
	toStarts(counts)
	for _, entry := range from {
		next := &counts[entry>>shift&mask]
		to[*next] = entry
		*next++
	}
}

// toStarts replaces each count with the sum of those before it.
func toStarts(counts []uint32) {
	var start uint32
	for i, count := range counts {
		counts[i], start = start, start+count
	}
}
