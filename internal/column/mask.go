package column

import (
	"iter"
	"math/bits"

	"github.com/gamay-db/gamay/internal/simd"
	"github.com/gamay-db/gamay/internal/vector"
)

const wordBits = 64

// A Mask has a bit for each row of a block, set while the row is still wanted. Bits past the last row are clear.
type Mask []uint64

// NewMask returns a mask of rows bits, all set, in scratch's memory if that is enough.
func NewMask(scratch Mask, rows int) Mask {
	m := vector.Resize(scratch, (rows+wordBits-1)/wordBits)
	for w := range m {
		m[w] = ^uint64(0)
	}
	if rows%wordBits != 0 {
		m[len(m)-1] = 1<<(rows%wordBits) - 1
	}
	return m
}

// Has reports whether a row is wanted.
func (m Mask) Has(row int) bool { return m[row/wordBits]&(1<<(row%wordBits)) != 0 }

// Add marks a row as wanted.
func (m Mask) Add(row int) { m[row/wordBits] |= 1 << (row % wordBits) }

// Remove clears the rows that other has.
func (m Mask) Remove(other Mask) {
	for w := range m {
		m[w] &^= other[w]
	}
}

// Count returns the number of wanted rows.
func (m Mask) Count() int { return simd.Count(m) }

// Keep clears the rows that other lacks.
func (m Mask) Keep(other Mask) {
	for w := range m {
		m[w] &= other[w]
	}
}

// Include adds the rows that other has.
func (m Mask) Include(other Mask) {
	for w := range m {
		m[w] |= other[w]
	}
}

// Spans cuts the mask into parts that share its memory and have at most vector.BatchRows wanted rows each,
// but at least one. It yields each with the number of its first row.
func (m Mask) Spans() iter.Seq2[int, Mask] {
	return func(yield func(int, Mask) bool) {
		for from, to := 0, 0; from < len(m); from = to {
			if to = from + 1; m[from] == 0 {
				continue
			}
			for n := bits.OnesCount64(m[from]); to < len(m) && n+wordBits <= vector.BatchRows; to++ {
				n += bits.OnesCount64(m[to])
			}
			end := to
			for m[end-1] == 0 {
				end--
			}
			if !yield(from*wordBits, m[from:end]) {
				return
			}
		}
	}
}

// isRun reports whether the wanted rows are the first ones, without a gap.
func (m Mask) isRun() bool {
	for w, word := range m {
		if word != ^uint64(0) {
			return w == len(m)-1 && word&(word+1) == 0
		}
	}
	return true
}

// Width returns the number of rows that the mask's words have room for.
func (m Mask) Width() int { return len(m) * wordBits }

// Picks returns the wanted rows in order, numbered from first, in scratch's memory if that is enough.
func (m Mask) Picks(scratch []uint32, first int) []uint32 {
	count := m.Count()
	picks := vector.Resize(scratch, count+simd.Slack)
	simd.Positions(picks, m, first)
	return picks[:count]
}

// Rows returns the wanted rows of a span that starts at row first, in the form that is quickest to read.
// They borrow the span and scratch.
func (m Mask) Rows(scratch *[]uint32, first int) Rows {
	const sparse = 10 // with fewer than one wanted row in so many, fetching each beats unpacking all
	if m.isRun() {
		return Run(first, first+m.Count())
	}
	*scratch = m.Picks(*scratch, first)
	rows := Pick(*scratch)
	if sparse*rows.count >= m.Width() {
		rows.from, rows.mask = first, m
	}
	return rows
}

const stripWords = vector.BatchRows / wordBits

// strips cuts the mask into parts of stripWords that share its memory. It yields those that have a wanted row,
// each with the number of its first row.
func (m Mask) strips() iter.Seq2[int, Mask] {
	return func(yield func(int, Mask) bool) {
		for w := 0; w < len(m); w += stripWords {
			if strip := m[w:min(len(m), w+stripWords)]; strip.end() > 0 && !yield(w*wordBits, strip) {
				return
			}
		}
	}
}

// end returns the row after the last that is wanted, or 0.
func (m Mask) end() int {
	for w := len(m) - 1; w >= 0; w-- {
		if m[w] != 0 {
			return w*wordBits + bits.Len64(m[w])
		}
	}
	return 0
}

// next returns the first wanted row from a given one on, or -1.
func (m Mask) next(row int) int {
	keep := ^uint64(0) << (row % wordBits)
	for w := row / wordBits; w < len(m); w, keep = w+1, ^uint64(0) {
		if word := m[w] & keep; word != 0 {
			return w*wordBits + bits.TrailingZeros64(word)
		}
	}
	return -1
}
