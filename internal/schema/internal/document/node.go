package document

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gamay-db/gamay/internal/suggest"
	"github.com/gamay-db/gamay/internal/vector"
)

type kind uint8

const (
	absent  kind = iota // null, or not written
	literal             // a number, true or false
	text
	array
	object
)

// A Node is one value of a document, or the place where one could be.
type Node struct {
	*findings
	parent   *Node
	key      string // in an array, the index
	kind     kind
	text     string
	children []*Node

	known  bool     // a reader asked for it
	opaque bool     // ...and takes whatever is under it
	asked  []string // the keys that a reader looked for in this object
}

// findings are shared by all nodes of a document.
type findings struct {
	err      error
	warnings []string
}

func (n *Node) child(key string) *Node { return &Node{findings: n.findings, parent: n, key: key} }

func (n *Node) find(key string) *Node {
	for _, child := range n.children {
		if child.key == key {
			return child
		}
	}
	return nil
}

// Key returns the key under which n stands.
func (n *Node) Key() string { return n.key }

// Parent returns the object or list that holds n, and nil for the root.
func (n *Node) Parent() *Node { return n.parent }

// Path returns where n stands, such as a.b[0]["c.d"].
func (n *Node) Path() string {
	switch {
	case n.parent == nil:
		return ""
	case n.parent.kind == array:
		return n.parent.Path() + "[" + n.key + "]"
	case n.key == "" || strings.ContainsAny(n.key, ". []\"\n"):
		return n.parent.Path() + "[" + strconv.Quote(n.key) + "]"
	}
	return strings.TrimPrefix(n.parent.Path()+"."+n.key, ".")
}

// Failf records a mistake at n, unless the document already has one.
func (n *Node) Failf(format string, args ...any) {
	if n.err == nil {
		n.err = fmt.Errorf(n.prefix()+format, args...)
	}
}

// Warnf records something at n that is accepted but may surprise.
func (n *Node) Warnf(format string, args ...any) {
	n.warnings = append(n.warnings, fmt.Sprintf(n.prefix()+format, args...))
}

func (n *Node) prefix() string {
	if n.parent == nil {
		return ""
	}
	return strings.ReplaceAll(n.Path(), "%", "%%") + ": "
}

// TakeErr returns the document's first mistake, and forgets it.
func (n *Node) TakeErr() error {
	err := n.err
	n.err = nil
	return err
}

// Warnings returns the document's warnings.
func (n *Node) Warnings() []string { return n.warnings }

// Exists reports whether n was written, and not as null.
func (n *Node) Exists() bool { return n.kind != absent }

// IsEmpty reports whether n is absent, "", [] or {}.
func (n *Node) IsEmpty() bool { return n.text == "" && len(n.children) == 0 }

// IsScalar reports whether n is a string, a number or a boolean.
func (n *Node) IsScalar() bool { return n.kind == text || n.kind == literal }

// Get returns the member of an object under the first of the keys that is written, else an absent node for the
// first key. All of the keys become known.
func (n *Node) Get(keys ...string) *Node {
	n.expect(object, "an object")
	n.asked = append(n.asked, keys...)
	found := n.child(keys[0])
	for _, key := range keys {
		if child := n.find(key); child != nil {
			if child.known = true; !found.Exists() && child.Exists() {
				found = child
			}
		}
	}
	return found
}

// Required complains if n is absent or blank, and returns it.
func (n *Node) Required() *Node {
	if n.kind == text && strings.TrimSpace(n.text) == "" {
		n.Failf("must not be empty")
	}
	if n.Exists() {
		return n
	}
	var others []string
	for _, sibling := range n.parent.children {
		if !sibling.known {
			others = append(others, sibling.key)
		}
	}
	if near := suggest.Nearest(n.key, others); near != "" {
		n.Failf("is required; is %q a misspelling of it?", near)
	}
	n.Failf("is required")
	return n
}

// Items returns the elements of an array.
func (n *Node) Items() []*Node {
	if !n.expect(array, "a list") {
		return nil
	}
	for _, item := range n.children {
		if item.known = true; !item.Exists() {
			item.Failf("must not be null")
		}
	}
	return n.children
}

// Members returns the members of an object, without making them known.
func (n *Node) Members() []*Node {
	if !n.expect(object, "an object") {
		return nil
	}
	return n.children
}

// Accept makes members of an object known, with all that is under them. A key that ends in * is a prefix.
func (n *Node) Accept(keys ...string) {
	for _, key := range keys {
		for _, member := range n.match(key) {
			member.opaque = true
		}
	}
}

// IsKnown reports whether a reader has asked for n, so that Prune will keep it.
func (n *Node) IsKnown() bool { return n.known }

// Select returns what is written at a path of keys joined by "/", and makes it known.
// A step that ends in * is a prefix, and the step [] is every item of a list.
func (n *Node) Select(path string) []*Node {
	step, rest, deeper := strings.Cut(path, "/")
	if !deeper {
		return n.match(step)
	}
	var found []*Node
	for _, child := range n.match(step) {
		found = append(found, child.Select(rest)...)
	}
	return found
}

func (n *Node) match(step string) (found []*Node) {
	prefix, isPrefix := strings.CutSuffix(step, "*")
	switch {
	case step == "[]":
		return n.Items()
	case isPrefix:
		for _, member := range n.Members() {
			if strings.HasPrefix(member.key, prefix) {
				member.known, found = true, append(found, member)
			}
		}
	default:
		found = append(found, n.Get(step))
	}
	return slices.DeleteFunc(found, func(n *Node) bool { return !n.Exists() })
}

// expect reports whether n is of the kind, and complains if it is of another.
func (n *Node) expect(k kind, want string) bool {
	if n.Exists() && n.kind != k {
		n.Failf("expected %s, found %s", want, n.describe())
	}
	return n.kind == k
}

func (n *Node) describe() string {
	switch n.kind {
	case absent:
		return "null"
	case array:
		return "a list"
	case object:
		return "an object"
	}
	return vector.Excerpt(n.text)
}
