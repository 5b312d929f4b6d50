package plan

import "slices"

// mostRepeatedBound is the greatest bound that is worth applying twice, below a union or a join as well as above it.
const mostRepeatedBound = 10_000

// boundSorts tells what is below a limit how few of its rows are needed. A sort then keeps only those, and the
// operands of a union, or the kept side of a left join, are cut to that many before anything else is done with them.
func (o *optimizer) boundSorts(root Node) Node {
	each(o, root, func(n *Limit) {
		o.pageEarly(n)
		if rows := n.End(); rows != Unlimited {
			o.bound(n.Input, rows)
		}
	})
	return root
}

// pageEarly skips a limit's offset below a join that gives each left row once. Pages then follow the order of the left
// rows, whichever side is built for each.
func (o *optimizer) pageEarly(n *Limit) {
	if n.Offset == 0 || n.Count == Unlimited || n.Count > mostRepeatedBound {
		return
	}
	input := n.Input
	for project, ok := input.(*Project); ok; project, ok = input.(*Project) {
		input = project.Input
	}
	if join, ok := input.(*Join); ok && join.keepsLeft() && (join.Kind != Left || join.Nearest != nil || o.matchesOnce(join, join.Right)) {
		join.Left, n.Offset = &Limit{Input: join.Left, Offset: n.Offset, Count: n.Count}, 0
	}
}

// bound prepares n for a reader that takes only its first rows.
func (o *optimizer) bound(n Node, rows int64) {
	switch n := n.(type) {
	case *Project:
		o.bound(n.Input, rows)
	case *Limit:
		n.Count = fewer(n.Count, rows)
	case *Union:
		for _, operand := range n.Operands {
			o.bound(operand, rows)
		}
	case *Sort:
		repeated := n.Count != Unlimited && n.Count <= mostRepeatedBound
		if n.Count = fewer(n.Count, rows); !repeated && n.Count <= mostRepeatedBound {
			o.sortEarly(n.Input, n.Keys, n.Count)
		}
	case *Join:
		if !n.keepsLeft() || rows > mostRepeatedBound {
			return
		}
		switch left := n.Left.(type) {
		case *Limit:
		case *Join:
			if !left.keepsLeft() {
				n.Left = &Limit{Input: left, Count: rows}
			}
		default:
			n.Left = &Limit{Input: left, Count: rows}
		}
		o.bound(n.Left, rows)
	}
}

// sortEarly repeats a bounded sort further down, and reports whether it found a place for that.
func (o *optimizer) sortEarly(n Node, keys []SortKey, rows int64) bool {
	sorted := func(input *Node, keys []SortKey) {
		if !o.sortEarly(*input, keys, rows) {
			*input = &Sort{Input: *input, Keys: slices.Clone(keys), Count: rows}
		}
	}
	within := func(input Node) bool {
		return !slices.ContainsFunc(keys, func(key SortKey) bool { return !o.from(input)(key.Column) })
	}
	switch n := n.(type) {
	case *Project:
		return leadsToBranch(n) && within(n.Input) && o.sortEarly(n.Input, keys, rows)
	case *Join:
		if n.keepsLeft() && within(n.Left) {
			sorted(&n.Left, keys)
			return true
		}
	case *Union:
		places := placesOf(o.defines[n])
		for i := range n.Operands {
			own := slices.Clone(keys)
			for k := range own {
				own[k].Column = o.united[n][i][places[own[k].Column]]
			}
			sorted(&n.Operands[i], own)
		}
		return true
	}
	return false
}

// leadsToBranch spares the commonest of queries, a sorted scan, the search for a place to sort early.
func leadsToBranch(n *Project) bool {
	switch n.Input.(type) {
	case *Scan, *Filter, *Aggregate:
		return false
	}
	return true
}

func fewer(count, rows int64) int64 {
	if count == Unlimited {
		return rows
	}
	return min(count, rows)
}
