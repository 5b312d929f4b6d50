package jsonpath

import (
	"encoding/binary"
	"math/bits"
)

const (
	shortName  = 16 // bytes, from the opening quote to the colon
	shortValue = 40
	// window is all that plainMembers reads of a member, so that it checks bounds once.
	window = shortName + shortValue + 24
)

// plainMembers takes members from i on for as long as they are of the commonest kind: a guessed name, a short scalar
// without escapes, and a comma, with no space between. It returns where it stopped, and how many it took.
// It calls nothing, so its variables stay in registers; Scanner.object is its twin, and takes every other member.
func plainMembers(doc []byte, i int, guesses []guess, spans []span) (next, taken int) {
	for ; taken < len(guesses) && i+window <= len(doc); taken++ {
		g, w := &guesses[taken], (*[window]byte)(doc[i:i+window])
		if !g.plain || (wordAt(w, 0)&g.masks[0]^g.words[0])|(wordAt(w, 8)&g.masks[1]^g.words[1]) != 0 {
			break
		}
		start := uint(len(g.text)-1)%shortName + 1
		end := start + 1
		switch c := w[start]; {
		case c == '"':
			special := specialBytes(wordAt(w, end))
			for ; special == 0 && end < shortValue; special = specialBytes(wordAt(w, end)) {
				end += 8
			}
			if end += firstMarked(special); w[end%64] != '"' {
				return i, taken
			}
			end++
		case c-'1' <= 8:
			other := otherThanDigits(wordAt(w, end))
			if other == 0 {
				end += 8
				other = otherThanDigits(wordAt(w, end))
			}
			if end += firstMarked(other); w[end%64] == '.' && w[end%64+1]-'0' <= 9 {
				end += 1 + firstMarked(otherThanDigits(wordAt(w, end+1)))
			}
		case uint32(wordAt(w, start)) == 'n'|'u'<<8|'l'<<16|'l'<<24:
			end = start + 4
		default:
			return i, taken
		}
		if w[end%64] != ',' {
			break
		}
		if g.slot != Absent {
			spans[g.slot] = span{uint32(i) + uint32(start), uint32(i) + uint32(end)}
		}
		i += int(end) + 1
	}
	return i, taken
}

// wordAt wants a place below 64, and tells the compiler so.
func wordAt(w *[window]byte, at uint) uint64 { return binary.LittleEndian.Uint64(w[at%64 : at%64+8]) }

// firstMarked returns the place of the first byte whose high bit is set, or 8.
func firstMarked(marks uint64) uint { return uint(bits.TrailingZeros64(marks)) >> 3 }

// specialBytes marks the first quote, backslash or control character, and perhaps bytes after it.
// Flipping bit 1 moves the quote to 0x20, next to the control characters, so one test finds both.
func specialBytes(w uint64) uint64 {
	return ((w ^ lowBits*0x02 - lowBits*0x21) | (w ^ lowBits*'\\' - lowBits)) &^ w & highBits
}

// otherThanDigits marks the first byte that is no digit, and perhaps bytes after it.
func otherThanDigits(w uint64) uint64 {
	w ^= lowBits * '0'
	return (w + lowBits*(0x80-10) | w) & highBits
}
