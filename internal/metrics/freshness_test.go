package metrics

import (
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/ingest"
)

func TestStaleness(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(1_700_000_000+second, 0) }
	type partitions = []ingest.PartitionStatus
	f := newFreshness(at(0))
	for _, c := range []struct {
		about     string
		now, want int64
		status    ingest.Status
	}{
		{"no topic yet", 10, 10, ingest.Status{Problem: "no topic"}},
		{"nothing read yet", 20, 20, ingest.Status{Partitions: partitions{{Lag: 9}}}},
		{"a backlog", 30, 5000, ingest.Status{Partitions: partitions{{Lag: 5, LastRecord: at(-4970)}}}},
		{"a quiet topic", 40, 0, ingest.Status{Partitions: partitions{{LastRecord: at(-4000)}}}},
		{"a message after the quiet", 50, 10, ingest.Status{Partitions: partitions{{Lag: 1, LastRecord: at(-4000)}}}},
		{"the worst partition", 60, 3, ingest.Status{Partitions: partitions{{Lag: 7, LastRecord: at(57)}, {Partition: 1, LastRecord: at(1)}}}},
		{"a producer's clock ahead", 70, 0, ingest.Status{Partitions: partitions{{Lag: 1, LastRecord: at(99)}}}},
		{"Kafka away", 200, 140, ingest.Status{Problem: "unreachable", Partitions: partitions{{Partition: 1, LastRecord: at(1)}}}},
	} {
		if got := f.staleness(at(c.now), c.status); got != time.Duration(c.want)*time.Second {
			t.Errorf("%s: got %v, want %ds", c.about, got, c.want)
		}
	}
}
