package column

import (
	"bytes"
	"math"

	"github.com/gamay-db/gamay/internal/simd"
	"github.com/gamay-db/gamay/internal/vector"
)

// A symbolSearch finds where symbol-coded text may hold a part, however that was cut into symbols.
type symbolSearch struct {
	filter  simd.PairFilter // passes a code of every occurrence
	holders simd.ByteSet    // the symbols that hold the whole part
}

// newSymbolSearch tries filters around a few of the part's bytes on a sample, and takes the one that passes least.
func (r *Reader) newSymbolSearch(c *Chunk, part []byte) *symbolSearch {
	const tries, sampleCodes = 5, 4 << 10
	s, fewest := &r.search, math.MaxInt
	s.holders = simd.ByteSet{}
	for code := range c.symbols {
		if bytes.Contains(c.symbols[code].text(), part) {
			s.holders.Add(byte(code))
		}
	}
	sample := c.data[:min(len(c.data), sampleCodes)]
	r.marks = vector.Resize(r.marks, (len(sample)+wordBits-1)/wordBits)
	for anchor := 0; anchor < max(1, len(part)-1) && fewest > 0; anchor += len(part)/tries + 1 {
		filter := c.symbols.filterAround(part, anchor)
		filter.Mark(r.marks, sample)
		if passed := r.marks.Count(); passed < fewest {
			s.filter, fewest = filter, passed
		}
	}
	return s
}

// filterAround rests on this: in every occurrence some symbol covers the part's anchor'th byte, and agrees with the
// part where they overlap. Either it reaches the part's end, or the symbol after it agrees with what is left.
func (t *symbolTable) filterAround(part []byte, anchor int) (f simd.PairFilter) {
	var resumes [longestSymbol + 1]bool // at which distances from the anchor the next symbol may start
	for code := range t {
		text := t[code].text()
		for i, b := range text {
			if b != part[anchor] {
				continue
			}
			before := min(i, anchor)
			switch {
			case !agree(text[i-before:], part[anchor-before:]):
			case anchor+len(text)-i >= len(part):
				f.Alone.Add(byte(code))
			default:
				f.First.Add(byte(code))
				resumes[len(text)-i] = true
			}
		}
	}
	for distance, ok := range resumes {
		for code := 0; ok && code < len(t); code++ {
			if rest := part[anchor+distance:]; t[code][0] == rest[0] && agree(t[code].text(), rest) {
				f.Second.Add(byte(code))
			}
		}
	}
	return f
}

// agree reports whether one text starts with the other.
func agree(a, b []byte) bool {
	n := min(len(a), len(b))
	return bytes.Equal(a[:n], b[:n])
}
