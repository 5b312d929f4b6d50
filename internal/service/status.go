package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/upsert"
)

// A Status is how a table is doing. Its Problem is empty when all is well.
type Status struct {
	ingest.Status
	Paused   bool
	Failed   bool     // the table cannot be read or has stopped writing; its source has no part in that
	Full     bool     // it takes no rows until its disk has room
	Warnings []string // of a cluster, about how the table is kept

	// Messages taken in, rejected ones included. They start again with each feed: at a start, an update, a pause, a
	// resume and a rebuild.
	Streamed, Pushed int64

	Rows, Rejected    int64
	Unresolved        int64 // unchanged large values that were stored as null
	Stored            int64 // the rows and deletes that it has taken since it was opened
	Bytes             int64
	Sealed, Consuming int
	Dead, Markers     int64 // the stored rows that no query sees: those that a merge would drop, and deletes
	Merger            table.Activity

	Reached upsert.Position // the furthest in the source's log that its stream has brought; pushes do not count

	Keyed      bool
	Keys       int
	IndexBytes int64
}

// StatusOf asks a store and its feed how they are. Beside an error it returns what it could learn.
func StatusOf(ctx context.Context, store *table.Table, feed *ingest.Feed) (Status, error) {
	// The source comes first, so that no lag means that the rows below include all that it had.
	status := Status{Status: feed.Status(ctx), Keyed: store.Definition().Key != nil}
	status.Streamed, status.Pushed = feed.Messages()
	status.Keys, status.IndexBytes = store.IndexSize()
	status.Merger, status.Stored = store.Activity(), store.RowsStored()
	err := Read(store, status.count)
	status.Failed = store.Err() != nil
	if full := store.Full(); full != nil && !status.Failed && !status.Stopped {
		status.Full, status.Problem = true, full.Error()
	}
	return status, cmp.Or(err, store.Err())
}

// count returns the damage that queries have met, so that the status names it too.
func (s *Status) count(snapshot *table.Snapshot) error {
	s.Rows, s.Rejected, s.Unresolved = snapshot.Rows, snapshot.Rejected, snapshot.Unresolved
	for _, cursor := range snapshot.Cursors {
		if cursor.Partition >= 0 {
			s.reach(cursor.Last)
		}
	}
	for _, segment := range snapshot.Segments {
		dead, markers := segment.Dead()
		s.Dead, s.Markers = s.Dead+int64(dead), s.Markers+int64(markers)
		if s.Bytes += segment.Bytes; segment.Sealed {
			s.Sealed++
		} else {
			s.Consuming++
		}
	}
	return snapshot.Damage()
}

func (s *Status) reach(at upsert.Position) {
	if at.Known && (!s.Reached.Known || at.Compare(s.Reached) > 0) {
		s.Reached = at
	}
}

// MergeStatus adds up the statuses of a table's shards, which are given in order. A problem names its shard.
func MergeStatus(shards []Status) Status {
	if len(shards) == 1 {
		return shards[0]
	}
	var whole Status
	for shard, s := range shards {
		if whole.Problem == "" && s.Problem != "" {
			whole.Problem = fmt.Sprintf("shard %d: %s", shard, s.Problem)
		}
		for _, warning := range s.Warnings {
			if !slices.Contains(whole.Warnings, warning) {
				whole.Warnings = append(whole.Warnings, warning)
			}
		}
		whole.Stopped, whole.Paused = whole.Stopped || s.Stopped, whole.Paused || s.Paused
		whole.Failed, whole.Keyed = whole.Failed || s.Failed, whole.Keyed || s.Keyed
		whole.Full = whole.Full || s.Full
		whole.Warning = cmp.Or(whole.Warning, s.Warning)
		whole.Partitions = append(whole.Partitions, s.Partitions...)
		whole.reach(s.Reached)
		whole.Lag += s.Lag
		whole.Streamed += s.Streamed
		whole.Pushed += s.Pushed
		whole.Rows += s.Rows
		whole.Rejected += s.Rejected
		whole.Unresolved += s.Unresolved
		whole.Stored += s.Stored
		whole.Bytes += s.Bytes
		whole.Sealed += s.Sealed
		whole.Consuming += s.Consuming
		whole.Dead += s.Dead
		whole.Markers += s.Markers
		whole.Keys += s.Keys
		whole.IndexBytes += s.IndexBytes
		whole.Merger = table.Activity{
			Merging: whole.Merger.Merging || s.Merger.Merging, Problem: cmp.Or(whole.Merger.Problem, s.Merger.Problem),
			Merges: whole.Merger.Merges + s.Merger.Merges, Rows: whole.Merger.Rows + s.Merger.Rows,
		}
	}
	slices.SortFunc(whole.Partitions, func(a, b ingest.PartitionStatus) int { return cmp.Compare(a.Partition, b.Partition) })
	return whole
}
