package function

import (
	"strings"
	"unicode/utf8"
)

// Positions in text count characters (code points). Java counts UTF-16 units, which differs only past U+FFFF,
// where it can cut a character in half.

// offsetOfChar returns where the character numbered n from 0 starts: 0 for a negative n, len(s) past the end.
func offsetOfChar(s string, n int64) int {
	if n >= int64(len(s)) {
		return len(s)
	}
	for offset := range s {
		if n--; n < 0 {
			return offset
		}
	}
	return len(s)
}

// charRange returns the characters from:to of s, or those of them that exist.
func charRange(s string, from, to int64) string {
	if from = max(from, 0); to <= from {
		return ""
	}
	s = s[offsetOfChar(s, from):]
	return s[:offsetOfChar(s, to-from)]
}

func charCount(s string) int64 { return int64(utf8.RuneCountInString(s)) }

// charIndex turns a byte offset in s, or -1, into a character's number, or -1.
func charIndex(s string, offset int) int64 {
	if offset < 0 {
		return -1
	}
	return charCount(s[:offset])
}

// A characterSet finds characters in a text. A long one is indexed, or its use would cost the product of two lengths.
type characterSet struct {
	text  string
	index map[rune]int64
}

func newCharacterSet(text string) characterSet {
	const longestSearched = 256
	set := characterSet{text: text}
	if len(text) > longestSearched {
		set.index = map[rune]int64{}
		place := int64(0)
		for _, r := range text {
			if _, seen := set.index[r]; !seen {
				set.index[r] = place
			}
			place++
		}
	}
	return set
}

// find returns the number of the first character that is r, or -1.
func (s characterSet) find(r rune) int64 {
	if s.index == nil {
		return charIndex(s.text, strings.IndexRune(s.text, r))
	}
	if place, found := s.index[r]; found {
		return place
	}
	return -1
}

func isASCII(s string) bool {
	var all byte
	for i := range len(s) {
		all |= s[i]
	}
	return all < utf8.RuneSelf
}
