package query

import (
	"context"

	"github.com/gamay-db/gamay/internal/query/internal/exec"
	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Fragment is the part of a plan that runs where the rows are. In a cluster its methods may be called by several
// goroutines at once, and even after its query has ended.
type Fragment struct {
	roots    []plan.Node // more than one only if they all scan the same one table
	lookup   lookup      // if there are no roots
	wanted   []plan.Wanted
	profiled bool

	// engine is set in a cluster, where a part may be dropped for another replica's, and so has an account of its own.
	engine  *Engine
	isGuest bool // it came from another member
	// In one process a fragment charges its query, and is spared the export of its groups by a handover.
	account  *memory.Account
	handover *exec.Handover
}

// Tables returns the names of the tables that the fragment reads, in ascending order.
func (f *Fragment) Tables() []string {
	if f.roots == nil {
		return []string{f.lookup.Table.Name}
	}
	return plan.Tables(&plan.Union{Operands: f.roots})
}

// nodes lists the operators, in the same order on the broker and on a server.
func (f *Fragment) nodes() (nodes []plan.Node) {
	for _, root := range f.roots {
		plan.WalkFragment(root, func(n plan.Node) { nodes = append(nodes, n) })
	}
	return nodes
}

// types returns those of the columns of each of a part's outputs.
func (f *Fragment) types() (types [][]vector.Type) {
	if f.roots == nil {
		return [][]vector.Type{f.lookup.types()}
	}
	for _, root := range f.roots {
		types = append(types, root.Types())
	}
	return types
}

// A Part is what a fragment gave on one shard. It does not refer to the snapshots.
type Part struct {
	// Server names who made the part, for the count in a response. It is for a [Scatter] to set.
	Server string

	of      *Fragment
	outputs []output // one for each root, or for the lookup
	stats   exec.Stats
	work    []exec.Work // for each of the nodes of a profiled fragment
	found   []int
	unsure  bool            // the key index could not settle a lookup
	account *memory.Account // nil in one process
}

// An output is the rows of one root, or why there are none. Such a failure counts only if the broker comes to need them.
type output struct {
	pieces []exec.Piece
	err    error
}

// Release gives back the memory of a part that was sent, or that will not be used.
func (p *Part) Release() {
	if p != nil && p.account != nil {
		p.account.Close()
	}
}

// Run runs the fragment on a snapshot of each of its tables, which it borrows.
func (f *Fragment) Run(ctx context.Context, snapshots map[string]*table.Snapshot) (*Part, error) {
	if f.engine == nil {
		return f.run(ctx, snapshots, f.account)
	}
	if err := f.checkColumns(snapshots); err != nil {
		return nil, err
	}
	if f.isGuest {
		f.engine.guestsCome.Add(1)
		defer f.engine.guestsGone.Add(1)
	}
	r := &fragmentRun{Fragment: f, snapshots: snapshots}
	if f.roots == nil { // a lookup waits for nothing
		account := f.engine.pool.Open()
		if err := r.Attempt(ctx, account); err != nil {
			account.Close()
			return nil, err
		}
		return r.part, nil
	}
	if due, ok := ctx.Deadline(); ok {
		r.due = due.Add(-DeadlineLag)
	}
	if err := f.engine.working.Run(ctx, r); err != nil {
		return nil, err
	} else if f.isGuest {
		r.part.account.BeginSending()
	}
	return r.part, nil
}

func (f *Fragment) run(ctx context.Context, snapshots map[string]*table.Snapshot, account *memory.Account) (*Part, error) {
	if f.roots == nil {
		return f.lookup.run(ctx, snapshots[f.lookup.Table.Name], account)
	}
	part, run := &Part{}, exec.Run{Account: account, Snapshots: snapshots, Handover: f.handover, Wanted: f.wanted}
	if f.profiled {
		run.Profile = exec.Profile{}
	}
	for _, root := range f.roots {
		if err := checkKeys(root, snapshots); err != nil {
			return nil, err
		}
		pieces, err := run.Collect(ctx, root)
		if err != nil {
			if pieces = nil; len(f.roots) == 1 || !hasCode(err, sql.Runtime) {
				return nil, err
			}
		}
		part.outputs = append(part.outputs, output{pieces, err})
	}
	if part.stats = run.Stats; f.profiled {
		for _, n := range f.nodes() {
			part.work = append(part.work, run.Profile[n])
		}
	}
	return part, nil
}
