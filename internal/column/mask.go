package column

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"unsafe"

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
func (m Mask) Count() int {
	n := 0
	for _, word := range m {
		n += bits.OnesCount64(word)
	}
	return n
}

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

// IsRun reports whether the wanted rows are the first ones, without a gap.
func (m Mask) IsRun() bool {
	for w, word := range m {
		if word != ^uint64(0) {
			return w == len(m)-1 && word&(word+1) == 0
		}
	}
	return true
}

// Width returns the number of rows that the mask's words have room for.
func (m Mask) Width() int { return len(m) * wordBits }

// setBitPlaces lists, for each byte, the places of its set bits, two to a word.
var setBitPlaces = func() (table [256][4]uint64) {
	for b := range table {
		for n, rest := 0, uint(b); rest != 0; n, rest = n+1, rest&(rest-1) {
			table[b][n/2] |= uint64(bits.TrailingZeros(rest)) << (n % 2 * 32)
		}
	}
	return table
}()

// Picks returns the wanted rows in order, numbered from first, in scratch's memory if that is enough.
func (m Mask) Picks(scratch []uint32, first int) []uint32 {
	const fewBits = 10
	picks, n := vector.Resize(scratch, m.Count()+8), 0
	for w, word := range m {
		row := uint64(first + w*wordBits)
		if bits.OnesCount64(word) <= fewBits {
			for ; word != 0; word, n = word&(word-1), n+1 {
				picks[n] = uint32(row) + uint32(bits.TrailingZeros64(word))
			}
			continue
		}
		// Writing eight places for every byte and keeping those that count has no branch to mispredict.
		for pair := row<<32 | row; word != 0; word, pair = word>>8, pair+(8<<32|8) {
			places, out := &setBitPlaces[uint8(word)], (*[4]uint64)(unsafe.Pointer((*[8]uint32)(picks[n:])))
			out[0], out[1], out[2], out[3] = places[0]+pair, places[1]+pair, places[2]+pair, places[3]+pair
			n += bits.OnesCount8(uint8(word))
		}
	}
	return picks[:n]
}

// KeepInts keeps the rows from least to most inclusive. c is of the integer class and has no dictionary.
func (c *Chunk) KeepInts(mask Mask, least, most int64) {
	if least > most {
		clear(mask)
		return
	}
	c.KeepNulls(mask, false)
	c.ints.keepRange(mask, least, most)
}

// KeepMembers keeps the rows whose distance from least is a bit that is set in members, the last word of which is 0.
// c is of the integer class and has no dictionary.
func (c *Chunk) KeepMembers(mask Mask, least int64, members []uint64) {
	c.KeepNulls(mask, false)
	c.ints.keepMembers(mask, least, members)
}

// KeepFloats keeps the rows from least, a number, to most inclusive. NaN is the greatest value, as in SQL.
// c is of the float class and has no dictionary.
func (c *Chunk) KeepFloats(mask Mask, least, most float64) {
	c.KeepNulls(mask, false)
	c.floats.keepRange(mask, least, most)
}

// KeepEntries keeps the rows whose entry in the dictionary is accepted.
func (c *Chunk) KeepEntries(mask Mask, accepted []bool) {
	count := 0
	for _, ok := range accepted {
		count += int(bit(ok))
	}
	switch count {
	case len(accepted):
	case 0:
		clear(mask)
	default:
		c.ints.keepCodes(mask, accepted)
	}
}

// KeepNulls keeps the rows that are null, or else those that are not. c has no dictionary.
func (c *Chunk) KeepNulls(mask Mask, null bool) {
	flip := -bit(null)
	switch {
	case len(c.validity) > 0:
		for w := range mask {
			var word [8]byte
			copy(word[:], c.validity[8*w:])
			mask[w] &= binary.LittleEndian.Uint64(word[:]) ^ flip
		}
	case len(c.nulls) > 0:
		for w := range mask {
			var present uint64
			for i, isNull := range c.nulls[w*wordBits : min(len(c.nulls), (w+1)*wordBits)] {
				present |= bit(!isNull) << (i % wordBits)
			}
			mask[w] &= present ^ flip
		}
	case null:
		clear(mask)
	}
}
