package machine

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

// Trifle is the bytes up to which work needs no lease: the number of connections or tables bounds it well enough.
const Trifle = 64 << 10

// LeaseTerm is the longest that a table which is stuck holds up others that wait for the same memory.
const LeaseTerm = 5 * time.Second

// A Budget is memory that work waits for, in the order of asking.
type Budget struct {
	size    int64
	term    time.Duration
	bytes   *semaphore.Weighted
	waiting atomic.Int32
}

// NewBudget returns a budget whose leases stop counting after a term, or with 0 never. A term is for work that can get
// stuck on a disk, a broker or a client of its own, and must not then hold up everyone else's.
func NewBudget(size int64, term time.Duration) *Budget {
	return &Budget{size: size, term: term, bytes: semaphore.NewWeighted(size)}
}

// Size returns the bytes of the budget.
func (b *Budget) Size() int64 { return b.size }

// IsWanted reports whether anything is waiting for a lease.
func (b *Budget) IsWanted() bool { return b.waiting.Load() > 0 }

// A Lease is some bytes of a budget. A nil one holds nothing.
type Lease struct {
	budget *Budget
	bytes  atomic.Int64
	lapse  *time.Timer
}

// Take waits for some bytes, or for the whole budget if they are more. Its error is the context's cause.
// Whoever holds a lease must not wait for another of the same budget.
func (b *Budget) Take(ctx context.Context, bytes int) (*Lease, error) {
	if bytes <= Trifle {
		return nil, nil
	}
	wanted := min(int64(bytes), b.size)
	if !b.bytes.TryAcquire(wanted) {
		b.waiting.Add(1)
		defer b.waiting.Add(-1)
		if b.bytes.Acquire(ctx, wanted) != nil {
			return nil, context.Cause(ctx)
		}
	}
	l := &Lease{budget: b}
	if l.bytes.Store(wanted); b.term > 0 {
		l.lapse = time.AfterFunc(b.term, l.giveBack)
	}
	return l, nil
}

// End gives the bytes back. It may be called again.
func (l *Lease) End() {
	if l == nil {
		return
	}
	if l.lapse != nil {
		l.lapse.Stop()
	}
	l.giveBack()
}

func (l *Lease) giveBack() { l.budget.bytes.Release(l.bytes.Swap(0)) }
