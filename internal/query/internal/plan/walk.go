package plan

import "slices"

// Walk visits every node, each before its inputs. It goes through a Shared once, at its first Reread.
func Walk(root Node, visit func(Node)) { walkTree(root, visit, true) }

// WalkFragment is Walk for what runs on a server, where a Broadcast is a leaf.
func WalkFragment(root Node, visit func(Node)) { walkTree(root, visit, false) }

func walkTree(root Node, visit func(Node), intoBroadcasts bool) {
	seen := map[*Shared]bool{}
	var walk func(Node)
	walk = func(n Node) {
		visit(n)
		if _, sent := n.(*Broadcast); sent && !intoBroadcasts {
			return
		}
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

// Tables returns the names of the tables that a tree scans outside its Broadcasts, ascending and distinct.
func Tables(root Node) []string {
	var names []string
	WalkFragment(root, func(n Node) {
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
