package query

import (
	"context"
	"errors"
	"math"
	"sync/atomic"
	"time"

	"github.com/gamay-db/gamay/internal/query/internal/admission"
	"github.com/gamay-db/gamay/internal/query/internal/bind"
	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// An Engine plans queries, which then share its limits.
type Engine struct {
	pool       *memory.Pool
	resultRows int64
	// Work on rows passes one gate, and the plans of a cluster's broker another: if those took the places of the
	// fragments that they wait for, members could wait for each other for good.
	working, routing *admission.Gate
	// Guests are fragments of other members' queries. These count those that have begun, and those that have ended.
	guestsCome, guestsGone atomic.Int64
}

// NewEngine returns an engine with the memory that all its queries may hold together, and the rows that one may return.
func NewEngine(memoryBytes, resultRows int64) *Engine {
	e := &Engine{pool: memory.NewPool(memoryBytes), resultRows: min(resultRows, math.MaxInt64-1)}
	e.Admit(0, 0)
	return e
}

// Memory returns the bytes that the engine's queries hold now, and the most that they may.
func (e *Engine) Memory() (used, limit int64) { return e.pool.Used(), e.pool.Limit() }

// Options change what a query means, or where it runs.
type Options struct {
	MultiStage     bool // integer division, and the names that Pinot's multi-stage engine gives
	NullsAsDefault bool // stored nulls read as their columns' defaults
	Deletes        bool // deleted keys show, as the rows of their deletes
	Replaced       bool // every stored version shows

	Layout   Layout   // nil if the tables are all in this process
	Deadline Deadline // nil for a query that may wait for its turn as long as it takes

	meter expr.Meter
}

// A Relation is what a name in FROM stands for: a table, both halves of a hybrid one, or a view.
type Relation = bind.Relation

// A View is a named query.
type View = bind.View

// A Catalog tells one query about the tables.
type Catalog interface {
	// Find resolves a name in FROM. It gives the same answer for a name each time.
	Find(ctx context.Context, ref *sql.TableRef) (Relation, error)
	// Statistics describes the table that has exactly this name, or returns nil.
	Statistics(ctx context.Context, table string) *Statistics
}

// A Layout tells how the tables of a cluster lie.
type Layout interface {
	// Together reports whether each of some tables has one shard, and one server holds them all.
	Together(tables []string) bool
}

// A Plan is a query that is ready to run.
type Plan struct {
	engine *Engine
	root   plan.Node
	names  []string
	guards []int64 // the row counts in root that stand for the engine's limit on an answer

	plain    plan.Node // as it was bound
	catalog  Catalog
	layout   Layout
	deadline Deadline
	used     bool // root has been run
	avoids   avoidance
	withheld bool // a join stays on the broker only because a side of it is thought too large to send
}

// Answer plans and runs a query. One that only asks for a row by its key needs no plan, if the key index can tell,
// and does not wait for a turn.
func (e *Engine) Answer(ctx context.Context, q *sql.Query, catalog Catalog, options Options, scatter Scatter) (*Result, error) {
	if result, err := e.lookUp(ctx, q, catalog, options, scatter); result != nil || err != nil && !errors.Is(err, memory.ErrCrowded) {
		return result, err
	}
	constants := e.pool.Open()
	defer constants.Close()
	p, err := e.plan(ctx, q, catalog, options, constants)
	if err != nil {
		return nil, err
	}
	return p.Run(ctx, scatter)
}

// Plan binds and plans a query.
func (e *Engine) Plan(ctx context.Context, q *sql.Query, catalog Catalog, options Options) (*Plan, error) {
	constants := e.pool.Open()
	defer constants.Close()
	return e.plan(ctx, q, catalog, options, constants)
}

// plan charges the query's large constants to an account.
func (e *Engine) plan(ctx context.Context, q *sql.Query, catalog Catalog, options Options, constants *memory.Account) (*Plan, error) {
	options.meter = constants.Meter()
	p, err := e.bind(ctx, q, catalog, options)
	if err != nil {
		return nil, err
	}
	p.plain, p.catalog, p.layout, p.deadline = p.root, catalog, options.Layout, options.Deadline
	if err := p.optimize(ctx); err != nil {
		return nil, err
	}
	return p, nil
}

// bind returns the plain plan, which tests hold the optimized one to.
func (e *Engine) bind(ctx context.Context, q *sql.Query, catalog Catalog, options Options) (*Plan, error) {
	find := func(ref *sql.TableRef) (Relation, error) { return catalog.Find(ctx, ref) }
	bound, err := bind.Bind(q, find, bind.Options{
		MultiStage: options.MultiStage, NullsAsDefault: options.NullsAsDefault, Deletes: options.Deletes, Replaced: options.Replaced,
		Now: time.Now(), Stopped: func() error { return context.Cause(ctx) }, Meter: options.meter,
	})
	if err != nil {
		return nil, err
	}
	p := &Plan{engine: e, root: bound.Root, names: bound.Names}
	// One row more than the limit is enough to tell that the limit is passed.
	if bound.Root.Count == plan.Unlimited || bound.Root.Count > e.resultRows {
		bound.Root.Count = e.resultRows + 1
		p.guards = []int64{bound.Root.Count, bound.Root.End()}
	}
	return p, nil
}

// Columns returns the names and types of the answer's columns.
func (p *Plan) Columns() ([]string, []vector.Type) { return p.names, p.root.Types()[:len(p.names)] }
