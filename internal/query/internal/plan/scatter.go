package plan

import (
	"math"
	"slices"

	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Layout tells how the tables of a cluster lie.
type Layout struct {
	// Together reports whether each of some tables has one shard, and one server holds them all.
	Together func(tables []string) bool
	// NoBroadcasts keeps every join between tables on the broker.
	NoBroadcasts bool
	// Eager broadcasts a side of a join however large it is expected to be.
	Eager bool
}

// A side of a join is sent to the shards of the other if it is expected to have fewBroadcastRows. It may have up to
// mostBroadcastRows if the broker would otherwise gather rowsPerBroadcastRow times as many.
const (
	fewBroadcastRows    = 100_000
	mostBroadcastRows   = 2_000_000
	rowsPerBroadcastRow = 8
)

// Scatter is [Distribute] for a cluster. A plan whose tables lie together runs whole on their server.
//
// Otherwise each scan starts with a Gather of its own, which then rises as far as it can. It passes what takes rows one
// at a time, even through a union, and any step with one input if its table has one shard. It passes a join whose other
// side is small, which is then broadcast. It stops at an aggregation, a sort, a limit or a ranking that keeps a few rows,
// whose first half it takes along.
//
// withheld says that an Eager layout would give another plan.
func Scatter(root Node, layout Layout) (_ Node, withheld bool) {
	tables := Tables(root)
	if len(tables) == 0 {
		return root, false
	} else if layout.Together(tables) {
		return &Gather{Input: root, Routed: true}, false
	}
	s := scatterer{Layout: layout, scans: map[string]int{}, done: map[*Shared]bool{}}
	Walk(root, func(n Node) {
		if scan, ok := n.(*Scan); ok {
			s.scans[scan.Table.Name]++
		}
	})
	root = s.place(root)
	return root, s.withheld
}

type scatterer struct {
	Layout
	scans    map[string]int // of each table
	done     map[*Shared]bool
	withheld bool
}

// place returns what stands for a tree, whose inputs it places first.
func (s *scatterer) place(n Node) Node {
	for _, input := range n.Inputs() {
		*input = s.place(*input)
	}
	switch n := n.(type) {
	case *Scan:
		return &Gather{Input: n, Routed: true, Spread: !s.Together([]string{n.Table.Name}), Table: n.Table.Name}
	case *Reread:
		if !s.done[n.Of] {
			s.done[n.Of], n.Of.Input = true, s.place(n.Of.Input)
		}
		return n
	case *Join:
		return s.join(n)
	case *Values, *Union:
		return n
	}
	input := n.Inputs()[0]
	if gather, ok := (*input).(*Gather); ok && !gather.Spread {
		return gather.raise(n, input)
	}
	switch rows := *input; {
	case !isGathered(rows):
		if sort, ok := n.(*Sort); ok && sort.Feeder != nil {
			sort.Feeder.Top, sort.Feeder = nil, nil // no cutoff reaches another server
		}
	case rowByRow(n, input):
		return inEachBranch(rows, n)
	default:
		if window, ok := n.(*Window); ok && window.Keep > 0 {
			*input = leadersOf(rows, window)
		} else if half := firstHalf(n, rows); half != nil && half != rows {
			*input = inEachBranch(rows, half)
		}
	}
	return n
}

// leadersOf drops the rows that rank too low for a window even among those of their own shard.
func leadersOf(rows Node, n *Window) Node {
	types := rows.Types()
	// Where a rank is wanted, the rows that tie must all stay.
	call := n.Calls[max(0, slices.IndexFunc(n.Calls, func(call WindowCall) bool { return call.Name != RowNumber().Name }))]
	rank, keep := &expr.Ref{Index: len(types), Typ: call.Result}, &expr.Const{Value: vector.Value{Type: call.Result, Int: n.Keep}}
	var columns []expr.Expr
	for place, t := range types {
		columns = append(columns, &expr.Ref{Index: place, Typ: t})
	}
	rows = inEachBranch(rows, &Window{PartitionBy: n.PartitionBy, OrderBy: n.OrderBy, Calls: []WindowCall{call}, Keep: n.Keep})
	rows = inEachBranch(rows, &Filter{Condition: &expr.Compare{Op: expr.Le, Left: rank, Right: keep}})
	return inEachBranch(rows, &Project{Exprs: columns})
}

// raise moves the node that reads a Gather, from the given place, below it.
func (n *Gather) raise(reader Node, place *Node) Node {
	*place, n.Input = n.Input, reader
	return n
}

// isGathered reports whether some of a node's rows come straight from a Gather.
func isGathered(n Node) bool {
	if union, ok := n.(*Union); ok {
		return slices.ContainsFunc(union.Operands, isGathered)
	}
	_, ok := n.(*Gather)
	return ok
}

// inEachBranch has a copy of a step read each branch of some rows, below its Gather if it has one.
func inEachBranch(rows, step Node) Node {
	if union, ok := rows.(*Union); ok && isGathered(union) {
		for i, operand := range union.Operands {
			union.Operands[i] = inEachBranch(operand, step)
		}
		return union
	}
	step = Clone(step)
	input := step.Inputs()[0]
	if gather, ok := rows.(*Gather); ok {
		return gather.raise(step, input)
	}
	*input = rows
	return step
}

// join moves a join to the shards of one side, if each of them can have all of the other.
func (s *scatterer) join(n *Join) Node {
	streamed, held := &n.Left, &n.Right
	if n.BuildLeft {
		streamed, held = held, streamed
	}
	for _, side := range []*Node{streamed, held} {
		if gather, ok := (*side).(*Gather); ok && rowByRow(n, side) {
			return gather.raise(n, side)
		}
	}
	gather, ok := (*streamed).(*Gather)
	// A table's one call must wait for what is sent with it, which therefore must not wait for that table.
	if !ok || s.NoBroadcasts || s.scans[gather.Table] > 1 || gather.Spread && !n.splitsAt(streamed) {
		return n
	}
	rows, most := expectedRows(*held), min(max(expectedRows(gather)/rowsPerBroadcastRow, fewBroadcastRows), mostBroadcastRows)
	// Without keys the pairs could be far more than the rows, and the broker would have to keep them.
	if rows > 1 && len(n.Keys) == 0 && n.Kind.ShowsRight() {
		return n
	} else if rows > most && !s.Eager {
		s.withheld = true
		return n
	}
	sent := &Broadcast{Input: *held}
	*held, gather.Broadcasts = sent, append(gather.Broadcasts, sent)
	return gather.raise(n, streamed)
}

// expectedRows returns the optimizer's estimate for a tree, or very many if it made none.
func expectedRows(n Node) (rows float64) {
	known := func(estimate int64) float64 {
		if estimate == 0 {
			return math.Inf(1)
		}
		return float64(estimate)
	}
	switch n := n.(type) {
	case *Scan:
		return known(n.Estimate)
	case *Join:
		return known(n.Estimate)
	case *Values:
		return float64(n.Rows.Rows)
	case *Reread:
		return math.Inf(1) // to follow it for each reader could take exponential time
	case *Aggregate:
		if len(n.Keys) == 0 {
			return 1
		}
	case *Limit:
		if n.Count != Unlimited {
			return min(float64(n.Count), expectedRows(n.Input))
		}
	}
	for _, input := range n.Inputs() {
		rows += expectedRows(*input)
	}
	return rows
}
