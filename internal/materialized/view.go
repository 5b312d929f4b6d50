package materialized

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/turn"
)

// A View is one running materialized view. It is safe for concurrent use.
type View struct {
	set    *Set
	name   string
	create *sql.CreateView

	life  context.Context //nolint:containedctx // the goroutine's own
	end   context.CancelCauseFunc
	ended chan struct{}

	wake, hurry chan struct{} // to the goroutine: do a round, and do not rest first
	stale       atomic.Bool   // the query must be bound again
	asked       atomic.Int64  // counts the calls of Await
	shown       atomic.Pointer[showing]

	answered        atomic.Bool
	bytes           atomic.Int64
	progress        atomic.Uint64 // the bits of a float
	behindSince     atomic.Int64  // in microseconds; 0 while there is nothing to do
	changes, builds atomic.Int64
}

// A showing is what a view gives its readers until the next. With neither an answer nor an error, they wait.
type showing struct {
	query    *query.ViewQuery // nil if it cannot be bound
	answer   *table.Snapshot
	err      error
	sources  []Source // of the answer, or of the error of a row
	waitsFor error    // why the answer is held at an older state of the tables
	served   int64    // asked, before the tables were pinned
	outdated chan struct{}
}

func newView(s *Set, name string, create *sql.CreateView) *View {
	v := &View{set: s, name: name, create: create, ended: make(chan struct{}), wake: make(chan struct{}, 1), hurry: make(chan struct{}, 1)}
	v.life, v.end = context.WithCancelCause(context.Background())
	first := &showing{outdated: make(chan struct{})}
	first.err = bug.Guard(func() (err error) { // at a start, nothing else would keep a bug here from ending the process
		first.query, err = query.PrepareView(v.life, name, create, s.tables.Find)
		return err
	})
	v.shown.Store(first)
	v.stale.Store(true)
	return v
}

func (v *View) show(next showing) {
	next.outdated = make(chan struct{})
	close(v.shown.Swap(&next).outdated)
}

func (v *View) poke() { turn.Nudge(v.wake) }

// Explain words a failure for a query that reads a view, in whose text it has no place.
func Explain(view string, err error) error {
	failure, ok := errors.AsType[*sql.Error](err)
	if !ok {
		failure = &sql.Error{Code: sql.Runtime, Msg: err.Error()}
	}
	return &sql.Error{Code: failure.Code, Msg: fmt.Sprintf("in materialized view %q: %s", view, failure.Msg), Hint: failure.Hint}
}

// Definition describes the view's rows, or says why its query cannot be bound.
func (v *View) Definition() (*schema.Definition, error) {
	now := v.shown.Load()
	if now.query == nil {
		return nil, Explain(v.name, now.err)
	}
	return now.query.Definition, nil
}

// Inputs returns the names of the tables that the view reads: none, while its query cannot be bound.
func (v *View) Inputs() []string { return inputsOf(v.shown.Load().query) }

func inputsOf(q *query.ViewQuery) (names []string) {
	if q != nil {
		for _, input := range q.Inputs {
			names = append(names, input.Name)
		}
	}
	return names
}

// Read returns the latest answer, which needs no release. It waits if there has been none yet.
func (v *View) Read(ctx context.Context) (*table.Snapshot, error) {
	now, err := v.await(ctx, func(s *showing) bool { return s.answer != nil || s.err != nil })
	if err != nil {
		return nil, err
	} else if now.err != nil {
		return nil, Explain(v.name, now.err)
	}
	return now.answer, nil
}

// Latest is Read for a caller that neither waits nor wants a reason. It may return nil.
func (v *View) Latest() *table.Snapshot { return v.shown.Load().answer }

// A Reading is what a view shows at one moment. While it is being built, it has neither an answer nor an error.
type Reading struct {
	Answer *table.Snapshot
	Err    error
	// Sources has one for each input, with an answer or an error that the rows cause.
	Sources  []Source
	Outdated <-chan struct{} // closed once there is a later one
}

// A Source is how a table stood when a view read it.
type Source struct {
	Definition *schema.Definition
	Cursors    []table.Cursor
}

// Now never waits.
func (v *View) Now() Reading {
	now := v.shown.Load()
	reading := Reading{Answer: now.answer, Sources: now.sources, Outdated: now.outdated}
	if now.err != nil {
		reading.Err = Explain(v.name, now.err)
	}
	return reading
}

// Await returns once the view answers for all that its tables show now, be it with rows or with an error.
func (v *View) Await(ctx context.Context) error {
	ticket := v.asked.Add(1)
	v.poke()
	turn.Nudge(v.hurry)
	_, err := v.await(ctx, func(s *showing) bool { return s.served >= ticket })
	return err
}

func (v *View) await(ctx context.Context, ready func(*showing) bool) (*showing, error) {
	for {
		now := v.shown.Load()
		if ready(now) {
			return now, nil
		}
		select {
		case <-now.outdated:
		case <-v.life.Done():
			return nil, sql.Errorf(sql.Runtime, sql.Span{}, "the materialized view %q %v", v.name, context.Cause(v.life))
		case <-ctx.Done():
			return nil, v.explainWait(context.Cause(ctx))
		}
	}
}

// explainWait says what a query was waiting for when its time ran out.
func (v *View) explainWait(stopped error) error {
	if known, ok := errors.AsType[*sql.Error](stopped); !errors.Is(stopped, context.DeadlineExceeded) && (!ok || known.Code != sql.Timeout) {
		return stopped
	}
	return &sql.Error{
		Code: sql.Timeout, Msg: fmt.Sprintf("the query's time ran out while the materialized view %q %s", v.name, v.Activity()),
		Hint: "try again, or raise timeoutMs",
	}
}

// Activity says what keeps a reader waiting, in words that follow the view's name.
func (v *View) Activity() string {
	switch now := v.shown.Load(); {
	case now.waitsFor != nil:
		return "is waiting, as " + now.waitsFor.Error()
	case now.answer == nil:
		return fmt.Sprintf("is still being built (%.0f%%)", 100*v.roundProgress())
	}
	return fmt.Sprintf("is still catching up (%.0f%%)", 100*v.roundProgress())
}

func (v *View) roundProgress() float64 { return math.Float64frombits(v.progress.Load()) }

// A State says whether a view answers.
type State string

// The states. A view that is built again is Ready meanwhile, unless a change of schema has changed its query.
const (
	Building State = "BUILDING"
	Ready    State = "READY"
	Failed   State = "FAILED"
)

// A Status is how a view is doing.
type Status struct {
	State    State
	Problem  string // why it has failed, or is held back
	Inputs   []string
	Rows     int64
	Bytes    int64
	Progress float64       // of the round that is under way, from 0 to 1; 1 if none is
	Behind   time.Duration // since it learnt of changes that it does not show yet
	Changes  int64         // the rows that came and went, apart from those of builds
	Builds   int64
}

// Status never waits.
func (v *View) Status() Status {
	now := v.shown.Load()
	status := Status{
		State: Building, Inputs: inputsOf(now.query), Bytes: v.bytes.Load(), Progress: v.roundProgress(), Changes: v.changes.Load(), Builds: v.builds.Load(),
	}
	if since := v.behindSince.Load(); since != 0 {
		status.Behind = max(0, time.Since(time.UnixMicro(since)))
	}
	if now.answer != nil {
		status.State, status.Rows = Ready, now.answer.Rows
	}
	switch {
	case now.waitsFor != nil:
		status.Problem = now.waitsFor.Error()
	case now.err != nil:
		status.State, status.Problem = Failed, now.err.Error()
	}
	return status
}
