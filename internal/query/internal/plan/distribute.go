package plan

import "slices"

// Distribute puts a Gather into a plan that reads a table. What takes a single scan's rows one at a time runs on
// every server. So does the first half of the aggregation, sort or limit that follows, which leaves little to send.
// Any other plan runs whole where its rows are: one with several scans, or one whose scanned rows all go to a window
// or are shared. Gathering those first would only copy them, which took half the time of a window over ten million.
func Distribute(root Node) Node {
	scans := countScans(root)
	if scans == 0 {
		return root
	}
	path := pathToScan(&root)
	if scans > 1 || path == nil {
		return &Gather{Input: root}
	}
	top := 0
	for top+1 < len(path) && rowByRow(*path[top+1], path[top]) {
		top++
	}
	remote := *path[top]
	if top+1 < len(path) {
		if remote = firstHalf(*path[top+1], remote); remote == nil {
			return &Gather{Input: root}
		}
	}
	*path[top] = &Gather{Input: remote, Spread: true}
	return root
}

// pathToScan returns the places that hold a scan and each node above it, or nil if there is no scan outside a Shared.
func pathToScan(place *Node) []*Node {
	if _, ok := (*place).(*Scan); ok {
		return []*Node{place}
	}
	for _, input := range (*place).Inputs() {
		if path := pathToScan(input); path != nil {
			return append(path, place)
		}
	}
	return nil
}

// rowByRow reports whether each of n's rows comes from just one row of an input, whatever its other rows are.
func rowByRow(n Node, input *Node) bool {
	switch n := n.(type) {
	case *Filter, *Project, *Unnest:
		return true
	case *Aggregate:
		return n.Stage == Partial // whoever merges its states does not mind how the rows were shared among them
	case *Join:
		if input == &n.Left {
			return n.splitsAt(input) && isRepeatable(n.Right)
		}
		return n.splitsAt(input) && isRepeatable(n.Left)
	}
	return false
}

// splitsAt reports whether one input may be joined a part at a time, each part with all of the other input.
func (n *Join) splitsAt(input *Node) bool {
	if input == &n.Left {
		return n.Kind != Right && n.Kind != Full
	}
	return (n.Kind == Inner || n.Kind == Right) && n.Nearest == nil
}

// isRepeatable reports whether every server would get the same rows from a tree without scans.
func isRepeatable(n Node) bool {
	switch n.(type) {
	case *Values, *Filter, *Project, *Unnest, *Union, *Join, *Aggregate:
		return !hasVolatile(n) && !slices.ContainsFunc(n.Inputs(), func(input *Node) bool { return !isRepeatable(*input) })
	}
	return false
}

// firstHalf returns what each server does with its rows for a node that needs them all, or nil if it cannot be split.
func firstHalf(reader, rows Node) Node {
	switch n := reader.(type) {
	case *Aggregate:
		partial := *n
		n.Stage, partial.Stage = Final, Partial
		return &partial
	case *Sort:
		if n.Count == Unlimited {
			return rows
		}
		partial := *n
		n.Feeder = nil
		return &partial
	case *Limit:
		return &Limit{Input: rows, Count: n.End()}
	}
	return nil
}
