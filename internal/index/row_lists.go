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
	for i, low := range l.lows[from:to] {
		for word == 0 {
			if w++; w >= uint(len(l.highs)) {
				return dst
			}
			word = l.highs[w]
		}
		zone := 64*w + uint(bits.TrailingZeros64(word)) - first - uint(i)
		dst, word = append(dst, uint32(zone*zoneRows)|uint32(low)), word&(word-1)
	}
	return dst
}
