package broker

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gamay-db/gamay/internal/sql"
)

// A RunningQuery is a statement that has no answer yet.
type RunningQuery struct {
	ID       int64  // the requestId of its response
	ClientID string // its clientQueryId option; may be empty
	User     string // as in its request
	SQL      string
}

// A registry numbers the statements, and knows those that are running.
type registry struct {
	lastID atomic.Int64

	mu      sync.Mutex
	cancels map[*RunningQuery]context.CancelCauseFunc
}

func (r *registry) nextID() int64 { return r.lastID.Add(1) }

func (r *registry) add(q RunningQuery, cancel context.CancelCauseFunc) (remove func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cancels == nil {
		r.cancels = map[*RunningQuery]context.CancelCauseFunc{}
	}
	r.cancels[&q] = cancel
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.cancels, &q)
	}
}

// Running lists the running statements, oldest first.
func (b *Broker) Running() (queries []RunningQuery) {
	b.running.mu.Lock()
	defer b.running.mu.Unlock()
	for q := range b.running.cancels {
		queries = append(queries, *q)
	}
	slices.SortFunc(queries, func(a, b RunningQuery) int { return cmp.Compare(a.ID, b.ID) })
	return queries
}

// Cancel stops the running statements that match, and reports whether there were any. It does not wait for them.
func (b *Broker) Cancel(matches func(RunningQuery) bool) (found bool) {
	b.running.mu.Lock()
	defer b.running.mu.Unlock()
	for q, cancel := range b.running.cancels {
		if matches(*q) {
			cancel(sql.Errorf(sql.Cancelled, sql.Span{}, "the query was cancelled on request"))
			found = true
		}
	}
	return found
}
