// Package query binds, plans and runs a parsed SELECT.
//
// A [Plan] has two halves. Its [Fragment] runs on each server that holds rows of the table, against one snapshot,
// and gives a [Part]: plain columns of rows or of aggregate states. The rest runs on the broker and merges the parts.
// Both halves use the same operators, whether the server is in this process or not.
//
// The stages are packages under internal: bind, plan, then exec, which reads through scan and groups with group
// and aggregate.
package query

import (
	"context"
	"math"
	"time"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/query/internal/bind"
	"github.com/gamay-db/gamay/query/internal/exec"
	"github.com/gamay-db/gamay/query/internal/memory"
	"github.com/gamay-db/gamay/query/internal/plan"
	"github.com/gamay-db/gamay/schema"
)

// An Engine plans queries, which then share its limits.
type Engine struct {
	pool       *memory.Pool
	resultRows int64
}

// NewEngine returns an engine with the memory that all its queries may hold together, and the rows that one may return.
func NewEngine(memoryBytes, resultRows int64) *Engine {
	return &Engine{pool: memory.NewPool(memoryBytes), resultRows: min(resultRows, math.MaxInt64-1)}
}

// Options change what a query means.
type Options struct {
	MultiStage     bool // integer division, and the names that Pinot's multi-stage engine gives
	NullsAsDefault bool // stored nulls read as their columns' defaults
	Deletes        bool // deleted keys show, as the rows of their deletes
	Replaced       bool // every stored version shows
}

// A Plan is a query that is ready to run.
type Plan struct {
	engine *Engine
	root   plan.Node
	names  []string
	// offline, in a plan over a hybrid table, gathers from the other half what root's Gather does from the realtime one.
	offline *plan.Gather
}

// Plan binds and plans a query over a table, which is nil if the query has no FROM.
func (e *Engine) Plan(ctx context.Context, s *sql.Select, table *schema.Definition, options Options) (*Plan, error) {
	return e.plan(ctx, s, table, options, time.Now())
}

func (e *Engine) plan(ctx context.Context, s *sql.Select, table *schema.Definition, options Options, now time.Time) (*Plan, error) {
	p, err := e.bind(ctx, s, table, options, now)
	if err == nil {
		p.root = plan.Distribute(plan.Optimize(p.root))
	}
	return p, err
}

// bind returns the plain plan, which tests hold the optimized one to.
func (e *Engine) bind(ctx context.Context, s *sql.Select, table *schema.Definition, options Options, now time.Time) (*Plan, error) {
	bound, err := bind.Select(s, table, bind.Options{
		MultiStage: options.MultiStage, NullsAsDefault: options.NullsAsDefault, Deletes: options.Deletes, Replaced: options.Replaced,
		Now: now, Stopped: func() error { return context.Cause(ctx) },
	})
	if err != nil {
		return nil, err
	}
	// One row more than the limit is enough to tell that the limit is passed.
	if bound.Root.Count == plan.Unlimited || bound.Root.Count > e.resultRows {
		bound.Root.Count = e.resultRows + 1
	}
	return &Plan{engine: e, root: bound.Root, names: bound.Names}, nil
}

// String prints the operators, each above its input.
func (p *Plan) String() string { return plan.Explain(p.root) }

// A Fragment is the part of a plan that runs where a table's rows are.
type Fragment struct {
	gather  *plan.Gather
	account *memory.Account
}

// Table returns the name of the table that the fragment reads.
func (f *Fragment) Table() string { return f.gather.Table }

// A Part is what a fragment gave on one server. It does not refer to the snapshot.
type Part struct {
	pieces []exec.Piece
	stats  exec.Stats
}

// Run runs the fragment on a snapshot, which it borrows.
func (f *Fragment) Run(ctx context.Context, snapshot *table.Snapshot) (*Part, error) {
	run := exec.Run{Account: f.account, Snapshot: snapshot}
	pieces, err := run.Collect(ctx, f.gather.Input)
	return &Part{pieces: pieces, stats: run.Stats}, err
}

// Stats say how much of a table a query read.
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
func (r *Result) Release() { r.account.Close() }

// Run runs the plan. scatter runs a fragment on every server that holds a part of its table.
func (p *Plan) Run(ctx context.Context, scatter func(context.Context, *Fragment) ([]*Part, error)) (*Result, error) {
	result := &Result{Names: p.names, Types: p.root.Types()[:len(p.names)], account: p.engine.pool.Open()}
	run := exec.Run{Account: result.account, Gather: func(ctx context.Context, gather *plan.Gather) ([]exec.Piece, error) {
		parts, err := scatter(ctx, &Fragment{gather: gather, account: result.account})
		if err == nil && p.offline != nil {
			var older []*Part
			older, err = scatter(ctx, &Fragment{gather: p.offline, account: result.account})
			parts = append(older, parts...)
		}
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
