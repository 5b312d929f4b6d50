package query

import (
	"context"
	"time"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/query/internal/exec"
	"github.com/gamay-db/gamay/query/internal/memory"
	"github.com/gamay-db/gamay/query/internal/plan"
)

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

// Bytes returns the memory that the result holds.
func (r *Result) Bytes() int64 {
	if r.account == nil {
		return 0
	}
	return r.account.Held()
}

// A Scatter runs a fragment on every shard of its one table, and returns the parts in the order of the shards. It may
// leave out shards once all the fragment's keys are found. For several tables it runs the fragment once, on a server
// that holds them all, or fails with [ErrApart]. The parts that it returns are no longer its to release.
type Scatter func(context.Context, *Fragment) ([]*Part, error)

// Run runs the plan. A plan serves one goroutine, and may change to another that gives the same answer.
func (p *Plan) Run(ctx context.Context, scatter Scatter) (*Result, error) {
	return p.run(ctx, scatter, nil)
}

func (p *Plan) run(ctx context.Context, scatter Scatter, profile exec.Profile) (*Result, error) {
	r, gate := &planRun{Plan: p, scatter: scatter, profile: profile}, p.engine.working
	if p.layout != nil {
		gate = p.engine.routing
	}
	for p.used = false; ; {
		if err := gate.Run(ctx, r); err == nil {
			r.result.account.BeginSending()
			return r.result, nil
		} else if !p.learnsFrom(err) {
			return nil, err
		}
		if err := p.optimize(ctx); err != nil {
			return nil, err
		}
	}
}

func (p *Plan) attempt(ctx context.Context, account *memory.Account, scatter Scatter, profile exec.Profile) (*Result, error) {
	result := &Result{account: account}
	result.Names, result.Types = p.Columns()
	g := &gatherer{plan: p, scatter: scatter, result: result, profile: profile}
	run := exec.Run{Account: result.account, Profile: profile, Handover: &g.handover, Gather: g.gather}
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
	return result, err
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
		// What is broadcast is computed before the server's operators start, in the time of the gather above them.
		if line.Parent >= 0 {
			parent := line.Parent
			if _, sent := lines[parent].Node.(*plan.Broadcast); sent {
				for !isGather(lines[parent].Node) {
					parent = lines[parent].Parent
				}
			}
			reader := &operators[parent]
			reader.Elapsed = max(0, reader.Elapsed-work.Elapsed)
		}
	}
	return operators
}

func isGather(n plan.Node) bool {
	_, ok := n.(*plan.Gather)
	return ok
}
