package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"sync"
	"sync/atomic"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/ingest/internal/pipeline"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/turn"
)

// A PushReader applies a push topic to a replica, whenever it is woken.
type PushReader struct {
	*cluster
	pushes     *Pushes
	generation string
	table      *table.Table
	pipeline   *pipeline.Pipeline
	limit      int64

	wake    chan struct{}
	close   context.CancelFunc
	running sync.WaitGroup
	sound   context.Context // ends with its cause if the reader stops for good, and not when it is closed
	fail    context.CancelCauseFunc

	applied atomic.Pointer[table.Cursor] // as of the last time that it was awake
	end     atomic.Int64                 // as last seen
	health  health
}

// Read starts a reader of a generation's topic, which need not exist.
func (p *Pushes) Read(generation string, t *table.Table, pipe *pipeline.Pipeline, replica Replica, log *slog.Logger) *PushReader {
	r := &PushReader{
		cluster: p.topicOf(generation), pushes: p, generation: generation, table: t, pipeline: pipe, limit: math.MaxInt64, wake: make(chan struct{}, 1),
	}
	if replica.Until != nil {
		r.limit = replica.Until.Pushes
	}
	r.health.log = log.With("table", t.Definition().Name, "topic", r.stream.Topic)
	r.applied.Store(new(r.cursor()))
	r.sound, r.fail = context.WithCancelCause(context.Background())
	var ctx context.Context
	ctx, r.close = context.WithCancel(context.Background())
	r.running.Go(func() {
		if err := r.run(ctx); ctx.Err() == nil {
			r.health.log.Error("pushes have stopped", "cause", err)
			if r.fail(err); replica.Stopped != nil {
				replica.Stopped(err)
			}
		}
	})
	p.mu.Lock()
	defer p.mu.Unlock()
	p.readers[r] = true
	return r
}

// Close stops the reader. What it had read but not applied is read again by the next.
func (r *PushReader) Close() {
	r.pushes.mu.Lock()
	delete(r.pushes.readers, r)
	r.pushes.mu.Unlock()
	r.close()
	r.running.Wait()
}

// Err returns why the reader has stopped for good, or nil.
func (r *PushReader) Err() error { return context.Cause(r.sound) }

// Status returns how many records the reader was last known to be behind, and its problem. Kafka's being away is
// none for a table that has had no push.
func (r *PushReader) Status() (lag int64, problem error) {
	next := r.cursor().Next
	if problem = cmp.Or(r.Err(), r.health.problem()); problem == nil && next > 0 {
		problem = r.pushes.lastFault()
	}
	return max(r.end.Load()-next, 0), problem
}

// wakeUp has the reader look at its topic now.
func (r *PushReader) wakeUp() {
	turn.Nudge(r.wake)
}

// saw takes the result of a look at all topics.
func (r *PushReader) saw(id [16]byte, end int64) {
	r.end.Store(end)
	if at := r.applied.Load(); at.Next != end || areOtherTopics(id, at.TopicID) || r.health.problem() != nil {
		r.wakeUp()
	}
}

func (r *PushReader) cursor() table.Cursor {
	return table.Reserved(r.table.Cursors(), table.PushCursor)
}

// A passingFault is one that a later attempt may not meet.
type passingFault struct{ error }

// run returns why the reader cannot go on. The next look retries what has failed.
func (r *PushReader) run(ctx context.Context) (err error) {
	defer bug.Contain(&err)
	for retry := (backoff{}); ; {
		select {
		case <-r.wake:
		case <-ctx.Done():
			return ctx.Err()
		}
		err := r.catchUp(ctx)
		r.applied.Store(new(r.cursor()))
		if _, passing := errors.AsType[passingFault](err); err != nil && !passing && !errors.Is(err, pipeline.ErrNoColumn) {
			return err
		}
		if r.health.report(ctx, surveyor, err); err != nil {
			retry.wait(ctx)
		} else {
			retry = backoff{}
		}
	}
}

// catchUp applies what the topic holds now.
func (r *PushReader) catchUp(ctx context.Context) error {
	at := r.cursor()
	if at.Next >= r.limit {
		return nil
	}
	l, err := r.describe(ctx)
	switch {
	case errors.Is(err, errNoTopic) && at.Next == 0:
		return nil
	case err != nil:
		return passingFault{err}
	case l.replaces(at):
		return r.gap("it has been deleted and created again")
	}
	ends, err := r.listOffsets(ctx, l, latest)
	if err != nil {
		return passingFault{err}
	}
	r.end.Store(ends[0])
	if ends[0] < at.Next {
		return r.gap(fmt.Sprintf("the table has read up to offset %d, but it now ends before that", at.Next))
	}
	_, err = r.pipeline.RunPushes(ctx, func(ctx context.Context, run *pipeline.Run) error {
		return r.read(ctx, l, &span{next: at.Next, end: min(ends[0], r.limit)}, run.NewWriter())
	})
	return err
}

func (r *PushReader) read(ctx context.Context, l *layout, s *span, w *pipeline.Writer) error {
	for s.next < s.end {
		from := s.next
		if err := r.refill(ctx, l, s, partitionBytes); err != nil {
			if r.beginsAtOrAfter(ctx, l, from+1) {
				return r.gap(fmt.Sprintf("it has been trimmed past offset %d", from))
			}
			return passingFault{fmt.Errorf("cannot read the topic %q at offset %d: %w", r.stream.Topic, from, err)}
		} else if len(s.fetched) == 0 {
			return passingFault{fmt.Errorf("the topic %q gives no record at offset %d", r.stream.Topic, from)}
		}
		if err := r.write(l, s, w); err != nil {
			return cmp.Or(w.Flush(), err)
		} else if err := w.Flush(); err != nil {
			return err
		}
	}
	return nil
}

func (r *PushReader) write(l *layout, s *span, w *pipeline.Writer) error {
	for _, record := range s.fetched {
		if record.Offset >= r.limit {
			break
		}
		push, m, err := readPushRecord(record)
		if err != nil {
			return fmt.Errorf("stopped at offset %d of the topic %q: %w", record.Offset, r.stream.Topic, err)
		}
		push.TopicID = l.topicID
		if err := w.SetPush(push); err != nil {
			return err
		}
		if err := w.Write(&m); err != nil {
			return err
		}
	}
	return nil
}

func (r *PushReader) gap(what string) error {
	return gapError(fmt.Sprintf("stopped at a gap in the topic %q, which holds the table's pushes: %s. Unless a checkpoint is past it, "+
		"accept the gap with POST /tables/%s/resumeConsumption?consumeFrom=smallest", r.stream.Topic, what, r.table.Definition().Name))
}

// AwaitEnd returns once the table shows all that the topic holds now.
func (r *PushReader) AwaitEnd(ctx context.Context) error {
	var fault error
	for retry := (backoff{}); ctx.Err() == nil && r.Err() == nil; retry.wait(ctx) {
		id, end, err := r.pushes.End(ctx, r.generation)
		if err == nil {
			return cmp.Or(r.Await(ctx, id, end), r.Err())
		} else if ctx.Err() == nil {
			fault = err
		}
	}
	return cmp.Or(r.Err(), r.explainWait(ctx, fault))
}

// Await returns once the table shows the topic of an id, or of any if that is zero, up to an offset. It outlasts
// Close, since the next reader goes on.
func (r *PushReader) Await(ctx context.Context, id [16]byte, next int64) error {
	waiting, cancel := context.WithCancel(ctx)
	defer cancel()
	reached := func(cursors []table.Cursor) bool {
		at := table.Reserved(cursors, table.PushCursor)
		return next == 0 || at.Next >= next && !areOtherTopics(id, at.TopicID)
	}
	defer context.AfterFunc(r.sound, func() {
		if !reached(r.table.Cursors()) {
			cancel()
		}
	})()
	wake := sync.OnceFunc(r.wakeUp)
	err := r.table.AwaitCursorsThat(waiting, func(cursors []table.Cursor) bool {
		if reached(cursors) {
			return true
		}
		wake()
		return false
	})
	if err == nil || waiting.Err() == nil {
		return err
	}
	return cmp.Or(r.Err(), r.explainWait(ctx, cmp.Or(r.health.problem(), r.pushes.lastFault())))
}

// PastGap returns the cursors that take a table over a gap in its push topic, or none if it has none.
func (p *Pushes) PastGap(ctx context.Context, generation string, at table.Cursor) ([]table.Cursor, error) {
	c := p.topicOf(generation)
	l, err := c.describe(ctx)
	if errors.Is(err, errNoTopic) {
		return table.ForgetPushes(0), nil
	} else if err != nil {
		return nil, err
	}
	firsts, ends, err := c.bounds(ctx, l)
	switch {
	case err != nil:
		return nil, err
	case l.replaces(at) || at.Next < firsts[0]:
		return table.ForgetPushes(firsts[0]), nil
	case at.Next > ends[0]:
		return table.ForgetPushes(ends[0]), nil
	}
	return nil, nil
}
