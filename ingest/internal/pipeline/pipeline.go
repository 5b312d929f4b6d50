package pipeline

import (
	"cmp"
	"context"
	"log/slog"
	"runtime"
	"sync"

	"github.com/gamay-db/gamay/ingest/internal/decode"
	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/schema"
)

// A Pipeline feeds one table under one definition. Several sources can run through it at once.
type Pipeline struct {
	table *table.Table
	def   *schema.Definition
	log   *slog.Logger
	jobs  sync.Pool // of *job, so that a quiet table holds no buffers
}

// A job is a batch of messages with all the memory that decoding it takes.
type job struct {
	messages []decode.Message
	bytes    int
	marks    []mark
	buffer   []byte // that messages of this job, and of earlier ones, point into
	decoder  *decode.Decoder
	decoded  chan struct{}
}

// A mark says that a partition has been read up to an offset.
type mark struct {
	partition int32
	next      int64
}

// Totals is what a run has applied.
type Totals struct {
	Accepted, Rejected int64
	Ticket             table.Ticket // of the last batch
}

// New returns a pipeline for the table's present definition.
func New(t *table.Table, limits decode.Limits, log *slog.Logger) (*Pipeline, error) {
	def := t.Definition()
	plan, err := decode.Compile(def)
	if err != nil {
		return nil, err
	}
	p := &Pipeline{table: t, def: def, log: log}
	p.jobs.New = func() any { return &job{decoder: plan.NewDecoder(limits), decoded: make(chan struct{}, 1)} }
	return p, nil
}

// A Run is one source's use of a pipeline.
type Run struct {
	pipeline *Pipeline
	ctx      context.Context
	queue    chan *job
}

// Run calls produce, and returns once all that it wrote has been applied, or the table has refused a batch.
// cursors are where the source's partitions stand; a push has none. produce must stop when its context ends.
func (p *Pipeline) Run(ctx context.Context, cursors []table.Cursor, produce func(context.Context, *Run) error) (Totals, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	r := &Run{pipeline: p, ctx: ctx, queue: make(chan *job, runtime.GOMAXPROCS(0))}
	s := newSequencer(p, cursors)
	var applyErr error
	var applier sync.WaitGroup
	applier.Go(func() {
		for j := range r.queue {
			if <-j.decoded; applyErr == nil {
				if applyErr = s.apply(ctx, j); applyErr != nil {
					cancel(applyErr)
				}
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

func (p *Pipeline) recycle(j *job) {
	if cap(j.buffer) > keptBufferBytes || j.bytes > keptBufferBytes {
		return // one huge message must not make every later job huge
	}
	clear(j.messages)
	j.messages, j.marks, j.buffer, j.bytes = j.messages[:0], j.marks[:0], j.buffer[:0], 0
	p.jobs.Put(j)
}
