package host

import (
	"context"
	"errors"
	"time"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/turn"
)

const (
	firstPause   = 100 * time.Millisecond
	longestPause = 5 * time.Second
)

// errNews ends a wait because the replica must look at the catalog again.
var errNews = errors.New("there is news")

// idle waits for news.
func (r *replica) idle(ctx context.Context) {
	select {
	case <-r.nudged:
	case <-ctx.Done():
	}
}

// pause waits for news, or until it is time for another attempt.
func (r *replica) pause(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, r.retry.next())
	defer cancel()
	r.idle(ctx)
}

// await runs a wait that news cuts short, with errNews.
func (r *replica) await(ctx context.Context, wait func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := background(ctx, wait)
	select {
	case err := <-ended:
		return err
	case <-r.nudged:
		cancel()
		<-ended //nolint:errcheck // its error is the cancellation
		return errNews
	}
}

// attend runs long work to its end, and keeps the replica's report current meanwhile, so that a step need not wait
// for it to be fixed. The work must leave the machine alone.
func (r *replica) attend(ctx context.Context, work func(context.Context) error) error {
	defer turn.Nudge(r.nudged) // in place of those that it takes
	for ended := background(ctx, work); ; {
		select {
		case err := <-ended:
			return err
		case <-r.nudged:
			r.publish()
		}
	}
}

func background(ctx context.Context, work func(context.Context) error) <-chan error {
	ended := make(chan error, 1)
	go func() { ended <- bug.Guard(func() error { return work(ctx) }) }()
	return ended
}

// A backoff is the pause between attempts that keep failing. It starts anew after a quiet time.
type backoff struct {
	last time.Duration
	at   time.Time
}

func (b *backoff) next() time.Duration {
	if time.Since(b.at) > 4*longestPause {
		b.last = 0
	}
	b.last, b.at = min(max(2*b.last, firstPause), longestPause), time.Now()
	return b.last
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
