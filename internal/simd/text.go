package simd

// LongestSymbol is the most text that a Symbol holds.
const LongestSymbol = 15

// A Symbol is a few bytes of text, then zeros, and their number in its last byte.
// Copying all 16 and moving on by that number needs no branch.
type Symbol = [LongestSymbol + 1]byte

// Expand writes the text of each code's symbol to dst from a place on, and the place after it to ends.
// It returns the last place. dst has room for a whole Symbol for each code. Assembly was under a tenth quicker.
func Expand(dst []byte, at int, codes []byte, symbols *[256]Symbol, ends []uint32) int {
	dst, ends = dst[:at+len(codes)*len(Symbol{})], ends[:len(codes)]
	for i, code := range codes {
		symbol := &symbols[code]
		*(*Symbol)(dst[at:]) = *symbol
		at += int(symbol[LongestSymbol] & LongestSymbol)
		ends[i] = uint32(at)
	}
	return at
}

// A ByteSet is a set of bytes, laid out for lookup by a byte's low four bits.
type ByteSet [32]byte

// Add puts b in the set.
func (s *ByteSet) Add(b byte) { s[b>>7<<4|b&15] |= 1 << (b >> 4 & 7) }

// Has reports whether b is in the set.
func (s *ByteSet) Has(b byte) bool { return s[b>>7<<4|b&15]&(1<<(b>>4&7)) != 0 }

// A PairFilter passes a byte that is in Alone, or that is in First and followed by one in Second.
type PairFilter struct{ Alone, First, Second ByteSet }

// Mark sets marks, which has a bit for each byte of data, to the bytes that pass.
func (f *PairFilter) Mark(marks []uint64, data []byte) {
	done := markPairsFast(marks[:(len(data)+wordBits-1)/wordBits], data, f)
	clear(marks[done:])
	for i := done * wordBits; i < len(data); i++ {
		if f.Alone.Has(data[i]) || f.First.Has(data[i]) && i+1 < len(data) && f.Second.Has(data[i+1]) {
			marks[i/wordBits] |= 1 << (i % wordBits)
		}
	}
}

// MarkEnds sets marks, which has a bit for each byte of data, to the places where part may start:
// those that agree with its first and last byte. part is not empty.
func MarkEnds(marks []uint64, data, part []byte) {
	gap := len(part) - 1
	first, last := part[0], part[gap]
	done := markEndsFast(marks[:(len(data)+wordBits-1)/wordBits], data, first, last, gap)
	clear(marks[done:])
	for i := done * wordBits; i+gap < len(data); i++ {
		if data[i] == first && data[i+gap] == last {
			marks[i/wordBits] |= 1 << (i % wordBits)
		}
	}
}
