package plan

import "github.com/gamay-db/gamay/internal/vector"

// A Gather runs its input where the rows are, on one snapshot of each table.
// A plan has at most one, unless its tables lie apart in a cluster.
type Gather struct {
	Input Node
	// Spread says that the input may run on each server that holds a part of its one table.
	// Otherwise it must see all rows of all its tables at once.
	Spread bool
	// Routed says that the plan is for a cluster.
	Routed bool
	// Table is set if the plan's tables lie apart: the one that the input scans. Its Gathers all run in one call.
	Table string
	// Broadcasts are those in the input.
	Broadcasts []*Broadcast
}

// Types implements Node.
func (n *Gather) Types() []vector.Type { return n.Input.Types() }

// Inputs implements Node.
func (n *Gather) Inputs() []*Node { return []*Node{&n.Input} }

// A Broadcast is rows that the broker computes, and sends along with the input of the Gather above.
type Broadcast struct {
	Input Node          // nil on a server
	Rows  *vector.Batch // nil until the Gather is about to run
}

// Types implements Node.
func (n *Broadcast) Types() []vector.Type {
	if n.Input == nil {
		return (&Values{n.Rows}).Types()
	}
	return n.Input.Types()
}

// Inputs implements Node.
func (n *Broadcast) Inputs() []*Node {
	if n.Input == nil {
		return nil
	}
	return []*Node{&n.Input}
}
