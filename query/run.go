package query

import (
	"context"
	"time"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/query/internal/exec"
	"github.com/gamay-db/gamay/query/internal/memory"
	"github.com/gamay-db/gamay/query/internal/plan"
)

// A Fragment is the part of a plan that runs where the rows are.
type Fragment struct {
	gather  *plan.Gather
	lookup  lookup // if there is no gather
	account *memory.Account
	profile exec.Profile
	// handover spares a fragment that runs in the broker's process the export of its groups. It may be nil.
	handover *exec.Handover
}

// Tables returns the names of the tables that the fragment reads, in ascending order.
func (f *Fragment) Tables() []string {
	if f.gather == nil {
		return []string{f.lookup.Table.Name}
	}
	return plan.Tables(f.gather.Input)
}

// A Part is what a fragment gave on one server. It does not refer to the snapshots.
type Part struct {
	pieces []exec.Piece
	stats  exec.Stats
	unsure bool // the key index could not settle a lookup
}

// Run runs the fragment on a snapshot of each of its tables, which it borrows.
func (f *Fragment) Run(ctx context.Context, snapshots map[string]*table.Snapshot) (*Part, error) {
	if f.gather == nil {
		return f.lookup.run(ctx, snapshots[f.lookup.Table.Name], f.account)
	}
	if err := checkKeys(f.gather.Input, snapshots); err != nil {
		return nil, err
	}
	run := exec.Run{Account: f.account, Snapshots: snapshots, Profile: f.profile, Handover: f.handover}
	pieces, err := run.Collect(ctx, f.gather.Input)
	return &Part{pieces: pieces, stats: run.Stats}, err
}

// Stats say how much of the tables a query read.
type Stats = exec.Stats

// A Result is a complete answer. It counts against the engine's memory until it is released.
type Result struct {
	Names   []string
	Types   []vector.Type
	Batches []*vector.Batch
	Rows    int64
	Stats   Stats

	account *memory.Account
}

// Release gives the result's memory back to the engine.
func (r *Result) Release() {
	if r.account != nil {
		r.account.Close()
	}
}

// A Scatter runs a fragment on every server that holds a part of its tables.
type Scatter func(context.Context, *Fragment) ([]*Part, error)

// Run runs the plan. A plan serves one goroutine, and may change to another that gives the same answer.
func (p *Plan) Run(ctx context.Context, scatter Scatter) (*Result, error) {
	return p.run(ctx, scatter, nil)
}

func (p *Plan) run(ctx context.Context, scatter Scatter, profile exec.Profile) (*Result, error) {
	result, err := p.attempt(ctx, scatter, profile)
	if !plan.IsStrayOverflow(p.root, err) {
		return result, err
	}
	root, err := p.replan(ctx)
	if err != nil {
		return nil, err
	}
	p.root = root
	return p.attempt(ctx, scatter, profile)
}

func (p *Plan) attempt(ctx context.Context, scatter Scatter, profile exec.Profile) (*Result, error) {
	result := &Result{account: p.engine.pool.Open()}
	result.Names, result.Types = p.Columns()
	handover := &exec.Handover{}
	run := exec.Run{Account: result.account, Profile: profile, Handover: handover, Gather: func(ctx context.Context, gather *plan.Gather) ([]exec.Piece, error) {
		parts, err := scatter(ctx, &Fragment{gather: gather, account: result.account, profile: profile, handover: handover})
		if err != nil {
			return nil, err
		}
		var pieces []exec.Piece
		for _, part := range parts {
			pieces = append(pieces, part.pieces...)
			result.Stats.Add(part.stats)
		}
		return pieces, nil
	}}
	pieces, err := run.Collect(ctx, p.root)
	for _, piece := range pieces {
		result.Batches = append(result.Batches, &vector.Batch{Rows: piece.Rows, Columns: piece.Columns[:len(p.names)]})
		result.Rows += int64(piece.Rows)
	}
	if limit := p.engine.resultRows; err == nil && result.Rows > limit {
		tooMany := sql.Errorf(sql.ResourceLimit, sql.Span{}, "the answer has more than the limit of %d rows", limit)
		tooMany.Hint = "add a LIMIT, or raise --max-result-rows"
		err = tooMany
	}
	if err != nil {
		result.Release()
		return nil, err
	}
	return result, nil
}

// An Operator is one step of a plan.
type Operator struct {
	Text   string
	Parent int // the place of the operator that reads this one; -1 for the first
	Depth  int
	// Analyze fills in the rows that the operator produced, and the time that it took without its inputs and readers.
	Rows    int64
	Elapsed time.Duration
}

// Operators lists the plan's operators, each before its inputs.
func (p *Plan) Operators() []Operator { return p.operators(nil) }

// Analyze runs the plan, drops the answer, and returns the operators with what each did.
func (p *Plan) Analyze(ctx context.Context, scatter Scatter) ([]Operator, Stats, error) {
	profile := exec.Profile{}
	result, err := p.run(ctx, scatter, profile)
	if err != nil {
		return nil, Stats{}, err
	}
	result.Release()
	return p.operators(profile), result.Stats, nil
}

func (p *Plan) operators(profile exec.Profile) []Operator {
	lines := plan.Lines(p.root, p.guards...)
	operators := make([]Operator, len(lines))
	for i, line := range lines {
		work := profile[line.Node]
		operators[i] = Operator{Text: line.Text, Parent: line.Parent, Depth: line.Depth, Rows: work.Rows, Elapsed: work.Elapsed}
		if line.Parent >= 0 {
			reader := &operators[line.Parent]
			reader.Elapsed = max(0, reader.Elapsed-work.Elapsed)
		}
	}
	return operators
}
