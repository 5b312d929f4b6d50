package kafka

import (
	"context"
	"time"
)

const firstPause, longestPause = 50 * time.Millisecond, time.Second

// A backoff is the pause between attempts that keep failing.
type backoff struct{ last time.Duration }

func (b *backoff) next() time.Duration {
	b.last = min(max(2*b.last, firstPause), longestPause)
	return b.last
}

func (b *backoff) wait(ctx context.Context) {
	select {
	case <-time.After(b.next()):
	case <-ctx.Done():
	}
}
