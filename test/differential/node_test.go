package differential

import (
	"cmp"
	"strings"
)

type dialect int

const (
	gamaySQL dialect = iota
	duckSQL
	speltOutSQL // DuckDB's, with IN, ANY, ALL and a frame's end at 0 PRECEDING replaced by their definitions
	inlinedSQL  // DuckDB's, with the query of a WITH wherever its name is read
)

// A node is a piece of SQL. One node may stand in several places of a query, as a GROUP BY key does.
type node struct {
	templates [4]string // by dialect; {0} to {9} stand for the kids
	kids      []*node

	separator string // if set, the kids are joined by it and there is no template
	droppable bool   // the shrinker may take any kid out of the list

	simpler []*node // what the shrinker may put in this node's place, without making the answer ambiguous
	isQuery bool
}

func sql(template string, kids ...*node) *node { return translated(template, "", kids...) }

// translated returns a node that DuckDB is given in other words. If those are empty, the words are the same.
func translated(gamay, duck string, kids ...*node) *node {
	duck = cmp.Or(duck, gamay)
	return &node{templates: [4]string{gamay, duck, duck, duck}, kids: kids}
}

func commas(kids ...*node) *node { return &node{separator: ", ", kids: kids} }

func droppable(separator string, kids ...*node) *node {
	return &node{separator: separator, kids: kids, droppable: true}
}

func nothing() *node { return &node{} }

func optional(template string, kids ...*node) *node { return sql(template, kids...).or(nothing()) }

func (n *node) or(simpler ...*node) *node {
	n.simpler = append(n.simpler, simpler...)
	return n
}

func (n *node) text(d dialect) string {
	var text strings.Builder
	n.write(&text, d)
	return text.String()
}

func (n *node) write(text *strings.Builder, d dialect) {
	if n.separator != "" {
		for i, kid := range n.kids {
			if i > 0 {
				text.WriteString(n.separator)
			}
			kid.write(text, d)
		}
		return
	}
	for rest := n.templates[d]; ; {
		before, after, found := strings.Cut(rest, "{")
		text.WriteString(before)
		if !found {
			return
		}
		n.kids[after[0]-'0'].write(text, d)
		rest = after[len("0}"):]
	}
}

// walk visits n and then what is inside it, as that is once visit has returned.
func (n *node) walk(visit func(*node)) {
	visit(n)
	for _, kid := range n.kids {
		kid.walk(visit)
	}
}
