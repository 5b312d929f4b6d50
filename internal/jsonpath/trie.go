package jsonpath

import (
	"slices"
	"strings"
)

// A Slot names one of a Trie's paths.
type Slot int32

// Root is the slot of the document itself, and Absent one that never has a value.
const (
	Absent Slot = iota
	Root
)

// A Trie is a set of paths to be found together. Build it, then share it among any number of Scanners.
type Trie struct {
	nodes []node // by Slot
}

type node struct {
	members  map[string]Slot
	elements map[int]Slot
	anyCase  []anyCaseName
	below    []Slot // the slots directly under this one
	repeats  bool
}

type anyCaseName struct {
	name string
	slot Slot
}

// NewTrie returns a trie that holds only Root.
func NewTrie() *Trie { return &Trie{nodes: make([]node, Root+1)} }

// Add returns the slot of the value that steps lead to from the value in another slot.
func (t *Trie) Add(from Slot, steps ...Step) Slot {
	for _, step := range steps {
		if from == Absent {
			break
		}
		if step.InArray {
			if t.nodes[from].elements[step.Index] == Absent {
				slot := t.grow(from)
				put(&t.nodes[from].elements, step.Index, slot)
			}
			from = t.nodes[from].elements[step.Index]
			continue
		}
		if t.nodes[from].members[step.Name] == Absent {
			slot := t.grow(from)
			put(&t.nodes[from].members, step.Name, slot)
		}
		from = t.nodes[from].members[step.Name]
	}
	return from
}

// Member is Add for a single member of an object.
func (t *Trie) Member(from Slot, name string) Slot { return t.Add(from, Step{Name: name}) }

// OtherCase returns the slot of a member whose name differs from the given one in letter case alone.
// Nothing can be added under it.
func (t *Trie) OtherCase(from Slot, name string) Slot {
	if at := slices.IndexFunc(t.nodes[from].anyCase, func(c anyCaseName) bool { return c.name == name }); at >= 0 {
		return t.nodes[from].anyCase[at].slot
	}
	slot := t.grow(from)
	t.nodes[from].anyCase = append(t.nodes[from].anyCase, anyCaseName{name, slot})
	return slot
}

// Repeats says that a slot often holds the very same object as in a recent document, so that a Scanner does best
// to compare it with those instead of parsing it.
func (t *Trie) Repeats(slot Slot) { t.nodes[slot].repeats = true }

func (t *Trie) grow(parent Slot) Slot {
	slot := Slot(len(t.nodes))
	t.nodes = append(t.nodes, node{})
	t.nodes[parent].below = append(t.nodes[parent].below, slot)
	return slot
}

func put[K comparable](m *map[K]Slot, key K, slot Slot) {
	if *m == nil {
		*m = map[K]Slot{}
	}
	(*m)[key] = slot
}

// otherCases appends the slots that take a member of this name although they spell it differently.
func (n *node) otherCases(dst []Slot, name string) []Slot {
	for _, c := range n.anyCase {
		if c.name != name && strings.EqualFold(c.name, name) {
			dst = append(dst, c.slot)
		}
	}
	return dst
}
