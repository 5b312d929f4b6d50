package jsonpath

import (
	"errors"
	"slices"
)

// mostWork bounds the tests made and bytes read again for one document, beyond what its size explains.
// Conditions that tie several arrays together can otherwise cost the product of their lengths.
const mostWork = 1 << 26

var errTooManyChoices = errors.New("the filter ties together arrays that have too many combinations of elements")

// A Matcher applies a Filter to documents. One pass finds all the paths outside arrays, and one pass over an element
// all those inside it. It serves one goroutine.
type Matcher struct {
	root   *scope
	scopes []*scope
	holds  func() bool
	tester Tester
	work   int

	wanted place // what Select returns
	values [][]byte
}

// A scope is the document, or the element that is chosen for one [*].
type scope struct {
	parent   *scope
	array    Slot // in the parent
	children map[Slot]*scope
	trie     *Trie
	scanner  *Scanner
	isEmpty  bool // there is no element to choose
}

// A place is where a pattern leads, once an element is chosen in its scope and all those around it.
type place struct {
	scope *scope
	slot  Slot
}

func (p place) value() []byte {
	if p.scope.isEmpty {
		return nil
	}
	return p.scope.scanner.Value(p.slot)
}

// NewMatcher returns a matcher whose Match applies the filter.
func NewMatcher(filter *Filter) *Matcher {
	m := &Matcher{}
	m.root = m.newScope(nil, Absent)
	m.start(m.compile(filter, []*scope{m.root}))
	return m
}

// NewSelector returns a matcher whose Select finds the values at a pattern, in the elements that pass the filter.
func NewSelector(pattern Pattern, filter *Filter) *Matcher {
	m := &Matcher{}
	m.root = m.newScope(nil, Absent)
	m.wanted = m.locate(pattern)
	chosen := m.wanted.scope.lineage()
	passes := m.compile(filter, chosen)
	m.start(m.forSome(chosen[1:], func() bool {
		if value := m.wanted.value(); !IsNull(value) && passes() {
			m.values = append(m.values, value)
		}
		return false // on to the next element
	}))
	return m
}

func (m *Matcher) start(holds func() bool) {
	m.holds = holds
	for _, s := range m.scopes {
		s.scanner = s.trie.NewScanner(0)
	}
}

// Match validates doc and reports whether the filter holds for it.
func (m *Matcher) Match(doc []byte) (bool, error) {
	if err := m.root.scanner.Scan(doc); err != nil {
		return false, err
	}
	m.work = mostWork + 64*len(doc)
	if holds := m.holds(); m.work >= 0 {
		return holds, nil
	}
	return false, errTooManyChoices
}

// Select validates doc and returns raw values that are not null, in its order. They are lent until the next call.
func (m *Matcher) Select(doc []byte) ([][]byte, error) {
	m.values = m.values[:0]
	_, err := m.Match(doc)
	return m.values, err
}

func (m *Matcher) newScope(parent *scope, array Slot) *scope {
	s := &scope{parent: parent, array: array, children: map[Slot]*scope{}, trie: NewTrie()}
	m.scopes = append(m.scopes, s)
	return s
}

func (m *Matcher) locate(pattern Pattern) place {
	s := m.root
	for _, steps := range pattern[:len(pattern)-1] {
		array := s.trie.Add(Root, steps...)
		if s.children[array] == nil {
			s.children[array] = m.newScope(s, array)
		}
		s = s.children[array]
	}
	return place{s, s.trie.Add(Root, pattern[len(pattern)-1]...)}
}

// lineage returns the scopes from the document down to s.
func (s *scope) lineage() []*scope {
	var scopes []*scope
	for ; s != nil; s = s.parent {
		scopes = append(scopes, s)
	}
	slices.Reverse(scopes)
	return scopes
}

// forSome tries the elements of nested scopes, outermost first, until the test passes.
func (m *Matcher) forSome(scopes []*scope, test func() bool) func() bool {
	if len(scopes) == 0 {
		return test
	}
	s, inner := scopes[0], m.forSome(scopes[1:], test)
	return func() bool {
		array, tried := place{s.parent, s.array}.value(), false
		for at := firstMember(array); IsArray(array) && m.work >= 0; {
			var element []byte
			if _, element, at = nextMember(array, at); element == nil {
				break
			}
			_ = s.scanner.Scan(element) // it was validated with the document
			s.isEmpty, tried, m.work = false, true, m.work-len(element)
			if inner() {
				return true
			}
		}
		s.isEmpty = true
		return !tried && inner() // an OR may hold without the array
	}
}
