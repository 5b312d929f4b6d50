package document

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/gamay-db/gamay/internal/suggest"
	"github.com/gamay-db/gamay/internal/vector"
)

// mostHints bounds the warnings about a text that is mostly unknown or repeated keys.
const mostHints = 100

// SetText makes n a string. An absent node joins its object.
func (n *Node) SetText(value string) { n.set(text, value) }

// SetBool makes n a boolean. An absent node joins its object.
func (n *Node) SetBool(value bool) { n.set(literal, strconv.FormatBool(value)) }

// EnsureObject makes an absent node {}.
func (n *Node) EnsureObject() {
	if !n.Exists() {
		n.set(object, "")
	}
}

// Append adds an absent item to a list, which it makes if need be, and returns that item for the caller to set.
func (n *Node) Append() *Node {
	if !n.Exists() {
		n.set(array, "")
	}
	item := n.child(strconv.Itoa(len(n.children)))
	n.children = append(n.children, item)
	return item
}

func (n *Node) set(k kind, value string) {
	if !n.Exists() && n.parent.kind == object {
		n.parent.Remove(n.key) // a null
		n.known, n.parent.children = true, append(n.parent.children, n)
	}
	n.kind, n.text, n.children = k, value, nil
}

// Remove takes a member out of an object.
func (n *Node) Remove(key string) {
	n.children = slices.DeleteFunc(n.children, func(child *Node) bool { return child.key == key })
}

// Detached returns a string that stands at n's path but is not part of the tree.
func (n *Node) Detached(value string) *Node {
	return &Node{findings: n.findings, parent: n.parent, key: n.key, kind: text, text: value}
}

// Prune removes nulls and what no reader asked for, warns of the keys that look like slips of the hand,
// and returns the unknown leaves.
func (n *Node) Prune() (unknown []*Node) {
	n.prune(&unknown)
	return unknown
}

func (n *Node) prune(unknown *[]*Node) {
	if n.opaque {
		return
	}
	n.children = slices.DeleteFunc(n.children, func(child *Node) bool {
		if child.known {
			child.prune(unknown)
			return !child.Exists()
		}
		if len(*unknown) < mostHints {
			if hint := suggest.Hint(child.key, n.asked); hint != "" {
				child.Warnf("this key is unknown and has no effect; %s", hint)
			}
		}
		*unknown = child.appendLeaves(*unknown)
		return true
	})
}

// Leaves returns the values under n that hold no others.
func (n *Node) Leaves() []*Node { return n.appendLeaves(nil) }

func (n *Node) appendLeaves(dst []*Node) []*Node {
	if len(n.children) == 0 {
		return append(dst, n)
	}
	for _, child := range n.children {
		dst = child.appendLeaves(dst)
	}
	return dst
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// Pointer returns where n stands as a JSON Pointer, such as /a/0/b.
func (n *Node) Pointer() string {
	if n.parent == nil {
		return ""
	}
	return n.parent.Pointer() + "/" + pointerEscapes.Replace(n.key)
}

// JSON returns n as compact text. If show is not nil, it gives the text that stands for each scalar.
func (n *Node) JSON(show func(*Node) string) json.RawMessage { return n.appendJSON(nil, show) }

func (n *Node) appendJSON(dst []byte, show func(*Node) string) []byte {
	brackets := "[]"
	switch n.kind {
	case absent:
		return append(dst, "null"...)
	case literal, text:
		shown := n.text
		if show != nil {
			shown = show(n)
		}
		if n.kind == literal && shown == n.text {
			return append(dst, shown...)
		}
		return vector.AppendJSONString(dst, shown)
	case object:
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for i, child := range n.children {
		if i > 0 {
			dst = append(dst, ',')
		}
		if n.kind == object {
			dst = append(vector.AppendJSONString(dst, child.key), ':')
		}
		dst = child.appendJSON(dst, show)
	}
	return append(dst, brackets[1])
}
