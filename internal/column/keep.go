package column

import (
	"github.com/gamay-db/gamay/internal/simd"
)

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
	var room [MaxRows/wordBits + 1]uint64
	members, count, last := room[:(len(accepted)+wordBits-1)/wordBits+1], 0, 0
	for entry, ok := range accepted {
		if ok {
			members[entry/wordBits] |= 1 << (entry % wordBits)
			count, last = count+1, entry
		}
	}
	switch count {
	case len(accepted):
	case 0:
		clear(mask)
	case 1:
		c.ints.keepRange(mask, int64(last), int64(last))
	default:
		c.ints.KeepMembers(mask, 0, members)
	}
}

// KeepNulls keeps the rows that are null, or else those that are not. c has no dictionary.
func (c *Chunk) KeepNulls(mask Mask, null bool) {
	flip := -bit(null)
	switch {
	case len(c.validity) > 0:
		for w := range mask {
			mask[w] &= simd.Word(c.validity, w) ^ flip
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

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
