package query

import (
	"context"
	"fmt"
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/exec"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
)

// A gatherer gets the rows of a plan's Gathers, for one run.
type gatherer struct {
	plan     *Plan
	scatter  Scatter
	result   *Result
	profile  exec.Profile
	handover exec.Handover
	arrived  map[*plan.Gather]output
}

// gather asks for all that the plan reads of a table when the first of it is needed. So each shard answers from one
// snapshot, and a table that the query turns out not to need is not read.
func (g *gatherer) gather(ctx context.Context, n *plan.Gather, wanted []plan.Wanted) ([]exec.Piece, error) {
	if out, ok := g.arrived[n]; ok {
		return out.pieces, out.err
	}
	gathers := g.sameTable(n)
	fragment := &Fragment{profiled: g.profile != nil}
	for _, gather := range gathers {
		fragment.roots = append(fragment.roots, gather.Input)
	}
	for _, w := range wanted {
		if w.Scan.Table.Name == n.Table {
			fragment.wanted = append(fragment.wanted, w)
		}
	}
	if n.Routed {
		fragment.engine = g.plan.engine
	} else {
		fragment.account, fragment.handover = g.result.account, &g.handover
	}
	parts, err := g.scatter(ctx, fragment)
	if g.result.adopt(parts); err != nil {
		return nil, err
	}
	if len(parts) > 1 && slices.ContainsFunc(gathers, func(n *plan.Gather) bool { return !n.Spread }) {
		return nil, fmt.Errorf("a table was rebuilt with more shards while the query was being planned: %w", ErrApart)
	}
	for _, part := range parts {
		g.result.Stats.Add(part.stats)
	}
	if g.profile != nil {
		g.addWork(fragment.nodes(), parts)
	}
	for i, other := range gathers[1:] {
		if g.arrived == nil {
			g.arrived = map[*plan.Gather]output{}
		}
		g.arrived[other] = joinOutputs(parts, i+1)
	}
	out := joinOutputs(parts, 0)
	return out.pieces, out.err
}

// sameTable returns a Gather, and then the plan's others that scan its table.
func (g *gatherer) sameTable(n *plan.Gather) []*plan.Gather {
	gathers := []*plan.Gather{n}
	if n.Table != "" {
		plan.Walk(g.plan.root, func(node plan.Node) {
			if other, ok := node.(*plan.Gather); ok && other != n && other.Table == n.Table {
				gathers = append(gathers, other)
			}
		})
	}
	return gathers
}

func joinOutputs(parts []*Part, root int) (all output) {
	for _, part := range parts {
		out := part.outputs[root]
		if out.err != nil {
			return out
		}
		all.pieces = append(all.pieces, out.pieces...)
	}
	return all
}

// addWork counts the rows of all shards, and the time of the slowest, since they ran side by side.
func (g *gatherer) addWork(nodes []plan.Node, parts []*Part) {
	for i, n := range nodes {
		var all exec.Work
		for _, part := range parts {
			all.Rows, all.Elapsed = all.Rows+part.work[i].Rows, max(all.Elapsed, part.work[i].Elapsed)
		}
		g.profile[n] = all
	}
}
