package metrics

import (
	"time"

	"github.com/gamay-db/gamay/internal/ingest"
)

// freshness remembers when each of a table's partitions was last seen to have no lag. The age of the last record that
// was read will not do alone: one message after a quiet night would make the table look hours behind.
type freshness struct {
	since    time.Time // the first look
	caughtUp map[int32]time.Time
}

func newFreshness(now time.Time) *freshness {
	return &freshness{since: now, caughtUp: map[int32]time.Time{}}
}

// staleness returns the most that an unread record can have waited. While there is a problem, no lag may only mean that
// Kafka could not be asked.
func (f *freshness) staleness(now time.Time, status ingest.Status) (most time.Duration) {
	if status.Problem != "" && len(status.Partitions) == 0 {
		return now.Sub(f.since)
	}
	for _, p := range status.Partitions {
		if p.Lag == 0 && status.Problem == "" {
			f.caughtUp[p.Partition] = now
		}
		wholeAt := later(f.caughtUp[p.Partition], p.LastRecord)
		if wholeAt.IsZero() {
			wholeAt = f.since
		}
		most = max(most, now.Sub(wholeAt))
	}
	return most
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
