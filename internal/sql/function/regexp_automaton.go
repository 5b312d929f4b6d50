package function

import (
	"encoding/binary"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// The states that stand for no set of instructions.
const (
	stateUnbuilt uint8 = iota
	stateMatched
	stateFailed
	stateUndecided // the text is not ASCII, or there is no room for another state
	stateFirst
)

const (
	mostStates = 256
	// Building states is not worth it for fewer rows, or for a larger program.
	automatonRows, automatonInstructions = 256, 2000
)

// A matcher tells whether an expression matches, through a deterministic automaton that it builds as texts need its
// states: one look in a table for each byte. Go's regexp, which follows every alternative at every byte, is its plain
// twin and decides whatever the automaton cannot. It serves one goroutine.
//
// A pattern that starts with alternatives took about 40 ns on texts of 17 bytes, against 900.
type matcher struct {
	re   *regexp.Regexp
	rows int

	program *syntax.Prog // nil while there is no automaton
	next    [][256]uint8 // by state and byte
	atEnd   []bool       // whether a text that ends in the state matches
	threads [][]uint32   // the instructions that each state waits at
	states  map[string]uint8
	start   uint8
}

// expect announces rows.
func (m *matcher) expect(rows int) {
	before := m.rows
	if m.rows += rows; before >= automatonRows || m.rows < automatonRows {
		return
	}
	parsed, err := syntax.Parse(m.re.String(), syntax.Perl)
	if err != nil {
		return
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil || len(program.Inst) > automatonInstructions || slices.ContainsFunc(program.Inst, looksAround) {
		return
	}
	m.program, m.states = program, map[string]uint8{}
	m.next, m.atEnd, m.threads = make([][256]uint8, stateFirst), make([]bool, stateFirst), make([][]uint32, stateFirst)
	m.start = m.stateOf(m.follow([]uint32{uint32(program.Start)}, syntax.EmptyBeginText))
}

// looksAround reports whether an instruction depends on the bytes beside it, as \b does.
func looksAround(inst syntax.Inst) bool {
	return inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&^(syntax.EmptyBeginText|syntax.EmptyEndText) != 0
}

func (m *matcher) matches(text []byte) bool {
	if m.program == nil || len(text) == 0 {
		return m.re.Match(text)
	}
	state, next := m.start, m.next
	for i := 0; i < len(text) && state >= stateFirst; i++ {
		from := state
		if state = next[from][text[i]]; state == stateUnbuilt {
			state = m.step(from, text[i])
			next = m.next
			next[from][text[i]] = state
		}
	}
	if state == stateUndecided {
		return m.re.Match(text)
	}
	return state == stateMatched || m.atEnd[state]
}

// step returns the state after a byte. A match may also begin there.
func (m *matcher) step(from, b uint8) uint8 {
	if b >= utf8.RuneSelf {
		return stateUndecided
	}
	moved := []uint32{uint32(m.program.Start)}
	for _, at := range m.threads[from] {
		inst := &m.program.Inst[at]
		if inst.Op == syntax.InstRuneAny || inst.Op == syntax.InstRuneAnyNotNL && b != '\n' ||
			(inst.Op == syntax.InstRune || inst.Op == syntax.InstRune1) && inst.MatchRune(rune(b)) {
			moved = append(moved, inst.Out)
		}
	}
	return m.stateOf(m.follow(moved, 0))
}

// follow returns, in order, the instructions that some lead to without a byte. It uses up the list.
func (m *matcher) follow(pending []uint32, holds syntax.EmptyOp) (threads []uint32) {
	seen := make([]bool, len(m.program.Inst))
	for len(pending) > 0 {
		at := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; seen[at] {
			continue
		}
		seen[at] = true
		switch inst := &m.program.Inst[at]; {
		case inst.Op == syntax.InstAlt || inst.Op == syntax.InstAltMatch:
			pending = append(pending, inst.Out, inst.Arg)
		case inst.Op == syntax.InstCapture || inst.Op == syntax.InstNop,
			inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&^holds == 0:
			pending = append(pending, inst.Out)
		case inst.Op == syntax.InstFail || inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg) == syntax.EmptyBeginText:
		default:
			threads = append(threads, at)
		}
	}
	slices.Sort(threads)
	return threads
}

func (m *matcher) stateOf(threads []uint32) uint8 {
	isMatch := func(at uint32) bool { return m.program.Inst[at].Op == syntax.InstMatch }
	if len(threads) == 0 {
		return stateFailed
	} else if slices.ContainsFunc(threads, isMatch) {
		return stateMatched
	}
	var name []byte
	for _, at := range threads {
		name = binary.LittleEndian.AppendUint32(name, at)
	}
	if state, known := m.states[string(name)]; known {
		return state
	} else if len(m.next) == mostStates {
		return stateUndecided
	}
	m.states[string(name)] = uint8(len(m.next))
	m.next, m.threads = append(m.next, [256]uint8{}), append(m.threads, threads)
	m.atEnd = append(m.atEnd, slices.ContainsFunc(m.follow(slices.Clone(threads), syntax.EmptyEndText), isMatch))
	return uint8(len(m.next) - 1)
}
