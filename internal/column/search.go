package column

import (
	"bytes"
	"math/bits"

	"github.com/gamay-db/gamay/internal/simd"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Pattern is text that holds Part: anywhere, or at its start, its end or both.
type Pattern struct {
	Part           []byte
	AtStart, AtEnd bool
}

func (p Pattern) matches(text []byte) bool {
	switch {
	case p.AtStart && p.AtEnd:
		return bytes.Equal(text, p.Part)
	case p.AtStart:
		return bytes.HasPrefix(text, p.Part)
	case p.AtEnd:
		return bytes.HasSuffix(text, p.Part)
	}
	return bytes.Contains(text, p.Part)
}

// KeepMatches keeps the rows that match a pattern. c is of the text class and has no dictionary.
//
// It searches the stored bytes of many rows as one string, symbol-coded or not, and looks at a row only where that
// finds something.
func (r *Reader) KeepMatches(c *Chunk, mask Mask, p Pattern) error {
	const sparse = 24 // with fewer than one wanted row in so many, testing each is quicker
	c.KeepNulls(mask, false)
	var search *symbolSearch
	for first, strip := range mask.strips() {
		if c.pages != nil || len(p.Part) == 0 || sparse*strip.Count() < strip.Width() {
			if err := r.keepEach(c, first, strip, p.matches); err != nil {
				return err
			}
			continue
		}
		if c.symbols != nil && search == nil {
			search = r.newSymbolSearch(c, p.Part)
		}
		r.searchStrip(c, first, strip, p, search)
	}
	return nil
}

func (r *Reader) searchStrip(c *Chunk, first int, strip Mask, p Pattern, search *symbolSearch) {
	end := first + strip.end()
	start := c.offset(first)
	data := c.data[start:c.offset(end)]
	r.marks = vector.Resize(r.marks, (len(data)+wordBits-1)/wordBits)
	if search != nil {
		search.filter.Mark(r.marks, data)
	} else {
		simd.MarkEnds(r.marks, data, p.Part)
	}
	at := r.marks.next(0)
	if at < 0 {
		clear(strip)
		return
	}
	var found [stripWords]uint64
	offsets, anywhere := r.offsetsOf(c, first, end), !p.AtStart && !p.AtEnd
	for row := 0; at >= 0; at = r.marks.next(int(offsets[row+1] - start)) {
		if row = rowOf(offsets, row, start+uint32(at)); !strip.Has(row) {
			continue
		}
		var ok bool
		if stored := c.data[offsets[row]:offsets[row+1]]; search == nil {
			ok = anywhere && bytes.HasPrefix(data[at:offsets[row+1]-start], p.Part) || p.matches(stored)
		} else {
			ok = anywhere && search.holders.Has(data[at]) || p.matches(r.decode(c, stored))
		}
		found[row/wordBits] |= bit(ok) << (row % wordBits)
	}
	copy(strip, found[:])
}

// rowOf returns the row, from a given one on, that holds a place in the data.
func rowOf(offsets []uint32, row int, place uint32) int {
	const leap = 32
	for row+leap < len(offsets) && offsets[row+leap] <= place {
		row += leap
	}
	last := len(offsets) - 1
	for step := leap / 2; step > 0; step /= 2 {
		row += step & -int(bit(offsets[min(row+step, last)] <= place))
	}
	return row
}

// keepEach tests the wanted rows one by one.
func (r *Reader) keepEach(c *Chunk, first int, strip Mask, test func([]byte) bool) error {
	for w, word := range strip {
		for ; word != 0; word &= word - 1 {
			text, err := r.text(c, first+w*wordBits+bits.TrailingZeros64(word))
			if err != nil {
				return err
			}
			strip[w] &^= word & -word & -bit(!test(text))
		}
	}
	return nil
}

// text returns a row of a text chunk that has no dictionary, lent until the next call.
func (r *Reader) text(c *Chunk, row int) ([]byte, error) {
	switch {
	case c.pages != nil:
		return r.page.value(c, row)
	case c.symbols != nil:
		return r.decode(c, c.codesOf(row)), nil
	}
	return c.data[c.offsets[row]:c.offsets[row+1]], nil
}

func (r *Reader) decode(c *Chunk, codes []byte) []byte {
	r.ends = vector.Resize(r.ends, len(codes))
	r.owned.Data = c.symbols.expand(r.owned.Data[:0], codes, r.ends)
	return r.owned.Data
}

// KeepTexts keeps the rows from least to most inclusive; a nil most leaves that side open.
// c is of the text class and has no dictionary. A row's first stored byte mostly decides.
func (r *Reader) KeepTexts(c *Chunk, mask Mask, least, most []byte) error {
	const inside, unsure = 1, 2
	c.KeepNulls(mask, false)
	within := func(text []byte) bool {
		return bytes.Compare(text, least) >= 0 && (most == nil || bytes.Compare(text, most) <= 0)
	}
	var verdicts [256]uint8
	if c.pages != nil || len(c.data) == 0 || mask.Count() < len(verdicts) {
		return r.keepEach(c, 0, mask, within)
	}
	for b := range verdicts {
		start := []byte{byte(b)}
		if c.symbols != nil {
			start = c.symbols[b].text()
		}
		if bytes.HasPrefix(least, start) || bytes.HasPrefix(most, start) {
			verdicts[b] = unsure
		} else if within(start) {
			verdicts[b] = inside
		}
	}
	for first, strip := range mask.strips() {
		var doubtful [stripWords]uint64
		offsets, data := r.offsetsOf(c, first, first+strip.end()), c.data
		for w, word := range strip {
			var sure, doubt uint64
			for ; word != 0; word &= word - 1 {
				row, verdict := w*wordBits+bits.TrailingZeros64(word), uint8(unsure)
				if offsets[row] < offsets[row+1] {
					verdict = verdicts[data[offsets[row]]]
				}
				sure |= word & -word & -uint64(verdict&inside)
				doubt |= word & -word & -uint64(verdict/unsure)
			}
			strip[w], doubtful[w] = sure, doubt
		}
		if err := r.keepEach(c, first, doubtful[:len(strip)], within); err != nil {
			return err
		}
		strip.Include(doubtful[:])
	}
	return nil
}
