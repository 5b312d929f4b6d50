package delta

import (
	"bytes"
	"encoding/binary"

	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

const signBit = 1 << 63

// An extreme is min or max. Each group's distinct values form a pairing heap, so the next best is at hand when the best
// goes, however large the group is.
type extreme struct {
	greatest bool
	onlyAdds bool  // only the best value of each group is kept
	values   tally // as bytes that compare as the values do
	roots    []uint32
	nodes    []heapNode // by the value's id
	pending  []uint32
}

// A heapNode's previous is its left sibling, or else its parent. 0 is no node.
type heapNode struct{ child, next, previous uint32 }

func (e *extreme) Grow(groups int) { e.roots = grown(e.roots, groups) }

func (e *extreme) Change(groups []uint32, weights []int64, args []*vector.Vector) {
	for row, group := range groups {
		key, root := appendOrdered(appendOwner(e.values.key[:0], group), args[0], row), &e.roots[group]
		if e.values.key = key; e.onlyAdds {
			e.offer(root, key)
			continue
		}
		switch id, turn := e.values.changeKey(key, weights[row]); turn {
		case came:
			e.nodes = grown(e.nodes, e.values.end())
			e.nodes[id] = heapNode{}
			*root = e.meld(*root, id)
		case went:
			e.remove(root, id)
		case stayed:
		}
	}
}

func (e *extreme) offer(best *uint32, key []byte) {
	if *best != 0 {
		if !e.beats(key, e.values.bytes(*best)) {
			return
		}
		e.values.release(*best)
	}
	*best = e.values.intern(key)
}

func (e *extreme) beats(a, b []byte) bool {
	order := bytes.Compare(a, b)
	return order != 0 && order > 0 == e.greatest
}

// meld joins two heaps, either of which may be none.
func (e *extreme) meld(a, b uint32) uint32 {
	if a == 0 || b == 0 {
		return a | b
	}
	if e.beats(e.values.bytes(b), e.values.bytes(a)) {
		a, b = b, a
	}
	first := e.nodes[a].child
	e.nodes[b].next, e.nodes[b].previous, e.nodes[first].previous, e.nodes[a].child = first, a, b, b
	return a
}

// remove takes a node out of its heap, and melds its children: in pairs from the left, and then those from the right.
func (e *extreme) remove(root *uint32, id uint32) {
	node := e.nodes[id]
	switch before := &e.nodes[node.previous]; {
	case id == *root:
		*root = 0
	case before.child == id:
		before.child, e.nodes[node.next].previous = node.next, node.previous
	default:
		before.next, e.nodes[node.next].previous = node.next, node.previous
	}
	e.pending = e.pending[:0]
	for a := node.child; a != 0; {
		b := e.nodes[a].next
		rest := e.nodes[b].next
		e.pending, a = append(e.pending, e.meld(a, b)), rest
	}
	var children uint32
	for i := len(e.pending) - 1; i >= 0; i-- {
		children = e.meld(e.pending[i], children)
	}
	*root = e.meld(*root, children)
}

func appendOrdered(dst []byte, v *vector.Vector, i int) []byte {
	switch v.Type.Class() {
	case vector.IntClass:
		return binary.BigEndian.AppendUint64(dst, uint64(v.Ints[i])^signBit)
	case vector.FloatClass:
		return binary.BigEndian.AppendUint64(dst, uint64(vector.FloatRank(v.Floats[i]))^signBit)
	}
	return append(dst, v.Bytes(i)...)
}

func (e *extreme) Results(groups []uint32, out *vector.Vector) []expr.Fault {
	for _, group := range groups {
		if e.roots[group] == 0 {
			out.AppendNull()
			continue
		}
		switch best := withoutOwner(e.values.bytes(e.roots[group])); out.Type.Class() {
		case vector.IntClass:
			out.AppendInt(int64(binary.BigEndian.Uint64(best) ^ signBit))
		case vector.FloatClass:
			out.AppendFloat(vector.FloatOfRank(int64(binary.BigEndian.Uint64(best) ^ signBit)))
		default:
			out.AppendBytes(best)
		}
	}
	return nil
}

func (e *extreme) Size() int { return e.values.Size() + 4*cap(e.roots) + 12*cap(e.nodes) }
