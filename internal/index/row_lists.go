package index

import (
	"math/bits"
	"slices"

	"github.com/gamay-db/gamay/internal/column"
)

// zoneRows are told apart by a row's low byte.
const zoneRows = 256

// rowLists holds an ascending list of a block's rows for each run, in Elias and Fano's code: a row is its low byte and
// a set bit in highs, after as many clear bits as there are zones before it, those of earlier runs included. With 128
// rows to a run that is 11 bits a row, and a run is found without a search.
type rowLists struct {
	zones int // of the block
	lows  []uint8
	highs column.Mask
}

func zonesOf(rows int) int { return (rows + zoneRows - 1) / zoneRows }

// add appends the list of the next run, whose number it is given.
func (l *rowLists) add(run int, rows []uint32) {
	slices.Sort(rows)
	rows = slices.Compact(rows)
	l.highs = append(l.highs, make(column.Mask, wordsFor((run+1)*l.zones+len(l.lows)+len(rows))-len(l.highs))...)
	for _, row := range rows {
		l.highs.Add(run*l.zones + len(l.lows) + int(row/zoneRows))
		l.lows = append(l.lows, uint8(row))
	}
}

// appendTo appends the rows of a run, which are lows[from:to]. In a malformed index they can be any numbers.
func (l *rowLists) appendTo(dst []uint32, run, from, to int) []uint32 {
	if from == to {
		return dst
	}
	first := uint(run*l.zones + from)
	w := first / 64
	word := l.highs[w] >> (first % 64) << (first % 64)
	lows, before := l.lows[from:to], len(dst)
	dst = slices.Grow(dst, len(lows))
	rows, base := dst[before:][:len(lows)], 64*w-first // the zone of bit 0 of word, if the next row were there
	for i, low := range lows {
		for word == 0 {
			if w++; w >= uint(len(l.highs)) {
				return dst
			}
			word, base = l.highs[w], base+64
		}
		rows[i] = uint32(base+uint(bits.TrailingZeros64(word)))*zoneRows | uint32(low)
		word, base = word&(word-1), base-1
	}
	return dst[:before+len(lows)]
}
