package plan

import "slices"

// Walk visits every node, each before its inputs. It goes through a Shared once, at its first Reread.
func Walk(root Node, visit func(Node)) {
	seen := map[*Shared]bool{}
	var walk func(Node)
	walk = func(n Node) {
		visit(n)
		if reread, ok := n.(*Reread); ok && !seen[reread.Of] {
			seen[reread.Of] = true
			walk(reread.Of.Input)
		}
		for _, input := range n.Inputs() {
			walk(*input)
		}
	}
	walk(root)
}

// Tables returns the names of the tables that a tree scans, ascending and distinct.
func Tables(root Node) []string {
	var names []string
	Walk(root, func(n Node) {
		if scan, ok := n.(*Scan); ok {
			names = append(names, scan.Table.Name)
		}
	})
	slices.Sort(names)
	return slices.Compact(names)
}

func countScans(root Node) (scans int) {
	Walk(root, func(n Node) {
		if _, ok := n.(*Scan); ok {
			scans++
		}
	})
	return scans
}
