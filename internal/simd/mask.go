package simd

import (
	"encoding/binary"
	"math/bits"
)

// Count returns the number of a mask's rows.
func Count(mask []uint64) int {
	done, n := countFast(mask)
	for _, word := range mask[done:] {
		n += bits.OnesCount64(word)
	}
	return n
}

// Positions writes a mask's rows, numbered from first, to dst, which has room for Slack more.
func Positions(dst []uint32, mask []uint64, first int) {
	count := Count(mask)
	_ = dst[count+Slack-1]
	if count > 2*len(mask) && positionsFast(dst, mask, first) {
		return
	}
	n := 0
	for w, word := range mask {
		for ; word != 0; word, n = word&(word-1), n+1 {
			dst[n] = uint32(first + w*wordBits + bits.TrailingZeros64(word))
		}
	}
}

// SelectClear writes to dst, for each of a mask's rows, whether its bit in bitmap is clear.
// dst has room for Slack more.
func SelectClear(dst []bool, bitmap []byte, mask []uint64) {
	_ = dst[Count(mask)+Slack-1]
	done, n := selectClearFast(dst, bitmap, mask)
	for w := done; w < len(mask); w++ {
		set := Word(bitmap, w)
		for word := mask[w]; word != 0; word, n = word&(word-1), n+1 {
			dst[n] = set&word&-word == 0
		}
	}
}

// Word returns the w'th 64 bits of a bitmap, with zeros past its end.
func Word(bitmap []byte, w int) uint64 {
	if rest := bitmap[8*w:]; len(rest) >= 8 {
		return binary.LittleEndian.Uint64(rest)
	}
	var last [8]byte
	copy(last[:], bitmap[8*w:])
	return binary.LittleEndian.Uint64(last[:])
}
