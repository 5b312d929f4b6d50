package ingest

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/gamay-db/gamay/internal/table"
)

// Status is the state of a feed's stream.
type Status struct {
	Problem    string // empty when healthy; a pause is no problem
	Stopped    bool   // the problem will not pass without an operator
	Warning    string // why other replicas may hold other rows, or what holds a mirror up
	Lag        int64  // of all partitions, and of a replica's push topic
	Partitions []PartitionStatus
	Postgres   *PostgresStatus // nil unless the table reads PostgreSQL
}

// PartitionStatus is how far queries see into one partition. While Kafka is away, First and End are the last known.
type PartitionStatus struct {
	Partition  int32
	First      int64 // the first offset that Kafka still has
	Next       int64 // the first offset that queries do not see yet
	End        int64 // the last stable offset
	Lag        int64
	LastRecord time.Time // the timestamp of the record before Next; zero if none has been read
}

// Status asks Kafka where the topic ends, but waits for it no longer than a second.
func (f *Feed) Status(ctx context.Context) (status Status) {
	if f.member != nil {
		return f.postgresStatus(ctx)
	}
	if f.replica != nil {
		defer f.addReplicaStatus(&status)
	}
	if f.source == nil {
		return status
	}
	progress, problem := f.source.Status(ctx)
	if problem != nil {
		status.Problem, status.Stopped = problem.Error(), f.source.HasStopped()
	}
	for _, p := range progress {
		status.Lag += p.End - p.Next
		status.Partitions = append(status.Partitions, PartitionStatus{p.Partition, p.First, p.Next, p.End, p.End - p.Next, p.LastRecord})
	}
	return status
}

func (f *Feed) addReplicaStatus(status *Status) {
	if r := f.pushReader(); r != nil {
		lag, problem := r.Status()
		if status.Lag += lag; problem != nil && (status.Problem == "" || r.Err() != nil && !status.Stopped) {
			status.Problem, status.Stopped = problem.Error(), r.Err() != nil
		}
	}
	if crossed := table.CrossedOf(f.table.Cursors()); crossed > 0 {
		status.Warning = fmt.Sprintf("keys have come from two partitions, or from the stream and a push, where the order of arrival decides "+
			"the row (%d so far), so replicas may differ in them. Send each key one way, or give FULL upserts a comparison column that never ties", crossed)
	}
}

// Err returns why a source cannot go on without an operator or a checkpoint, or nil. It asks Kafka nothing.
func (f *Feed) Err() (err error) {
	if f.source != nil {
		err = f.source.Err()
	}
	if r := f.pushReader(); r != nil {
		err = cmp.Or(err, r.Err())
	}
	return cmp.Or(f.table.Err(), err)
}

// Trouble returns what a source was last known to be held up by, or nil. It asks Kafka nothing.
func (f *Feed) Trouble() (trouble error) {
	if trouble = f.table.Full(); f.source != nil && trouble == nil {
		trouble = f.source.Trouble()
	}
	if r := f.pushReader(); r != nil && trouble == nil {
		_, trouble = r.Status()
	}
	return trouble
}

// Messages returns how many the feed has taken in since it started, rejected ones included.
func (f *Feed) Messages() (streamed, pushed int64) { return f.pipeline.Messages() }
