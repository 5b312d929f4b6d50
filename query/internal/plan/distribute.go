package plan

// Distribute puts a Gather above the scan, as high as it can go. Filters and projections run on the servers.
// So does the first half of the aggregation, sort or limit that follows them, which leaves little to send.
func Distribute(root Node) Node {
	if table, ok := rowByRow(root); ok {
		return &Gather{Input: root, Table: table}
	}
	input := root.input()
	if input == nil {
		return root
	}
	table, ok := rowByRow(*input)
	if !ok {
		*input = Distribute(*input)
		return root
	}
	remote := *input
	switch n := root.(type) {
	case *Aggregate:
		n.Stage, remote = Final, &Aggregate{Input: remote, Stage: Partial, Keys: n.Keys, Calls: n.Calls}
	case *Sort:
		if n.Count != Unlimited {
			remote = &Sort{Input: remote, Keys: n.Keys, Count: n.Count}
		}
	case *Limit:
		remote = &Limit{Input: remote, Count: n.End()}
	}
	*input = &Gather{Input: remote, Table: table}
	return root
}

// GatherOf returns the Gather of a distributed plan, or nil if it reads no table.
func GatherOf(n Node) *Gather {
	if gather, ok := n.(*Gather); ok || n.input() == nil {
		return gather
	}
	return GatherOf(*n.input())
}

// rowByRow returns the table that n reads, if each of n's rows comes from just one of that table's.
func rowByRow(n Node) (table string, ok bool) {
	switch n := n.(type) {
	case *Scan:
		return n.Table.Name, true
	case *Filter, *Project:
		return rowByRow(*n.input())
	}
	return "", false
}
