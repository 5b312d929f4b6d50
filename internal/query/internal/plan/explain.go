package plan

import (
	"fmt"
	"slices"
	"strings"
)

// A Line is one node of a tree, in words.
type Line struct {
	Node   Node
	Text   string
	Parent int // the line of the node that reads this one; -1 for the root
	Depth  int
}

// Lines lists a tree's nodes, each before its inputs. A Shared stands under its first Reread.
// Guards are row counts that the query did not ask for. They are left out, as is a Limit that does nothing else.
func Lines(root Node, guards ...int64) []Line {
	x := explainer{guards: guards, shared: map[*Shared][]string{}, scans: map[string]int{}, qualify: countScans(root) > 1}
	x.add(root, -1, 0)
	return x.lines
}

// Explain prints a tree, a node to a line, each above its inputs.
func Explain(root Node, guards ...int64) string {
	var text strings.Builder
	for _, line := range Lines(root, guards...) {
		fmt.Fprintf(&text, "%*s%s\n", 2*line.Depth, "", line.Text)
	}
	return text.String()
}

type explainer struct {
	lines   []Line
	guards  []int64
	shared  map[*Shared][]string
	scans   map[string]int // of each table, so far
	qualify bool           // columns are named with their tables
}

// add lists a tree, and returns the names of its columns: a stored one's own, or the text of what computed it.
func (x *explainer) add(n Node, parent, depth int) (names []string) {
	if limit, ok := n.(*Limit); ok && limit.Offset == 0 && slices.Contains(x.guards, limit.Count) {
		return x.add(limit.Input, parent, depth)
	}
	at := len(x.lines)
	x.lines = append(x.lines, Line{Node: n, Parent: parent, Depth: depth})
	var inputs [][]string
	if reread, ok := n.(*Reread); ok {
		if _, listed := x.shared[reread.Of]; !listed {
			x.shared[reread.Of] = x.add(reread.Of.Input, at, depth+1)
		}
		inputs = append(inputs, x.shared[reread.Of])
	}
	for _, input := range n.Inputs() {
		inputs = append(inputs, x.add(*input, at, depth+1))
	}
	x.lines[at].Text, names = x.describe(n, inputs)
	return names
}
