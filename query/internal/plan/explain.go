package plan

import (
	"fmt"
	"strings"

	"github.com/gamay-db/gamay/internal/sql/expr"
)

// A Line is one node of a tree, in words.
type Line struct {
	Node   Node
	Text   string
	Parent int // the line of the node that reads this one; -1 for the root
	Depth  int
}

// Lines lists a tree's nodes, each before its inputs. A Shared stands under its first Reread.
func Lines(root Node) []Line {
	var lines []Line
	seen := map[*Shared]bool{}
	var add func(n Node, parent, depth int)
	add = func(n Node, parent, depth int) {
		at := len(lines)
		lines = append(lines, Line{Node: n, Text: describe(n), Parent: parent, Depth: depth})
		if reread, ok := n.(*Reread); ok && !seen[reread.Of] {
			seen[reread.Of] = true
			add(reread.Of.Input, at, depth+1)
		}
		for _, input := range n.Inputs() {
			add(*input, at, depth+1)
		}
	}
	add(root, -1, 0)
	return lines
}

// Explain prints a tree, a node to a line, each above its inputs.
func Explain(root Node) string {
	var text strings.Builder
	for _, line := range Lines(root) {
		fmt.Fprintf(&text, "%*s%s\n", 2*line.Depth, "", line.Text)
	}
	return text.String()
}

func describe(n Node) string {
	switch n := n.(type) {
	case *Scan:
		return describeScan(n)
	case *Filter:
		return "filter " + n.Condition.String()
	case *Project:
		return "project " + list(n.Exprs, expr.Expr.String)
	case *Aggregate:
		stage := [...]string{Whole: "", Partial: "partial ", Final: "final "}[n.Stage]
		return fmt.Sprintf("%saggregate %s by %s", stage, list(n.Calls, func(c Call) string { return c.Text }), list(n.Keys, expr.Expr.String))
	case *Sort:
		return "sort " + list(n.Keys, SortKey.String) + count(n.Count)
	case *Limit:
		return fmt.Sprintf("skip %d%s", n.Offset, count(n.Count))
	case *Gather:
		return "gather"
	}
	return "one row"
}

func describeScan(n *Scan) string {
	var fetched []string
	for i, column := range n.Columns {
		if n.Unread == nil || !n.Unread[i] {
			fetched = append(fetched, column.Name)
		}
	}
	text := fmt.Sprintf("scan %s [%s]", n.Table.Name, strings.Join(fetched, ", "))
	if len(n.Predicates) > 0 {
		text += " where " + list(n.Predicates, func(p Predicate) string {
			if r := p.Range; r != nil && r.Exact {
				return fmt.Sprintf("%s from %s to %s", n.Columns[p.Inputs[0]].Name, r.Least, r.Most)
			}
			return p.Condition.String()
		})
	}
	if n.Keys != nil {
		text += fmt.Sprintf(" looking up %d keys", n.Keys[0].Len())
	}
	if n.Top != nil {
		text += " best first by " + n.Columns[n.Top.Column].Name
	}
	return text
}

func (k SortKey) String() string {
	text := fmt.Sprintf("#%d", k.Column)
	if k.Desc {
		text += " desc"
	}
	if k.NullsFirst {
		text += " nulls first"
	}
	return text
}

func count(n int64) string {
	if n == Unlimited {
		return ""
	}
	return fmt.Sprintf(" keep %d", n)
}

func list[T any](items []T, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return "[" + strings.Join(texts, ", ") + "]"
}
