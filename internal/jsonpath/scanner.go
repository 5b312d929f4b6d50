package jsonpath

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
)

const (
	maxGuesses     = 1024    // members of one object whose names are remembered
	maxGuessBytes  = 256     // the longest such name
	maxRepeats     = 8       // objects remembered for slots that repeat
	maxRepeatBytes = 1 << 20 // the largest such object
)

// A Scanner finds all the paths of a Trie in one pass. It learns from the documents that it sees, and allocates
// nothing once they stop changing shape. It serves one goroutine.
type Scanner struct {
	nodes   []node
	nesting int

	doc     []byte
	spans   []span    // by Slot
	counts  []int     // by Slot: the members of its object
	guesses [][]guess // by Slot, then by the member's place in its object
	name    []byte

	repeats  []repeat // the most recent first
	repeated uint64
	lastID   uint64
}

type span struct{ from, to uint32 }

// A guess is the member that stood at some place in an object last time. Messages of one topic nearly always
// repeat their names in order, and one comparison then replaces scanning a name, unescaping it and looking it up.
type guess struct {
	text       []byte // from the opening quote to the colon; empty if that was too long to keep
	slot       Slot
	deep       bool // skipping the slot's value is not enough
	plain      bool // plainMembers may take it
	otherCases []Slot

	words, masks [2]uint64 // the first 16 bytes of text, which are all of most names
}

func (g *guess) remember(text []byte) {
	var head, mask [16]byte
	for i := range copy(head[:], text) {
		mask[i] = 0xFF
	}
	g.text = append(g.text[:0], text...)
	for i := range g.words {
		g.words[i], g.masks[i] = binary.LittleEndian.Uint64(head[8*i:]), binary.LittleEndian.Uint64(mask[8*i:])
	}
}

// matchesShort is matches for up to 16 bytes, without a call.
func (g *guess) matchesShort(rest []byte) bool {
	return uint(len(g.text)-1) < 16 && len(rest) >= 16 &&
		binary.LittleEndian.Uint64(rest)&g.masks[0] == g.words[0] && binary.LittleEndian.Uint64(rest[8:])&g.masks[1] == g.words[1]
}

func (g *guess) matches(rest []byte) bool { return len(g.text) > 0 && bytes.HasPrefix(rest, g.text) }

type repeat struct {
	slot Slot
	text []byte
	id   uint64
}

// NewScanner returns a scanner for t, which must not change afterwards. A nesting of 0 means DefaultNesting.
func (t *Trie) NewScanner(nesting int) *Scanner {
	if nesting <= 0 {
		nesting = DefaultNesting
	}
	n := len(t.nodes)
	return &Scanner{nodes: t.nodes, nesting: nesting, spans: make([]span, n), counts: make([]int, n), guesses: make([][]guess, n)}
}

// Scan validates doc and finds the values. It borrows doc until the next call.
func (s *Scanner) Scan(doc []byte) error {
	if uint64(len(doc)) > math.MaxUint32 {
		return errors.New("a JSON document must be smaller than 4 GiB")
	}
	s.doc, s.repeated = doc, 0
	clear(s.spans)
	return finish(doc, s.value(skipSpace(doc, 0), Root, s.nesting), s.nesting)
}

// Value returns the raw value that the last Scan found for a slot, or nil.
func (s *Scanner) Value(slot Slot) []byte {
	if at := s.spans[slot]; at.to != 0 {
		return s.doc[at.from:at.to:at.to]
	}
	return nil
}

// Has reports whether the last Scan found a value for a slot, even null.
func (s *Scanner) Has(slot Slot) bool { return s.spans[slot].to != 0 }

// Count returns how many members the object in a slot has. The trie must hold at least one of its members.
func (s *Scanner) Count(slot Slot) int { return s.counts[slot] }

// Repeated returns a number that stands for the text of the object that the last Scan found in a slot that
// repeats: equal numbers mean equal text. It is 0 when there was none, or it was not remembered.
func (s *Scanner) Repeated() uint64 { return s.repeated }

// value recurses no deeper than the trie is.
func (s *Scanner) value(i int, slot Slot, room int) (end int) {
	n := &s.nodes[slot]
	if s.spans[slot].to != 0 {
		s.forget(slot)
	}
	switch c := peek(s.doc, i); {
	case room == 0:
		end = skipValue(s.doc, i, room)
	case c == '{' && len(n.below) > 0:
		end = s.object(i, slot, room-1)
	case c == '{' && n.repeats:
		end = s.repeat(i, slot, room)
	case c == '[' && n.elements != nil:
		end = s.array(i, n, room-1)
	default:
		end = skipValue(s.doc, i, room)
	}
	s.spans[slot] = span{uint32(i), uint32(end)}
	return end
}

// forget drops what was found under a key that has come a second time.
func (s *Scanner) forget(slot Slot) {
	if s.nodes[slot].repeats {
		s.repeated = 0
	}
	for _, child := range s.nodes[slot].below {
		s.spans[child] = span{}
		s.forget(child)
	}
}

func (s *Scanner) object(i int, slot Slot, room int) int {
	doc, guesses := s.doc, s.guesses[slot]
	if i = skipSpace(doc, i+1); peek(doc, i) == '}' {
		s.counts[slot] = 0
		return i + 1
	}
	for place := 0; ; place++ {
		if place < len(guesses) && guesses[place].plain {
			next, taken := plainMembers(doc, i, guesses[place:], s.spans)
			i, place = skipSpace(doc, next), place+taken
		}
		var g *guess
		if rest := doc[i:]; place < len(guesses) && (guesses[place].matchesShort(rest) || guesses[place].matches(rest)) {
			g = &guesses[place]
			i += len(g.text)
		} else {
			if g, i = s.learn(i, slot, place); i < 0 {
				return i
			}
			guesses = s.guesses[slot]
		}
		start := skipSpace(doc, i)
		switch c := peek(doc, start); {
		case g.deep:
			i = s.value(start, g.slot, room)
		case c == '"':
			i = skipString(doc, start)
		case c-'1' <= 8: // most numbers are plain positive integers
			if i = skipDigitRun(doc, start+1); peek(doc, i) != ',' {
				i = skipNumber(doc, start)
			}
		default:
			i = skipValue(doc, start, room)
		}
		if i < 0 {
			return i
		}
		if g.slot != Absent {
			s.spans[g.slot] = span{uint32(start), uint32(i)}
		}
		for _, other := range g.otherCases {
			s.spans[other] = span{uint32(start), uint32(i)}
		}
		if i = skipSpace(doc, i); peek(doc, i) != ',' {
			if peek(doc, i) == '}' {
				s.counts[slot] = place + 1
				return i + 1
			}
			return ^i
		}
		i = skipSpace(doc, i+1)
	}
}

// learn reads a member's name and colon the slow way, and remembers them for the next document.
func (s *Scanner) learn(i int, slot Slot, place int) (*guess, int) {
	if peek(s.doc, i) != '"' {
		return nil, ^i
	}
	nameEnd := skipString(s.doc, i)
	end := skipColon(s.doc, nameEnd)
	if end < 0 {
		return nil, end
	}
	if place = min(place, maxGuesses); place == len(s.guesses[slot]) {
		s.guesses[slot] = append(s.guesses[slot], guess{})
	}
	n, g := &s.nodes[slot], &s.guesses[slot][place]
	s.name = Unquote(s.name[:0], s.doc[i:nameEnd])
	g.slot, g.otherCases = n.members[string(s.name)], n.otherCases(g.otherCases[:0], view(s.name))
	g.deep = len(s.nodes[g.slot].below) > 0 || s.nodes[g.slot].repeats
	if g.text = g.text[:0]; end-i <= maxGuessBytes {
		g.remember(s.doc[i:end])
	}
	g.plain = !g.deep && len(g.otherCases) == 0 && end-i <= shortName
	return g, end
}

func (s *Scanner) array(i int, n *node, room int) int {
	if i = skipSpace(s.doc, i+1); peek(s.doc, i) == ']' {
		return i + 1
	}
	for index := 0; ; index++ {
		if slot := n.elements[index]; slot != Absent {
			i = s.value(i, slot, room)
		} else {
			i = skipValue(s.doc, i, room)
		}
		if i < 0 {
			return i
		}
		if i = skipSpace(s.doc, i); peek(s.doc, i) == ']' {
			return i + 1
		} else if peek(s.doc, i) != ',' {
			return ^i
		}
		i = skipSpace(s.doc, i+1)
	}
}

// repeat skips an object by comparison. An object ends itself, so a matching prefix is the whole value.
func (s *Scanner) repeat(i int, slot Slot, room int) int {
	for k, known := range s.repeats {
		if known.slot == slot && bytes.HasPrefix(s.doc[i:], known.text) {
			s.promote(k, known)
			return i + len(known.text)
		}
	}
	end := skipValue(s.doc, i, room)
	if end < 0 || end-i > maxRepeatBytes {
		return end
	}
	if len(s.repeats) < maxRepeats {
		s.repeats = append(s.repeats, repeat{})
	}
	oldest := len(s.repeats) - 1
	s.lastID++
	s.promote(oldest, repeat{slot, append(s.repeats[oldest].text[:0], s.doc[i:end]...), s.lastID})
	return end
}

func (s *Scanner) promote(k int, r repeat) {
	if s.repeated = r.id; k > 0 || s.repeats[0].id != r.id {
		copy(s.repeats[1:k+1], s.repeats[:k])
		s.repeats[0] = r
	}
}
