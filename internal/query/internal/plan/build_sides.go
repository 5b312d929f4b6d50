package plan

// chooseBuildSides has each join hold its smaller input in memory, and records the estimates that it went by.
// Without a reason, the right input is built, as the query's author may have meant.
func (o *optimizer) chooseBuildSides(root Node) Node {
	each(o, root, func(n Node) {
		switch n := n.(type) {
		case *Filter:
			if scan, ok := n.Input.(*Scan); ok {
				scan.Estimate = o.size(n).shown()
			}
		case *Scan:
			if n.Estimate == 0 {
				n.Estimate = o.size(n).shown()
			}
		case *Join:
			n.Estimate = o.size(n).shown()
			o.chooseBuildSide(n)
		}
	})
	return root
}

func (o *optimizer) chooseBuildSide(n *Join) {
	switch left, right := o.rows(n.Left), o.rows(n.Right); {
	case left >= right, n.Nearest != nil, n.Kind == Single, n.Test != nil:
	case n.Kind == Inner || n.Kind == Full:
		n.Left, n.Right = n.Right, n.Left
	default:
		// Building the kept side costs a mark for each match and a second pass.
		n.BuildLeft = 2*left < right
	}
}
