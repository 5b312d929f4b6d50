package plan

// Distribute puts a Gather into a plan that reads a table. Filters and projections over a single scan run on every
// server. So does the first half of the aggregation, sort or limit that follows them, which leaves little to send.
// A plan with several scans runs whole where all its rows are.
func Distribute(root Node) Node {
	scans, branches := 0, false
	Walk(root, func(n Node) {
		_, isScan := n.(*Scan)
		_, rereads := n.(*Reread)
		if branches = branches || rereads || len(n.Inputs()) > 1; isScan {
			scans++
		}
	})
	switch {
	case scans == 0:
		return root
	case branches:
		return &Gather{Input: root}
	}
	return spread(root)
}

func spread(root Node) Node {
	if rowByRow(root) {
		return &Gather{Input: root, Spread: true}
	}
	input := root.Inputs()[0]
	if !rowByRow(*input) {
		*input = spread(*input)
		return root
	}
	remote := *input
	switch n := root.(type) {
	case *Aggregate:
		partial := *n
		n.Stage, partial.Stage, remote = Final, Partial, &partial
	case *Sort:
		if n.Count != Unlimited {
			remote, n.Feeder = &Sort{Input: remote, Keys: n.Keys, Count: n.Count, Feeder: n.Feeder}, nil
		}
	case *Limit:
		remote = &Limit{Input: remote, Count: n.End()}
	}
	*input = &Gather{Input: remote, Spread: true}
	return root
}

// rowByRow reports whether each of n's rows comes from just one row of a table.
func rowByRow(n Node) bool {
	switch n.(type) {
	case *Scan:
		return true
	case *Filter, *Project, *Unnest:
		return rowByRow(*n.Inputs()[0])
	}
	return false
}
