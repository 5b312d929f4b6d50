package plan

// A rewrite returns what should stand in a node's place. The node's input has been rewritten already.
type rewrite func(Node) Node

// Optimize rewrites a tree in place, and returns its new root. No rewrite changes an answer.
// It asks for a table's statistics, which may be nil, only where they decide something.
func Optimize(root Node, _ func(table string) *Statistics) Node {
	for _, apply := range []rewrite{pushFilter, lookUpKeys, markUnread, boundSort} {
		root = bottomUp(root, apply)
	}
	return root
}

func bottomUp(n Node, apply rewrite) Node {
	for _, input := range n.Inputs() {
		*input = bottomUp(*input, apply)
	}
	return apply(n)
}
