package pipeline

import (
	"cmp"
	"context"
	"log/slog"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/infer"
	"github.com/gamay-db/gamay/internal/ingest/internal/decode"
	"github.com/gamay-db/gamay/internal/table"
)

// A Pipeline feeds one table. Several sources can run through it at once.
type Pipeline struct {
	table   *table.Table
	options Options
	log     *slog.Logger
	jobs    sync.Pool     // of *job, so that a quiet table holds no buffers
	turn    chan struct{} // holds a token from a job's first lookup to its last Apply
	offered offers

	streaming atomic.Pointer[rewinds] // of the run that has partitions, while it lasts

	streamed, pushed atomic.Int64 // messages, rejected ones included

	mu       sync.Mutex
	compiled *program
}

// Totals is what a run has applied.
type Totals struct {
	Accepted, Rejected int64
	Ticket             table.Ticket // of the last batch
}

// Options is what a pipeline needs besides its table.
type Options struct {
	Limits decode.Limits
	// AddColumns widens the table's definition, for autoAddColumns. It must give up when its context ends.
	AddColumns func(context.Context, []infer.Field) error
	// Replica is nil in one process.
	Replica *Replica
}

// A Replica says which part of a cluster's table a pipeline fills.
type Replica struct {
	Shard, Shards int
	Created       time.Time // when the table was, or zero
}

// New returns a pipeline, or why the table's definition does not compile.
func New(t *table.Table, o Options, log *slog.Logger) (*Pipeline, error) {
	p := &Pipeline{table: t, options: o, log: log, turn: turnOf(t)}
	p.jobs.New = func() any { return &job{decoded: make(chan error, 1)} }
	if _, err := p.program(); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Pipeline) program() (*program, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if def := p.table.Definition(); p.compiled == nil || p.compiled.def != def {
		compiled, err := compile(def)
		if err != nil {
			return nil, err
		}
		p.compiled = compiled
	}
	return p.compiled, nil
}

// Messages returns how many the pipeline has applied or rejected, of a stream and of pushes.
func (p *Pipeline) Messages() (streamed, pushed int64) { return p.streamed.Load(), p.pushed.Load() }

// A Run is one source's use of a pipeline.
type Run struct {
	pipeline *Pipeline
	ctx      context.Context
	queue    chan *job
	rewinds  rewinds
}

// Run calls produce, and returns once all that it wrote has been applied, or the table has refused a batch.
// cursors are where the source's partitions stand; a push has none. produce must stop when its context ends.
func (p *Pipeline) Run(ctx context.Context, cursors []table.Cursor, produce func(context.Context, *Run) error) (Totals, error) {
	return p.run(ctx, newSequencer(p, cursors), produce)
}

// Backfill is Run for a push whose rows lose to every other version of their keys. recent vouches that no
// forgotten delete came after them.
func (p *Pipeline) Backfill(ctx context.Context, recent bool, produce func(context.Context, *Run) error) (Totals, error) {
	s := newSequencer(p, nil)
	s.ranking = ranking{backfill: true, recent: recent}
	return p.run(ctx, s, produce)
}

// A ranking is how the rows of a run stand against stored ones.
type ranking struct{ backfill, recent bool }

func (p *Pipeline) run(ctx context.Context, s *sequencer, produce func(context.Context, *Run) error) (Totals, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	r := &Run{pipeline: p, ctx: ctx, queue: make(chan *job, runtime.GOMAXPROCS(0)), rewinds: rewinds{held: map[int32]rewind{}}}
	if s.rewinds = &r.rewinds; len(s.partitions) > 0 {
		p.streaming.Store(&r.rewinds)
		defer p.streaming.Store(nil)
	}
	var applyErr error
	var applier sync.WaitGroup
	applier.Go(func() {
		for j := range r.queue {
			if err := <-j.decoded; applyErr == nil {
				if applyErr = err; err == nil {
					applyErr = s.applyWhole(ctx, j)
				}
				if applyErr != nil {
					cancel(applyErr)
				}
			}
			if j.drained != nil {
				close(j.drained)
			}
			p.recycle(j)
		}
	})
	err := func() (err error) {
		defer bug.Contain(&err)
		return produce(ctx, r)
	}()
	close(r.queue)
	applier.Wait()
	return s.totals, cmp.Or(applyErr, err)
}
