package jsonpath

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"strings"
)

// DefaultNesting is how deep arrays and objects may nest unless a Scanner is told otherwise.
const DefaultNesting = 512

// A SyntaxError says where a document stops being JSON.
type SyntaxError struct {
	Offset int // of the first byte that is wrong, from 0
	Cause  string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("malformed JSON at byte %d: %s", e.Offset, e.Cause)
}

// IsTooDeep reports whether the fault is only that the document nests past the limit.
func (e *SyntaxError) IsTooDeep() bool { return strings.HasPrefix(e.Cause, nestedMore) }

const nestedMore = "nested more than "

// Validate reports whether doc is exactly one JSON value.
func Validate(doc []byte) error {
	return finish(doc, skipValue(doc, skipSpace(doc, 0), DefaultNesting), DefaultNesting)
}

// Measure returns the length of the value that text starts with, or a *SyntaxError.
// If text ends before the value does, the error's Offset is the length of text.
func Measure(text []byte, nesting int) (int, error) {
	end := skipValue(text, 0, nesting)
	if end < 0 {
		return 0, finish(text, end, nesting)
	}
	return end, nil
}

// The skip functions take the position of a token's first byte and return the one after its last. They report a
// fault as the complement of its position, which keeps error values out of the hot loops; finish words it.

// tooDeep marks the position of a fault as that of a bracket past the nesting limit.
const tooDeep = 1 << (bits.UintSize - 2)

// finish turns the result of skipping a whole document into an error.
func finish(doc []byte, end, nesting int) error {
	if end >= 0 {
		if end = skipSpace(doc, end); end == len(doc) {
			return nil
		}
		return &SyntaxError{end, fmt.Sprintf("unexpected %s after the end of the value", describe(doc[end]))}
	}
	switch at := ^end; {
	case at&tooDeep != 0:
		return &SyntaxError{at &^ tooDeep, fmt.Sprintf(nestedMore+"%d deep", nesting)}
	case at >= len(doc):
		return &SyntaxError{len(doc), "the text ends too soon"}
	default:
		return &SyntaxError{at, "unexpected " + describe(doc[at])}
	}
}

func describe(c byte) string {
	if c < ' ' || c > '~' {
		return fmt.Sprintf("byte 0x%02X", c)
	}
	return fmt.Sprintf("%q", c)
}

// peek returns the byte at i, or past the end one that no token starts with.
func peek(doc []byte, i int) byte {
	if uint(i) < uint(len(doc)) {
		return doc[i]
	}
	return 0
}

// IsSpace reports whether JSON allows c between tokens.
func IsSpace(c byte) bool {
	return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t')
}

func skipSpace(doc []byte, i int) int {
	for uint(i) < uint(len(doc)) && IsSpace(doc[i]) {
		i++
	}
	return i
}

// skipValue skips any value in which at most room containers nest.
func skipValue(doc []byte, i, room int) int {
	switch peek(doc, i) {
	case '"':
		return skipString(doc, i)
	case '{', '[':
		return skipContainer(doc, i, room)
	case 'n':
		return skipWord(doc, i, "null")
	case 't':
		return skipWord(doc, i, "true")
	case 'f':
		return skipWord(doc, i, "false")
	}
	return skipNumber(doc, i)
}

// skipContainer keeps its own stack, so that no limit on nesting can exhaust the goroutine's.
func skipContainer(doc []byte, i, room int) int {
	closers := make([]byte, 0, 32)
	for {
		if c := peek(doc, i); c == '{' || c == '[' {
			if len(closers) >= room {
				return ^(i | tooDeep)
			}
			closer := c + ('}' - '{')
			if i = skipSpace(doc, i+1); peek(doc, i) != closer {
				closers = append(closers, closer)
				if c == '{' {
					if i = skipKey(doc, i); i < 0 {
						return i
					}
				}
				continue
			}
			i++
		} else if i = skipValue(doc, i, 0); i < 0 {
			return i
		}
		for {
			if len(closers) == 0 {
				return i
			}
			if i = skipSpace(doc, i); peek(doc, i) != closers[len(closers)-1] {
				break
			}
			closers, i = closers[:len(closers)-1], i+1
		}
		if peek(doc, i) != ',' {
			return ^i
		}
		if i = skipSpace(doc, i+1); closers[len(closers)-1] == '}' {
			if i = skipKey(doc, i); i < 0 {
				return i
			}
		}
	}
}

// skipKey skips a member's name and colon, up to its value.
func skipKey(doc []byte, i int) int {
	if peek(doc, i) != '"' {
		return ^i
	}
	return skipColon(doc, skipString(doc, i))
}

// skipColon passes a fault through.
func skipColon(doc []byte, i int) int {
	if i < 0 {
		return i
	}
	if i = skipSpace(doc, i); peek(doc, i) != ':' {
		return ^i
	}
	return skipSpace(doc, i+1)
}

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// skipString looks for quotes, backslashes and control characters eight bytes at a time.
func skipString(doc []byte, i int) int {
	for i++; ; {
		for i+8 <= len(doc) {
			if special := specialBytes(binary.LittleEndian.Uint64(doc[i:])); special != 0 {
				i += bits.TrailingZeros64(special) >> 3
				break
			}
			i += 8
		}
		switch c := peek(doc, i); {
		case c == '"':
			return i + 1
		case c < ' ':
			return ^i
		case c != '\\':
			i++
		default:
			if i = skipEscape(doc, i); i < 0 {
				return i
			}
		}
	}
}

func skipEscape(doc []byte, i int) int {
	switch peek(doc, i+1) {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return i + 2
	case 'u':
		for at := i + 2; at < i+6; at++ {
			if c := peek(doc, at); c-'0' > 9 && c|0x20-'a' > 5 {
				return ^at
			}
		}
		return i + 6
	}
	return ^(i + 1)
}

func skipWord(doc []byte, i int, word string) int {
	for k := range len(word) {
		if peek(doc, i+k) != word[k] {
			return ^(i + k)
		}
	}
	return i + len(word)
}

func skipNumber(doc []byte, i int) int {
	if peek(doc, i) == '-' {
		i++
	}
	if peek(doc, i) == '0' {
		i++
	} else {
		i = skipDigits(doc, i)
	}
	if peek(doc, i) == '.' {
		i = skipDigits(doc, i+1)
	}
	if peek(doc, i)|0x20 == 'e' {
		if c := peek(doc, i+1); c == '+' || c == '-' {
			i++
		}
		i = skipDigits(doc, i+1)
	}
	return i
}

// skipDigits wants at least one.
func skipDigits(doc []byte, i int) int {
	if end := skipDigitRun(doc, i); end > i {
		return end
	}
	return ^i
}

// skipDigitRun tests eight bytes at a time, which spares a mispredicted branch at the end of every number.
func skipDigitRun(doc []byte, i int) int {
	for ; i+8 <= len(doc); i += 8 {
		if other := otherThanDigits(binary.LittleEndian.Uint64(doc[i:])); other != 0 {
			return i + bits.TrailingZeros64(other)>>3
		}
	}
	for i < len(doc) && doc[i]-'0' <= 9 {
		i++
	}
	return i
}
