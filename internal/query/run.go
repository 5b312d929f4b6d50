package query

import (
	"context"

	"github.com/gamay-db/gamay/internal/query/internal/exec"
	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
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

// adopt makes the memory of some parts the result's.
func (r *Result) adopt(parts []*Part) {
	for _, part := range parts {
		if part != nil && part.account != nil {
			r.account.Adopt(part.account)
		}
	}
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
