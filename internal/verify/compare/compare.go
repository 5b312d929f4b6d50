package compare

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"
)

// A Comparison is two sides, and how to compare them.
type Comparison struct {
	Source Side
	Copy   Copy
	// Explain returns the columns in which two rows of one key differ. If it finds none, they are equal.
	Explain func(source, copied Row) []Cell

	SameOrder bool // both sides order keys alike
	MayLack   bool // the copy leaves out rows on purpose
	MayKeep   bool // the copy keeps deleted rows on purpose

	RangeRows   int           // the source's rows in one statement
	Concurrency int           // statements at once
	Settle      time.Duration // how long a difference must stand once the copy has caught up
	Patience    time.Duration // how much longer than that a key is watched
	Most        int           // the findings at which it gives up

	Progress func(rows int64) // told how many of the source's rows have been summed; may be nil
}

// A Kind is what is wrong with a key.
type Kind string

// The kinds.
const (
	Changed   Kind = "changed"
	Missing   Kind = "missing"   // only the source has it
	Extra     Kind = "extra"     // only the copy has it
	Unsettled Kind = "unsettled" // it was never seen equal, and never stood still with the copy caught up
)

// A Finding is a key that could not be cleared.
type Finding struct {
	Key   Key
	Kind  Kind
	Cells []Cell // of a Changed key
}

// A Cell is a column that differs, with its values as people read them.
type Cell struct {
	Column string `json:"column"`
	Source string `json:"source"`
	Copy   string `json:"gamay"`
}

// A Result is what a comparison found.
type Result struct {
	SourceRows, CopyRows int64
	Lacked, Kept         int64     // the rows that MayLack and MayKeep excuse
	Cleared              int64     // the suspects that were only changes on their way
	Respelled            int64     // the rows whose checksums differ and whose values do not
	Findings             []Finding // in no order
	GaveUp               bool      // at Most findings, with some of the table unread
}

// A run is one pass over the tables, or over some keys.
type run struct {
	*Comparison

	mu       sync.Mutex
	result   Result
	suspects map[Key]struct{} // those that wait for a recheck
	findings map[Key]Finding
}

func (c *Comparison) newRun() *run {
	return &run{Comparison: c, suspects: map[Key]struct{}{}, findings: map[Key]Finding{}}
}

var errTooMany = errors.New("too many keys differ")

// Run compares the whole tables.
func (c *Comparison) Run(ctx context.Context) (Result, error) {
	r := c.newRun()
	err := r.narrow(ctx)
	if r.result.GaveUp = errors.Is(err, errTooMany); err == nil {
		err = r.recheck(ctx, slices.Collect(maps.Keys(r.suspects)))
	} else if r.result.GaveUp {
		err = nil
	}
	r.result.Findings = slices.Collect(maps.Values(r.findings))
	return r.result, err
}

// Recheck compares only some keys.
func (c *Comparison) Recheck(ctx context.Context, keys []Key) ([]Finding, error) {
	r := c.newRun()
	err := r.recheck(ctx, keys)
	return slices.Collect(maps.Values(r.findings)), err
}

// excuses counts a row that only one side is meant to have.
func (r *run) excuses(source, copied Digest) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.MayLack && copied.Checksum == absent:
		r.result.Lacked++
	case r.MayKeep && source.Checksum == absent:
		r.result.Kept++
	default:
		return false
	}
	return true
}

// suspect queues keys for a recheck. That is put off, so that changes have time to arrive and all keys share one wait,
// but only until so many are queued as could end the run.
func (r *run) suspect(ctx context.Context, keys []Key) error {
	r.mu.Lock()
	for _, key := range keys {
		r.suspects[key] = struct{}{}
	}
	var due []Key
	if len(r.suspects) >= r.Most {
		due = slices.Collect(maps.Keys(r.suspects))
		clear(r.suspects)
	}
	r.mu.Unlock()
	if err := r.recheck(ctx, due); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.findings) >= r.Most {
		return errTooMany
	}
	return nil
}

func (r *run) report(f Finding) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.findings[f.Key] = f
}
